import { InputError, invariant } from "../../core/errors.js";
import {
  addMonths,
  type Day,
  dayOf,
  daysOf,
  type Month,
  monthInterval,
  monthOf,
  overlapSeconds,
} from "../../core/time.js";
import {
  type BlockFee,
  blockFeesOf,
  FEE_LOOKBACK_MONTHS,
  type KnownTerm,
  type PricedTerm,
  priceTerms,
  termHours,
} from "../../domain/bill/aws/blocks.js";
import { billGroupOf, MonthNotInBill, type Overview, overviewOf } from "../../domain/bill/aws/overview.js";
import type { DayBill } from "../../domain/bill/aws/priced-day.js";
import type { BillRow } from "../../domain/bill/aws/queries.js";
import { packRows } from "../../domain/bill/aws/rows.js";
import { billScope } from "../../domain/bill/aws/scope.js";
import type { Policy } from "../../domain/policy/schema.js";
import type { Bill } from "../ports.js";

export async function allRows(rows: AsyncIterable<BillRow>): Promise<BillRow[]> {
  const all: BillRow[] = [];
  for await (const row of rows) all.push(row);
  return all;
}

/** @throws InputError if the report lacks the month or cannot give an honest statement. */
export async function readOverview(bill: Bill, policy: Policy, month: Month): Promise<Overview> {
  const groups = (await allRows(bill.query("overview", billScope(policy, month)))).map(billGroupOf);
  if (groups.length === 0) throw new MonthNotInBill(bill.place, month, await bill.months());
  const overview = overviewOf(groups, bill.place);
  const [repeat] = await allRows(bill.query("repeats", billScope(policy, month)));
  if (repeat) {
    throw new InputError(
      `${repeat.first_file} and ${repeat.second_file}`,
      `both bill ${repeat.resource} for the hour ${repeat.usage_hour}:00, so they are two copies or versions of one report.`,
      "Keep only the current version, or keep AWS's Manifest.json with the files so that it can choose.",
    );
  }
  return overview;
}

/** The month's Capacity Block terms with their fees, and the fees paid in it that no term explains. */
export async function readTerms(
  bill: Bill,
  policy: Policy,
  month: Month,
  { known, overview }: { readonly known: readonly KnownTerm[]; readonly overview: Overview },
): Promise<{ terms: PricedTerm[]; unmatchedFees: BlockFee[] }> {
  const runsNow = (term: Pick<KnownTerm, "start" | "end">): boolean => overlapSeconds(term, monthInterval(month)) > 0;
  const isOurs = ({ account }: { account: string | null }): boolean =>
    !account || (policy.accounts?.includes(account) ?? true);
  const running = known.filter(runsNow);
  if (running.length === 0 && overview.blockFees === 0n) return { terms: [], unmatchedFees: [] };
  const from = addMonths(month, running.length > 0 ? -FEE_LOOKBACK_MONTHS : 0);
  const fees = blockFeesOf(await allRows(bill.query("block-fees", billScope(policy, from, month))));
  // A term that ended before any of these fees was paid would take one of them for its own.
  const candidates = known.filter((term) => term.end > monthInterval(from).start);
  const { terms, unmatched } = priceTerms(candidates, fees);
  return {
    terms: terms.filter((term) => runsNow(term) && isOurs(term)),
    unmatchedFees: unmatched.filter((fee) => monthOf(fee.paidAt) === month && isOurs(fee)),
  };
}

/** Cuts rows that come in order of `day` into the month's days, the empty ones too. It holds one day at a time. */
export async function* rowsByDay(
  rows: AsyncIterable<BillRow> | readonly BillRow[],
  month: Month,
): AsyncGenerator<{ day: Day; rows: BillRow[] }> {
  const days = daysOf(month);
  let batch: BillRow[] = [];
  for await (const row of rows) {
    for (let day = days[0]; day !== row.day; day = days[0]) {
      invariant(day !== undefined, `the query gave a row for ${row.day} out of order`);
      yield { day, rows: batch };
      batch = [];
      days.shift();
    }
    batch.push(row);
  }
  for (const [index, day] of days.entries()) yield { day, rows: index === 0 ? batch : [] };
}

/** Makes a function that puts a day's rows together with its discounts and Capacity Block hours. */
export function dayBills(
  month: Month,
  overview: Overview | undefined,
  terms: readonly PricedTerm[],
): (day: Day, rows: readonly BillRow[]) => DayBill {
  const { start, end } = monthInterval(month);
  // A block is not known to be unused in hours that the bill has yet to reach.
  const window = { start, end: overview?.final === false ? (overview.ec2Until ?? start) : end };
  const hours = terms.flatMap((term) => termHours(term, window)).map((each) => ({ day: dayOf(each.hour), each }));
  return (day, rows) => ({
    day,
    rows: packRows(rows),
    discounts: overview?.discounts.spread.filter((each) => each.day === day) ?? [],
    credits: overview?.discounts.credits.filter((each) => each.day === day) ?? [],
    termHours: hours.flatMap((hour) => (hour.day === day ? [hour.each] : [])),
  });
}
