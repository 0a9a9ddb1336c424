// Decides which weekly schedule fits a pool's demand.

import { DAY, HOUR, HOURS_OF_DAY, type Instant } from "../../core/time.js";

export const WEEK_HOURS = 168;

/** Cron's days, from Sunday. East of UTC, the working week begins on what is still Sunday there. */
const WEEKS = [
  { name: "every day", firstDay: "Sunday", days: [0, 1, 2, 3, 4, 5, 6] },
  { name: "Monday to Friday", firstDay: "Monday", days: [1, 2, 3, 4, 5] },
  { name: "Sunday to Thursday", firstDay: "Sunday", days: [0, 1, 2, 3, 4] },
] as const;

/** The hours of the week in which a pool runs at full size. */
export interface Schedule {
  readonly week: (typeof WEEKS)[number];
  readonly from: number;
  readonly hours: number;
}

/** From 0, the hour from Sunday 00:00 UTC, to 167. The epoch began on a Thursday. */
export function hourOfWeek(instant: Instant): number {
  return Math.floor((instant + 4 * DAY) / HOUR) % WEEK_HOURS;
}

/** @param slot An hour of the week. */
export function isOpen({ week, from, hours }: Schedule, slot: number): boolean {
  const since = (slot - from + WEEK_HOURS) % WEEK_HOURS;
  return since % 24 < hours && week.days.some((day) => day === Math.floor(since / 24));
}

/**
 * The schedule that saves most node-hours, and the nodes that the rest of the week needs.
 *
 * @param needs The most nodes needed in each hour of the week.
 */
export function bestSchedule(needs: readonly number[], peak: number): { schedule: Schedule; low: number } | undefined {
  let best: { schedule: Schedule; low: number; gain: number } | undefined;
  for (const week of WEEKS) {
    for (const from of HOURS_OF_DAY) {
      for (let hours = 1; hours <= 24; hours++) {
        const schedule = { week, from, hours };
        const low = needs.reduce((most, need, slot) => (need > most && !isOpen(schedule, slot) ? need : most), 0);
        const gain = (peak - low) * (WEEK_HOURS - hours * week.days.length);
        if (gain > (best?.gain ?? 0)) best = { schedule, low, gain };
      }
    }
  }
  return best;
}

/** `from 08:00 to 18:00 UTC Monday to Friday` */
export function scheduleInWords({ week, from, hours }: Schedule): string {
  if (hours === 24) return `for the five days from ${week.firstDay} ${clockTime(from)} UTC`;
  return `from ${clockTime(from)} to ${clockTime(from + hours > 24 ? from + hours - 24 : from + hours)} UTC ${week.name}`;
}

/** `09:00` */
export function clockTime(hour: number): string {
  return `${String(hour).padStart(2, "0")}:00`;
}
