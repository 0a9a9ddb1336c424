// The answer of `costs`: for a terminal, and as JSON.

import { present } from "../core/collections.js";
import { hasHours, hoursFigure, otherHours } from "../core/devices.js";
import { formatUsd, signedUsd } from "../core/money.js";
import { capitalized, formatNumber, formatPercent, formatRate } from "../core/words.js";
import type { AnswerRow, CostAnswer } from "../domain/costs/answer.js";
import type { Change } from "../domain/costs/changes.js";
import { periodTitle } from "../domain/costs/period.js";
import type { Summaries } from "../domain/costs/summaries.js";
import { paragraphs, wrap } from "./columns.js";
import { missingSentences } from "./coverage.js";
import { type TerminalStyle, table, tableWithTotal } from "./terminal.js";

/** All that must be said beside the figures. */
export function caveatsOf({ missing, notes, comparison }: CostAnswer, summaries: Summaries): string[] {
  const before = comparison?.missing.filter(({ month }) => month < comparison.period.from.slice(0, 7)) ?? [];
  return present([
    ...missingSentences([...before, ...missing], summaries),
    comparison?.isComparable === false &&
      `There is no comparison with ${periodTitle(comparison.previous)}, since one of the two is not whole.`,
    ...notes,
  ]);
}

/** Fields may be added, but never changed or removed. */
export function costsJson(answer: CostAnswer, summaries: Summaries): object {
  const { comparison, rows, missing, notes: _, isOfModels: __, ...whole } = answer;
  const moved = (change: Change | undefined): object | undefined =>
    comparison && (change ?? { previous: null, change: null, volume: null, rate: null, rest: null, movers: [] });
  return {
    format: 1,
    currency: "USD",
    ...whole,
    ...(comparison && { previousPeriod: comparison.previous, ...moved(comparison.moved) }),
    missing: missing.map(({ deployment, month }) => ({ deployment, month })),
    notes: caveatsOf(answer, summaries),
    rows: rows.map(({ key, moved: change, ...figures }) => ({ ...key, ...figures, ...moved(change) })),
  };
}

export function renderCosts(answer: CostAnswer, summaries: Summaries, style: TerminalStyle): string {
  const { period, by, total, rows, provisional, comparison } = answer;
  const hasTokens = answer.isOfModels && answer.tokens !== undefined;
  const moved = comparison?.moved;
  const hasOther = hasHours(otherHours(answer)) && !moved;
  const figures = (row: Omit<AnswerRow, "key">): string[] =>
    present([
      hasHours(row) ? hoursFigure(row) : "",
      hasHours(row) ? formatPercent(row.utilization) : "",
      hasOther && (hasHours(otherHours(row)) ? hoursFigure(otherHours(row)) : ""),
      hasTokens && (row.tokens ? formatNumber(row.tokens) : ""),
      hasTokens && (row.costPerMillionTokens === undefined ? "" : formatRate(row.costPerMillionTokens)),
      formatUsd(row.cost),
      ...(row.moved
        ? [
            formatUsd(row.moved.previous),
            ...[row.moved.change, row.moved.volume, row.moved.rate, row.moved.rest].map(signedUsd),
          ]
        : []),
    ]);
  const header = present([
    ...by.map(capitalized),
    ...["GPU-hours", "Used", hasOther && "Other GPU-hours", hasTokens && "Tokens", hasTokens && "Per million", "Cost"],
    ...(moved ? ["Before", "Change", "Volume", "Rate", "Rest"] : []),
  ]);
  const body = rows.map((row) => [...by.map((dimension) => row.key[dimension] ?? "(none)"), ...figures(row)]);
  // A mean over models and kinds of token is nobody's price.
  const whole = figures({ ...answer, cost: total, moved, costPerMillionTokens: undefined });
  const sum = [...by.map((_, index) => (index === 0 ? "Total" : "")), ...whole];
  const movers = (moved?.movers ?? []).map(({ workload, team, previous, cost, change }) => {
    return [workload, team ?? "", formatUsd(previous), formatUsd(cost), signedUsd(change)];
  });
  const beside = comparison && moved ? `, beside ${periodTitle(comparison.previous)}` : "";
  return paragraphs([
    [
      `${style.paint("bold", `GPU cost for ${periodTitle(period)}: ${formatUsd(total)}`)} (${provisional ? "provisional" : "closed"})${beside}`,
    ],
    rows.length > 0 ? tableWithTotal([header, ...body, sum], style, by.length) : [],
    table([["Moved most", "Team", "Before", "Now", "Change"], ...movers], style, 2),
    caveatsOf(answer, summaries).flatMap((sentence) =>
      wrap(sentence, style.width).map((line) => style.paint("yellow", line)),
    ),
  ]);
}
