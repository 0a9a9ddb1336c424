import { readFile, stat } from "node:fs/promises";
import { type Command, InvalidArgumentError } from "commander";
import { addCommand } from "../adapters/command-line.js";
import { readNamedFile } from "../adapters/local/named-file.js";
import { inTemporaryFolder } from "../adapters/local/temporary.js";
import { isS3Url, openStore } from "../adapters/open-store.js";
import { InputError } from "../core/errors.js";
import { decodeText } from "../core/input/decode.js";
import type { Month } from "../core/time.js";
import { capitalized, listed } from "../core/words.js";
import { costGroupsOf } from "../domain/bill/aws/cost-explorer.js";
import { deploymentName } from "../domain/policy/fields.js";
import { withKeys } from "../domain/policy/parse.js";
import { deploymentsNamed, lacksEntity, type Policy } from "../domain/policy/schema.js";
import type { CostExplorer, UnitFiles } from "../pipeline/ports.js";
import { reconcile } from "../pipeline/reconcile/reconcile.js";
import { unitsIn, unitsText } from "../pipeline/reconcile/units.js";
import { currentRun } from "../store/runs.js";
import { type BillFlags, type Locations, openDayPorts, requireFolder, requireInputs, withBills } from "./locations.js";
import { monthOption, type RunInStore, type StoredMonthOptions, storeOption } from "./open-month.js";
import { policyOrDefaults } from "./policy.js";
import { Threads } from "./threads/threads.js";

export interface ReconcileOptions extends StoredMonthOptions, Omit<Locations, "exports">, BillFlags {
  readonly exports?: string;
  readonly policy?: string;
  readonly deployment?: string;
  readonly costExplorer?: string;
  readonly units?: string;
}

export function addReconcileCommand(program: Command, name: string, description: string): Command {
  return addCommand(program, name, description)
    .addOption(monthOption())
    .option("--cur <path>", "the Cost and Usage Report: a file, or a folder searched recursively")
    .option("--focus <path>", "the FOCUS exports of Azure and Google Cloud: a file, or a folder searched recursively")
    .option("--exports <dir>", "the clusters' hourly exports: a folder or an s3:// URL (default: the bill alone)")
    .addOption(storeOption())
    .option("--policy <file>", "the allocation rules (default: platform pays for idle GPUs)")
    .option(
      "--deployment <name>",
      "which deployment this store is, where one policy serves several",
      deploymentArgument,
    )
    .option("--cost-explorer <file>", "a saved GetCostAndUsage response to check the total against")
    .option("--units <path>", "CSV of requests or tokens: a file, a folder or an s3:// URL");
}

function deploymentArgument(text: string): string {
  const [refusal] = deploymentName.safeParse(text).error?.issues ?? [];
  if (refusal) throw new InvalidArgumentError(`${capitalized(refusal.message)}.`);
  return text;
}

/** Without a name, an entry that is another deployment's would be booked here too. */
export function policyOf({ policy: path, deployment }: Pick<ReconcileOptions, "policy" | "deployment">): Policy {
  const policy = withKeys(policyOrDefaults(path), { deployment });
  const named = deploymentsNamed(policy);
  if (policy.deployment !== undefined && lacksEntity(policy, policy.deployment)) {
    throw new InputError(
      path ?? "",
      `\`statements.journal.entity\` has none for ${policy.deployment}.`,
      "Give every deployment one.",
    );
  }
  if (policy.deployment !== undefined || named.length === 0) return policy;
  const mend = "Say which deployment this store is, with --deployment NAME.";
  throw new InputError(path ?? "", `some entries are for the deployment ${listed(named)} alone.`, mend);
}

/**
 * Wires the local adapters to the stages and runs them.
 *
 * @param whatIf A policy that counts even for a closed month. Give `scratch` with it.
 */
export async function reconcileLocally(given: ReconcileOptions, whatIf?: Policy): Promise<RunInStore> {
  const { month, asOf, store, exports, scratch } = given;
  if (exports === undefined) {
    await requireBillAlone(given);
    return inTemporaryFolder((empty) => reconcileLocally({ ...given, exports: empty }, whatIf));
  }
  const options = { ...given, exports };
  const policy = whatIf ?? policyOf(options);
  await requireInputs(options, "Copy the report with `aws s3 sync`, and name the copy.");
  const costExplorer = options.costExplorer ? savedCostExplorer(options.costExplorer, month) : undefined;
  const units = options.units ? await unitFiles(options.units) : undefined;
  const ports = await openDayPorts(options);
  const request = { month, asOf, policy, isWhatIf: whatIf !== undefined };
  const run = await withBills(options, (bills) =>
    Threads.during((threads) =>
      reconcile({ ...ports, bills, costExplorer, units }, request, threads.dayRunner({ store, exports, scratch })),
    ),
  );
  return { run, store: ports.store };
}

/** A forgotten flag must not turn a month that teams were charged for into one that nobody is known to have used. */
async function requireBillAlone({ cur, focus, store, month }: ReconcileOptions): Promise<void> {
  if (!cur && !focus) {
    throw new InputError(
      "--cur",
      "neither a bill nor exports were given.",
      "Give --cur, --exports or both. For Azure or Google Cloud, give --focus.",
    );
  }
  await requireFolder(store, "--store", { mayBeNew: true });
  if (!(await currentRun(await openStore(store), month))?.run.scans.length) return;
  const mend = "Give them again, or look at the bill alone in another --store.";
  throw new InputError("--exports", `${month} was reconciled with exports in ${store}, and none were given.`, mend);
}

/** The file is checked here, before anything is written. */
function savedCostExplorer(path: string, month: Month): CostExplorer {
  const text = decodeText(readNamedFile(path, "Check the path given to --cost-explorer."));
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
