import { mapLimited, mapValues } from "../../core/collections.js";
import { sha256 } from "../../core/hash.js";
import type { Review } from "../../domain/advice/review.js";
import { combinedBill } from "../../domain/bill/summary.js";
import { byOutcome, CostRecorder, RECORDED_FIELDS, withBookings } from "../../domain/costs/day-costs.js";
import { MonthTablesBuilder } from "../../domain/costs/month-tables.js";
import { type CostTable, MAIN_QUANTITIES } from "../../domain/costs/table.js";
import { costToCome } from "../../domain/costs/to-come.js";
import { isRunning } from "../../domain/statement/statement.js";
import { type FileRef, getFile, unlessUnreadable } from "../../store/files.js";
import { summaryFileKey } from "../../store/layout.js";
import { readMonths } from "../../store/months.js";
import type { ObjectStore } from "../../store/object-store.js";
import { readOutcomes } from "../../store/outcomes.js";
import { readLedger } from "../../store/parquet.js";
import { ADVICE } from "../../store/schemas/advice.js";
import { encodeCostTable, readCostTable } from "../../store/schemas/cost-table.js";
import { SUMMARY } from "../../store/schemas/day.js";
import type { DayFiles, Run } from "../../store/schemas/run.js";
import { hasSummaryOf, putSummary, type StoredSummary } from "../../store/summaries.js";
import { readReview } from "../inspect/advise.js";

/** A summary, and the way to its tables. */
export interface OpenSummary {
  readonly summary: StoredSummary;
  bytesOf(file: FileRef): Promise<Uint8Array>;
}

/** Makes a run's summary in memory. @param review The run's, if the caller has it. */
export async function summarize(store: ObjectStore, run: Run, review?: Review): Promise<OpenSummary> {
  const { month, statement, policy } = run;
  const files = new Map<string, Uint8Array>();
  const keep = (name: string, bytes: Uint8Array): FileRef => {
    const hash = sha256(bytes);
    const key = summaryFileKey(month, name, hash);
    files.set(key, bytes);
    return { key, sha256: hash };
  };
  const outcomes = await readOutcomes(store, run.days);
  const builder = new MonthTablesBuilder();
  const days = await mapLimited(
    run.days.filter(({ lines }) => lines > 0),
    1,
    async (each) => {
      const table = byOutcome(await dayTable(store, each), outcomes);
      builder.addDay(withBookings(table, each.day, policy));
      // Half the size. GPU memory and SM activity are asked only of whole months.
      return { day: each.day, table: keep(each.day, encodeCostTable(table, MAIN_QUANTITIES)) };
    },
  );
  const summaries = await mapLimited(policy.allowance ? run.days : [], 8, (day) => SUMMARY.read(store, day.summary));
  const transfers = [];
  for await (const lines of readLedger(store, run.transfers)) transfers.push(lines);
  const tables = builder.finish({ statement, policy, days: summaries, transfers: transfers.flat() });
  const reviewed = review ?? (isRunning(statement) ? await readReview(store, run) : undefined);
  const forecast = reviewed?.forecast;
  const summary = {
    ...{ run: run.transfers, statement, policy, days },
    toCome: forecast ? costToCome({ ...run, terms: combinedBill(run.bills).terms }, tables, forecast.total) : null,
    tables: mapValues(tables, (table, name) => keep(name, encodeCostTable(table))),
    advice: reviewed && keep("advice", ADVICE.encode(reviewed)),
  };
  return { summary, bytesOf: async (file) => files.get(file.key) ?? getFile(store, file) };
}

/** A day that an earlier version wrote has no table, so its ledger is read. */
async function dayTable(store: ObjectStore, { day, costs, ledger }: DayFiles): Promise<CostTable> {
  if (costs) return readCostTable(store, costs);
  const recorder = new CostRecorder(day);
  for await (const lines of readLedger(store, ledger, RECORDED_FIELDS)) recorder.add(lines);
  return recorder.finish();
}

/** Stores a run's summary, unless it is there. */
export async function writeSummary(store: ObjectStore, run: Run, review?: Review): Promise<void> {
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
