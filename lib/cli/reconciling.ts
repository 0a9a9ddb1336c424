import { readFile, stat } from "node:fs/promises";
import type { Command } from "commander";
import { openDuckDbBill } from "../adapters/local/duckdb-bill.js";
import { isS3Url, openStore } from "../adapters/open-store.js";
import { InputError } from "../core/errors.js";
import type { Month } from "../core/time.js";
import { costGroupsOf } from "../domain/bill/aws/cost-explorer.js";
import type { CostExplorer, ObjectStore, UnitFiles } from "../pipeline/ports.js";
import { reconcile } from "../pipeline/reconcile/reconcile.js";
import { unitsIn, unitsText } from "../pipeline/reconcile/units.js";
import type { Run } from "../store/runs.js";
import { dayRunner } from "./day-threads.js";
import { type Locations, openDayPorts, requireFolder } from "./locations.js";
import { type CommonOptions, monthArgument, readPolicy, readText } from "./options.js";

export interface ReconcileOptions extends CommonOptions, Locations {
  readonly month: Month;
  readonly cur?: string;
  readonly policy?: string;
  readonly costExplorer?: string;
  readonly units?: string;
}

export function addReconcileFlags(command: Command): Command {
  return command
    .requiredOption("--month <YYYY-MM>", "the billing month", monthArgument)
    .option("--cur <path>", "the Cost and Usage Report: a file, or a folder searched recursively")
    .requiredOption("--exports <dir>", "the clusters' hourly exports: a folder or an s3:// URL")
    .requiredOption("--store <dir>", "where the ledger is kept: a folder or an s3:// URL")
    .option("--policy <file>", "the allocation rules (default: platform pays for idle GPUs)")
    .option("--cost-explorer <file>", "a saved GetCostAndUsage response to check the total against")
    .option("--units <path>", "CSV of requests or tokens: a file, a folder or an s3:// URL");
}

/** Wires the local adapters to the stages and runs them. */
export async function reconcileLocally(options: ReconcileOptions): Promise<{ run: Run; store: ObjectStore }> {
  const { month, asOf, store, exports, scratch } = options;
  const policy = await readPolicy(options.policy);
  await requireFolder(exports, "--exports");
  await requireFolder(store, "--store", { mayBeNew: true });
  if (options.cur && isS3Url(options.cur)) {
    throw new InputError(
      options.cur,
      "--cur reads local files only.",
      "Copy the report with `aws s3 sync`, and name the copy.",
    );
  }
  const costExplorer = options.costExplorer ? await savedCostExplorer(options.costExplorer, month) : undefined;
  const units = options.units ? await unitFiles(options.units) : undefined;
  const ports = await openDayPorts({ store, exports, scratch });
  const bill = options.cur ? await openDuckDbBill(options.cur) : undefined;
  try {
    const runDays = dayRunner({ store, exports, scratch }, ports);
    return {
      run: await reconcile({ ...ports, bill, costExplorer, units }, { month, asOf, policy }, runDays),
      store: ports.store,
    };
  } finally {
    await bill?.close();
  }
}

/** The file is checked here, before anything is written. */
async function savedCostExplorer(path: string, month: Month): Promise<CostExplorer> {
  const text = await readText(path, "--cost-explorer");
  let saved: unknown;
  try {
    saved = JSON.parse(text);
  } catch {
    throw new InputError(path, "this is not JSON.", "Save the response of `aws ce get-cost-and-usage --output json`.");
  }
  const groups = costGroupsOf(Array.isArray(saved) ? saved : [saved], month, path);
  return { costs: async () => groups };
}

async function unitFiles(path: string): Promise<UnitFiles> {
  if (!isS3Url(path) && (await stat(path).catch(() => undefined))?.isFile()) {
    return async () => [{ place: path, text: unitsText(await readFile(path), path) }];
  }
  await requireFolder(path, "--units");
  return unitsIn(await openStore(path), "");
}
