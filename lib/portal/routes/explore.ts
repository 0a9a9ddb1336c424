// The answer of `costs` as the explorer shows it: a page of its rows in some order, under a chart.

import { largestFirst, own, sortedBy } from "../../core/collections.js";
import { allHours, otherHours } from "../../core/devices.js";
import { abs, shareOf } from "../../core/money.js";
import type { AnswerRow } from "../../domain/costs/answer.js";
import { TIME_DIMENSIONS } from "../../domain/costs/dimensions.js";
import { timelineOf, timelineQueries } from "../../domain/costs/timeline.js";
import { caveatsOf } from "../../render/costs.js";
import { name, pageNumber, pageOf, parsed } from "../parameters.js";
import { Rejected } from "../refusals.js";
import type { Visit } from "../visit.js";
import { answerTo, askedOf, COST_FLAGS } from "./costs.js";

const ROWS_A_PAGE = 50;
const VALUES_OFFERED = 30;

const FIGURES: Readonly<Record<string, (row: AnswerRow) => number | bigint | null | undefined>> = {
  cost: (row) => row.cost,
  gpuHours: allHours,
  otherGpuHours: (row) => allHours(otherHours(row)),
  utilization: (row) => row.utilization,
  tokens: (row) => row.tokens,
  costPerMillionTokens: (row) => row.costPerMillionTokens,
  previous: (row) => row.moved?.previous,
  change: (row) => row.moved?.change,
};

export async function explore(visit: Visit, query: unknown) {
  const { sort, page, ...flags } = parsed({ ...COST_FLAGS, sort: name, page: pageNumber }, query);
  const asked = askedOf(visit, flags);
  const answer = await answerTo(visit, asked);
  const { rows, comparison, missing: _, isOfModels, ...whole } = answer;
  const charted = timelineQueries(asked.query);
  const [largest] = largestFirst(rows, ({ cost }) => abs(cost));
  const shown = pageOf(inOrder(rows, sort), page, ROWS_A_PAGE);
  return {
    ...whole,
    showsTokens: isOfModels && answer.tokens !== undefined,
    notes: caveatsOf(answer, visit.summaries),
    comparison: comparison?.moved && { ...comparison.moved, period: comparison.previous },
    timeline: timelineOf(await visit.withTables(charted), charted),
    table: {
      ...shown,
      rows: shown.rows.map((row) => ({
        ...row,
        share: shareOf(row.cost, answer.total),
        ofLargest: shareOf(abs(row.cost), abs(largest?.cost ?? 0n)),
      })),
    },
  };
}

/** @param sort A figure or a dimension, with a `-` before it for the largest first. What is not known comes last. */
function inOrder(rows: readonly AnswerRow[], sort: string | undefined): readonly AnswerRow[] {
  if (sort === undefined) return rows;
  const column = sort.replace(/^-/, "");
  const figure = own(FIGURES, column);
  const text = (row: AnswerRow) => own<string | null | undefined>(row.key, column);
  const isKnown = (row: AnswerRow): boolean => ((figure ?? text)(row) ?? null) !== null;
  const known = rows.filter(isKnown);
  const rising = figure ? largestFirst(known, (row) => -(figure(row) ?? 0)) : sortedBy(known, (row) => text(row) ?? "");
  return [...(sort.startsWith("-") ? rising.reverse() : rising), ...rows.filter((row) => !isKnown(row))];
}

/** What a filter on the one dimension in `by` can be set to, the costliest first. */
export async function filterValues(visit: Visit, query: unknown) {
  const { search = "", ...flags } = parsed({ ...COST_FLAGS, search: name }, query);
  const { by, rows } = await answerTo(visit, askedOf(visit, flags));
  const [dimension, ...others] = by;
  if (!dimension || others.length > 0 || TIME_DIMENSIONS.includes(dimension)) {
    throw new Rejected("Name one dimension, which is not one of time.");
  }
  const values = rows.map(({ key, cost }) => ({ value: key[dimension] ?? null, cost }));
  const found = values.filter(({ value }) => (value ?? "").toLowerCase().includes(search.toLowerCase()));
  return pageOf(found, 1, VALUES_OFFERED);
}
