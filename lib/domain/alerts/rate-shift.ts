// Decides how much of a pool's cost on a day is a change of price, and not of mix. More or fewer hours of an instance
// type or a purchase option are mix. A new price for the same thing is not, nor is one option taking another's place.

import { groupBy, total } from "../../core/collections.js";
import { sumBy, toDollars } from "../../core/money.js";
import type { PurchaseOption } from "../bill/priced-hour.js";
import { type BilledRate, gpuHoursOf } from "./bill-facts.js";

/** GPU-hours at a new price. `from` and `to` are the same where only the price is new. */
export interface Repricing {
  readonly from: PurchaseOption;
  readonly to: PurchaseOption;
  readonly gpuHours: number;
  /** Dollars, below zero for a saving. */
  readonly extra: number;
}

/** A day is held against this many earlier ones, and the middle result stands, so one odd day decides nothing. */
const LIKE_DAYS = 3;

export function dollarsOf(rates: readonly BilledRate[]): number {
  return toDollars(sumBy(rates, ({ cost }) => cost));
}

export function extraOf(repricings: readonly Repricing[]): number {
  return total(repricings, ({ extra }) => extra);
}

/** Holds each instance type against the earlier days that ran about as much of it, and so had a like mix. */
export function repricingsOf(day: readonly BilledRate[], earlier: readonly BilledRate[]): Repricing[] {
  return [...groupBy(day, ({ instanceType }) => instanceType)].flatMap(([type, rates]) => {
    const days = groupBy(
      earlier.filter(({ instanceType }) => instanceType === type),
      (rate) => rate.day,
    );
    const distance = (other: readonly BilledRate[]): number => Math.abs(gpuHoursOf(other) - gpuHoursOf(rates));
    const alike = [...days.values()].reverse().sort((a, b) => distance(a) - distance(b));
    const results = alike.slice(0, LIKE_DAYS).map((other) => compared(rates, other));
    return results.sort((a, b) => extraOf(a) - extraOf(b))[Math.floor(results.length / 2)] ?? [];
  });
}

/** Both are one day of one instance type, with a rate for each purchase option. */
function compared(now: readonly BilledRate[], then: readonly BilledRate[]): Repricing[] {
  const options = [...new Set([...now, ...then].map(({ purchaseOption }) => purchaseOption))].map((option) => {
    const [is = [], was = []] = [now, then].map((day) => day.filter(({ purchaseOption }) => purchaseOption === option));
    const priceOf = (rates: readonly BilledRate[]): number => dollarsOf(rates) / gpuHoursOf(rates);
    const hours = gpuHoursOf(is);
    // An option that is new has no earlier price, and counts at its own.
    const before = priceOf(was.length > 0 ? was : is);
    return { option, hours, before, gain: hours - gpuHoursOf(was), extra: dollarsOf(is) - before * hours };
  });
  const [gained, lost] = [options.filter(({ gain }) => gain > 0), options.filter(({ gain }) => gain < 0)];
  // Hours that were gained with none lost, or lost with none gained, are only a larger or smaller pool.
  const most = Math.max(...[gained, lost].map((some) => total(some, ({ gain }) => Math.abs(gain))));
  const moves = gained.flatMap((to) =>
    lost.map((from) => {
      const gpuHours = (to.gain * -from.gain) / most;
      return { from: from.option, to: to.option, gpuHours, extra: gpuHours * (to.before - from.before) };
    }),
  );
  const prices = options.map(({ option, hours, extra }) => {
    return { from: option, to: option, gpuHours: hours, extra };
  });
  return [...moves, ...prices];
}
