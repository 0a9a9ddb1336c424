// Decides where a running month's total will end.

import { largestFirst } from "../../../core/collections.js";
import { type Money, negated, plus, roundToCents, sum, sumBy, times } from "../../../core/money.js";
import { DAY, dayStart, formatTime, monthInterval } from "../../../core/time.js";
import { projectedCost } from "../../activity/forecast.js";
import { blockCosts } from "../../costs/blocks-to-come.js";
import { FORECAST_DAYS } from "../../costs/recent-costs.js";
import type { Statement } from "../../statement/statement.js";
import type { Lookback } from "../lookback.js";

export interface Forecast {
  /** The statement's total at the month's end. */
  readonly total: Money;
  /** The same if every day to come costs as little, or as much, as any day of the last week. */
  readonly low: Money;
  readonly high: Money;
  readonly soFar: Money;
  /** The end of the last whole day. What follows is projected. */
  readonly through: string;
}

/** Null for a month that is over, or that has no whole day to go by. */
export function forecastOf({ period, costs }: Lookback, statement: Statement): Forecast | null {
  const month = monthInterval(period.month);
  const through = dayStart(period.endsAt);
  const since = Math.max(through - FORECAST_DAYS * DAY, period.startsAt);
  const days = Math.floor((through - since) / DAY);
  if (days < 1 || through >= month.end) return null;

  const costOn = (start: number): Money => costs.find((day) => day.start === start)?.recurring ?? 0n;
  const past = Array.from({ length: days }, (_, index) => costOn(through - (days - index) * DAY));
  const left = (month.end - through) / DAY;
  const wholeDays = past.map((cost) => ({ cost, hours: 24 }));
  // The terms are this month's, so they cannot explain a day of the month before.
  const lastDay = costs.find(({ start }) => start === through - DAY && start >= month.start);
  const latest = lastDay && { start: lastDay.start, end: through, cost: lastDay.blocks };
  const blocks = blockCosts(
    { terms: period.terms, catalog: period.policy.catalog, latest },
    { start: through, end: month.end },
  );
  const replaced = sumBy(costs, (day) => (day.start >= through ? plus(day.recurring, day.blocks) : 0n));
  const known = sum([statement.total, negated(replaced), ...blocks.map(({ cost }) => cost)]);
  const ranked = largestFirst(past, (cost) => cost);
  const atPaceOf = (daily: Money = 0n): Money => roundToCents(plus(known, times(daily, left)));
  return {
    total: roundToCents(plus(known, projectedCost(wholeDays, left * 24))),
    low: atPaceOf(ranked.at(-1)),
    high: atPaceOf(ranked[0]),
    soFar: statement.total,
    through: formatTime(through),
  };
}
