import { entry, groupBy, keyOf, sortedBy } from "../../core/collections.js";
import { type Money, plus, times } from "../../core/money.js";
import { HOUR, type HourMask } from "../../core/time.js";
import { addAt, type Footprint, type WorkloadDay } from "../activity/day-evidence.js";
import { groupKey } from "../activity/node-groups.js";
import { isService } from "../activity/purpose.js";
import { addUse, noUse, type Use } from "../ledger/use.js";
import type { WorkloadName } from "./advice.js";
import { DAY_HOURS } from "./period.js";

/** One workload in one node group, over the period. */
export interface Workload extends WorkloadName, Pick<WorkloadDay, "team" | "cluster" | "pool"> {
  readonly group: string;
  readonly notebook: boolean;
  readonly service: boolean;
  /** Kueue's, on its last day. */
  readonly queue: string | undefined;
  controllers: readonly string[];
  /** The last hour of the period in which it held a GPU. */
  lastHour: number;
  /** The end of the last day on which it was read and was neither idle nor light; 0 if there is none. */
  busyUntil: number;
  /** Whether every pod had whole cards to itself. */
  whole: boolean;
  /** Whether only its namespace's name said whose it is, on its last day. */
  readonly unowned: boolean;
  /** Whether it has lately had pods in another node group too, or under another owner. */
  elsewhere: boolean;
  cost: Money;
  readonly use: Use;
  /**
   * Newest first. `offset` is the hour of the period at which the day starts. Only a notebook gets advice from the days
   * before `busyUntil`, so any other workload has none of those. See also `dropUnneededDays`.
   */
  readonly days: { readonly offset: number; readonly footprint: Footprint }[];
}

/** A workload gets advice only if it ran within these hours before the period's end. */
export const RUNNING_WITHIN = 3 * DAY_HOURS;

type PeakFigure = "cards" | "host" | "vcpus" | "memoryGib" | "peakUtilization" | "peakMemoryMib" | "deviceMemoryMib";

/** Days come newest first. Only a recent one can add a workload: one that has ended needs no advice. */
export function addWorkloadDay(all: Map<string, Workload>, day: WorkloadDay, offset: number, recent: boolean): void {
  const { team, cluster, pool, namespace, workload, footprint, hours, use } = day;
  const key = keyOf(team, cluster, pool, day.instanceType, namespace, workload);
  if (!recent && !all.has(key)) return;
  const known: Workload = entry(all, key, () => ({
    group: groupKey(day),
    team,
    cluster,
    pool,
    namespace: namespace ?? "",
    workload,
    notebook: day.role?.notebook ?? false,
    service: isService(day),
    queue: day.queue,
    controllers: [],
    lastHour: 0,
    busyUntil: 0,
    whole: true,
    unowned: day.ownerSource === "namespace",
    elsewhere: false,
    cost: 0n,
    use: noUse(),
    days: [],
  }));
  known.lastHour = Math.max(known.lastHour, offset + lastHourOf(hours));
  if (day.controllers) known.controllers = [...new Set([...known.controllers, ...day.controllers])];
  known.whole &&= day.sharing === "whole";
  known.cost = plus(known.cost, day.cost);
  addUse(known.use, use);
  if (!footprint) {
    if (use.readSeconds > 0) known.busyUntil = Math.max(known.busyUntil, offset + lastHourOf(hours) + 1);
  } else if (known.notebook || offset + DAY_HOURS > known.busyUntil) {
    known.days.push({ offset, footprint });
  }
}

/**
 * Forgets the footprints that no advice can draw on, which in a large fleet are most of its memory: those of a workload
 * that has ended, or that has been busy and never idle since.
 *
 * @param end Of the period.
 */
export function dropUnneededDays(workload: Workload, end: number): void {
  const { days, lastHour, busyUntil, notebook } = workload;
  const isLight = busyUntil === 0;
  if (lastHour < end - RUNNING_WITHIN || !(isLight || notebook || hasIdled(workload))) days.length = 0;
}

export function hasIdled({ days }: Workload): boolean {
  return days.some(({ footprint }) => footprint.idle.some(Boolean));
}

export function finishWorkloads(all: ReadonlyMap<string, Workload>): Workload[] {
  const workloads = sortedBy(all, ([key]) => key).map(([, workload]) => workload);
  for (const parts of groupBy(workloads, (each) => keyOf(each.cluster, each.namespace, each.workload)).values()) {
    for (const part of parts)
      part.elsewhere = parts.some((other) => other !== part && other.lastHour >= part.lastHour - 24);
  }
  return workloads;
}

export function lastHourOf(hours: HourMask): number {
  return 31 - Math.clz32(hours);
}

/** What a workload pays for so many GPU-hours, at its mean rate. */
export function chargeFor({ cost, use }: Workload, gpuHours: number): Money {
  return times(cost, (gpuHours * HOUR) / use.gpuSeconds);
}

export function peakOf({ days }: Workload, figure: PeakFigure): number {
  return days.reduce((most, { footprint }) => Math.max(most, footprint[figure] ?? 0), 0);
}

/** One of a footprint's hourly figures, over the whole period. */
export function countsOf(
  { days }: Workload,
  figures: (day: Footprint) => readonly number[],
  length: number,
): Float64Array {
  const counts = new Float64Array(length);
  for (const { offset, footprint } of days) {
    for (const [hour, pods] of figures(footprint).entries()) addAt(counts, offset + hour, pods);
  }
  return counts;
}
