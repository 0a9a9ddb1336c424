import { mapLimited, mapValues } from "../../core/collections.js";
import { sha256 } from "../../core/hash.js";
import type { Forecast } from "../../domain/advice/outlook/forecast.js";
import { combinedBill } from "../../domain/bill/summary.js";
import { byOutcome, withBookings } from "../../domain/costs/day-costs.js";
import { MONTH_TABLES, MonthTablesBuilder } from "../../domain/costs/month-tables.js";
import { type CostTable, MAIN_QUANTITIES } from "../../domain/costs/table.js";
import { costToCome } from "../../domain/costs/to-come.js";
import { isRunning } from "../../domain/statement/statement.js";
import { type FileRef, getFile, unlessUnreadable } from "../../store/files.js";
import { summaryFileKey } from "../../store/layout.js";
import { readMonths } from "../../store/months.js";
import type { ObjectStore } from "../../store/object-store.js";
import { readOutcomes } from "../../store/outcomes.js";
import { readLedger } from "../../store/parquet.js";
import { inBatches } from "../../store/runs.js";
import { ADVICE, OUTLOOK } from "../../store/schemas/advice.js";
import { decodeCostTable, encodeCostTable, readCostTable } from "../../store/schemas/cost-table.js";
import { SUMMARY } from "../../store/schemas/day.js";
import type { DayFiles, Run } from "../../store/schemas/run.js";
import { findSummary, hasSummaryOf, putSummary, type StoredSummary } from "../../store/summaries.js";
import { type KeyedReview, readPageReview } from "../inspect/advise.js";
import { tablesKeyOf } from "../reconcile/cache-keys.js";
import { costsOfLedger } from "./ledger-costs.js";

/** A summary, and the way to its tables. */
export interface OpenSummary {
  readonly summary: StoredSummary;
  bytesOf(file: FileRef): Promise<Uint8Array>;
}

export const SUMMARY_LIMITS = {
  /** Only the outcomes of the pods in about this many lines are in memory at a time. */
  linesABatch: 7_000_000,
};

/** Holds a file of a summary in memory. */
type Keep = (name: string, bytes: Uint8Array) => FileRef;
type SummaryTables = Pick<StoredSummary, "tables" | "days">;

/** Makes a run's summary in memory. @param review The run's, if the caller has it. */
export async function summarize(store: ObjectStore, run: Run, review?: KeyedReview): Promise<OpenSummary> {
  const { month, statement, policy, transfers } = run;
  const files = new Map<string, Uint8Array>();
  const keep: Keep = (name, bytes) => {
    const hash = sha256(bytes);
    const key = summaryFileKey(month, name, hash);
    files.set(key, bytes);
    return { key, sha256: hash };
  };
  const bytesOf = async (file: FileRef) => files.get(file.key) ?? getFile(store, file);

  const tablesKey = tablesKeyOf(run);
  const stored = await findSummary(store, month);
  const same =
    stored?.tablesKey === tablesKey ? await sameTables(store, stored, keep).catch(unlessUnreadable) : undefined;
  const { tables, days } = same ?? (await newTables(store, run, keep));

  const reviewed = review ?? (isRunning(statement) ? await readPageReview(store, run) : undefined);
  const costToComeBy = async ({ total }: Forecast) => {
    const past = await dailyTables(tables, bytesOf);
    return costToCome({ ...run, terms: combinedBill(run.bills).terms }, past, total);
  };
  const summary = {
    ...{ run: transfers, statement, policy, tables, days, tablesKey, reviewKey: reviewed?.key },
    toCome: reviewed?.forecast ? await costToComeBy(reviewed.forecast) : null,
    advice: reviewed && keep("advice", ADVICE.encode(reviewed)),
    outlook: reviewed && keep("outlook", OUTLOOK.encode(reviewed)),
  };
  return { summary, bytesOf };
}

/** The two tables that together hold the whole month by day. */
export async function dailyTables(tables: SummaryTables["tables"], bytesOf: OpenSummary["bytesOf"]) {
  const read = async (file: FileRef) => decodeCostTable(await bytesOf(file), file.key);
  return { byDay: await read(tables.byDay), moves: await read(tables.moves) };
}

/** Those of an earlier run that had the same costs, as before a close. Reading them shows that they are intact. */
async function sameTables(store: ObjectStore, stored: SummaryTables, keep: Keep): Promise<SummaryTables> {
  for (const name of MONTH_TABLES) keep(name, await getFile(store, stored.tables[name]));
  await mapLimited(stored.days, 8, async ({ day, table }) => keep(day, await getFile(store, table)));
  return stored;
}

async function newTables(store: ObjectStore, run: Run, keep: Keep): Promise<SummaryTables> {
  const { statement, policy } = run;
  const builder = new MonthTablesBuilder();
  const withLines = run.days.filter(({ lines }) => lines > 0);
  const batches = inBatches(withLines, SUMMARY_LIMITS.linesABatch);
  const days = await mapLimited(batches, 1, async (batch) => {
    const outcomes = await readOutcomes(store, run.days, batches.length > 1 ? batch : undefined);
    return mapLimited(batch, 1, async (each) => {
      const table = byOutcome(await dayTable(store, each), outcomes);
      builder.addDay(withBookings(table, each.day, policy));
      // Half the size. GPU memory and SM activity are asked only of whole months.
      return { day: each.day, table: keep(each.day, encodeCostTable(table, MAIN_QUANTITIES)) };
    });
  });
  const summaries = await mapLimited(policy.allowance ? run.days : [], 8, (day) => SUMMARY.read(store, day.summary));
  const transfers = [];
  for await (const lines of readLedger(store, run.transfers)) transfers.push(lines);
  const tables = builder.finish({ statement, policy, days: summaries, transfers: transfers.flat() });
  return { days: days.flat(), tables: mapValues(tables, (table, name) => keep(name, encodeCostTable(table))) };
}

/** A day that an earlier version wrote has no table, so its ledger is read. */
function dayTable(store: ObjectStore, { day, costs, ledger }: DayFiles): Promise<CostTable> {
  return costs ? readCostTable(store, costs) : costsOfLedger(store, day, ledger);
}

/** Stores a run's summary, unless it is there. */
export async function writeSummary(store: ObjectStore, run: Run, review?: KeyedReview): Promise<void> {
  if (await hasSummaryOf(store, run.month, run.transfers)) return;
  const { summary, bytesOf } = await summarize(store, run, review);
  await putSummary(store, summary, bytesOf);
}

/** Writes those that are missing, the newest first. A damaged month is left to `verify`. */
export async function writeSummaries(store: ObjectStore, outOfTime: () => boolean): Promise<void> {
  for (const run of (await readMonths(store)).reverse()) {
    if (!outOfTime()) await writeSummary(store, run).catch(unlessUnreadable);
  }
}
