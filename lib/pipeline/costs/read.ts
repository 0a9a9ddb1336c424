// Opens the summaries of some stores, and reads those of their tables that a question needs. It writes nothing.
import { at, mapLimited, present } from "../../core/collections.js";
import { type CostQuery, grainFor } from "../../domain/costs/costs.js";
import { withBookings } from "../../domain/costs/day-costs.js";
import { monthsOf } from "../../domain/costs/period.js";
import { type RecentCosts, recentCosts } from "../../domain/costs/recent-costs.js";
import type { DeploymentSummaries, Grain, MonthSummary, Summaries } from "../../domain/costs/summaries.js";
import type { CostTable } from "../../domain/costs/table.js";
import { findDeployment } from "../../store/deployment.js";
import { type FileRef, getFile, unlessUnreadable } from "../../store/files.js";
import { memberPrefix, summaryKey } from "../../store/layout.js";
import { readMonths } from "../../store/months.js";
import { locationOf, type ObjectStore } from "../../store/object-store.js";
import { ADVICE, type MonthAdvice } from "../../store/schemas/advice.js";
import { decodeCostTable } from "../../store/schemas/cost-table.js";
import type { Run } from "../../store/schemas/run.js";
import { MONTH_SUMMARY, membersOf, SUMMARY_MEND, summarizedMonths } from "../../store/summaries.js";
import { readReview } from "../inspect/advise.js";
import { dailyTables, type OpenSummary, summarize } from "./summarize.js";

export interface StoredMonth extends MonthSummary {
  /** The run that it shows. */
  readonly run: FileRef;
  /** Where its hourly lines and documents are. A hub's copy of another deployment's month has none. */
  readonly ledger?: { readonly store: ObjectStore; readonly run: Run };
  /** Gives `read` the month's summary: the stored one, or one made from the run if that is old or damaged. */
  open<T>(read: (summary: OpenSummary) => Promise<T>): Promise<T>;
}

export type TableReader = (file: FileRef, read: () => Promise<CostTable>) => Promise<CostTable>;

export type StoredSummaries = Summaries<StoredMonth>;

/** The stores' own months, and those of the members of any that is a hub. No table has been read yet. */
export async function openSummaries(stores: readonly ObjectStore[]): Promise<StoredSummaries> {
  const own = await mapLimited(stores, 4, async (store) => {
    const runs = await readMonths(store);
    const deployment = await findDeployment(store);
    return deploymentOf(store, runs, deployment?.name ?? deployment?.stack);
  });
  // Two stores of one name are told apart by where they are, and are refused if they hold the same dollar.
  const named = own.map((each) =>
    own.some((other) => other !== each && other.name === each.name) ? { ...each, name: each.store } : each,
  );
  const members = (await mapLimited(stores, 1, openMembers)).flat();
  return [...named, ...members.filter(({ name }) => !own.some((each) => each.name === name))];
}

/** One store's months, without its members'. @param runs Oldest first. */
export function deploymentOf(
  store: ObjectStore,
  runs: readonly Run[],
  name?: string,
): DeploymentSummaries<StoredMonth> {
  const location = locationOf(store);
  const months = runs.map((run): StoredMonth => {
    const find = async (): Promise<OpenSummary | undefined> => {
      const summary = (await MONTH_SUMMARY.find(store, summaryKey(run.month)))?.value;
      return summary?.run.key === run.transfers.key ? { summary, bytesOf: (file) => getFile(store, file) } : undefined;
    };
    let stored: Promise<OpenSummary | undefined> | undefined;
    let made: Promise<OpenSummary> | undefined;
    return {
      ...{ statement: run.statement, policy: run.policy, run: run.transfers, tables: {}, ledger: { store, run } },
      async open(read) {
        stored ??= find();
        const found = await stored
          .then(async (summary) => summary && { result: await read(summary) })
          .catch(unlessUnreadable);
        if (found) return found.result;
        made ??= summarize(store, run);
        return read(await made);
      },
    };
  });
  return { name: runs.at(-1)?.policy.deployment ?? name ?? location, store: location, months };
}

export function readRecentCosts(store: ObjectStore, run: Run): Promise<RecentCosts> {
  return at(deploymentOf(store, [run]).months, 0).open(async ({ summary: { tables }, bytesOf }) =>
    recentCosts(run.statement, await dailyTables(tables, bytesOf)),
  );
}

/** Undefined for a hub's copy of a summary that was made without advice. */
export async function readAdvice({ open, ledger }: StoredMonth): Promise<MonthAdvice | undefined> {
  const stored = await open(async ({ summary: { advice }, bytesOf }) => {
    return advice && ADVICE.decode(await bytesOf(advice), advice.key);
  });
  return stored ?? (ledger && readReview(ledger.store, ledger.run));
}

/** A hub's copies. */
async function openMembers(store: ObjectStore): Promise<StoredSummaries> {
  return mapLimited(await membersOf(store), 4, async (member) => {
    const prefix = memberPrefix(member.name);
    const bytesOf = (file: FileRef) => getFile(store, { ...file, key: prefix + file.key }, SUMMARY_MEND);
    const wanted = await summarizedMonths(store, prefix);
    const summaries = await mapLimited(wanted, 4, (month) => MONTH_SUMMARY.find(store, prefix + summaryKey(month)));
    const months = present(summaries).map(({ value: summary }): StoredMonth => {
      const { statement, policy, run } = summary;
      return { statement, policy, run, tables: {}, open: (read) => read({ summary, bytesOf }) };
    });
    const abandoned = months.filter(({ statement }) => member.isRetired && !statement.closed);
    return {
      ...member,
      store: member.store ?? member.name,
      months: months.filter((each) => !abandoned.includes(each)),
      abandoned: abandoned.map(({ statement }) => statement.month),
    };
  });
}

/**
 * The summaries with the tables that answer these questions.
 *
 * @param through Stands before the reading of each table, to prepare or to remember it.
 */
export function withTables(
  summaries: StoredSummaries,
  queries: readonly CostQuery[],
  through: TableReader = (_, read) => read(),
): Promise<StoredSummaries> {
  const load = async (month: StoredMonth): Promise<StoredMonth> => {
    const asking = queries.filter(({ period }) => monthsOf(period).includes(month.statement.month));
    const needing = (grain: Grain) => asking.filter((query) => grainFor(query, month.statement.month) === grain);
    if (needing("statement").length === asking.length) return month;
    const tables = await month.open(async ({ summary, bytesOf }) => {
      const read = (file: FileRef) => through(file, async () => decodeCostTable(await bytesOf(file), file.key));
      const moves = await read(summary.tables.moves);
      const whole = async (grain: "byDay" | "byWorkload") =>
        needing(grain).length > 0 ? [await read(summary.tables[grain]), moves] : undefined;
      const periods = needing("byDayAndWorkload").map(({ period }) => period);
      const wanted = summary.days.filter(({ day }) => periods.some(({ from, until }) => from <= day && day < until));
      const days = await mapLimited(wanted, 8, async ({ day, table }) =>
        withBookings(await read(table), day, month.policy),
      );
      const byDayAndWorkload = periods.length > 0 ? [...days, moves] : undefined;
      return { byDay: await whole("byDay"), byWorkload: await whole("byWorkload"), byDayAndWorkload };
    });
    return { ...month, tables };
  };
  return mapLimited(summaries, 1, async (each) => ({ ...each, months: await mapLimited(each.months, 4, load) }));
}
