// Decides what a day usually costs, and how far above that is an anomaly.

import { greatest, max, median, range } from "d3-array";
import { at, total } from "../../core/collections.js";

/** What a day should have cost, going by the days before it. */
export interface Baseline {
  readonly usual: number;
  /** How far days stray from their own baseline, as a standard deviation of logarithms. */
  readonly spread: number;
  readonly highest: number;
  /** Up to here a day is at a level that has been seen before, and so is no news. */
  readonly familiar: number;
}

export const MIN_HISTORY_DAYS = 3;
const WEEK = 7;
/** Turns a median absolute deviation into a standard deviation. */
const MAD_TO_SIGMA = 1.4826;
/** A short history is taken to be this noisy until it shows otherwise, with the weight of this many days. */
const PRIOR = { spread: 0.12, days: 6 };
/** Days that stray further are bursts, not noise. The default 2.6 such deviations come to 2.5 times the usual. */
const MAX_SPREAD = 0.35;
/** One spike counts for no more than this many times the highest of the other days. */
const LONE_SPIKE = 2;
/** A history is bursty if over this share of its days double or halve. It must then pass its highest by this margin. */
const BURSTY = { share: 0.2, margin: 1.4 };
/** Before a week has shown the rhythm, a day must cost this many times the highest. */
const FIRST_WEEK_MARGIN = 2.8;

interface Aged {
  /** Days before the day that is judged. */
  readonly age: number;
}
type KnownDay = Aged & { readonly cost: number };
type Point = Aged & { readonly log: number };

/**
 * Fits growth and a weekly rhythm by medians, which earlier spikes do not move.
 *
 * @param dailyCosts Dollars a day up to the day before, oldest first. Null is a day that is not known.
 * @returns Undefined until there are three days to go by.
 */
export function baselineOf(dailyCosts: readonly (number | null)[]): Baseline | undefined {
  const known = dailyCosts.flatMap((cost, index) => (cost === null ? [] : [{ age: dailyCosts.length - index, cost }]));
  if (known.length < MIN_HISTORY_DAYS) return undefined;
  const peak = greatest(known, ({ cost }) => cost);
  if (!peak?.cost) return { usual: 0, spread: 0, highest: 0, familiar: 0 };
  if (known.length < WEEK - 1 || at(known, 0).age < WEEK) {
    const usual = median(known, ({ cost }) => cost) ?? 0;
    return { usual, spread: 0, highest: peak.cost, familiar: FIRST_WEEK_MARGIN * peak.cost };
  }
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
  return {
    usual: Math.max(0, Math.min(usual, peak.cost)),
    spread: Math.min(MAX_SPREAD, noise * Math.sqrt(1 + 1 / samples)),
    highest: peak.cost,
    familiar: familiarLevel(known, peak),
  };
}

/** The cost above which a day is an anomaly. With the default settings it is under three times the highest. */
export function limitOf(baseline: Baseline, settings: { times: number; deviations: number }): number {
  const { usual, spread, familiar } = baseline;
  return Math.max(familiar, usual * settings.times, usual * Math.exp(settings.deviations * spread));
}

function familiarLevel(known: readonly KnownDay[], peak: KnownDay): number {
  // A spike takes no notice of midnight, so the days beside it are part of it.
  const others = known.filter(({ age }) => Math.abs(age - peak.age) > 1);
  const next = max(others, ({ cost }) => cost) ?? 0;
  // A history that opens with its only burst has no other level, from which that could be a spike.
  if (next === 0 && at(known, 0).cost > 0) return peak.cost * BURSTY.margin;
  const reached = Math.min(peak.cost, LONE_SPIKE * next);
  if (!isBursty(others)) return reached;
  // Among bursts, it takes a week to tell that the highest stands alone.
  return (peak.age > WEEK ? reached : peak.cost) * BURSTY.margin;
}

/** Each day is held against the same weekday before it or, with under two weeks to go by, against the day before. */
function isBursty(days: readonly KnownDay[]): boolean {
  const step = (days[0]?.age ?? 0) < 2 * WEEK ? 1 : WEEK;
  const swings = days.flatMap(({ age, cost }) => {
    const before = days.find((day) => day.age === age + step)?.cost;
    return before === undefined || before + cost === 0 ? [] : [cost > 2 * before || before > 2 * cost];
  });
  return total(swings, Number) > BURSTY.share * swings.length;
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
