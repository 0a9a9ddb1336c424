import { dateFormat } from "./words.js";

/** Seconds since the Unix epoch. Every time in gpuledger is UTC. */
export type Instant = number;
/** `2026-10` */
export type Month = string;
/** `2026-10-17` */
export type Day = string;
/** A set of one day's hours: bit 0 is the hour from 00:00. */
export type HourMask = number;

/** The start is inclusive, the end exclusive. */
export interface Interval {
  readonly start: Instant;
  readonly end: Instant;
}

export const MINUTE = 60;
export const HOUR = 3600;
export const DAY = 86_400;
export const WEEK = 7 * DAY;
export const HOURS_OF_DAY: readonly number[] = Array.from({ length: 24 }, (_, hour) => hour);

const TIME =
  /^(\d{4})[-/.](\d\d?)[-/.](\d\d?)(?:[T ]+(\d\d?):(\d\d)(?::(\d\d)(?:[.,]\d+)?)? ?(?:Z|UTC|GMT|([+-])(\d\d):?(\d\d)?)?)?$/i;

/** Reads a year-first date or time, to the second. With no offset it is UTC, whatever the machine's zone. */
export function parseTime(text: string): Instant | undefined {
  const match = TIME.exec(text.trim());
  if (!match) return undefined;
  const part = (index: number): number => Number(match[index] ?? 0);
  const midnight = new Date(Date.UTC(part(1), part(2) - 1, part(3)));
  if (midnight.getUTCMonth() !== part(2) - 1 || part(4) > 24 || part(5) > 59 || part(6) > 60) return undefined;
  const offset = (match[7] === "-" ? -1 : 1) * (part(8) * HOUR + part(9) * MINUTE);
  return midnight.getTime() / 1000 + part(4) * HOUR + part(5) * MINUTE + part(6) - offset;
}

/** `2026-10-17T09:30:00Z` */
export function formatTime(instant: Instant): string {
  return `${new Date(instant * 1000).toISOString().slice(0, 19)}Z`;
}

/** `2026-10-17 09:30 UTC`, for people. */
export function formatMinute(instant: Instant): string {
  return `${formatTime(instant).slice(0, 16).replace("T", " ")} UTC`;
}

const monthInWords = dateFormat({ month: "long", year: "numeric" });

/** `October 2026` */
export function formatMonth(month: Month): string {
  return monthInWords(startOf(month) * 1000);
}

export function isMonth(text: string): boolean {
  return /^[12]\d{3}-(0[1-9]|1[0-2])$/.test(text);
}

export function dayOf(instant: Instant): Day {
  return formatTime(instant).slice(0, 10);
}

export function monthOf(instant: Instant): Month {
  return formatTime(instant).slice(0, 7);
}

export function hourStart(instant: Instant): Instant {
  return Math.floor(instant / HOUR) * HOUR;
}

export function dayStart(instant: Instant): Instant {
  return Math.floor(instant / DAY) * DAY;
}

/** From 0 to 23. */
export function hourOfDay(instant: Instant): number {
  return Math.floor((instant % DAY) / HOUR);
}

/** The starts of a day's 24 hours. */
export function hoursOfDay(day: Day): Instant[] {
  return HOURS_OF_DAY.map((hour) => startOf(day) + hour * HOUR);
}

/** The first instant of a month or a day. */
export function startOf(period: Month | Day): Instant {
  return Date.parse(`${period.length === 7 ? `${period}-01` : period}T00:00:00Z`) / 1000;
}

export function addMonths(month: Month, count: number): Month {
  const date = new Date(startOf(month) * 1000);
  date.setUTCMonth(date.getUTCMonth() + count);
  return monthOf(date.getTime() / 1000);
}

export function addDays(day: Day, count: number): Day {
  return dayOf(startOf(day) + count * DAY);
}

/** 0 for Monday, and 6 for Sunday. */
export function weekdayOf(day: Day): number {
  return (new Date(day).getUTCDay() + 6) % 7;
}

export function dayInterval(day: Day): Interval {
  return { start: startOf(day), end: startOf(day) + DAY };
}

/** Both inclusive. */
export function monthsFrom(first: Month, last: Month): Month[] {
  const months: Month[] = [];
  for (let month = first; startOf(month) <= startOf(last); month = addMonths(month, 1)) months.push(month);
  return months;
}

export function monthInterval(month: Month): Interval {
  return { start: startOf(month), end: startOf(addMonths(month, 1)) };
}

export function daysOf(month: Month): Day[] {
  const { start, end } = monthInterval(month);
  return Array.from({ length: (end - start) / DAY }, (_, index) => dayOf(start + index * DAY));
}

/** The mask of the one hour that holds an instant. */
export function hourMask(instant: Instant): HourMask {
  return 1 << hourOfDay(instant);
}

/** Whether the mask of an instant's day holds that instant's hour. */
export function hasHour(mask: HourMask, instant: Instant): boolean {
  return (mask & hourMask(instant)) !== 0;
}

/** The hours of a day that start within an interval. */
export function hoursWithin(day: Day, { start, end }: Interval): HourMask {
  return hoursOfDay(day).reduce((mask, hour) => (start <= hour && hour < end ? mask | hourMask(hour) : mask), 0);
}

/** So many hours from each hour of a mask, as far as the day goes. */
export function hoursFrom(starts: HourMask, count: number): HourMask {
  return HOURS_OF_DAY.slice(0, count).reduce((mask, later) => mask | (starts << later), 0) & (2 ** 24 - 1);
}

export function hoursIn(mask: HourMask): number[] {
  return HOURS_OF_DAY.filter((hour) => hasHour(mask, hour * HOUR));
}

export function overlapSeconds(a: Interval, b: Interval): number {
  return Math.max(0, Math.min(a.end, b.end) - Math.max(a.start, b.start));
}

/** The seconds that at least one of the intervals covers. */
export function coveredSeconds(intervals: readonly Interval[]): number {
  let seconds = 0;
  let reached = Number.NEGATIVE_INFINITY;
  for (const { start, end } of intervals.toSorted((a, b) => a.start - b.start)) {
    seconds += Math.max(0, end - Math.max(start, reached));
    reached = Math.max(reached, end);
  }
  return seconds;
}
