import { at, zip } from "./collections.js";
import { invariant } from "./errors.js";

/**
 * A whole number of 10⁻¹⁰ dollars, the Cost and Usage Report's own precision. Only this file makes one, so a weight
 * or a count cannot pass for an amount. Nothing is nothing in any unit, so `0n` can.
 */
export type Money = (bigint & { readonly unit: "10⁻¹⁰ dollars" }) | 0n;

/** For a number that is known to count 10⁻¹⁰ dollars, as the bill's queries give them. */
export function fromUnits(units: bigint): Money {
  return units as Money;
}

export const DOLLAR = fromUnits(10_000_000_000n);
export const CENT = fromUnits(DOLLAR / 100n);

/** Within data that is written out, every bigint is an amount. */
export function isMoney(value: unknown): value is Money {
  return typeof value === "bigint";
}

/** Reads a decimal such as `12.5` or `1.0E-5` exactly. Digits beyond the tenth decimal are rounded. */
export function parseMoney(text: string): Money | undefined {
  const match = /^([+-]?)(\d{0,20})(?:\.(\d{0,40}))?(?:e([+-]?\d{1,2}))?$/i.exec(text.trim());
  if (!match) return undefined;
  const [, sign, whole = "", fraction = "", exponent = "0"] = match;
  if (whole + fraction === "") return undefined;
  const shift = 10 + Number(exponent) - fraction.length;
  const digits = BigInt(whole + fraction);
  const size = shift >= 0 ? digits * 10n ** BigInt(shift) : divideRounded(digits, 10n ** BigInt(-shift));
  return fromUnits(sign === "-" ? -size : size);
}

/** For a figure that a person typed, such as a price in the policy. */
export function fromDollars(dollars: number): Money {
  return amountOf(dollars.toFixed(10));
}

/** For rates, ratios and charts. The result must never be summed into an amount. */
export function toDollars(amount: Money): number {
  return Number(amount) / 1e10;
}

export function plus(a: Money, b: Money): Money {
  return fromUnits(a + b);
}

export function minus(a: Money, b: Money): Money {
  return fromUnits(a - b);
}

export function negated(amount: Money): Money {
  return fromUnits(-amount);
}

export function sum(amounts: Iterable<Money>): Money {
  return sumBy(amounts, (amount) => amount);
}

export function sumBy<T>(items: Iterable<T>, amountOf: (item: T) => Money): Money {
  let total = 0n;
  for (const item of items) total += amountOf(item);
  return fromUnits(total);
}

export function abs(amount: Money): Money {
  return amount < 0n ? negated(amount) : amount;
}

export function lesser(a: Money, b: Money): Money {
  return minus(a, b) < 0n ? a : b;
}

export function larger(a: Money, b: Money): Money {
  return minus(a, b) > 0n ? a : b;
}

export function atLeastZero(amount: Money): Money {
  return amount > 0n ? amount : 0n;
}

/** A price times a quantity. To divide an amount that must be conserved, use `split`. */
export function times(price: Money, quantity: number): Money {
  return fromUnits(divideRounded(price * BigInt(Math.round(quantity * 1e12)), 10n ** 12n));
}

/** The price of one unit, where a quantity of them cost this amount. */
export function perUnit(amount: Money, quantity: number): Money {
  return fromUnits(divideRounded(amount * weight(1), weight(quantity) || 1n));
}

/** A part as a share of a whole; null where the whole is not above zero. */
export function shareOf(part: Money, whole: Money): number | null {
  return whole > 0n ? Number(part) / Number(whole) : null;
}

/** A quantity as a weight for `split`, to nine decimals. */
export function weight(quantity: number): bigint {
  return BigInt(Math.round(quantity * 1e9));
}

/**
 * Divides an amount by weight so that the shares add up to it exactly. Spare units go to the largest
 * remainders, and to the earlier share on a tie. Weights are not negative, and not all zero.
 */
export function split(amount: Money, weights: readonly bigint[]): Money[] {
  const whole = weights.reduce((all, each) => all + each, 0n);
  invariant(whole > 0n, "an amount was split by weights that add up to nothing");
  if (amount < 0n) return split(negated(amount), weights).map(negated);
  const numerators = weights.map((each) => amount * each);
  return apportion(amount, numerators, whole).map(fromUnits);
}

/** The share of an amount that a part has of a whole. The part is no more than the whole, which is above zero. */
export function shareBy(amount: Money, part: bigint, whole: bigint): Money {
  return at(split(amount, [part, whole - part]), 0);
}

