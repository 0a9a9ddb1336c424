// Phrases that only the documents use.

import { hoursFigure } from "../../core/devices.js";
import { formatUsd, type Money } from "../../core/money.js";
import { DAY, formatTime, type Instant } from "../../core/time.js";
import { counted, dateFormat, listed, signedPercent } from "../../core/words.js";
import type { DeviceTime } from "../../domain/ledger/use.js";
import type { Dated } from "../../domain/policy/fields.js";
import { hoursOf } from "../../domain/statement/figures.js";

const mediumDate = dateFormat({ dateStyle: "medium" });

/** `Oct 2026` */
export const shortMonth = dateFormat({ month: "short", year: "numeric" });

/** `Oct 17, 2026` */
export function date(when: Instant | string): string {
  return mediumDate(typeof when === "number" ? when * 1000 : when);
}

/** A date, with the time unless that is midnight. */
export function dateAndTime(instant: Instant): string {
  return instant % DAY === 0 ? date(instant) : `${date(instant)}, ${formatTime(instant).slice(11, 16)} UTC`;
}

/** Follows a clause: ` from Oct 1, 2026 until Nov 1, 2026`. */
export function during({ from, until }: Dated): string {
  const start = from === undefined ? "" : ` from ${dateAndTime(from)}`;
  return until === undefined ? start : `${start} until ${dateAndTime(until)}`;
}

export function asGpuHours(time: DeviceTime): string {
  return hoursFigure(hoursOf(time));
}

export function usdOrBlank(amount: Money | undefined): string {
  return amount ? formatUsd(amount) : "";
}

/** `+4.2%`, or nothing where there is no base to compare with. */
export function growth(now: Money | number, before: Money | number): string | undefined {
  return before > 0 ? signedPercent(Number(now) / Number(before) - 1) : undefined;
}

export function teamsInBrief(names: readonly string[]): string {
  return names.length <= 2 ? listed(names) : counted(names.length, "team");
}
