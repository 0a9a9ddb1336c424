// Decides what platform's weekly digest of the fleet says.

import { groupBy, keyOf, largestFirst, sortedBy } from "../../core/collections.js";
import type { Hours } from "../../core/devices.js";
import { type Instant, WEEK } from "../../core/time.js";
import type { PricedTerm } from "../bill/aws/blocks.js";
import { endingBlocks } from "../bill/aws/ending-blocks.js";
import type { Alert, AlertInputs } from "./alert.js";
import type { ClusterHistory } from "./history/cluster.js";
import { type GpuTime, gpuHoursIn, sumTime, timeOf } from "./history/node-class.js";
import type { Estimate } from "./prices.js";
import { knownTerms } from "./rules/empty-commitments.js";
import { canCompare, daysOfWeek, hoursByDevice, missingHoursIn, type WeeklySummary } from "./weekly.js";

export interface PoolWeek extends Hours {
  readonly cluster: string;
  readonly pool: string;
  /** Of all its hours. */
  readonly heldShare: number;
  readonly unavailableShare: number;
  readonly cost: Estimate | null;
  /** Of the GPUs that no pod held, whether they were free, reserved or out of service. */
  readonly unheldCost: Estimate | null;
}

/** The whole fleet's week, from Monday to Sunday. */
export interface FleetWeek {
  readonly start: Instant;
  readonly cost: Estimate | null;
  readonly costBefore: Estimate | null;
  /** Costliest first, as are the teams by what they left idle. */
  readonly pools: readonly PoolWeek[];
  readonly teams: readonly WeeklySummary[];
  readonly gaps: readonly { readonly cluster: string; readonly hours: number }[];
  readonly open: readonly Alert[];
  /** With those that have yet to start, since a short one may be over by the next digest. */
  readonly endingBlocks: readonly PricedTerm[];
}

/** Undefined for a week in which no cluster listed a GPU. */
export function fleetWeek(
  start: Instant,
  teams: readonly WeeklySummary[],
  open: readonly Alert[],
  inputs: AlertInputs,
): FleetWeek | undefined {
  const { now, policy, clusters, prices } = inputs;
  const pools = clusters.flatMap((cluster) => poolWeeks(cluster, start, inputs));
  if (pools.length === 0) return undefined;
  const costFrom = (from: Instant): Estimate | null =>
    prices.estimate(sumTime(clusters.flatMap((cluster) => daysOfWeek(cluster, from).map((day) => day.capacity))));
  const gaps = clusters.map((cluster) => ({ cluster: cluster.name, hours: missingHoursIn(cluster, start) }));
  return {
    start,
    cost: costFrom(start),
    costBefore: canCompare(clusters, start) ? costFrom(start - WEEK) : null,
    pools: largestFirst(
      sortedBy(pools, ({ cluster, pool }) => keyOf(cluster, pool)),
      ({ cost }) => cost?.amount ?? 0n,
    ),
    teams: largestFirst(teams, ({ idleCost }) => idleCost?.amount ?? 0n),
    gaps: gaps.filter(({ hours }) => hours > 0),
    open,
    endingBlocks: endingBlocks(knownTerms(inputs), policy.capacityBlocks, now),
  };
}

function poolWeeks(cluster: ClusterHistory, start: Instant, { prices }: AlertInputs): PoolWeek[] {
  const days = daysOfWeek(cluster, start);
  const capacity = sumTime(days.map((day) => day.capacity));
  const held = timeOf(days.flatMap((day) => Object.values(day.teams)));
  const unavailable = sumTime(days.map((day) => day.unavailable ?? {}));
  return [...groupBy(Object.keys(capacity), (key) => prices.nodeClass(key)?.pool ?? "")].map(([pool, keys]) => {
    const ofPool = (seconds: (key: string) => number | undefined): GpuTime =>
      Object.fromEntries(keys.map((key) => [key, seconds(key) ?? 0]));
    const all = ofPool((key) => capacity[key]);
    return {
      cluster: cluster.name,
      pool,
      ...hoursByDevice(all, prices),
      heldShare: gpuHoursIn(ofPool((key) => held[key])) / gpuHoursIn(all),
      unavailableShare: gpuHoursIn(ofPool((key) => unavailable[key])) / gpuHoursIn(all),
      cost: prices.estimate(all),
      unheldCost: prices.estimate(ofPool((key) => Math.max(0, (all[key] ?? 0) - (held[key] ?? 0)))),
    };
  });
}
