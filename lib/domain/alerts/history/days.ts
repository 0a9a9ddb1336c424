import { groupBy, keyOf, largestFirst } from "../../../core/collections.js";
import { type HourMask, hourMask, type Instant } from "../../../core/time.js";
import { addHolding, type BusyTime, noBusyTime } from "../../usage/busy.js";
import { familyOf, workloadOf } from "../../usage/workload.js";
import type { FleetHour, TeamHolding } from "./fleet-hour.js";
import { addTime, type GpuTime, type NodeClassKey } from "./node-class.js";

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
  gpuSeconds: number;
}

/** One cluster's observed hours of one day. */
export interface DayUse {
  readonly start: Instant;
  hours: HourMask;
  readonly capacity: GpuTime;
  readonly teams: Record<string, TeamUse>;
  workloads: Record<string, WorkloadUse>;
}

/** Enough to name what changed, however many jobs a day a team runs. */
const KEPT_WORKLOADS = 12;

export function addHour(day: DayUse, fleet: FleetHour, idleSeconds: ReadonlyMap<TeamHolding, number>): void {
  day.hours |= hourMask(fleet.hour);
  for (const { node, nodeClass, key } of fleet.nodes) addTime(day.capacity, key, nodeClass.cards * node.seconds);
  for (const held of fleet.held) {
    const { pod, team, shape, gpuSeconds } = held;
    const teamKey = keyOf(team, shape);
    const use = day.teams[teamKey] ?? { team, shape, ...noBusyTime(), idleSeconds: 0 };
    day.teams[teamKey] = use;
    addHolding(use, gpuSeconds, fleet.readings.of(pod, held.sharing === "mig").utilization);
    use.idleSeconds += idleSeconds.get(held) ?? 0;

    const [namespace, name] = [pod.namespace, workloadOf(pod)];
    const family = familyOf(name);
    const key = keyOf(teamKey, namespace, family);
    const workload = day.workloads[key] ?? { team, shape, namespace, family, name, gpuSeconds: 0 };
    day.workloads[key] = workload;
    if (workload.name !== name) workload.name = `${family}*`;
    workload.gpuSeconds += gpuSeconds;
  }
}

/** Keeps each team's largest workloads on each class of node. */
export function trimWorkloads(day: DayUse): void {
  const groups = groupBy(Object.entries(day.workloads), ([, { team, shape }]) => keyOf(team, shape));
  day.workloads = Object.fromEntries(
    [...groups.values()].flatMap((group) => largestFirst(group, ([, use]) => use.gpuSeconds).slice(0, KEPT_WORKLOADS)),
  );
}
