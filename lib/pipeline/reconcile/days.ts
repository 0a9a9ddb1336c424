import { invariant } from "../../core/errors.js";
import type { Day } from "../../core/time.js";
import { ActivityRecorder } from "../../domain/activity/day-activity.js";
import type { PackedRows } from "../../domain/bill/aws/rows.js";
import { DayLedger } from "../../domain/ledger/day-ledger.js";
import type { DaySlice } from "../../domain/ledger/day-slice.js";
import { DayScanner } from "../../domain/usage/membership.js";
import {
  attemptFolder,
  type RunRef,
  readStageOutput,
  unlessSuperseded,
  writeStageOutput,
} from "../../store/attempts.js";
import { hashOfExports, listExports, readHours } from "../../store/exports.js";
import { encode, type FileRef, getDocument, putFile } from "../../store/files.js";
import { LedgerWriter } from "../../store/parquet.js";
import { policyOf } from "../../store/runs.js";
import type { DayPorts } from "../ports.js";
import { dayKey, scanKey } from "./cache-keys.js";

/** Reads a day's `nodes` files alone, to learn which instance belongs to which cluster. */
export function scanDay({ store, exports }: DayPorts, run: RunRef, day: Day): Promise<void> {
  return unlessSuperseded(async () => {
    const attempt = await readStageOutput(store, run, "attempt");
    const policy = policyOf(attempt);
    const files = (await listExports(exports, attempt.clusters, day)).filter((file) => file.kind === "nodes");
    const scanner = new DayScanner(day, policy.catalog);
    for await (const { clusters } of readHours(exports, day, files))
      for (const cluster of clusters) scanner.add(cluster);
    const scan = await putFile(store, attemptFolder(run), `${day}.scan.json.gz`, encode(scanner.finish()));
    await writeStageOutput(store, run, `scan-${day}`, { day, key: scanKey(policy, hashOfExports(files)), scan });
  });
}

/** Turns one day of the bill and of all clusters' exports into ledger lines, holding one hour at a time. */
export function allocateDay({ store, exports }: DayPorts, run: RunRef, day: Day): Promise<void> {
  return unlessSuperseded(async () => {
    const [attempt, plan] = await Promise.all([
      readStageOutput(store, run, "attempt"),
      readStageOutput(store, run, "plan"),
    ]);
    const inputs = plan.toAllocate.find((each) => each.day === day);
    invariant(inputs, `the plan does not ask for ${day}`);
    const policy = policyOf(attempt);
    const files = await listExports(exports, attempt.clusters, day);
    const slice = await getDocument<DaySlice>(store, inputs.slice);
    const ledger = new DayLedger(slice, await getDocument<PackedRows>(store, inputs.related), policy);
    const activity = new ActivityRecorder(day, policy);
    const writer = new LedgerWriter();
    let lines = 0;
    for await (const { hour, clusters } of readHours(exports, day, files)) {
      const allocated = ledger.allocate(hour, clusters);
      activity.add(allocated);
      writer.add(allocated.lines);
      lines += allocated.lines.length;
    }

    const put = (name: string, bytes: Uint8Array): Promise<FileRef> =>
      putFile(store, attemptFolder(run), `${day}.${name}`, bytes);
    // The key is of the files that were read, which may be newer than those that the plan saw.
    const exportsHash = hashOfExports(files);
    await writeStageOutput(store, run, `day-${day}`, {
      ...inputs,
      key: dayKey(policy, inputs, exportsHash),
      exports: exportsHash,
      ledger: await put("ledger.parquet", writer.finish()),
      lines,
      summary: await put("summary.json.gz", encode(ledger.finish())),
      activity: await put("activity.json.gz", encode(activity.finish())),
    });
  });
}

export const DAY_STAGES = { scan: scanDay, allocate: allocateDay };
export type DayStage = keyof typeof DAY_STAGES;
