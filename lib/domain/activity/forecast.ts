// Decides what the rest of a month will cost: the last week, repeated.

import { at, total } from "../../core/collections.js";
import { type Money, perUnit, sumBy, times } from "../../core/money.js";
import { FORECAST_DAYS } from "../costs/recent-costs.js";

/** What 24 hours of the recent past cost, and for how many of them that is known. */
export interface PastDay {
  readonly cost: Money;
  readonly hours: number;
}

/**
 * Each day to come costs what the same day of the week last did. Short of a whole week to go by, each hour costs the
 * mean of the known ones.
 *
 * @param past Up to seven days that end where the hours to come begin, oldest first.
 */
export function projectedCost(past: readonly PastDay[], hoursToCome: number): Money {
  const known = total(past, (day) => day.hours);
  const spent = sumBy(past, (day) => day.cost);
  if (known < FORECAST_DAYS * 24) return times(perUnit(spent, known), hoursToCome);
  const days = Array.from({ length: Math.ceil(hoursToCome / 24) }, (_, day) => day);
  return sumBy(days, (day) => times(at(past, day % FORECAST_DAYS).cost, Math.min(1, hoursToCome / 24 - day)));
}
