import { groupBy, keyOf, largestFirst } from "../../../core/collections.js";
import { HOURS_OF_DAY, type HourMask, hourMask, hourOfDay, type Instant } from "../../../core/time.js";
import { addHolding, type BusyTime, noBusyTime } from "../../usage/busy.js";
import { familyOf, workloadOf } from "../../usage/workload.js";
import type { FleetHour } from "./fleet-hour.js";
import type { MeasuredUse } from "./idle-devices.js";
import { addTime, type GpuTime, type NodeClassKey } from "./node-class.js";
import type { PoolHour } from "./pool-hours.js";
import { STEPS, type Step } from "./pool-steps.js";

export interface TeamUse extends BusyTime {
  readonly team: string;
  readonly shape: NodeClassKey;
  idleSeconds: number;
}

/** The runs of one job count as one workload. */
export interface WorkloadUse {
  readonly team: string;
  readonly shape: NodeClassKey;
  readonly namespace: string;
  readonly family: string;
  /** The workload; for several runs, a pattern. */
  name: string;
  readonly controller: string | null;
  gpuSeconds: number;
}

/** One cluster's observed hours of one day. */
export interface DayUse {
  readonly start: Instant;
  hours: HourMask;
  readonly capacity: GpuTime;
  readonly teams: Record<string, TeamUse>;
  workloads: Record<string, WorkloadUse>;
  /** Out of service, and held by nobody. A day that the first release read has neither of these two. */
  unavailable?: GpuTime;
  pools?: PoolDay[];
}

/** A pool's GPUs in each hour of a day. Null is an hour without exports, or without a node. */
export interface PoolDay {
  readonly pool: string;
  /** Those that nobody held or reserved, and those that somebody did. */
  readonly idle: (number | null)[];
  readonly taken: (number | null)[];
}

/** Enough to name what changed, however many jobs a day a team runs. */
const KEPT_WORKLOADS = 12;

export function addHour(day: DayUse, fleet: FleetHour, measured: MeasuredUse): void {
  day.hours |= hourMask(fleet.hour);
  for (const { node, nodeClass, key } of fleet.nodes) addTime(day.capacity, key, nodeClass.cards * node.seconds);
  for (const held of fleet.held) {
    const { pod, team, shape, gpuSeconds } = held;
    const teamKey = keyOf(team, shape);
    const use = day.teams[teamKey] ?? { team, shape, ...noBusyTime(), idleSeconds: 0 };
    day.teams[teamKey] = use;
    addHolding(use, gpuSeconds, fleet.readings.of(pod, held.sharing === "mig").utilization);
    use.idleSeconds += measured.get(held)?.idle ?? 0;

    const [namespace, name] = [pod.namespace, workloadOf(pod)];
    const family = familyOf(name);
    const key = keyOf(teamKey, namespace, family);
    const workload = day.workloads[key] ?? {
      team,
      shape,
      namespace,
      family,
      name,
      controller: pod.controller,
      gpuSeconds: 0,
    };
    day.workloads[key] = workload;
    if (workload.name !== name) workload.name = `${family}*`;
    workload.gpuSeconds += gpuSeconds;
  }
}

export function addPools(day: DayUse, pools: readonly PoolHour[], steps: readonly Step[]): void {
  day.pools ??= [];
  day.unavailable ??= {};
  for (const { pool, hour, idle, held, reserved } of pools) {
    const known = day.pools.find((each) => each.pool === pool);
    const hours: PoolDay = known ?? { pool, idle: HOURS_OF_DAY.map(() => null), taken: HOURS_OF_DAY.map(() => null) };
    if (!known) day.pools.push(hours);
    hours.idle[hourOfDay(hour)] = idle;
    hours.taken[hourOfDay(hour)] = held + reserved;
  }
  for (const { unavailable } of steps.flatMap((step) => step.pools))
    for (const [key, seconds] of Object.entries(unavailable)) addTime(day.unavailable, key, seconds / STEPS);
}

/** Keeps each team's largest workloads on each class of node. */
export function trimWorkloads(day: DayUse): void {
  const groups = groupBy(Object.entries(day.workloads), ([, { team, shape }]) => keyOf(team, shape));
  day.workloads = Object.fromEntries(
    [...groups.values()].flatMap((group) => largestFirst(group, ([, use]) => use.gpuSeconds).slice(0, KEPT_WORKLOADS)),
  );
}
