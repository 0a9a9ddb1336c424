import { type Command, InvalidArgumentError, Option } from "commander";
import { addCommand, type CommonOptions } from "../adapters/command-line.js";
import { openStore } from "../adapters/open-store.js";
import { isMonth, type Month } from "../core/time.js";
import { openMonth } from "../store/months.js";
import type { ObjectStore } from "../store/object-store.js";
import type { Run } from "../store/schemas/run.js";
import { requireFolder } from "./locations.js";

/** The flags of a command that works on a month which is already in a store. */
export interface StoredMonthOptions extends CommonOptions {
  readonly month: Month;
  readonly store: string;
}

export type RunInStore = { readonly store: ObjectStore; readonly run: Run };

export function addMonthCommand(program: Command, name: string, description: string, monthHelp?: string): Command {
  return addCommand(program, name, description).addOption(monthOption(monthHelp)).addOption(storeOption());
}

export function monthOption(help = "the billing month"): Option {
  return new Option("--month <YYYY-MM>", help).argParser(monthArgument).makeOptionMandatory();
}

export function storeOption(): Option {
  return new Option("--store <dir>", "where the ledger is kept: a folder or an s3:// URL").makeOptionMandatory();
}

function monthArgument(text: string): Month {
  if (!isMonth(text)) throw new InvalidArgumentError("Write a month such as 2026-10.");
  return text;
}

export async function openExistingStore({ store }: StoredMonthOptions): Promise<ObjectStore> {
  await requireFolder(store, "--store");
  return openStore(store);
}

export async function openStoredMonth(options: StoredMonthOptions): Promise<RunInStore> {
  const store = await openExistingStore(options);
  return { store, run: await openMonth(store, options.month) };
}
