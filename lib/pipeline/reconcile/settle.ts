import { mapLimited, sortedBy } from "../../core/collections.js";
import { printable } from "../../core/input/text.js";
import type { Instant } from "../../core/time.js";
import { gpuGroups } from "../../domain/bill/aws/cost-explorer.js";
import { awsBills } from "../../domain/bill/providers.js";
import { withOutcomes } from "../../domain/costs/day-costs.js";
import { CostSums } from "../../domain/costs/sums.js";
import type { DaySummary } from "../../domain/ledger/summary.js";
import type { OutcomeCost } from "../../domain/statement/outcomes.js";
import { settleMonth } from "../../domain/statement/settle.js";
import { attemptFiles, unlessSuperseded } from "../../store/attempts.js";
import type { FileRef } from "../../store/files.js";
import { manifestKey, type RunRef, runKeyBeside } from "../../store/layout.js";
import { openMonth } from "../../store/months.js";
import type { ObjectStore } from "../../store/object-store.js";
import { readOutcomes } from "../../store/outcomes.js";
import { putRun, type Settled } from "../../store/runs.js";
import { readCostTable } from "../../store/schemas/cost-table.js";
import { SUMMARY } from "../../store/schemas/day.js";
import { type BillRequest, type CostExplorer, CostExplorerDenied, type Ports } from "../ports.js";
import { lackingIn } from "./lacking.js";
import { type OtherMonths, otherMonthsOf } from "./other-months.js";

/** A run before its monthly rules. */
type Unsettled = Omit<Settled, "statement" | "transfers">;

/** Applies the monthly rules to the days' summaries, and stores the run. Nothing sees it until `commit`. */
export function settle({ store, costExplorer }: Pick<Ports, "store" | "costExplorer">, ref: RunRef): Promise<void> {
  return unlessSuperseded(async () => {
    const { month } = ref;
    const { begun, planned, allocated, settled } = attemptFiles(store, ref);
    const [attempt, plan] = await Promise.all([begun.read(), planned.read()]);
    const [{ policy, billVersion, billMonths, units }, { bills, scans, silences, planKey, outcomes }] = [attempt, plan];
    const newDays = await mapLimited(plan.toAllocate, 8, ({ day }) => allocated(day).read());
    const others = await otherMonthsOf(store, month, policy);
    const closed = attempt.base.pointer === manifestKey(month) ? undefined : await openMonth(store, month);
    const inputs: Unsettled = {
      ...{ month, policy, billVersion, billMonths, bills, units, scans, silences, planKey, outcomes },
      ...(await costExplorerFacts(closed || awsBills(bills).length === 0 ? undefined : costExplorer, {
        month,
        policy,
      })),
      // A closed month keeps the adjustments that it closed with, so that only its own change shows.
      carries: (closed ?? others).carries,
      disputes: (closed ?? others).disputes,
      days: sortedBy([...plan.kept, ...newDays], ({ day }) => day),
    };
    const settledRun = await settleFromSummaries(store, inputs, attempt.asOf, others);
    const run = await putRun(store, ref, {
      ...settledRun,
      lacking: closed && (await lackingIn(store, closed, settledRun)),
    });
    await settled.write({ key: runKeyBeside(run.transfers.key) });
  });
}

async function costExplorerFacts(
  costExplorer: CostExplorer | undefined,
  { month, policy }: BillRequest,
): Promise<Pick<Unsettled, "costExplorer" | "costExplorerRefusal">> {
  try {
    const groups = await costExplorer?.costs(month, policy.accounts);
    return { costExplorer: groups ? gpuGroups(groups, policy) : null };
  } catch (error) {
    if (!(error instanceof CostExplorerDenied)) throw error;
    return { costExplorer: null, costExplorerRefusal: printable(error.message) };
  }
}

/** Lets whoever settles one run many times keep its days in memory. */
export type DayReader = (store: ObjectStore, file: FileRef) => Promise<DaySummary>;

export const readDay: DayReader = (store, file) => SUMMARY.read(store, file);

export async function settleFromSummaries(
  store: ObjectStore,
  inputs: Unsettled,
  asOf: Instant,
  { earlier, skipped, withheld }: OtherMonths,
  read = readDay,
): Promise<Settled> {
  const days = await mapLimited(inputs.days, 8, (day) => read(store, day.summary));
  const outcomes = inputs.outcomes ?? (await readOutcomeCosts(store, inputs.days));
  return { ...inputs, outcomes, ...settleMonth({ ...inputs, asOf, days, outcomes, earlier, skipped, withheld }) };
}

async function readOutcomeCosts(store: ObjectStore, days: Unsettled["days"]): Promise<OutcomeCost[]> {
  const byPod = await readOutcomes(store, days);
  const sums = new CostSums(["team", "outcome"]);
  for (const file of byPod.size > 0 ? days.flatMap((day) => day.costs ?? []) : []) {
    sums.addTable(withOutcomes(await readCostTable(store, file), byPod), undefined, []);
  }
  return sums.rows.map(({ key, cost }) => ({ ...key, cost }));
}
