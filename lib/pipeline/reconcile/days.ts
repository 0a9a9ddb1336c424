import { invariant } from "../../core/errors.js";
import type { Day } from "../../core/time.js";
import { ActivityRecorder } from "../../domain/activity/day-activity.js";
import { CostRecorder } from "../../domain/costs/day-costs.js";
import { DayLedger } from "../../domain/ledger/day-ledger.js";
import type { Policy } from "../../domain/policy/schema.js";
import { DayScanner } from "../../domain/usage/membership.js";
import { attemptFiles, unlessSuperseded } from "../../store/attempts.js";
import { type ExportedHour, hashOfExports, type ListedExport, listExports, readHours } from "../../store/exports.js";
import type { FileRef } from "../../store/files.js";
import type { DayFileName, RunRef } from "../../store/layout.js";
import type { ObjectStore } from "../../store/object-store.js";
import { DAY_OUTCOMES } from "../../store/outcomes.js";
import { LedgerWriter } from "../../store/parquet.js";
import { encodeActivity } from "../../store/schemas/activity.js";
import { encodeCostTable } from "../../store/schemas/cost-table.js";
import { RELATED, SCAN, SLICE, SUMMARY } from "../../store/schemas/day.js";
import type { DayToAllocate } from "../../store/schemas/run.js";
import { costsOfLedger } from "../costs/ledger-costs.js";
import type { DayPorts } from "../ports.js";
import { dayKey, scanKey } from "./cache-keys.js";

export const DAY_LIMITS = {
  /** The costs of a day with more pods are added up afterwards, from its ledger. That is slower, and takes less memory. */
  costRows: 70_000,
};

/** Reads a day's `nodes` files alone, to learn which instance belongs to which cluster. */
export function scanDay({ store, exports }: DayPorts, run: RunRef, day: Day): Promise<void> {
  return unlessSuperseded(async () => {
    const { begun, scanned, putDayFile } = attemptFiles(store, run);
    const { policy, clusters } = await begun.read();
    const files = (await listExports(exports, clusters, day)).filter((file) => file.kind === "nodes");
    const scanner = new DayScanner(day, policy.catalog);
    const refused = new Set<ListedExport>();
    for await (const hour of readHours(exports, day, files, refused)) {
      for (const cluster of hour.parse()) scanner.add(cluster);
    }
    const scan = await putDayFile(day, "scan", SCAN.encode(scanner.finish()));
    await scanned(day).write({ day, key: scanKey(policy, hashOfRead(files, refused)), scan });
  });
}

/** Turns one day of the bills and of all clusters' exports into ledger lines, holding one hour at a time. */
export function allocateDay({ store, exports }: DayPorts, run: RunRef, day: Day): Promise<void> {
  return unlessSuperseded(async () => {
    const { begun, planned, allocated, putDayFile } = attemptFiles(store, run);
    const [attempt, plan] = await Promise.all([begun.read(), planned.read()]);
    const inputs = plan.toAllocate.find((each) => each.day === day);
    invariant(inputs, `the plan does not ask for ${day}`);
    const { policy } = attempt;
    const files = await listExports(exports, attempt.clusters, day);
    const refused = new Set<ListedExport>();
    const put = (name: DayFileName, bytes: Uint8Array): Promise<FileRef> => putDayFile(day, name, bytes);
    const { costs, ...stored } = await storeDay(store, inputs, policy, readHours(exports, day, files, refused), put);
    const exportsHash = hashOfRead(files, refused);
    await allocated(day).write({
      ...{ ...inputs, ...stored, key: dayKey(policy, inputs, exportsHash), exports: exportsHash },
      costs: await put("costs", encodeCostTable(costs ?? (await costsOfLedger(store, day, stored.ledger)))),
    });
  });
}

/** Stores all but the day's costs. Nothing else of the day is in memory once this returns. */
async function storeDay(
  store: ObjectStore,
  inputs: DayToAllocate,
  policy: Policy,
  hours: AsyncIterable<ExportedHour>,
  put: (name: DayFileName, bytes: Uint8Array) => Promise<FileRef>,
) {
  const { lines, costs, parquet, summary, activity, outcomes } = await recordDay(store, inputs, policy, hours);
  return {
    ...{ lines, costs, ledger: await put("ledger", parquet) },
    summary: await put("summary", SUMMARY.encode(summary)),
    activity: await put("activity", encodeActivity(activity)),
    ...(outcomes.size > 0 && { outcomes: await put("outcomes", DAY_OUTCOMES.encode(outcomes)) }),
  };
}

/** What the recorders keep while they work is let go before the day's files are encoded. */
async function recordDay(
  store: ObjectStore,
  { day, slice, related }: DayToAllocate,
  policy: Policy,
  hours: AsyncIterable<ExportedHour>,
) {
  const ledger = new DayLedger(await SLICE.read(store, slice), await RELATED.read(store, related), policy);
  const [activity, writer] = [new ActivityRecorder(day, policy), new LedgerWriter()];
  let costs: CostRecorder | undefined = new CostRecorder(day);
  const record = ({ hour, parse }: ExportedHour): number => {
    const allocated = ledger.allocate(hour, parse());
    activity.add(allocated);
    costs?.add(allocated.lines);
    if (costs && costs.size > DAY_LIMITS.costRows) costs = undefined;
    writer.add(allocated.lines);
    return allocated.lines.length;
  };
  let lines = 0;
  for await (const hour of hours) lines += record(hour);
  return {
    ...{ lines, outcomes: ledger.outcomes, parquet: writer.finish(), summary: ledger.finish() },
    ...{ activity: activity.finish(), costs: costs?.finish() },
  };
}

/** The files that were read may be newer than those that the plan saw. Without the refused ones, the next run tries again. */
function hashOfRead(files: readonly ListedExport[], refused: ReadonlySet<ListedExport>): string {
  return hashOfExports(files.filter((file) => !refused.has(file)));
}

export const DAY_STAGES = { scan: scanDay, allocate: allocateDay };
export type DayStage = keyof typeof DAY_STAGES;
