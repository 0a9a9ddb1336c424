// Decides how fast each pool's demand is growing.

import { isNeuronType } from "../../../core/catalog.js";
import { groupBy, ratio, total } from "../../../core/collections.js";
import { poolTitle } from "../../activity/pool-months.js";
import { WEEK_HOURS } from "../../activity/schedule.js";
import { poolDevicesKey } from "../../ledger/line.js";
import { tidy } from "../../statement/figures.js";
import type { Lookback } from "../lookback.js";

/** Whole weeks, so that weekends weigh the same in each. */
export interface PoolTrend {
  readonly cluster: string;
  readonly pool: string;
  /** Set where the figures are of Neuron devices. A pool with both kinds has a trend for each. */
  readonly neuron?: true;
  /** The mean GPUs held, oldest week first, up to the period's end. Null where under half a week was observed. */
  readonly weeklyGpus: readonly (number | null)[];
  /** GPUs a week, by least squares. Null with fewer than two weeks. */
  readonly gpusPerWeek: number | null;
  /** From the first known week to the last: 0.25 is a quarter more. */
  readonly change: number | null;
}

export function trendTitle(trend: PoolTrend): string {
  return poolTitle(trend) + (trend.neuron ? " (Neuron devices)" : "");
}

export function trendsOf({ groups, period }: Lookback): PoolTrend[] {
  const weeks = Math.floor(period.hours / WEEK_HOURS);
  if (weeks === 0) return [];
  const pools = groupBy(groups.values(), poolDevicesKey);
  return [...pools.values()].map((types) => {
    const { cluster, pool, instanceType, hours } = types[0];
    const byWeek = groupBy(hours, (hour) => weeks + Math.floor((hour - period.end) / WEEK_HOURS));
    const weeklyGpus = Array.from({ length: weeks }, (_, week) => {
      const observed = byWeek.get(week) ?? [];
      const held = total(types, (group) => total(observed, (hour) => group.heldGpus[hour] ?? 0));
      return observed.length < WEEK_HOURS / 2 ? null : tidy(held / observed.length);
    });
    const points = weeklyGpus.flatMap((gpus, week) => (gpus === null ? [] : [{ week, gpus }]));
    const [first, last] = [points[0], points.length > 1 ? points.at(-1) : undefined];
    const change = first && last ? ratio(last.gpus - first.gpus, first.gpus) : null;
    return {
      cluster,
      pool,
      ...(isNeuronType(instanceType) && { neuron: true }),
      weeklyGpus,
      gpusPerWeek: tidy(slopeOf(points)),
      change: tidy(change),
    };
  });
}

function slopeOf(points: readonly { week: number; gpus: number }[]): number | null {
  const middle = total(points, ({ week }) => week) / points.length;
  return ratio(
    total(points, ({ week, gpus }) => (week - middle) * gpus),
    total(points, ({ week }) => (week - middle) ** 2),
  );
}
