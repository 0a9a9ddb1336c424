import { keyOf, total } from "../../../core/collections.js";
import { type HourMask, hourOfDay, hoursIn, type Instant } from "../../../core/time.js";
import { addAt, hourlyZeros } from "../../activity/day-evidence.js";

/** For each team and pool, its card-seconds in each hour of the day, with recent days counting most. */
export type HourlyProfiles = Record<string, number[]>;

const FADE = 0.95;

export function profileKey(of: "team" | "pool", name: string): string {
  return keyOf(of, name);
}

export function addToProfiles(
  profiles: HourlyProfiles,
  hour: Instant,
  uses: Iterable<readonly [string, number]>,
): void {
  const index = hourOfDay(hour);
  for (const hours of Object.values(profiles)) hours[index] = Math.floor((hours[index] ?? 0) * FADE);
  for (const [key, gpuSeconds] of uses) {
    profiles[key] ??= hourlyZeros();
    addAt(profiles[key], index, gpuSeconds);
  }
}

/** The share of a usual day's use that falls in these hours. A missing night hides little of a daytime team's use. */
export function shareOfDay(profiles: HourlyProfiles, key: string, hours: HourMask): number {
  const profile = profiles[key] ?? [];
  const whole = total(profile, Number);
  return whole > 0 ? total(hoursIn(hours), (hour) => profile[hour] ?? 0) / whole : hoursIn(hours).length / 24;
}
