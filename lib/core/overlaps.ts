import { bisector } from "d3-array";
import { groupBy } from "./collections.js";
import { type Interval, overlapSeconds } from "./time.js";

const byStart = bisector((interval: Interval) => interval.start);

/** Makes a function that finds the intervals which overlap another, without looking at all of them. */
export function overlapFinder<T extends Interval>(intervals: readonly T[]): (other: Interval) => T[] {
  const ordered = intervals.toSorted((a, b) => a.start - b.start);
  // Among intervals of about one length, those that overlap another start close together.
  const byLength = [...groupBy(ordered, ({ start, end }) => 2 ** Math.ceil(Math.log2(end - start)))];
  return (other) =>
    byLength.flatMap(([longest, alike]) =>
      alike
        .slice(byStart.right(alike, other.start - longest), byStart.left(alike, other.end))
        .filter((each) => overlapSeconds(each, other) > 0),
    );
}
