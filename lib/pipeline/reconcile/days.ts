import { invariant } from "../../core/errors.js";
import type { Day } from "../../core/time.js";
import { ActivityRecorder } from "../../domain/activity/day-activity.js";
import { CostRecorder } from "../../domain/costs/day-costs.js";
import { DayLedger } from "../../domain/ledger/day-ledger.js";
import { DayScanner } from "../../domain/usage/membership.js";
import { attemptFiles, unlessSuperseded } from "../../store/attempts.js";
import { hashOfExports, type ListedExport, listExports, readHours } from "../../store/exports.js";
import type { RunRef } from "../../store/layout.js";
import { DAY_OUTCOMES } from "../../store/outcomes.js";
import { LedgerWriter } from "../../store/parquet.js";
import { ACTIVITY } from "../../store/schemas/activity.js";
import { encodeCostTable } from "../../store/schemas/cost-table.js";
import { RELATED, SCAN, SLICE, SUMMARY } from "../../store/schemas/day.js";
import type { DayPorts } from "../ports.js";
import { dayKey, scanKey } from "./cache-keys.js";

/** Reads a day's `nodes` files alone, to learn which instance belongs to which cluster. */
export function scanDay({ store, exports }: DayPorts, run: RunRef, day: Day): Promise<void> {
  return unlessSuperseded(async () => {
    const { begun, scanned, putDayFile } = attemptFiles(store, run);
    const { policy, clusters } = await begun.read();
    const files = (await listExports(exports, clusters, day)).filter((file) => file.kind === "nodes");
    const scanner = new DayScanner(day, policy.catalog);
    const refused = new Set<ListedExport>();
    for await (const hour of readHours(exports, day, files, refused)) {
      for (const cluster of hour.clusters) scanner.add(cluster);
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
    const slice = await SLICE.read(store, inputs.slice);
    const ledger = new DayLedger(slice, await RELATED.read(store, inputs.related), policy);
    const activity = new ActivityRecorder(day, policy);
    const costs = new CostRecorder(day);
    const writer = new LedgerWriter();
    let lines = 0;
    const refused = new Set<ListedExport>();
    for await (const { hour, clusters } of readHours(exports, day, files, refused)) {
      const hourLedger = ledger.allocate(hour, clusters);
      activity.add(hourLedger);
      costs.add(hourLedger.lines);
      writer.add(hourLedger.lines);
      lines += hourLedger.lines.length;
    }
    const { outcomes } = ledger;
    const exportsHash = hashOfRead(files, refused);
    await allocated(day).write({
      ...inputs,
      key: dayKey(policy, inputs, exportsHash),
      exports: exportsHash,
      ledger: await putDayFile(day, "ledger", writer.finish()),
      lines,
      summary: await putDayFile(day, "summary", SUMMARY.encode(ledger.finish())),
      activity: await putDayFile(day, "activity", ACTIVITY.encode(activity.finish())),
      costs: await putDayFile(day, "costs", encodeCostTable(costs.finish())),
      ...(outcomes.size > 0 && { outcomes: await putDayFile(day, "outcomes", DAY_OUTCOMES.encode(outcomes)) }),
    });
  });
}

/** The files that were read may be newer than those that the plan saw. Without the refused ones, the next run tries again. */
function hashOfRead(files: readonly ListedExport[], refused: ReadonlySet<ListedExport>): string {
  return hashOfExports(files.filter((file) => !refused.has(file)));
}

export const DAY_STAGES = { scan: scanDay, allocate: allocateDay };
export type DayStage = keyof typeof DAY_STAGES;
