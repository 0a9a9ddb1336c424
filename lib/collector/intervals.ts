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

/** The parts of `interval` that none of the others covers. */
export function without(interval: Interval, others: readonly Interval[]): Interval[] {
  return cut(interval, edgesOf(others)).filter(({ start }) => !others.some((other) => covers(other, start)));
}
