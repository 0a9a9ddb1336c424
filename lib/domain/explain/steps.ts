import { type Money, toDollars } from "../../core/money.js";
import { HOUR } from "../../core/time.js";
import type { PricedTerm } from "../bill/aws/blocks.js";
import type { PricedHour } from "../bill/priced-hour.js";
import type { RelatedRow } from "../bill/related.js";
import type { LedgerLine } from "../ledger/line.js";
import type { PoolDay } from "../ledger/summary.js";
import type { Policy } from "../policy/schema.js";

export const USD = "USD";
export const USD_PER = "USD/";

/** A number for a person to check with a calculator. It is never added into an amount. */
export interface Figure {
  readonly value: number;
  /** `USD`, `USD/` and what it is the price of, or plain words. */
  readonly unit: string;
}

export type Operator = "+" | "-" | "*" | "/";

/** One line of arithmetic. */
export interface Step {
  readonly name: string;
  /** Worked from left to right, starting from zero, they give `result`. Empty where the result is a given. */
  readonly terms: readonly (Figure & { readonly op: Operator })[];
  readonly result: Figure;
  readonly note: string | null;
}

/** All that was known of one hour when its lines were made. */
export interface HourFacts {
  readonly policy: Policy;
  readonly bill: PricedHour;
  readonly related: readonly RelatedRow[];
  readonly terms: readonly PricedTerm[];
  /** Of every team. */
  readonly lines: readonly LedgerLine[];
  readonly pools: readonly PoolDay[];
}

export function step(
  name: string,
  [first, ...rest]: readonly [] | readonly [Figure, ...(readonly [Operator, Figure])[]],
  result: Figure,
  note: string | null = null,
): Step {
  const terms = first ? [{ op: "+" as const, ...first }, ...rest.map(([op, figure]) => ({ op, ...figure }))] : [];
  return { name, terms, result, note };
}

export function usd(amount: Money): Figure {
  return { value: toDollars(amount), unit: USD };
}

export function perGpuHour(value: number): Figure {
  return { value, unit: `${USD_PER}GPU-hour` };
}

export function count(value: number, unit: string): Figure {
  return { value, unit };
}

export function gpuTime(gpuSeconds: number): Figure {
  return count(gpuSeconds / HOUR, "GPU-hours");
}

/** A part of a whole as a bare fraction, for where the ledger does not keep what the whole was divided by. */
export function partOf(name: string, whole: Money, part: Money, note: string | null): Step {
  if (whole === part || whole === 0n) return step(name, [], usd(part), note);
  return step(name, [usd(whole), ["*", count(toDollars(part) / toDollars(whole), "")]], usd(part), note);
}
