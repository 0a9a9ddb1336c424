// Decides since when a pool has had too many GPUs that nobody holds or reserves.

import { entry, keyOf, mapValues, total } from "../../../core/collections.js";
import { HOUR, type Instant, type Interval, overlapSeconds } from "../../../core/time.js";
import { type PoolTime, takeReserved } from "../../ledger/rules/reservations.js";
import type { Policy } from "../../policy/schema.js";
import type { FleetHour } from "./fleet-hour.js";
import { addTime, type GpuTime, type NodeClassKey, sumTime } from "./node-class.js";

/** A pool in which too many GPUs have been held by nobody. */
export interface IdlePool {
  readonly pool: string;
  readonly since: Instant;
  readonly until: Instant;
  readonly seconds: number;
  readonly time: GpuTime;
  /** In the latest quarter of an hour: its GPUs, an hour's worth of the unheld ones, and the nodes that ran nothing. */
  readonly gpus: number;
  readonly hourly: GpuTime;
  readonly emptyNodes: readonly string[];
}

type PoolNow = Pick<IdlePool, "pool" | "gpus" | "hourly" | "emptyNodes">;

/** An hour's mean would call a pool idle that has just filled up, and start its clock early. */
const STEPS = 4;
const STEP = HOUR / STEPS;

export function followPools(before: readonly IdlePool[], fleet: FleetHour, policy: Policy): IdlePool[] {
  const settings = policy.alerts.idleCapacity;
  let pools = [...before];
  for (let start = fleet.hour; start < fleet.hour + HOUR; start += STEP) {
    const running = pools.filter(({ until, seconds }) => until === start || seconds >= settings.for);
    pools = poolsIn(fleet, { start, end: start + STEP }, policy)
      .filter(({ gpus, hourly }) => total(Object.values(hourly), Number) / HOUR > settings.above * gpus + 1e-6)
      .map((now) => {
        const { since = start, seconds = 0, time = {} } = running.find(({ pool }) => pool === now.pool) ?? {};
        const timeSoFar = sumTime([time, mapValues(now.hourly, (each) => each / STEPS)]);
        return { ...now, since, until: start + STEP, seconds: seconds + STEP, time: timeSoFar };
      });
  }
  return pools;
}

/** Card time is scaled up from the step to an hour, which is what reservations are counted in. */
function poolsIn({ hour, nodes }: FleetHour, step: Interval, policy: Policy): PoolNow[] {
  const held = new Map<string, PoolTime & { team: string }>();
  const idle = new Map<NodeClassKey, PoolTime>();
  const pools = new Map<string, PoolNow & { gpus: number; emptyNodes: string[] }>();
  for (const { node, nodeClass, key, held: holdings } of nodes) {
    const listed = total(node.records, (record) => overlapSeconds(record, step));
    const capacity = nodeClass.cards * Math.min(STEP, listed);
    if (capacity === 0) continue;
    const none = { cluster: nodeClass.cluster, pool: nodeClass.pool, gpuSeconds: 0 };
    let taken = 0;
    for (const { pod, team, gpuSeconds } of holdings) {
      const part = (gpuSeconds * overlapSeconds(pod, step)) / (pod.end - pod.start);
      if (policy.reservations.length > 0)
        entry(held, keyOf(key, team), () => ({ ...none, team })).gpuSeconds += part * STEPS;
      taken += part;
    }
    if (taken < capacity) entry(idle, key, () => none).gpuSeconds += (capacity - taken) * STEPS;
    const pool = entry(pools, nodeClass.pool, () => ({ pool: nodeClass.pool, gpus: 0, hourly: {}, emptyNodes: [] }));
    pool.gpus += capacity / STEP;
    if (taken === 0) pool.emptyNodes.push(node.record.node);
  }
  takeReserved(policy.reservations, { hour, held: [...held.values()], idle: [...idle.values()] });
  for (const [key, { pool, gpuSeconds }] of idle) {
    if (gpuSeconds > 0) addTime(pools.get(pool ?? "")?.hourly ?? {}, key, gpuSeconds);
  }
  return [...pools.values()];
}
