import { renameSync } from "node:fs";
import { join } from "node:path";
import { FolderStore } from "../lib/adapters/local/folder-store.js";
import { writeFile } from "../lib/cli/demo/inputs.js";
import { mapLimited } from "../lib/core/collections.js";
import { daysOf, type Month, monthsFrom, startOf } from "../lib/core/time.js";
import { writeSummary } from "../lib/pipeline/costs/summarize.js";
import { readPageReview } from "../lib/pipeline/inspect/advise.js";
import { attemptFiles } from "../lib/store/attempts.js";
import { getFile } from "../lib/store/files.js";
import { manifestKey } from "../lib/store/layout.js";
import { openMonth } from "../lib/store/months.js";
import { manifestOf, putRun } from "../lib/store/runs.js";
import { decodeCostTable, encodeCostTable } from "../lib/store/schemas/cost-table.js";
import type { Run } from "../lib/store/schemas/run.js";
import { DAYS, fleetPolicy, MONTH, writeBill, writeExports } from "./fleet.js";
import { measure } from "./measure.js";

const GPUS = 10_000;
export const WATCHED_AT = `${MONTH}-03T00:15:00Z`;

/** Reconciles one month of 10,000 GPUs, and stores its days again under the dates of the other eleven. */
export async function writeYear(folder: string, teams: number): Promise<void> {
  const [exports, cur, path] = [join(folder, "exports"), join(folder, "cur"), join(folder, "partial")];
  writeExports(exports, GPUS, DAYS, teams);
  await writeBill(cur, GPUS, { days: DAYS });
  const policy = writeFile(join(folder, "policy.yaml"), fleetPolicy(teams));
  const flags = ["--cur", cur, "--exports", exports, "--policy", policy, "--store", path];
  await measure(["dist/bin/gpuledger.js", "reconcile", "--month", MONTH, ...flags]);
  await measure(["dist/bin/gpuledger.js", "watch", "--as-of", WATCHED_AT, ...flags]);
  const store = new FolderStore(path);
  const source = await openMonth(store, MONTH);
  const review = await readPageReview(store, source);
  for (const month of monthsFrom("2026-01", "2026-12")) {
    await writeSummary(store, month === MONTH ? source : await copyMonth(store, source, month), review);
  }
  renameSync(path, join(folder, "store"));
}

async function copyMonth(store: FolderStore, source: Run, month: Month): Promise<Run> {
  const ref = { month, generation: 1, token: "benchmark" };
  const days = await mapLimited([...source.days.entries()], 1, async ([index, files]) => {
    // In a shorter month the last days fall together, so that every month is as large.
    const day = daysOf(month)[index] ?? `${month}-28`;
    const table = decodeCostTable(await getFile(store, files.costs ?? ""), files.day);
    const dates = { values: [day], codes: new Uint32Array(table.length) };
    const moved = encodeCostTable({ ...table, column: (field) => (field === "day" ? dates : table.column(field)) });
    return { ...files, day, costs: await attemptFiles(store, ref).putDayFile(day, "costs", moved) };
  });
  const statement = { ...source.statement, month, generatedAt: startOf("2027-02") };
  const run = await putRun(store, ref, { ...source, month, statement, days, transfers: [] });
  await store.put(manifestKey(month), manifestOf(run, store));
  return run;
}
