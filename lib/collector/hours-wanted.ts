// Decides which hours a run collects from Prometheus, and which of them it must not miss.

import { InputError } from "../core/errors.js";
import { DAY, formatMinute, HOUR, hourStart, type Instant, MINUTE } from "../core/time.js";
import type { CollectOptions } from "./options.js";

/** Time for an hour's last scrapes to reach Prometheus. */
const SETTLING = 2 * MINUTE;
const LONGEST_RANGE = 3 * 366 * DAY;

export interface HoursWanted {
  /** Oldest first. */
  readonly hours: readonly Instant[];
  readonly skipExisting: boolean;
  /** The hours whose absence fails the run. A catch-up looks back further than Prometheus may remember. */
  readonly requiredFrom: Instant;
}

type Range = Pick<CollectOptions, "asOf" | "hour" | "from" | "until" | "catchUp" | "skipExisting">;

export function hoursWanted({ asOf, hour, from, until, catchUp, skipExisting = false }: Range): HoursWanted {
  const settled = hourStart(asOf - SETTLING);
  const asked = hour ?? from;
  if (asked === undefined) {
    if (until !== undefined) throw new InputError("--until", "the range has no start.", "Add --from.");
    return {
      hours: hoursBetween(hourStart(settled - catchUp), settled),
      skipExisting: true,
      requiredFrom: settled - HOUR,
    };
  }
  const [flag, start] = [hour === undefined ? "--from" : "--hour", hourStart(asked)];
  if (start + HOUR > asOf) {
    throw new InputError(
      flag,
      `the hour from ${formatMinute(start)} has not ended.`,
      "Only whole hours are collected. Times are UTC.",
    );
  }
  const end = hour === undefined ? Math.min(until ?? Math.max(settled, start + HOUR), hourStart(asOf)) : start + HOUR;
  if (end <= asked)
    throw new InputError("--until", "it is not after --from.", "The range includes its start, but not its end.");
  if (end - start > LONGEST_RANGE)
    throw new InputError(flag, "the range is over three years long.", "Check the year, or backfill in parts.");
  return { hours: hoursBetween(start, end), skipExisting, requiredFrom: start };
}

function hoursBetween(start: Instant, end: Instant): Instant[] {
  return Array.from({ length: Math.ceil((end - start) / HOUR) }, (_, index) => start + index * HOUR);
}
