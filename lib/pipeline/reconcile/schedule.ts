import { addMonths, DAY, dayOf, type Instant, type Month, monthOf, startOf } from "../../core/time.js";
import type { Policy } from "../../domain/policy/schema.js";
import { exportedDays } from "../../store/export-keys.js";
import { exportingClusters } from "../../store/exports.js";
import { closedRun, reconciledMonths } from "../../store/months.js";
import type { ObjectStore } from "../../store/object-store.js";
import { restatedRun } from "../../store/runs.js";
import type { Run } from "../../store/schemas/run.js";
import type { BillSource, DayPorts } from "../ports.js";
import { billVersion } from "./cache-keys.js";

/** AWS delivers a new export, or a new month, within a day. Two more allow for a slow delivery. */
const BILL_GRACE = 3 * DAY;
/** The daily runs after statement day make up for a statement run that failed. */
const CATCH_UP_DAYS = 3;

/**
 * What a daily run looks at, oldest first: this month, and every earlier one in the store. Last month counts even if it
 * was never reconciled, provided that gpuledger was already at work in it.
 *
 * @param keptSince The exports before this have expired. A closed month that began earlier is left out.
 */
export async function monthsToCheck(
  { store, exports }: DayPorts,
  policy: Policy,
  asOf: Instant,
  keptSince: Instant,
): Promise<Month[]> {
  const current = monthOf(asOf);
  const previous = addMonths(current, -1);
  const reconciled = await reconciledMonths(store);
  const months = new Set([current]);
  for (const month of reconciled.filter((each) => each < current)) {
    const isKept = startOf(month) > keptSince;
    if (isKept || !(await closedRun(store, month))) months.add(month);
  }
  if (!reconciled.includes(previous)) {
    const { startDate } = policy;
    if (startDate === undefined ? await hasExports(exports, previous) : startDate < startOf(current)) {
      months.add(previous);
    }
  }
  return [...months].sort();
}

/** Whether AWS has left a closed month's report as it was when that month was last reconciled. */
export async function isUnrevised(store: ObjectStore, bills: readonly BillSource[], closed: Run): Promise<boolean> {
  const latest = (await restatedRun(store, closed.month))?.run ?? closed;
  return latest.billVersion === (await billVersion(bills, closed.month));
}

/** A month is due from statement day of the next. */
export function isDueToClose(month: Month, asOf: Instant, statementDay: number): boolean {
  return asOf >= startOf(addMonths(month, 1)) + (statementDay - 1) * DAY;
}

/** Whether a daily run should send last month's statements, if the run on statement day has not. */
export function isCatchUpDay(asOf: Instant, statementDay: number): boolean {
  const daysLate = Number(dayOf(asOf).slice(8)) - statementDay;
  return daysLate >= 1 && daysLate <= CATCH_UP_DAYS;
}

export interface MissingMonth {
  readonly month: Month;
  readonly asOf: Instant;
  /** The months that the bill does hold. */
  readonly held: readonly Month[];
  /** Only for an export that the deployment created: since when it has been waiting for AWS. */
  readonly waitingSince?: Instant;
}

/** Why a month that the bill has never held is no fault. Undefined if it is one, such as a wrong partition. */
export function reasonToWait({ month, asOf, held, waitingSince }: MissingMonth): string | undefined {
  const hasEarlier = held.some((each) => each < month);
  if (hasEarlier) return asOf < startOf(month) + BILL_GRACE ? "AWS has not yet billed any of it." : undefined;
  if (waitingSince === undefined) return undefined;
  if (held.some((each) => each > month)) return "it is older than the export. AWS Support can backfill it.";
  return asOf < waitingSince + BILL_GRACE ? "AWS has not yet delivered the first report." : undefined;
}

async function hasExports(exports: ObjectStore, month: Month): Promise<boolean> {
  for (const cluster of await exportingClusters(exports)) {
    if ((await exportedDays(exports, cluster)).some((day) => day.startsWith(month))) return true;
  }
  return false;
}
