import { keyOf, total } from "../../../core/collections.js";
import { type HourMask, hourOfDay, hoursIn, type Instant } from "../../../core/time.js";
import { addAt, hourlyZeros } from "../../activity/day-evidence.js";

/** For each team and pool, its card-seconds in each hour of the day, with recent days counting most. */
export type HourlyProfiles = Record<string, number[]>;

const FADE = 0.95;

export function profileKey(of: "team" | "pool", name: string): string {
  return keyOf(of, name);
}

export function addToProfiles(rhythms: HourlyProfiles, hour: Instant, uses: Iterable<readonly [string, number]>): void {
  const index = hourOfDay(hour);
  for (const hours of Object.values(rhythms)) hours[index] = Math.floor((hours[index] ?? 0) * FADE);
  for (const [key, gpuSeconds] of uses) {
    rhythms[key] ??= hourlyZeros();
    addAt(rhythms[key], index, gpuSeconds);
  }
}

/** The share of a usual day's use that falls in these hours. A team that works by day misses little of a night. */
export function shareOfDay(rhythms: HourlyProfiles, key: string, hours: HourMask): number {
  const rhythm = rhythms[key] ?? [];
  const whole = total(rhythm, Number);
  return whole > 0 ? total(hoursIn(hours), (hour) => rhythm[hour] ?? 0) / whole : hoursIn(hours).length / 24;
}
