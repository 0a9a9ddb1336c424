// Measures `costs` over twelve months of 10,000 GPUs: `npm run bench:costs [-- FOLDER]`. A folder keeps the store for
// the next run. It exits with 1 if a question takes over 2 seconds or 500 MB.

import { existsSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { FolderStore } from "../lib/adapters/local/folder-store.js";
import { temporaryFolder } from "../lib/adapters/local/temporary.js";
import { mapLimited } from "../lib/core/collections.js";
import { addMonths, daysOf, type Month, startOf } from "../lib/core/time.js";
import { writeSummary } from "../lib/pipeline/costs/summarize.js";
import { alignColumns } from "../lib/render/columns.js";
import { attemptFiles } from "../lib/store/attempts.js";
import { getFile } from "../lib/store/files.js";
import { manifestKey } from "../lib/store/layout.js";
import { openMonth } from "../lib/store/months.js";
import { manifestOf, putRun } from "../lib/store/runs.js";
import { decodeCostTable, encodeCostTable } from "../lib/store/schemas/cost-table.js";
import { DAYS, MONTH, writeBill, writeExports } from "./fleet.js";
import { measure } from "./measure.js";

const GPUS = 10_000;
const QUESTIONS = [
  "--period 2026 --by team",
  "--period 2026 --by team,month,kind",
  "--period 2026 --by day,pool",
  "--period 2026 --by workload",
  "--period 2026 --by label:project,month",
  "--period 2026-Q4 --by team --compare previous",
  "--from 2026-12-01 --until 2026-12-08 --by workload",
  "--period 2026 --by day --where workload=model-7",
];

/** Reconciles one month, and stores its days again under the dates of the other eleven. */
async function writeYear(folder: string): Promise<void> {
  const [exports, cur, path] = [join(folder, "exports"), join(folder, "cur"), join(folder, "partial")];
  writeExports(exports, GPUS, DAYS);
  await writeBill(cur, GPUS, { days: DAYS });
  await measure([
    "dist/bin/gpuledger.js",
    "reconcile",
    "--month",
    MONTH,
    "--cur",
    cur,
    "--exports",
    exports,
    "--store",
    path,
  ]);
  const store = new FolderStore(path);
  for (let index = 0; index < 12; index++) {
    const month = addMonths("2026-01", index);
    if (month !== MONTH) await copyMonth(store, month);
  }
  renameSync(path, join(folder, "store"));
}

async function copyMonth(store: FolderStore, month: Month): Promise<void> {
  const source = await openMonth(store, MONTH);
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
  await writeSummary(store, run);
}

const [kept] = process.argv.slice(2);
const root = kept ?? (await temporaryFolder());
try {
  if (!existsSync(join(root, "store"))) await writeYear(root);
  const rows = await mapLimited(QUESTIONS, 1, async (question) => {
    const flags = [...question.split(" "), "--store", join(root, "store"), "--json"];
    const { seconds, peakMb, stdout } = await measure(["dist/bin/gpuledger.js", "costs", ...flags]);
    const isMet = seconds <= 2 && peakMb <= 500;
    if (!isMet) process.exitCode = 1;
    return [
      question,
      String(JSON.parse(stdout).rows.length),
      seconds.toFixed(1),
      String(peakMb),
      isMet ? "met" : "MISSED",
    ];
  });
  console.log(alignColumns([["Question", "Rows", "Seconds", "Peak MB", ""], ...rows]).join("\n"));
} finally {
  if (!kept) rmSync(root, { recursive: true });
}
