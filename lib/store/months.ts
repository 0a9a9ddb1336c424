// Opening one month, or a range of them. Every run that comes from here has been checked.

import { mapLimited, present } from "../core/collections.js";
import { InputError } from "../core/errors.js";
import { addMonths, type Month } from "../core/time.js";
import { LEDGER_PREFIX, monthOfKey, RECEIPTS_PREFIX } from "./layout.js";
import { keysUnder, type ObjectStore } from "./object-store.js";
import { currentRun } from "./runs.js";
import type { Run } from "./schemas/run.js";

/** Oldest first. */
export async function reconciledMonths(store: ObjectStore): Promise<Month[]> {
  const keys = await Promise.all([LEDGER_PREFIX, RECEIPTS_PREFIX].map((prefix) => keysUnder(store, prefix)));
  return [...new Set(present(keys.flat().map(monthOfKey)))].sort();
}

/** The current runs of the months that `choose` keeps of all in the store, oldest first. */
export async function readMonths(store: ObjectStore, choose = (months: Month[]) => months): Promise<Run[]> {
  const months = choose(await reconciledMonths(store));
  return present(await mapLimited(months, 8, async (month) => (await currentRun(store, month))?.run));
}

/** @throws InputError if the month has not been reconciled. */
export async function openMonth(store: ObjectStore, month: Month): Promise<Run> {
  const current = await currentRun(store, month);
  if (current) return current.run;
  const mend = `Run \`gpuledger reconcile --month ${month}\` first, or check --month and --store.`;
  throw new InputError(store.locate(""), await notReconciled(store, month), mend);
}

export async function notReconciled(store: ObjectStore, month: Month): Promise<string> {
  return `${month} has not been reconciled. The store holds ${(await reconciledMonths(store)).join(", ") || "no month"}.`;
}

/** Undefined for a month that is open, or has not been reconciled. */
export async function closedRun(store: ObjectStore, month: Month): Promise<Run | undefined> {
  const run = (await currentRun(store, month))?.run;
  return run?.statement.status === "closed" ? run : undefined;
}

/** The runs of the twelve months before one, as far as they are there. */
export function yearBefore(store: ObjectStore, month: Month): Promise<Run[]> {
  return readMonths(store, (all) => all.filter((each) => each < month && each >= addMonths(month, -12)));
}
