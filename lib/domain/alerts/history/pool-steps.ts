// Decides, for each quarter of an hour, which of a pool's GPUs were held, reserved, out of service or free.

import { range } from "d3-array";
import { entry, keyOf, total } from "../../../core/collections.js";
import { HOUR, type Instant, type Interval, overlapSeconds } from "../../../core/time.js";
import { type PoolTime, takeReserved } from "../../ledger/rules/reservations.js";
import type { Policy } from "../../policy/schema.js";
import { unavailableSeconds } from "../../usage/unavailable.js";
import type { FleetHour } from "./fleet-hour.js";
import { addTime, type GpuTime, type NodeClassKey } from "./node-class.js";

/** One pool in one step. Its card time is scaled up to an hour's worth, which is what reservations are counted in. */
export interface PoolStep {
  readonly pool: string;
  gpus: number;
  held: number;
  readonly unavailable: GpuTime;
  /** What nobody holds or reserves, and could be held. */
  readonly hourly: GpuTime;
  /** The nodes that ran nothing, and how many whole nodes of each class that leaves free once reservations are met. */
  readonly emptyNodes: string[];
  readonly empty: Record<NodeClassKey, number>;
}

export interface Step {
  readonly start: Instant;
  readonly pools: readonly PoolStep[];
}

/** An hour's mean would call a pool idle that has just filled up, and start its clock early. */
export const STEPS = 4;
export const STEP = HOUR / STEPS;
/** Parts of a card do not add up exactly in floating point. */
export const ROUNDING = 1e-6;

export function stepsOf(fleet: FleetHour, policy: Policy): Step[] {
  return range(fleet.hour, fleet.hour + HOUR, STEP).map((start) => {
    return { start, pools: poolsIn(fleet, { start, end: start + STEP }, policy) };
  });
}

function poolsIn({ hour, nodes }: FleetHour, step: Interval, policy: Policy): PoolStep[] {
  const held = new Map<string, PoolTime & { team: string }>();
  const idle = new Map<NodeClassKey, PoolTime & { readonly of: PoolStep; readonly cards: number; empty: number }>();
  const pools = new Map<string, PoolStep>();
  for (const { node, nodeClass, key, held: holdings } of nodes) {
    const { cluster, cards, instanceType } = nodeClass;
    const listed = total(node.records, (record) => overlapSeconds(record, step));
    const capacity = cards * Math.min(STEP, listed);
    if (capacity === 0) continue;
    const none = { cluster, pool: nodeClass.pool, instanceType, gpuSeconds: 0 };
    let taken = 0;
    for (const { pod, team, gpuSeconds } of holdings) {
      const part = (gpuSeconds * overlapSeconds(pod, step)) / (pod.end - pod.start);
      if (policy.reservations.length > 0)
        entry(held, keyOf(key, team), () => ({ ...none, team })).gpuSeconds += part * STEPS;
      taken += part;
    }
    const faulty = node.records.flatMap(({ start, end, unavailableGpus }) =>
      unavailableGpus ? { unavailableGpus, start: Math.max(start, step.start), end: Math.min(end, step.end) } : [],
    );
    const broken = unavailableSeconds(faulty, capacity - taken);
    const pool = entry(pools, nodeClass.pool, (): PoolStep => {
      return { pool: nodeClass.pool, gpus: 0, held: 0, unavailable: {}, hourly: {}, emptyNodes: [], empty: {} };
    });
    pool.gpus += capacity / STEP;
    pool.held += Math.min(taken, capacity) / STEP;
    if (broken > 0) addTime(pool.unavailable, key, broken * STEPS);
    if (taken + broken >= capacity) continue;
    const free = entry(idle, key, () => ({ ...none, of: pool, cards, empty: 0 }));
    free.gpuSeconds += (capacity - taken - broken) * STEPS;
    if (taken + broken > 0) continue;
    pool.emptyNodes.push(node.record.node);
    if (listed >= STEP) free.empty++;
  }
  takeReserved(policy.reservations, { hour, held: [...held.values()], idle: [...idle.values()] });
  for (const [key, { of: pool, gpuSeconds, cards, empty }] of idle) {
    if (gpuSeconds > 0) pool.hourly[key] = gpuSeconds;
    const whole = Math.min(empty, Math.floor(gpuSeconds / HOUR / cards + ROUNDING));
    if (whole > 0) pool.empty[key] = whole;
  }
  return [...pools.values()];
}
