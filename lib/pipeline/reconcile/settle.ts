import { mapLimited, sortedBy } from "../../core/collections.js";
import type { Instant } from "../../core/time.js";
import { VERSION } from "../../core/version.js";
import type { DaySummary } from "../../domain/ledger/summary.js";
import type { MonthFacts } from "../../domain/statement/facts.js";
import { settleMonth } from "../../domain/statement/settle.js";
import type { Statement } from "../../domain/statement/statement.js";
import { gpuGroups } from "../../domain/statement/tie-out.js";
import {
  attemptFolder,
  type RunRef,
  readStageOutput,
  unlessSuperseded,
  writeStageOutput,
} from "../../store/attempts.js";
import { encode, getDocument, sha256, toJson } from "../../store/files.js";
import { LedgerWriter } from "../../store/parquet.js";
import { currentRun, manifestKey, policyOf, type Run, runKeyBeside } from "../../store/runs.js";
import type { ObjectStore, Ports } from "../ports.js";
import { otherMonthsOf } from "./other-months.js";

/** A run before its month-level rules. */
export type Unsettled = Omit<Run, "statement" | "transfers" | "version">;

/** A run that is worked out and not yet stored. */
export interface Settled {
  readonly inputs: Unsettled;
  readonly statement: Statement;
  readonly transfers: Uint8Array;
}

/** Applies the month-level rules to the days' summaries, and stores the run. Nothing sees it until `commit`. */
export function settle(ports: Ports, run: RunRef): Promise<void> {
  return unlessSuperseded(async () => {
    const { store } = ports;
    const { month, generation } = run;
    const [attempt, plan] = await Promise.all([
      readStageOutput(store, run, "attempt"),
      readStageOutput(store, run, "plan"),
    ]);
    const policy = policyOf(attempt);
    const allocated = await mapLimited(plan.toAllocate, 8, ({ day }) => readStageOutput(store, run, `day-${day}`));
    const history = await otherMonthsOf(store, month, policy);
    const closed = attempt.base.pointer === manifestKey(month) ? undefined : (await currentRun(store, month))?.run;
    const groups = closed || !plan.bill ? null : await ports.costExplorer?.costs(month, policy.accounts);
    const inputs: Unsettled = {
      month,
      generation,
      policy: attempt.policy,
      billVersion: attempt.billVersion,
      bill: plan.bill,
      units: attempt.units,
      costExplorer: groups ? gpuGroups(groups, policy.catalog) : null,
      // A closed month keeps the adjustments that it closed with, so that only its own change shows.
      carries: closed?.carries ?? history.carries,
      scans: plan.scans,
      days: sortedBy([...plan.kept, ...allocated], ({ day }) => day),
    };
    const settled = await settleFromSummaries(store, inputs, attempt.asOf, history.earlier);
    await writeStageOutput(store, run, "settled", { key: (await putRun(store, run, settled)).key });
  });
}

export async function settleFromSummaries(
  store: ObjectStore,
  inputs: Unsettled,
  asOf: Instant,
  earlier: MonthFacts["earlier"],
): Promise<Settled> {
  const days = await mapLimited(inputs.days, 8, (day) => getDocument<DaySummary>(store, day.summary));
  const { statement, transfers } = settleMonth({ ...inputs, asOf, policy: policyOf(inputs), days, earlier });
  const writer = new LedgerWriter();
  writer.add(transfers);
  return { inputs, statement, transfers: writer.finish() };
}

/** Stores a run in a folder named by its content, so that a late repeat of the stage cannot change it. */
export async function putRun(
  store: ObjectStore,
  ref: RunRef,
  { inputs, statement, transfers }: Settled,
): Promise<{ run: Run; key: string }> {
  const content = { ...inputs, generation: ref.generation, version: VERSION, statement };
  const file = {
    key: `${attemptFolder(ref)}${sha256(toJson(content)).slice(0, 12)}/transfers.parquet`,
    sha256: sha256(transfers),
  };
  const run: Run = { ...content, transfers: file };
  const key = runKeyBeside(file.key);
  await store.put(file.key, transfers);
  await store.put(key, encode(run));
  return { run, key };
}
