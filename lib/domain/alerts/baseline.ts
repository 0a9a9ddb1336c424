// Decides what a day usually costs, and how far above that is an anomaly.

import { median, range } from "d3-array";
import { at, total } from "../../core/collections.js";

/** What a day should have cost, going by the days before it. */
export interface Baseline {
  readonly usual: number;
  /** How far days stray from their own baseline, as a standard deviation of logarithms. */
  readonly spread: number;
}

export const MIN_HISTORY_DAYS = 7;
const WEEK = 7;
/** Turns a median absolute deviation into a standard deviation. */
const MAD_TO_SIGMA = 1.4826;
/** A short history is taken to be this noisy until it shows otherwise, with the weight of this many days. */
const PRIOR = { spread: 0.12, days: 6 };

interface Point {
  /** Days before the day that is judged. */
  readonly age: number;
  readonly log: number;
}

/**
 * Fits growth and a weekly rhythm by medians, so that earlier spikes do not hide the next one.
 *
 * @param dailyCosts Dollars a day up to the day before, oldest first. Null is a day that is not known.
 * @returns Undefined until there is a week to go by, counted from the first day with any cost.
 */
export function baselineOf(dailyCosts: readonly (number | null)[]): Baseline | undefined {
  const first = dailyCosts.findIndex((cost) => cost !== null && cost > 0);
  const known = dailyCosts.flatMap((cost, index) =>
    cost === null || first < 0 || index < first ? [] : [{ age: dailyCosts.length - index, cost }],
  );
  if (known.length < MIN_HISTORY_DAYS - 1 || at(known, 0).age < MIN_HISTORY_DAYS) return undefined;
  // A day at nothing has no logarithm, and a day at next to nothing would weigh too much.
  const floor = total(known, ({ cost }) => cost) / known.length / 20;
  const raw = known.map(({ age, cost }) => ({ age, log: Math.log(cost + floor) }));
  const growth = growthOf(raw);
  const points = raw.map(({ age, log }) => ({ age, log: log + growth * age }));

  const weekdays = range(WEEK).map((weekday) => points.filter(({ age }) => age % WEEK === weekday));
  const overall = median(points, ({ log }) => log) ?? 0;
  const noise = noiseOf(points);
  const typical = weekdays.map((days) => weekdayLevel(days, overall, noise));
  // A team that has stepped up is judged by its new level once that has lasted for most of a week.
  const recent = median(points.slice(-WEEK), ({ age, log }) => log - at(typical, age % WEEK)) ?? 0;
  const usual = Math.exp(at(typical, 0) + recent) - floor;
  const samples = Math.max(1, at(weekdays, 0).length);
  return { usual: Math.max(0, usual), spread: noise * Math.sqrt(1 + 1 / samples) };
}

/** The cost above which a day is an anomaly. */
export function limitOf({ usual, spread }: Baseline, settings: { times: number; deviations: number }): number {
  return usual * Math.max(settings.times, Math.exp(settings.deviations * spread));
}

/** The changes between like weekdays, in which the weekly rhythm cancels out. */
function likeDays(points: readonly Point[]): { days: number; change: number }[] {
  return points.flatMap((later) =>
    points
      .filter(({ age }) => age > later.age && (age - later.age) % WEEK === 0)
      .map((earlier) => ({ days: earlier.age - later.age, change: later.log - earlier.log })),
  );
}

/** Growth a day. Decline counts for nothing: coming back to an earlier level is no anomaly. */
function growthOf(points: readonly Point[]): number {
  const pairs = likeDays(points);
  return pairs.length < WEEK ? 0 : Math.max(0, median(pairs, ({ days, change }) => change / days) ?? 0);
}

function noiseOf(points: readonly Point[]): number {
  const pairs = likeDays(points);
  if (pairs.length === 0) return PRIOR.spread;
  const measured = (MAD_TO_SIGMA * (median(pairs, ({ change }) => Math.abs(change)) ?? 0)) / Math.SQRT2;
  const days = pairs.filter((pair) => pair.days === WEEK).length;
  return Math.sqrt((days * measured ** 2 + PRIOR.days * PRIOR.spread ** 2) / (days + PRIOR.days));
}

/** A weekday that differs from the others by no more than noise would is drawn toward them. */
function weekdayLevel(days: readonly Point[], overall: number, noise: number): number {
  if (days.length === 0) return overall;
  const difference = (median(days, ({ log }) => log) ?? 0) - overall;
  const chance = noise ** 2 / days.length;
  return overall + (difference * difference ** 2) / (difference ** 2 + chance);
}
