// Decides whether a pool's idle GPUs are a lull that comes back every day or every week.

import { max, range } from "d3-array";
import { DAY, dayStart, HOUR, hourOfDay, hourStart, type Instant, WEEK } from "../../core/time.js";
import { type ClusterHistory, useOn } from "./history/cluster.js";

export interface Lull {
  readonly every: "day" | "week";
  /** Of the observed hours of the last seven whole days: how many there are, and in how many it was so. */
  readonly observedHours: number;
  readonly hours: number;
}

/** A lull may begin or end this much earlier or later than the one before. */
const SLACK = 3 * HOUR;
/** And this share of its idle GPUs may be new. */
const MAY_GROW = 1 / 3;
/** A pool that is idle for more of its time than this has no lulls. It is too large. */
const MOST_OF_THE_TIME = 0.85;
/** One busy or unobserved weekend does not break a rhythm. */
export const RHYTHM_MEMORY = 2 * WEEK;

/** One of a pool's figures in an hour. Undefined if it is not known. */
export function poolFigure(
  cluster: ClusterHistory,
  pool: string,
  figure: "idle" | "taken",
  hour: Instant,
): number | undefined {
  return (
    useOn(cluster, dayStart(hour))?.pools?.find((each) => each.pool === pool)?.[figure][hourOfDay(hour)] ?? undefined
  );
}

/**
 * Undefined unless the pool was as idle before, at the same time of the week or on both of the last two days, in every
 * hour since this spell began. So a lull that outlasts its rhythm, or goes deeper, is no lull.
 *
 * @param gpus The idle GPUs in question. The pool may have others, scattered over its nodes.
 */
export function lullOf(cluster: ClusterHistory, pool: string, since: Instant, gpus: number): Lull | undefined {
  const idleAt = (hour: Instant): number | undefined => poolFigure(cluster, pool, "idle", hour);
  const began = hourStart(since);
  const spell = range(began, cluster.through, HOUR).filter((hour) => idleAt(hour) !== undefined);
  const levelAt = (hour: Instant): number => (idleAt(hour) ?? 0) - MAY_GROW * Math.min(gpus, idleAt(hour) ?? 0);
  const wasSo = (hour: Instant, ago: number): boolean => {
    const around = range(hour - ago - SLACK, Math.min(began, hour - ago + SLACK + HOUR), HOUR);
    return (max(around, idleAt) ?? -1) >= levelAt(hour);
  };
  const isDaily = (hour: Instant): boolean => wasSo(hour, DAY) && wasSo(hour, 2 * DAY);
  const isUsual = (hour: Instant): boolean => isDaily(hour) || wasSo(hour, WEEK) || wasSo(hour, RHYTHM_MEMORY);
  const latest = spell.at(-1);
  if (latest === undefined || latest - began >= WEEK || !spell.every(isUsual)) return undefined;

  const lastWeek = range(dayStart(latest) - WEEK, dayStart(latest), HOUR).flatMap((hour) => idleAt(hour) ?? []);
  const hours = lastWeek.filter((idle) => idle >= levelAt(latest)).length;
  if (hours > MOST_OF_THE_TIME * lastWeek.length) return undefined;
  return { every: isDaily(began) ? "day" : "week", observedHours: lastWeek.length, hours };
}