/** Like `split`, with each item beside its share. */
export function splitAmong<T>(amount: Money, items: readonly T[], weightOf: (item: T) => bigint): [T, Money][] {
  return zip(items, split(amount, items.map(weightOf)));
}

/** Like `split`, for an amount of whole cents whose shares must be whole cents too. */
export function splitCents(amount: Money, weights: readonly bigint[]): Money[] {
  return split(fromUnits(amount / CENT), weights).map((cents) => fromUnits(cents * CENT));
}

/** Rounds to whole cents, half away from zero. */
export function roundToCents(amount: Money): Money {
  return fromUnits(divideRounded(amount, CENT) * CENT);
}

/** Rounds signed amounts to whole cents that add up to `total`, which is their sum rounded either way. */
export function roundTogether(amounts: readonly Money[], total: Money = roundToCents(sum(amounts))): Money[] {
  return apportion(total / CENT, amounts, CENT).map((cents) => fromUnits(cents * CENT));
}

/** Rounds amounts to whole cents that come as close as they can to a total which was rounded elsewhere. */
function roundToward(amounts: readonly Money[], total: Money): Money[] {
  const floor = (amount: Money): Money => fromUnits(amount - (((amount % CENT) + CENT) % CENT));
  const [least, most] = [sumBy(amounts, floor), negated(sumBy(amounts.map(negated), floor))];
  return roundTogether(amounts, total < least ? least : total > most ? most : total);
}

/** `1234.50`: rounded to the cent, as amounts stand in JSON and CSV. */
export function formatCents(amount: Money): string {
  return formatExact(roundToCents(amount)).slice(0, -8);
}

/** `1234.5000000000`: every digit. */
export function formatExact(amount: Money): string {
  const digits = abs(amount).toString().padStart(11, "0");
  return `${amount < 0n ? "-" : ""}${digits.slice(0, -10)}.${digits.slice(-10)}`;
}

/** `$1,234.50`, for people. */
export function formatUsd(amount: Money): string {
  return formatCents(amount)
    .replace(/^(-?)/, "$1$$")
    .replace(/\d(?=(\d{3})+\.)/g, "$&,");
}

/** `+$1,234.50`, for a change. */
export function signedUsd(amount: Money): string {
  return `${amount > 0n ? "+" : ""}${formatUsd(amount)}`;
}

/** JSON for users, in which every amount is text with two decimals. */
export function jsonWithAmounts(value: unknown): string {
  return JSON.stringify(value, (_, each) => (isMoney(each) ? formatCents(each) : each), 2);
}

/** Reads back an amount that `formatCents` or `formatExact` wrote. */
export function amountOf(text: string): Money {
  const amount = parseMoney(text);
  invariant(amount !== undefined, `"${text}" is not an amount of money`);
  return amount;
}

/** Floors each numerator ÷ divisor, then raises those with the largest remainders until they reach `total`. */
function apportion(total: bigint, numerators: readonly bigint[], divisor: bigint): bigint[] {
  let spare = total;
  const parts = numerators.map((numerator) => {
    let share = numerator / divisor;
    let remainder = numerator - share * divisor;
    if (remainder < 0n) {
      share -= 1n;
      remainder += divisor;
    }
    spare -= share;
    return { share, remainder };
  });
  if (spare !== 0n) {
    invariant(spare > 0n && spare <= parts.length, "the parts do not add up to their total");
    const ranked = parts.toSorted((a, b) => (a.remainder === b.remainder ? 0 : a.remainder > b.remainder ? -1 : 1));
    for (const part of ranked.slice(0, Number(spare))) part.share += 1n;
  }
  return parts.map((part) => part.share);
}

function divideRounded(dividend: bigint, divisor: bigint): bigint {
  const size = ((dividend < 0n ? -dividend : dividend) * 2n + divisor) / (divisor * 2n);
  return dividend < 0n ? -size : size;
}

/** Each item beside its amount in whole cents, which come as close as they can to a total that was rounded elsewhere. */
export function withCents<T>(items: readonly T[], amountOf: (item: T) => Money, total: Money): [T, Money][] {
  return zip(items, roundToward(items.map(amountOf), total));
}

/** Rounds parts to cents that add up to a total which was rounded elsewhere. The largest part takes any odd cent. */
export function roundOnto(parts: readonly Money[], target: Money): Money[] {
  const cents = roundTogether(parts);
  const odd = minus(target, roundToCents(sum(parts)));
  const largest = parts.reduce((best, part, index) => (abs(part) > abs(at(parts, best)) ? index : best), 0);
  return cents.map((each, index) => (index === largest ? plus(each, odd) : each));
}
