import { groupBy, keyOf, sortedBy } from "../../core/collections.js";
import { type Money, plus } from "../../core/money.js";
import type { HourMask } from "../../core/time.js";
import type { Footprint, WorkloadDay } from "../activity/day-evidence.js";
import { groupKey } from "../activity/node-groups.js";

/** One workload in one node group, over the period. */
export interface Workload {
  readonly group: string;
  readonly team: string;
  readonly cluster: string | null;
  readonly pool: string | null;
  readonly namespace: string;
  readonly workload: string;
  readonly notebook: boolean;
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
  gpuSeconds: number;
  readSeconds: number;
  memoryReadSeconds: number;
  /** Newest first. `offset` is the hour of the period at which the day starts. */
  readonly days: { readonly offset: number; readonly hours: HourMask; readonly footprint: Footprint }[];
}

/** Adds a day to the workloads. Days come newest first, and an old one adds none: what has ended needs no advice. */
export function addWorkloadDay(all: Map<string, Workload>, day: WorkloadDay, offset: number, recent: boolean): void {
  const { team, cluster, pool, namespace, workload, footprint, hours, use } = day;
  const key = keyOf(team, cluster, pool, day.instanceType, namespace, workload);
  let known = all.get(key);
  if (!known) {
    if (!recent) return;
    known = {
      group: groupKey(day),
      team,
      cluster,
      pool,
      namespace: namespace ?? "",
      workload,
      notebook: day.role?.notebook ?? false,
      lastHour: 0,
      busyUntil: 0,
      whole: true,
      unowned: day.ownerSource === "namespace",
      elsewhere: false,
      cost: 0n,
      gpuSeconds: 0,
      readSeconds: 0,
      memoryReadSeconds: 0,
      days: [],
    };
    all.set(key, known);
  }
  known.lastHour = Math.max(known.lastHour, offset + lastHourOf(hours));
  known.whole &&= day.sharing === "whole";
  known.cost = plus(known.cost, day.cost);
  known.gpuSeconds += use.gpuSeconds;
  known.readSeconds += use.readSeconds;
  known.memoryReadSeconds += use.memoryReadSeconds;
  if (footprint) known.days.push({ offset, hours, footprint });
  else if (use.readSeconds > 0) known.busyUntil = Math.max(known.busyUntil, offset + lastHourOf(hours) + 1);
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

export function peakOf({ days }: Workload, figureOf: (footprint: Footprint) => number): number {
  return days.reduce((most, { footprint }) => Math.max(most, figureOf(footprint)), 0);
}

/** One of a footprint's hourly counts, over the whole period. */
export function countsOf({ days }: Workload, count: "pods" | "idle", length: number): Float64Array {
  const series = new Float64Array(length);
  for (const { offset, footprint } of days) {
    for (let hour = 0; hour < 24; hour++)
      series[offset + hour] = (series[offset + hour] ?? 0) + (footprint[count][hour] ?? 0);
  }
  return series;
}
