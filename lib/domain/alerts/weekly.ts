// Decides what a team's weekly summary says.

import { groupBy, keyOf, largestFirst, sortedBy, total } from "../../core/collections.js";
import type { Hours } from "../../core/devices.js";
import { abs, larger, type Money, minus, times } from "../../core/money.js";
import { DAY, HOUR, hoursIn, type Instant, WEEK } from "../../core/time.js";
import { deviceTime } from "../ledger/use.js";
import { hoursOf } from "../statement/figures.js";
import { addBusyTime, meanUtilization, noBusyTime } from "../usage/busy.js";
import { LATE_SECONDS } from "../usage/cluster-hour.js";
import type { Alert, AlertInputs } from "./alert.js";
import { type BudgetProgress, budgetProgress } from "./budget-progress.js";
import type { ClusterHistory } from "./history/cluster.js";
import type { DayUse, WorkloadUse } from "./history/days.js";
import { type GpuTime, timeOf } from "./history/node-class.js";
import type { Estimate, Prices } from "./prices.js";
import { idleWorkloads } from "./rules/idle-gpu.js";

/** A team's week, from Monday to Sunday. */
export interface WeeklySummary extends Hours {
  readonly team: string;
  readonly start: Instant;
  readonly cost: Estimate | null;
  /** Null if the team held nothing that has a price, or the weeks cannot be compared. */
  readonly costBefore: Money | null;
  readonly utilization: number | null;
  /** Held and idle. */
  readonly idleGpuHours: number;
  readonly idleNeuronHours?: number;
  readonly idleCost: Estimate | null;
  /** The largest first. Null unless both weeks are whole enough to compare. */
  readonly changes: readonly WorkloadChange[] | null;
  /** The most hours that one of its clusters did not export. */
  readonly missingHours: number;
  readonly progress: BudgetProgress;
  /** Its workloads that are idle now, those too cheap for an alert among them. */
  readonly idle: readonly Alert[];
}

/** What one workload, or the runs of one job, cost in the week and in the one before. */
export interface WorkloadChange {
  readonly namespace: string;
  readonly workload: string;
  readonly cost: Money;
  readonly costBefore: Money;
}

/** A week that lacks more is not compared with another. */
const MAX_MISSING_HOURS = 8;
/** A smaller change, as a share of the team's costlier week, is noise. */
const WORTH_NAMING = 0.05;
/** The Unix epoch fell on a Thursday. */
const FIRST_MONDAY = 4 * DAY;

/** The start of the latest week that has ended, with time for its last exports to arrive. */
export function lastWeek(now: Instant): Instant {
  return Math.floor((now - LATE_SECONDS - FIRST_MONDAY) / WEEK) * WEEK + FIRST_MONDAY - WEEK;
}

export function daysOfWeek({ days }: ClusterHistory, start: Instant): DayUse[] {
  return days.filter((day) => day.start >= start && day.start < start + WEEK);
}

export function hoursByDevice(time: GpuTime, prices: Prices): Hours {
  const classes = Object.entries(time).map(([key, seconds]) => ({
    instanceType: prices.nodeClass(key)?.instanceType ?? null,
    seconds,
  }));
  return hoursOf(deviceTime(classes, ({ seconds }) => seconds));
}

export function missingHoursIn(cluster: ClusterHistory, start: Instant): number {
  return WEEK / HOUR - total(daysOfWeek(cluster, start), (day) => hoursIn(day.hours).length);
}

/** Whether these clusters exported enough of a week, and of the one before, to compare the two. */
export function canCompare(clusters: readonly ClusterHistory[], start: Instant): boolean {
  return clusters.every((each) =>
    [start, start - WEEK].every((from) => missingHoursIn(each, from) <= MAX_MISSING_HOURS),
  );
}

/**
 * One for each team that held a GPU in the week.
 *
 * @param isQuiet Whether an alert is muted or snoozed.
 */
export function weeklySummaries(
  start: Instant,
  inputs: AlertInputs,
  isQuiet: (alert: Alert) => boolean,
): WeeklySummary[] {
  const { policy, clusters, prices } = inputs;
  const byTeam = <T extends { readonly team: string }>(from: Instant, usesOf: (day: DayUse) => Record<string, T>) =>
    groupBy(
      clusters.flatMap((cluster) =>
        daysOfWeek(cluster, from).flatMap((day) => Object.values(usesOf(day)).map((use) => ({ ...use, cluster }))),
      ),
      ({ team }) => team,
    );
  const [held, heldBefore] = [byTeam(start, (day) => day.teams), byTeam(start - WEEK, (day) => day.teams)];
  const [ran, ranBefore] = [byTeam(start, (day) => day.workloads), byTeam(start - WEEK, (day) => day.workloads)];
  const idle = policy.alerts.idleGpu.enabled ? idleWorkloads(inputs).filter((alert) => !isQuiet(alert)) : [];
  return sortedBy(held, ([team]) => team).map(([team, uses]) => {
    const before = heldBefore.get(team) ?? [];
    const itsClusters = [...new Set([...uses, ...before].map(({ cluster }) => cluster))];
    const [cost, costBefore] = [prices.estimate(timeOf(uses)), prices.estimate(timeOf(before))?.amount ?? null];
    const least = times(larger(cost?.amount ?? 0n, costBefore ?? 0n), WORTH_NAMING);
    const isComparable = cost !== null && canCompare(itsClusters, start);
    const idleTime = timeOf(uses.map(({ shape, idleSeconds }) => ({ shape, gpuSeconds: idleSeconds })));
    const idleHours = hoursByDevice(idleTime, prices);
    return {
      team,
      start,
      ...hoursByDevice(timeOf(uses), prices),
      cost,
      costBefore: isComparable ? costBefore : null,
      utilization: meanUtilization(uses.reduce(addBusyTime, noBusyTime())),
      idleGpuHours: idleHours.gpuHours,
      ...(idleHours.neuronHours && { idleNeuronHours: idleHours.neuronHours }),
      idleCost: prices.estimate(idleTime),
      changes: isComparable ? changesOf(ran.get(team) ?? [], ranBefore.get(team) ?? [], least, inputs) : null,
      missingHours: Math.max(...itsClusters.map((cluster) => missingHoursIn(cluster, start))),
      progress: budgetProgress(team, inputs),
      idle: idle.filter((alert) => alert.team === team),
    };
  });
}

/** @param least The smallest change that is named. */
function changesOf(now: WorkloadUse[], before: WorkloadUse[], least: Money, { prices }: AlertInputs): WorkloadChange[] {
  const isNow = new Set(now);
  const families = groupBy([...now, ...before], ({ namespace, family }) => keyOf(namespace, family));
  const changes = [...families.values()].map((uses) => {
    const [{ namespace, family, name }] = uses;
    return {
      namespace,
      workload: uses.every((use) => use.name === name) ? name : `${family}*`,
      cost: prices.cost(timeOf(uses.filter((use) => isNow.has(use)))),
      costBefore: prices.cost(timeOf(uses.filter((use) => !isNow.has(use)))),
    };
  });
  const sizeOf = ({ cost, costBefore }: WorkloadChange): Money => abs(minus(cost, costBefore));
  return largestFirst(changes, sizeOf).filter((change) => sizeOf(change) > least);
}
