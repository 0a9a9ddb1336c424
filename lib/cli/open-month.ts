import { type Command, InvalidArgumentError, Option } from "commander";
import { addCommand, type CommonOptions } from "../adapters/command-line.js";
import { openStore } from "../adapters/open-store.js";
import { at, mapLimited } from "../core/collections.js";
import { type Day, dayOf, isMonth, type Month, parseTime } from "../core/time.js";
import { openSummaries, type StoredSummaries } from "../pipeline/costs/read.js";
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

export async function openExistingStore({ store }: Pick<StoredMonthOptions, "store">): Promise<ObjectStore> {
  await requireFolder(store, "--store");
  return openStore(store);
}

/** Like `storeOption`, for a command that adds several up. */
export function storesOption(): Option {
  const help = "where the ledger is kept: a folder or an s3:// URL; give it once for each deployment";
  return new Option("--store <dir>", help).argParser(repeated).makeOptionMandatory();
}

export function repeated(value: string, earlier: readonly string[] = []): string[] {
  return [...earlier, value];
}

/** What is written goes into the first store. */
export async function openStores(
  locations: readonly string[],
): Promise<{ store: ObjectStore; summaries: StoredSummaries }> {
  const stores = await mapLimited(locations, 1, (store) => openExistingStore({ store }));
  return { store: at(stores, 0), summaries: await openSummaries(stores) };
}

export function dayArgument(text: string): Day {
  const instant = parseTime(text);
  if (instant === undefined) throw new InvalidArgumentError("Write a day such as 2026-10-17.");
  return dayOf(instant);
}

export async function openStoredMonth(options: Pick<StoredMonthOptions, "store" | "month">): Promise<RunInStore> {
  const store = await openExistingStore(options);
  return { store, run: await openMonth(store, options.month) };
}
