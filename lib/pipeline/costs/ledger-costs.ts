import type { Day } from "../../core/time.js";
import { CostRecorder, RECORDED_FIELDS } from "../../domain/costs/day-costs.js";
import type { CostTable } from "../../domain/costs/table.js";
import type { FileRef } from "../../store/files.js";
import type { ObjectStore } from "../../store/object-store.js";
import { readLedger } from "../../store/parquet.js";

/** A day's table of costs, from its stored lines. */
export async function costsOfLedger(store: ObjectStore, day: Day, ledger: FileRef): Promise<CostTable> {
  const recorder = new CostRecorder(day);
  for await (const lines of readLedger(store, ledger, RECORDED_FIELDS)) recorder.add(lines);
  return recorder.finish();
}
