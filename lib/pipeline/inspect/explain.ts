import { closest } from "fastest-levenshtein";
import { own } from "../../core/collections.js";
import { InputError } from "../../core/errors.js";
import { printable } from "../../core/input/text.js";
import { Notes } from "../../core/notes.js";
import { type Day, dayInterval, dayOf, hasHour, overlapSeconds } from "../../core/time.js";
import { listed } from "../../core/words.js";
import { priceDay } from "../../domain/bill/providers.js";
import { combinedBill } from "../../domain/bill/summary.js";
import { Explainer, type Explanation } from "../../domain/explain/explanation.js";
import { type LineTrace, traceLine } from "../../domain/explain/line.js";
import { coversWholeRuns, periodOf, type Selection, selector } from "../../domain/explain/selection.js";
import type { LedgerLine } from "../../domain/ledger/line.js";
import { ownership } from "../../domain/policy/ownership.js";
import type { Policy } from "../../domain/policy/schema.js";
import type { Statement } from "../../domain/statement/statement.js";
import type { ObjectStore } from "../../store/object-store.js";
import { readOutcomes } from "../../store/outcomes.js";
import { readLedger } from "../../store/parquet.js";
import { RELATED, SLICE, SUMMARY } from "../../store/schemas/day.js";
import type { DayFiles, Run } from "../../store/schemas/run.js";

export interface ExplainRequest {
  /** By default, all teams together. */
  readonly team?: string;
  readonly selection: Selection;
  /** The most rows that a table shows. */
  readonly limit: number;
  /** The only days with any of the selection, where the caller knows them. */
  readonly days?: readonly Day[];
}

/** All that selecting and adding up need. The few lines that are traced are read again, whole. */
const FIELDS = [
  ...(["hour", "team", "kind", "cost", "gpuSeconds", "detail"] as const),
  ...(["cluster", "pool", "node", "resourceId", "instanceType", "namespace", "workload", "pod"] as const),
];
const WORKLOAD_FIELDS = ["controller", "podUid", "user", "queue", "podStart", "podEnd", "utilization"] as const;

/** Reads the stored ledger a row group at a time, and needs neither the report nor the exports. */
export async function explain(store: ObjectStore, run: Run, request: ExplainRequest): Promise<Explanation> {
  const { selection, limit } = request;
  const { policy } = run;
  const team = request.team === undefined ? null : teamNamed(run.statement, policy, request.team);
  const known = run.days.filter(({ day }) => request.days?.includes(day) ?? true);
  const days = await daysWith(store, known, team, selection);
  const isSelected = selector(team, selection);
  const fields = selection.workload === undefined ? FIELDS : [...FIELDS, ...WORKLOAD_FIELDS];
  const only = { hour: selection.hour, team: team ?? undefined };
  const explainer = new Explainer(
    selection,
    limit,
    await readOutcomes(store, coversWholeRuns(selection) ? run.days : []),
  );
  const addLines = async (): Promise<void> => {
    for (const day of days) {
      for await (const lines of readLedger(store, day.ledger, fields, only)) {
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
  const some = listed(charged, 20);
  const mend = charged.length > 0 ? `Did you mean ${closest(team, charged)}? It has ${some}.` : "It has no teams.";
  const problem = `the statement of ${statement.month} has no team "${name}".`;
  throw new InputError("--team", printable(problem), printable(mend));
}

async function daysWith(
  store: ObjectStore,
  all: Run["days"],
  team: string | null,
  selection: Selection,
): Promise<DayFiles[]> {
  const days: DayFiles[] = [];
  for (const files of all) {
    if (overlapSeconds(periodOf(selection), dayInterval(files.day)) === 0) continue;
    const { cells } = await SUMMARY.read(store, files.summary);
    if (cells.some((cell) => cell.team === (team ?? cell.team) && (selection.kind ?? cell.kind) === cell.kind))
      days.push(files);
  }
  return days;
}

/** @param examples Lines of one hour, with `FIELDS` filled. */
async function trace(store: ObjectStore, run: Run, examples: readonly LedgerLine[]): Promise<LineTrace[]> {
  const hour = examples[0]?.hour;
  const files = run.days.find(({ day }) => hour !== undefined && day === dayOf(hour));
  if (hour === undefined || !files) return [];
  let lines: LedgerLine[] = [];
  for await (const group of readLedger(store, files.ledger, undefined, { hour })) lines = lines.concat(group);
  const { policy } = run;
  const slice = await SLICE.read(store, files.slice);
  const facts = {
    policy,
    lines,
    bill: priceDay(slice, policy.catalog).price(hour, new Notes()),
    related: (await RELATED.read(store, files.related)).filter((row) => hasHour(row.hours, hour)),
    terms: combinedBill(run.bills).terms,
    pools: (await SUMMARY.read(store, files.summary)).pools,
  };
  const untraced = new Set(lines);
  return examples.flatMap((example) => {
    const whole = [...untraced].find((line) => FIELDS.every((field) => line[field] === example[field]));
    return whole && untraced.delete(whole) ? [traceLine(facts, whole)] : [];
  });
}
