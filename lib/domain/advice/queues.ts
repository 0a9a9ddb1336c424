// Decides whether a pool had more work than it could run. What its pods held is then less than what they wanted.

import { max } from "d3-array";
import { at, groupBy, keyOf, present, total } from "../../core/collections.js";
import { dayOf, HOUR, hoursIn, MINUTE } from "../../core/time.js";
import { counted } from "../../core/words.js";
import type { GroupDay, QuotaDay } from "../activity/day-evidence.js";
import { poolKey } from "../ledger/line.js";
import type { Queue } from "./node-group.js";
import type { AtOffset, Period } from "./period.js";
import { hoursOrDays } from "./words.js";
import type { Workload } from "./workloads.js";

/** A quota that was full for less than this share of its hours has held little back. */
const OFTEN_FULL = 0.05;

/** The pods that got a node in one hour, after queuing for it. */
export interface Wait {
  readonly pool: string;
  readonly hour: number;
  readonly pods: number;
  readonly longestSeconds: number;
}

export function waitsOf(group: GroupDay, offset: number): Wait[] {
  const { pods = [], longestSeconds = [] } = group.queued ?? {};
  return pods.flatMap((count, hour) =>
    count > 0
      ? { pool: poolKey(group), hour: offset + hour, pods: count, longestSeconds: at(longestSeconds, hour) }
      : [],
  );
}

/**
 * The hours in which a quota was in force, with the most that was held, and whether that is all it allows today.
 *
 * @param days Of one namespace, newest first.
 */
export function quotaHours(
  days: readonly AtOffset<QuotaDay>[],
  period: Period,
): { hour: number; peak: number; full: boolean }[] {
  const gpus = days[0]?.gpus ?? 0;
  return days.flatMap(({ offset, hours, peaks }) =>
    hoursIn(hours).flatMap((hour) => {
      const peak = at(peaks, hour);
      return offset + hour < period.first ? [] : { hour: offset + hour, peak, full: gpus > 0 && peak >= gpus - 1e-6 };
    }),
  );
}

/** Makes a function that gives the queue of a pool, by its key. */
export function queueFinder(
  period: Period,
  waits: readonly Wait[],
  quotas: readonly AtOffset<QuotaDay>[],
  workloads: readonly Workload[],
): (pool: string) => Queue {
  const within = waits.filter(({ hour }) => hour >= period.first && hour < period.end);
  const waitsByPool = groupBy(within, ({ pool }) => pool);
  // A quota that fits a service's replicas exactly keeps nothing waiting.
  const jobs = workloads.filter(({ service }) => !service);
  const jobsByNamespace = groupBy(jobs, namespaceKey);
  // A full quota refuses pods before they exist, so no wait is recorded.
  const fullQuotas = [...groupBy(quotas, namespaceKey)].flatMap(([key, days]) => {
    const all = quotaHours(days, period);
    const hours = all.flatMap(({ hour, full }) => (full ? hour : []));
    if (hours.length <= OFTEN_FULL * all.length) return [];
    const reason = `${days[0].namespace} was at its quota for ${counted(hours.length, "hour")}`;
    return { pools: new Set(jobsByNamespace.get(key)?.map(poolKey)), hours, reason };
  });
  return (pool) => {
    const own = waitsByPool.get(pool) ?? [];
    const full = fullQuotas.filter(({ pools }) => pools.has(pool));
    return {
      reasons: present([own.length > 0 && waitsInWords(own, period), ...full.map(({ reason }) => reason)]),
      hours: new Set([...own.flatMap((wait) => hoursOf(wait, period)), ...full.flatMap(({ hours }) => hours)]),
    };
  };
}

function namespaceKey({ cluster, namespace }: Pick<Workload, "cluster" | "namespace">): string {
  return keyOf(cluster, namespace);
}

function hoursOf({ hour, longestSeconds }: Wait, period: Period): number[] {
  const first = Math.max(period.first, hour - Math.ceil(longestSeconds / HOUR));
  return Array.from({ length: hour + 1 - first }, (_, index) => first + index);
}

function waitsInWords(waits: readonly Wait[], period: Period): string {
  const pods = total(waits, (wait) => wait.pods);
  const seconds = max(waits, (wait) => wait.longestSeconds) ?? 0;
  const longest = seconds < HOUR ? counted(Math.round(seconds / MINUTE), "minute") : hoursOrDays(seconds / HOUR);
  const last = dayOf(period.instantOf(max(waits, ({ hour }) => hour) ?? 0));
  return `${counted(pods, "pod")} queued for it (for up to ${longest}, last on ${last})`;
}
