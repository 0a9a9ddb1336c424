import type { Command } from "commander";
import { openStore } from "../adapters/open-store.js";
import { InputError } from "../core/errors.js";
import type { Month } from "../core/time.js";
import type { ObjectStore } from "../pipeline/ports.js";
import { monthsHeld } from "../pipeline/reconcile/other-months.js";
import { currentRun, type Run } from "../store/runs.js";
import { requireFolder } from "./locations.js";
import { type CommonOptions, monthArgument } from "./options.js";

/** The flags of a command that works on a month which is already in a store. */
export interface StoredMonthOptions extends CommonOptions {
  readonly month: Month;
  readonly store: string;
}

export function addStoredMonthFlags(command: Command): Command {
  return command
    .requiredOption("--month <YYYY-MM>", "the billing month", monthArgument)
    .requiredOption("--store <dir>", "where the ledger is kept: a folder or an s3:// URL");
}

export async function openExistingStore({ store }: StoredMonthOptions): Promise<ObjectStore> {
  await requireFolder(store, "--store");
  return openStore(store);
}

export async function requireRun(store: ObjectStore, month: Month): Promise<Run> {
  const current = await currentRun(store, month);
  if (current) return current.run;
  throw new InputError(
    store.locate(""),
    `there is no ledger for ${month}. ${await monthsHeld(store)}`,
    "Reconcile it first.",
  );
}
