import { mapLimited } from "../../core/collections.js";
import {
  addMonths,
  DAY,
  hourStart,
  type Instant,
  type Month,
  monthInterval,
  monthOf,
  startOf,
} from "../../core/time.js";
import {
  type BilledRate,
  type BillFacts,
  pricedHours,
  ratesOfBill,
  ratesOfSummary,
} from "../../domain/alerts/bill-facts.js";
import { type ClusterHistory, DETAIL_DAYS } from "../../domain/alerts/history/cluster.js";
import { mergeTerms, type PricedTerm } from "../../domain/bill/aws/blocks.js";
import { MonthNotInBill, type Overview } from "../../domain/bill/aws/overview.js";
import type { DayBill, PricedHour } from "../../domain/bill/aws/priced-day.js";
import { gpuRowOf, unpackRows } from "../../domain/bill/aws/rows.js";
import { billScope } from "../../domain/bill/aws/scope.js";
import type { DaySlice } from "../../domain/ledger/day-slice.js";
import type { DaySummary } from "../../domain/ledger/summary.js";
import type { Policy } from "../../domain/policy/schema.js";
import { getDocument } from "../../store/files.js";
import { currentRun, type Run, reconciledMonths } from "../../store/runs.js";
import type { Bill, ObjectStore } from "../ports.js";
import { dayBills, readOverview, readTerms, rowsByDay } from "../reconcile/bill.js";

/** The latest days of the bill, from the report itself or from what a reconcile stored of it. */
export interface RecentBill {
  /** The account that paid for each instance in its last days. */
  accounts(): Promise<Map<string, string>>;
  facts(clusters: readonly ClusterHistory[]): Promise<BillFacts>;
}

interface BilledMonth {
  readonly month: Month;
  readonly overview: Overview;
  readonly terms: readonly PricedTerm[];
}

const LAST_DAYS = 2;

/** The runs of the last three reconciled months that had begun by `now`, oldest first. */
export async function recentRuns(store: ObjectStore, now: Instant): Promise<Run[]> {
  const months = (await reconciledMonths(store)).filter((month) => month <= monthOf(now)).slice(-3);
  return (await mapLimited(months, 3, (month) => currentRun(store, month))).flatMap((each) => each?.run ?? []);
}

/** Undefined if no run had a bill. The runs are looked up anew each time, since a reconcile cleans up old ones. */
export async function storedBill(store: ObjectStore, policy: Policy, now: Instant): Promise<RecentBill | undefined> {
  const read = async () => {
    const runs = await recentRuns(store, now);
    const months = runs.flatMap(({ month, bill }) => (bill ? [{ month, ...bill }] : []));
    const through = reachOf(months, now);
    const daysIn = (count: number) =>
      runs.flatMap(({ days }) => days).filter(({ day }) => isAmongLast(count, startOf(day), through));
    const last = await mapLimited(
      daysIn(LAST_DAYS),
      2,
      async ({ slice }) => (await getDocument<DaySlice>(store, slice)).bill,
    );
    return { months, through, last, days: daysIn(DETAIL_DAYS - 1) };
  };
  if (!(await recentRuns(store, now)).some(({ bill }) => bill)) return undefined;
  return {
    accounts: async () => accountsOf((await read()).last),
    async facts() {
      const { months, through, last, days } = await read();
      const rates = await mapLimited(days, 8, async ({ summary }) =>
        ratesOfSummary(await getDocument<DaySummary>(store, summary)),
      );
      const lastHours = last.flatMap((day) => pricedHours(day, policy.catalog, through ?? 0));
      return { through, rates: rates.flat(), terms: termsOf(months), lastHours };
    },
  };
}

/** @throws InputError for a report that cannot be read. One that merely lacks the latest months is old, not bad. */
export async function reportedBill(
  bill: Bill,
  policy: Policy,
  now: Instant,
  runs: readonly Run[],
): Promise<RecentBill> {
  const held = (await bill.months()).filter((month) => month <= monthOf(now));
  const stored = runs.flatMap((run) => run.bill?.terms ?? []);
  const known = mergeTerms(
    policy.capacityBlocks,
    termsOf([{ terms: stored }]).map(({ fee, account, ...term }) => ({
      ...term,
      fee: fee ?? undefined,
      account: account ?? undefined,
    })),
  );
  const months: BilledMonth[] = [];
  for (const month of held.filter((each) => each >= addMonths(held.at(-1) ?? each, -1))) {
    try {
      const overview = await readOverview(bill, policy, month);
      months.push({ month, overview, terms: (await readTerms(bill, policy, month, { known, overview })).terms });
    } catch (error) {
      if (!(error instanceof MonthNotInBill)) throw error;
    }
  }
  const through = reachOf(months, now);

  async function* lastDays(count: number): AsyncGenerator<DayBill> {
    for (const { month, overview, terms } of months) {
      if (monthInterval(month).end <= (through ?? now) - count * DAY) continue;
      const dayBill = dayBills(month, overview, terms);
      for await (const { day, rows } of rowsByDay(bill.query("gpu-rows", billScope(policy, month)), month)) {
        if (isAmongLast(count, startOf(day), through)) yield dayBill(day, rows);
      }
    }
  }

  return {
    async accounts() {
      const days: DayBill[] = [];
      for await (const day of lastDays(LAST_DAYS)) days.push(day);
      return accountsOf(days);
    },
    async facts(clusters) {
      const rates: BilledRate[] = [];
      const lastHours: PricedHour[] = [];
      for await (const day of lastDays(DETAIL_DAYS - 1)) {
        const hours = pricedHours(day, policy.catalog, through ?? 0);
        rates.push(...ratesOfBill(startOf(day.day), hours, clusters, policy.catalog));
        if (isAmongLast(LAST_DAYS, startOf(day.day), through)) lastHours.push(...hours);
      }
      return { through, rates, terms: termsOf(months), lastHours };
    },
  };
}

/** The end of the bill's last hour, of those that had ended by `now`. */
function reachOf(months: readonly BilledMonth[], now: Instant): Instant | null {
  const ends = months.flatMap(({ overview }) => overview.ec2Until ?? []);
  return ends.length === 0 ? null : Math.min(hourStart(now), Math.max(...ends));
}

function isAmongLast(count: number, day: Instant, through: Instant | null): boolean {
  return through !== null && day < through && day >= through - count * DAY;
}

/** A term that spans two months is in both. */
function termsOf(months: readonly Pick<BilledMonth, "terms">[]): PricedTerm[] {
  const terms = months.flatMap((month) => month.terms);
  return terms.filter((term) => term === terms.findLast(({ id, start }) => id === term.id && start === term.start));
}

function accountsOf(days: readonly DayBill[]): Map<string, string> {
  const rows = days.flatMap(({ rows }) => unpackRows(rows, gpuRowOf));
  return new Map(rows.flatMap(({ resource, account }) => (resource && account ? [[resource, account]] : [])));
}
