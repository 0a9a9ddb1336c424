import { max, min } from "d3-array";
import { PROVIDERS } from "../../core/clouds.js";
import { mapLimited, present, sortedGroups } from "../../core/collections.js";
import { addMonths, DAY, type Day, hourStart, type Instant, type Month, monthOf, startOf } from "../../core/time.js";
import {
  BILL_DAYS,
  type BilledRate,
  type BillFacts,
  pricedHours,
  ratesOfBill,
  ratesOfSummary,
} from "../../domain/alerts/bill-facts.js";
import type { ClusterHistory } from "../../domain/alerts/history/cluster.js";
import { type OutsideDay, outsideOn } from "../../domain/alerts/outside-days.js";
import type { PricedTerm } from "../../domain/bill/aws/blocks.js";
import type { BilledInstance, PricedDay, PricedHour } from "../../domain/bill/priced-hour.js";
import { type MonthBill, priceDay } from "../../domain/bill/providers.js";
import { type BillSummary, MonthNotInBill } from "../../domain/bill/summary.js";
import type { Policy } from "../../domain/policy/schema.js";
import { unlessUnreadable } from "../../store/files.js";
import { readMonths } from "../../store/months.js";
import type { ObjectStore } from "../../store/object-store.js";
import { restatedRun } from "../../store/runs.js";
import { SLICE, SUMMARY } from "../../store/schemas/day.js";
import type { Run } from "../../store/schemas/run.js";
import { byDay } from "../bill-days.js";
import type { BillSource } from "../ports.js";

/** The latest days of the bill, from the report itself or from what a reconcile stored of it. */
export interface RecentBill {
  /** The account that paid for each instance in its last days. */
  accounts(): Promise<Map<string, string>>;
  facts(clusters: readonly ClusterHistory[]): Promise<BillFacts>;
}

const LAST_DAYS = 2;
/** With no statement, a budget takes the month's SageMaker and hosted models from the report itself. */
const A_MONTH = 31;

/** The runs of the last three reconciled months that had begun by `now`, oldest first. */
export function recentRuns(store: ObjectStore, now: Instant): Promise<Run[]> {
  return readMonths(store, (months) => months.filter((month) => month <= monthOf(now)).slice(-3));
}

/** A closed month's bill may have been revised since. A restatement from lesser inputs, or a damaged one, does not count. */
async function asLastBilled(store: ObjectStore, run: Run): Promise<Run> {
  const restated = run.statement.closed && (await restatedRun(store, run.month).catch(unlessUnreadable));
  return restated && !restated.run.lacking?.length ? restated.run : run;
}

/** Undefined if no run had a bill. The runs are looked up anew each time, since a reconcile cleans up old ones. */
export async function storedBill(store: ObjectStore, policy: Policy, now: Instant): Promise<RecentBill | undefined> {
  const read = async () => {
    const runs = await mapLimited(await recentRuns(store, now), 3, (run) => asLastBilled(store, run));
    const bills = runs.flatMap((run) => run.bills);
    const { through, reaches } = reachOf(bills, policy, now);
    const daysIn = (count: number) =>
      runs.flatMap(({ days }) => days).filter(({ day }) => isAmongLast(count, day, through));
    return { bills, through, reaches, daysIn };
  };
  if (!(await recentRuns(store, now)).some(({ bills }) => bills.length > 0)) return undefined;
  return {
    async accounts() {
      const slices = await mapLimited((await read()).daysIn(LAST_DAYS), 2, ({ slice }) => SLICE.read(store, slice));
      return accountsOf(slices.flatMap((slice) => priceDay(slice, policy.catalog).instances));
    },
    async facts(clusters) {
      const { bills, through, reaches, daysIn } = await read();
      const days = await mapLimited(daysIn(BILL_DAYS), 4, async ({ day, ...files }) => {
        const summary = await SUMMARY.read(store, files.summary);
        const isLast = isAmongLast(LAST_DAYS, day, through);
        // Pricing a day is slow, and its summary tells whether there is anything outside to find.
        const isNeeded = isLast || summary.cells.some(({ kind }) => kind === "outside" || kind === "hosted");
        const slice = isNeeded ? await SLICE.read(store, files.slice) : undefined;
        const hours = slice ? pricedHours(day, priceDay(slice, policy.catalog), through ?? 0) : [];
        const placed = new Set(slice?.nearestListings.map(({ id }) => id));
        const outside = outsideOn(startOf(day), hours, clusters, placed);
        return { rates: ratesOfSummary(summary), lastHours: isLast ? hours : [], outside };
      });
      return {
        through,
        reaches,
        rates: days.flatMap((day) => day.rates),
        terms: termsOf(bills),
        lastHours: days.flatMap((day) => day.lastHours),
        outside: days.map((day) => day.outside),
      };
    },
  };
}

