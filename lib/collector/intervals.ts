import { isDeepStrictEqual } from "node:util";
import type { Instant, Interval } from "../core/time.js";

/** The part of `interval` inside `bounds`, as a list of one or none. */
export function clip<T extends Interval>(interval: T, bounds: Interval): T[] {
  const start = Math.max(interval.start, bounds.start);
  const end = Math.min(interval.end, bounds.end);
  return start < end ? [{ ...interval, start, end }] : [];
}

export function covers({ start, end }: Interval, instant: Instant): boolean {
  return start <= instant && instant < end;
}

/** Cuts an interval at those of the instants that fall inside it. */
export function cut({ start, end }: Interval, instants: Iterable<Instant>): Interval[] {
  const inside = [...new Set(instants)].filter((instant) => start < instant && instant < end).sort((a, b) => a - b);
  return [start, ...inside].map((from, index) => ({ start: from, end: inside[index] ?? end }));
}

export function edgesOf(intervals: readonly Interval[]): Instant[] {
  return intervals.flatMap(({ start, end }) => [start, end]);
}

/** The time that the intervals cover, in order and without overlap. */
export function union(intervals: readonly Interval[]): Interval[] {
  const joined: { start: Instant; end: Instant }[] = [];
  for (const { start, end } of intervals.toSorted((a, b) => a.start - b.start)) {
    const last = joined.at(-1);
    if (last && start <= last.end) last.end = Math.max(last.end, end);
    else joined.push({ start, end });
  }
  return joined;
}

/** In time order, with each that goes on from an equal one joined to it. */
export function joinEqual<T extends Interval>(parts: readonly T[]): T[] {
  const joined: T[] = [];
  for (const part of parts.toSorted((a, b) => a.start - b.start)) {
    const last = joined.at(-1);
    const longer = last?.end === part.start && { ...last, end: part.end };
    if (longer && isDeepStrictEqual(longer, { ...part, start: longer.start })) joined.splice(-1, 1, longer);
    else joined.push(part);
  }
  return joined;
}

/** The parts of `interval` that none of the others covers. */
export function without(interval: Interval, others: readonly Interval[]): Interval[] {
  return cut(interval, edgesOf(others)).filter(({ start }) => !others.some((other) => covers(other, start)));
}
