// A month's summary: its statement, its policy and its tables of costs. It is all that a hub reads of a deployment.

import * as z from "zod";
import { mapLimited, present } from "../core/collections.js";
import { isMonth, type Month } from "../core/time.js";
import { MONTH_TABLES } from "../domain/costs/month-tables.js";
import { type FileRef, Format, getFile, unlessUnreadable } from "./files.js";
import { MEMBERS_KEY, memberPrefix, SUMMARIES_PREFIX, summaryFolder, summaryKey } from "./layout.js";
import { keysUnder, type ObjectStore } from "./object-store.js";
import { cloudAmounts, day, each, fileRef, listOf, money, text, textOrNull } from "./schemas/fields.js";
import { storedPolicy } from "./schemas/policy.js";
import { statementSchema } from "./schemas/statement.js";

const summary = z.object({
  /** The run that it was made from, by that run's transfers. Their key holds the run's hash. */
  run: fileRef,
  statement: statementSchema,
  policy: storedPolicy,
  toCome: z
    .object({
      teams: listOf({ team: text, ...each(textOrNull, "costCenter", "unit"), amount: money }),
      rateCards: money,
      clouds: cloudAmounts(money),
    })
    .nullable(),
  tables: z.object(each(fileRef, ...MONTH_TABLES)),
  days: listOf({ day, table: fileRef }),
  /** A hash of all that `tables` and `days` were made from. */
  tablesKey: text.optional(),
  /** These are there if the month's pages were made with this summary. */
  ...each(fileRef.optional(), "advice", "outlook"),
  /** A hash of all that those two were made from. */
  reviewKey: text.optional(),
});
export type StoredSummary = z.infer<typeof summary>;

export const SUMMARY_MEND = "Delete it: the next daily run writes it again.";
export const MONTH_SUMMARY = new Format(summary, { format: 1, layout: "gzip", mend: SUMMARY_MEND });

function filesOfSummary({ tables, days, advice, outlook }: StoredSummary): FileRef[] {
  return present([...Object.values(tables), ...days.map(({ table }) => table), advice, outlook]);
}

/** @param prefix Where a hub keeps a member's. */
export async function summarizedMonths(store: ObjectStore, prefix = ""): Promise<Month[]> {
  return (await store.folders(prefix + SUMMARIES_PREFIX)).filter(isMonth);
}

/** Writes the tables that the store lacks or has damaged, and then the summary, and removes the tables that it does not name. */
export async function putSummary(
  store: ObjectStore,
  summary: StoredSummary,
  bytesOf: (file: FileRef) => Promise<Uint8Array>,
  prefix = "",
): Promise<void> {
  const { month } = summary.statement;
  const before = new Set(await keysUnder(store, prefix + summaryFolder(month)));
  for (const file of filesOfSummary(summary)) {
    const key = prefix + file.key;
    const isIntact = before.delete(key) && (await getFile(store, { ...file, key }).catch(unlessUnreadable));
    if (!isIntact) await store.put(key, await bytesOf(file));
  }
  before.delete(prefix + summaryKey(month));
  await store.put(prefix + summaryKey(month), MONTH_SUMMARY.encode(summary));
  if (before.size > 0) await store.delete([...before]);
}

/** Undefined if there is none that can be read. It may be of an earlier run. */
export async function findSummary(store: ObjectStore, month: Month, prefix = ""): Promise<StoredSummary | undefined> {
  return (await MONTH_SUMMARY.find(store, prefix + summaryKey(month)).catch(unlessUnreadable))?.value;
}

/** Whether this run's summary is there, with all its tables. */
export async function hasSummaryOf(store: ObjectStore, month: Month, run: FileRef, prefix = ""): Promise<boolean> {
  const stored = await findSummary(store, month, prefix);
  if (stored?.run.key !== run.key) return false;
  const keys = new Set(await keysUnder(store, prefix + summaryFolder(month)));
  return filesOfSummary(stored).every(({ key }) => keys.has(prefix + key));
}

const members = z.object({
  members: listOf({
    name: text,
    /** Null until the hub has reached it once. */
    store: textOrNull,
    /** What kept the latest run from reading it. */
    problem: text.optional(),
    isRetired: z.boolean().optional(),
  }),
});
export type Member = z.infer<typeof members>["members"][number];

export const MEMBERS = new Format(members, {
  format: 1,
  mend: "Restore it, or delete it and start the state machine.",
});

/** The deployments that a hub has read. None for any other store. */
export async function membersOf(store: ObjectStore): Promise<readonly Member[]> {
  return (await MEMBERS.find(store, MEMBERS_KEY))?.value.members ?? [];
}

/** Each member of a hub, with its summary of a month if the hub has a copy that can be read. */
export async function membersIn(store: ObjectStore, month: Month): Promise<(Member & Partial<StoredSummary>)[]> {
  const all = await mapLimited(await membersOf(store), 4, async (member) => {
    const copy = await findSummary(store, month, memberPrefix(member.name));
    return member.isRetired && !copy?.statement.closed ? [] : [{ ...member, ...copy }];
  });
  return all.flat();
}
