import { closest } from "fastest-levenshtein";
import { own } from "../../core/collections.js";
import { InputError } from "../../core/errors.js";
import { printable } from "../../core/input/text.js";
import { Notes } from "../../core/notes.js";
import { DAY, dayOf, HOUR, hasHour, overlapSeconds, startOf } from "../../core/time.js";
import { PricedDay } from "../../domain/bill/aws/priced-day.js";
import { relatedRowOf } from "../../domain/bill/aws/related.js";
import { type PackedRows, unpackRows } from "../../domain/bill/aws/rows.js";
import { Explainer, type Explanation } from "../../domain/explain/explanation.js";
import { type LineTrace, traceLine } from "../../domain/explain/line.js";
import { periodOf, type Selection, selector } from "../../domain/explain/selection.js";
import type { DaySlice } from "../../domain/ledger/day-slice.js";
import type { LedgerLine } from "../../domain/ledger/line.js";
import type { DaySummary } from "../../domain/ledger/summary.js";
import { ownership } from "../../domain/policy/ownership.js";
import type { Policy } from "../../domain/policy/schema.js";
import type { Statement } from "../../domain/statement/statement.js";
import { getDocument, getFile } from "../../store/files.js";
import { readLedger } from "../../store/parquet.js";
import { type DayFiles, policyOf, type Run } from "../../store/runs.js";
import type { ObjectStore } from "../ports.js";

export interface ExplainRequest {
  readonly team: string;
  readonly selection: Selection;
  /** The most rows that a table shows. */
  readonly limit: number;
}

/** All that selecting and adding up need. The few lines that are traced are read again, whole. */
const FIELDS = [
  ...(["hour", "team", "kind", "cost", "gpuSeconds", "detail"] as const),
  ...(["cluster", "pool", "node", "resourceId", "instanceType", "namespace", "workload", "pod"] as const),
];

/** Reads the stored ledger a row group at a time, and needs neither the report nor the exports. */
export async function explain(store: ObjectStore, run: Run, request: ExplainRequest): Promise<Explanation> {
  const { selection, limit } = request;
  const policy = policyOf(run);
  const team = teamNamed(run.statement, policy, request.team);
  const days = await daysWith(store, run, team, selection);
  const isSelected = selector(team, selection);
  const explainer = new Explainer(selection, limit);
  const addLines = async (): Promise<void> => {
    for (const day of days) {
      for await (const lines of readLedger(await getFile(store, day.ledger), FIELDS)) {
        for (const line of lines) if (isSelected(line)) explainer.add(line);
      }
    }
  };
  await addLines();
  if (explainer.startRecount()) await addLines();
  const traces = await trace(store, run, explainer.examples);
  return explainer.finish(run.statement, { team, policy, carries: run.carries }, traces);
}

/** A team of the statement or the policy, by any of its names. */
export function teamNamed(statement: Statement, policy: Policy, name: string): string {
  const team = ownership(policy).team(name);
  const charged = statement.teams.map((each) => each.name);
  if (charged.includes(team) || own(policy.teams, team)) return team;
  const some = charged.slice(0, 20).join(", ") + (charged.length > 20 ? ` and ${charged.length - 20} more` : "");
  const mend = charged.length > 0 ? `Did you mean ${closest(team, charged)}? It has ${some}.` : "It has no teams.";
  throw new InputError(
    "--team",
    printable(`the statement of ${statement.month} has no team "${name}".`),
    printable(mend),
  );
}

async function daysWith(store: ObjectStore, run: Run, team: string, selection: Selection): Promise<DayFiles[]> {
  const days: DayFiles[] = [];
  for (const files of run.days) {
    const start = startOf(files.day);
    if (overlapSeconds(periodOf(selection), { start, end: start + DAY }) === 0) continue;
    const { cells } = await getDocument<DaySummary>(store, files.summary);
    if (cells.some((cell) => cell.team === team && (selection.kind ?? cell.kind) === cell.kind)) days.push(files);
  }
  return days;
}

/** @param examples Lines of one hour, with `FIELDS` filled. */
async function trace(store: ObjectStore, run: Run, examples: readonly LedgerLine[]): Promise<LineTrace[]> {
  const hour = examples[0]?.hour;
  const files = run.days.find(({ day }) => hour !== undefined && day === dayOf(hour));
  if (hour === undefined || !files) return [];
  let lines: LedgerLine[] = [];
  for await (const group of readLedger(await getFile(store, files.ledger))) {
    lines = lines.concat(group.filter((line) => line.hour === hour));
    if (group.some((line) => line.hour > hour)) break;
  }
  const policy = policyOf(run);
  const slice = await getDocument<DaySlice>(store, files.slice);
  const related = unpackRows(await getDocument<PackedRows>(store, files.related), relatedRowOf);
  const facts = {
    policy,
    lines,
    bill: new PricedDay(slice.bill, policy.catalog).price(hour, new Notes()),
    related: related.filter((row) => hasHour(row.hours, (hour % DAY) / HOUR)),
    terms: run.bill?.terms ?? [],
    pools: (await getDocument<DaySummary>(store, files.summary)).pools,
  };
  const untraced = new Set(lines);
  return examples.flatMap((example) => {
    const whole = [...untraced].find((line) => FIELDS.every((field) => line[field] === example[field]));
    return whole && untraced.delete(whole) ? [traceLine(facts, whole)] : [];
  });
}
