import { entry, groupBy, keyOf, total } from "../../../core/collections.js";
import { HOUR, type Instant, type Interval, overlapSeconds } from "../../../core/time.js";
import { NO_COSTS } from "../../bill/costs.js";
import { type LedgerLine, ledgerLine, NO_ORIGIN } from "../../ledger/line.js";
import { withReservations } from "../../ledger/rules/reservations.js";
import type { Policy } from "../../policy/schema.js";
import type { FleetHour } from "./fleet-hour.js";
import { addTime, type GpuTime, sumTime } from "./node-class.js";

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
        const sum = sumTime([time]);
        for (const [shape, each] of Object.entries(now.hourly)) addTime(sum, shape, each / STEPS);
        return { ...now, since, until: start + STEP, seconds: seconds + STEP, time: sum };
      });
  }
  return pools;
}

/** The step is scaled up to an hour and put as ledger lines, so that the ledger's own rule sets reservations aside. */
function poolsIn({ hour, nodes }: FleetHour, step: Interval, policy: Policy): PoolNow[] {
  const lines = new Map<string, LedgerLine>();
  const pools = new Map<string, { pool: string; gpus: number; emptyNodes: string[] }>();
  for (const { node, shape, key, held } of nodes) {
    const add = (team: string, kind: "gpu" | "idle", gpuSeconds: number): void => {
      const origin = { ...NO_ORIGIN, cluster: shape.cluster, pool: shape.pool, resourceId: key };
      const line = entry(lines, keyOf(key, team, kind), () => ledgerLine(hour, team, kind, NO_COSTS, origin));
      line.gpuSeconds += gpuSeconds * STEPS;
    };
    const listed = total(node.records, (record) => overlapSeconds(record, step));
    const capacity = shape.cards * Math.min(STEP, listed);
    if (capacity === 0) continue;
    let taken = 0;
    for (const { pod, team, gpuSeconds } of held) {
      const part = (gpuSeconds * overlapSeconds(pod, step)) / (pod.end - pod.start);
      if (policy.reservations.length > 0) add(team, "gpu", part);
      taken += part;
    }
    if (taken < capacity) add("", "idle", capacity - taken);
    const pool = entry(pools, shape.pool, () => ({ pool: shape.pool, gpus: 0, emptyNodes: [] }));
    pool.gpus += capacity / STEP;
    if (taken === 0) pool.emptyNodes.push(node.record.node);
  }
  const idle = withReservations(hour, [...lines.values()], policy.reservations).filter(({ kind }) => kind === "idle");
  const byPool = groupBy(idle, (line) => line.pool);
  return [...pools.values()].map((pool) => {
    const hourly: GpuTime = {};
    for (const line of byPool.get(pool.pool) ?? []) addTime(hourly, line.resourceId ?? "", line.gpuSeconds);
    return { ...pool, hourly };
  });
}
