import { abs, formatUsd, type Money } from "../../core/money.js";
import { DAY, formatTime, HOUR, type Instant, parseTime } from "../../core/time.js";
import { formatNumber } from "../../core/words.js";
import type { Dated } from "../../domain/policy/fields.js";
import type { Amount } from "../../domain/statement/statement.js";
import { formatHours } from "../figures.js";

const DATE = new Intl.DateTimeFormat("en-US", { dateStyle: "medium", timeZone: "UTC" });
const LIST = new Intl.ListFormat("en-GB");

/** `Oct 17, 2026` */
export function date(when: Instant | string): string {
  return DATE.format(instantOf(when) * 1000);
}

/** A date, with the time unless that is midnight. */
export function moment(when: Instant | string): string {
  const instant = instantOf(when);
  return instant % DAY === 0 ? date(instant) : `${date(instant)}, ${formatTime(instant).slice(11, 16)} UTC`;
}

export function instantOf(when: Instant | string): Instant {
  return typeof when === "number" ? when : (parseTime(when) ?? 0);
}

/** Follows a clause: ` from Oct 1, 2026 until Nov 1, 2026`. */
export function during({ from, until }: Dated): string {
  return (from === undefined ? "" : ` from ${moment(from)}`) + (until === undefined ? "" : ` until ${moment(until)}`);
}

export const number = (figure: number): string => formatNumber(figure, 4);
export const exactPercent = (share: number): string => `${number(Math.round(share * 1e4) / 100)}%`;
export const listed = (items: readonly string[]): string => LIST.format(items);
export const hoursOf = (gpuSeconds: number): string => formatHours(gpuSeconds / HOUR);
export const counted = (count: number, noun: string): string => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
export const capitalized = (words: string): string => words.charAt(0).toUpperCase() + words.slice(1);

export function usdOrBlank(amount: Money | Amount | null | undefined): string {
  return amount ? formatUsd(amount) : "";
}

export function signedUsd(amount: Money): string {
  return `${amount > 0n ? "+" : ""}${formatUsd(amount)}`;
}

export function shareOf(part: Money, whole: Money): number | null {
  return whole > 0n ? Number(part) / Number(whole) : null;
}

/** `+4.2%`, or nothing where there is no base to compare with. */
export function growth(now: Money | number, before: Money | number): string | undefined {
  if (before <= 0) return undefined;
  const percent = (Number(now) / Number(before) - 1) * 100;
  return `${percent > 0 ? "+" : ""}${percent.toFixed(1)}%`;
}

export function upOrDown(change: Money): string {
  return `${change > 0n ? "Up" : "Down"} ${formatUsd(abs(change))}`;
}

export function shellWord(text: string): string {
  return /^\w[\w.-]*$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
}
