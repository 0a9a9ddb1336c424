import { amountOf, formatCents, type Money, sum, sumBy } from "../../../core/money.js";
import { DAY, formatTime, monthInterval } from "../../../core/time.js";
import { termHours } from "../../bill/aws/blocks.js";
import type { Amount, Statement } from "../../statement/statement.js";
import type { Lookback } from "../lookback.js";

const DAYS_OF_EVIDENCE = 7;
/** A day of the week is told by the same day of the week before, once there is a whole week to go by. */
const WEEK = DAYS_OF_EVIDENCE * DAY;

export interface Forecast {
  /** The statement's total at the month's end. */
  readonly total: Amount;
  /** The same if every day to come costs as little, or as much, as any day of the last week. */
  readonly low: Amount;
  readonly high: Amount;
  readonly soFar: Amount;
  /** The end of the last whole day. What follows is projected. */
  readonly through: string;
}

/** Null for a month that is over, or that has no whole day to go by. */
export function forecastOf({ period, costs }: Lookback, statement: Statement): Forecast | null {
  const month = monthInterval(period.month);
  const through = Math.floor(period.instantOf(period.end) / DAY) * DAY;
  const since = Math.max(through - WEEK, period.instantOf(period.first));
  const days = Math.floor((through - since) / DAY);
  if (days < 1 || through >= month.end) return null;

  const costOn = (start: number): Money => costs.find((day) => day.start === start)?.recurring ?? 0n;
  const past = Array.from({ length: days }, (_, index) => costOn(through - (days - index) * DAY));
  const left = (month.end - through) / DAY;
  const mean = sum(past) / BigInt(days);
  const coming = Array.from(
    { length: left },
    (_, index) => (days === DAYS_OF_EVIDENCE ? past[index % days] : undefined) ?? mean,
  );
  // Capacity Blocks are bought ahead, so their cost is known and needs no projecting.
  const blocks = period.terms.flatMap((term) => termHours(term, { start: through, end: month.end }));
  const replaced = sumBy(costs, (day) => (day.start >= through ? day.recurring + day.blocks : 0n));
  const known = amountOf(statement.total) - replaced + sumBy(blocks, (hour) => hour.cost);
  const sorted = past.toSorted((a, b) => Number(a - b));
  const at = (daily: Money | undefined): Amount => formatCents(known + (daily ?? 0n) * BigInt(left));
  return {
    total: formatCents(known + sum(coming)),
    low: at(sorted[0]),
    high: at(sorted.at(-1)),
    soFar: statement.total,
    through: formatTime(through),
  };
}