/** @throws InputError for a report that cannot be read. One that merely lacks the latest months is old, not bad. */
export async function reportedBill(
  sources: readonly BillSource[],
  policy: Policy,
  now: Instant,
  runs: readonly Run[],
): Promise<RecentBill> {
  const found: { month: Month; source: BillSource; bill: MonthBill }[] = [];
  const remembered = termsOf(runs.flatMap((run) => run.bills));
  for (const source of sources) {
    const held = (await source.months()).filter((month) => month <= monthOf(now));
    for (const month of held.filter((each) => each >= addMonths(held.at(-1) ?? each, -1))) {
      try {
        const bill = await source.summary({ month, policy, asOf: now }, remembered);
        if (bill) found.push({ month, source, bill });
      } catch (error) {
        if (!(error instanceof MonthNotInBill)) throw error;
      }
    }
  }
  const bills = found.map(({ bill }) => bill);
  const { through, reaches } = reachOf(bills, policy, now);

  async function* lastDays(count: number): AsyncGenerator<{ day: Day; priced: PricedDay }> {
    for (const [month, ofMonth] of sortedGroups(found, (each) => each.month)) {
      if (startOf(addMonths(month, 1)) <= (through ?? now) - count * DAY) continue;
      const streams = ofMonth.map(({ source, bill }) => source.days({ month, policy }, bill));
      for await (const [day, bills] of byDay(month, streams)) {
        if (isAmongLast(count, day, through))
          yield { day, priced: priceDay({ bills: present(bills) }, policy.catalog) };
      }
    }
  }

  return {
    async accounts() {
      let instances: BilledInstance[] = [];
      for await (const { priced } of lastDays(LAST_DAYS)) instances = instances.concat(priced.instances);
      return accountsOf(instances);
    },
    async facts(clusters) {
      const rates: BilledRate[] = [];
      const lastHours: PricedHour[] = [];
      const outside: OutsideDay[] = [];
      for await (const { day, priced } of lastDays(policy.include.length > 0 ? A_MONTH : BILL_DAYS)) {
        const billed = pricedHours(day, priced, max(reaches ?? [], (each) => each.through) ?? 0);
        const hours = billed.filter(({ hour }) => hour < (through ?? 0));
        if (isAmongLast(BILL_DAYS, day, through))
          rates.push(...ratesOfBill(startOf(day), billed, clusters, policy.catalog));
        outside.push(outsideOn(startOf(day), hours, clusters));
        if (isAmongLast(LAST_DAYS, day, through)) lastHours.push(...hours);
      }
      return { through, reaches, rates, terms: termsOf(bills), lastHours, outside };
    },
  };
}

/** How far each provider's bill has come by `now`, and how far they all have, but for any that has stopped arriving. */
function reachOf(bills: readonly MonthBill[], policy: Policy, now: Instant): Pick<BillFacts, "through" | "reaches"> {
  const reaches = PROVIDERS.flatMap((provider) => {
    const own = bills.filter((bill) => bill.provider === provider);
    const end = max(own, (bill) => bill.machinesUntil);
    return own.length > 0 ? { provider, through: end === undefined ? null : Math.min(hourStart(now), end) } : [];
  });
  const ends = present(reaches.map(({ through }) => through));
  const arriving = ends.filter((end) => Math.max(...ends) - end <= policy.alerts.staleBill.after);
  return { reaches, through: min(arriving) ?? null };
}

function isAmongLast(count: number, day: Day, through: Instant | null): boolean {
  return through !== null && startOf(day) < through && startOf(day) >= through - count * DAY;
}

/** A term that spans two months is in both. */
function termsOf(bills: readonly BillSummary[]): PricedTerm[] {
  const terms = bills.flatMap((bill) => bill.terms);
  return terms.filter((term) => term === terms.findLast(({ id, start }) => id === term.id && start === term.start));
}

function accountsOf(instances: readonly BilledInstance[]): Map<string, string> {
  return new Map(instances.flatMap(({ machine, account }) => (machine && account ? [[machine, account]] : [])));
}
