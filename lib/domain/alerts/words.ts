import { deviceName } from "../../core/devices.js";
import { abs, formatUsd, fromDollars, type Money, roundToCents, times, toDollars } from "../../core/money.js";
import { DAY, HOUR, type Instant, MINUTE } from "../../core/time.js";
import { counted, listedBriefly } from "../../core/words.js";
import type { Alert } from "./alert.js";
import type { ClusterHistory } from "./history/cluster.js";
import type { Lasting } from "./history/idle-pools.js";
import { type GpuTime, gpuHoursIn } from "./history/node-class.js";
import type { Estimate, PriceBasis, Prices } from "./prices.js";

export const HOURS_A_MONTH = 730;

/** A restart, or a window that closes early, loses less than this. */
const SLIGHT_GAP = 30 * MINUTE;

const BASES: Readonly<Record<PriceBasis, string>> = {
  billed: "the latest billed rate",
  "rate-card": "the policy's rate card",
  list: "list price",
};

/** `45 minutes`, `5 hours` or `11 days`, rounded down. */
export function formatDuration(seconds: number): string {
  if (seconds < 2 * HOUR) return counted(Math.floor(seconds / MINUTE), "minute");
  return seconds < 3 * DAY ? counted(Math.floor(seconds / HOUR), "hour") : counted(Math.floor(seconds / DAY), "day");
}

/**
 * A sentence to add where something was seen in only a part of the time since it began, with a space before it.
 * Without it, the start, the duration and the cost so far would not agree.
 */
export function gapNote({ since, seconds }: Lasting, until: Instant): string {
  const [seen, span] = [formatDuration(seconds), formatDuration(until - since)];
  if (seen === span || until - since - seconds < SLIGHT_GAP) return "";
  return ` The exports cover ${seen} of the ${span} since it began, and the cost so far is for that time alone.`;
}

/** Whole dollars from $100 up, where cents would claim more than an estimate knows. */
export function roughUsd(amount: Money): string {
  if (abs(roundToCents(amount)) < fromDollars(100)) return formatUsd(amount);
  return formatUsd(fromDollars(Math.round(toDollars(amount)))).replace(/\.00$/, "");
}

/** `an estimate at list price` */
export function estimated({ bases, partial }: Estimate): string {
  const at = `an estimate at ${listedBriefly(bases.map((basis) => BASES[basis]))}`;
  return partial ? `${at}, without the GPUs that have no price` : at;
}

/** What some card time is of: `GPU` or `Neuron device`. */
export function deviceIn(prices: Prices, time: GpuTime): string {
  return deviceName(Object.keys(time).map((key) => prices.nodeClass(key)?.instanceType));
}

export function poolDevice({ shapes }: ClusterHistory, pool: string): string {
  return deviceName(Object.values(shapes).flatMap((each) => (each.pool === pool ? [each.instanceType] : [])));
}

/** `$340 a month`, for a heading or a list. Undefined where the cost is not known. */
export function costAhead({ monthlyCost, endsSoon }: Alert): string | undefined {
  return monthlyCost === null ? undefined : `${roughUsd(monthlyCost)} ${endsSoon ? "more by its end" : "a month"}`;
}

export type CostFields = Pick<Alert, "costSoFar" | "monthlyCost" | "costText">;

export const NO_COST: CostFields = { costSoFar: null, monthlyCost: null, costText: "" };

/** The two figures and their sentence: `$12 so far, and $340 a month if it goes on (an estimate).` */
export function costFields(
  costSoFar: Money,
  monthlyCost: Money,
  basis: string,
  { past = "so far", ahead = "a month" } = {},
): CostFields {
  const costText = `${roughUsd(costSoFar)} ${past}, and ${roughUsd(monthlyCost)} ${ahead} if it goes on (${basis}).`;
  return { costSoFar, monthlyCost, costText };
}

/**
 * The cost so far is that of the card time which was seen, however many GPUs there are now, so the text gives both.
 *
 * @param hourly What one more hour adds.
 * @param shareOfTime For something that holds in only a part of the month's hours.
 */
export function runningCost(prices: Prices, time: GpuTime, hourly: GpuTime, shareOfTime?: number): CostFields {
  const [soFar, anHour] = [prices.estimate(time), prices.estimate(hourly)];
  if (!soFar || !anHour) {
    const costText = `Its cost is not known: neither the bill, a rate card nor the catalog prices these ${deviceIn(prices, time)}s.`;
    return { ...NO_COST, costText };
  }
  const hours = HOURS_A_MONTH * (shareOfTime ?? 1);
  return costFields(soFar.amount, times(anHour.amount, hours), estimated(anHour), {
    past: `so far for ${counted(gpuHoursIn(time), `${deviceIn(prices, time)}-hour`)}`,
    ahead: `a month for ${counted(gpuHoursIn(hourly), deviceIn(prices, hourly))}${shareOfTime === undefined ? "" : ` in ${counted(Math.round(hours), "such hour")}`}`,
  });
}
