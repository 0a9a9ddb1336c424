// Decides what a journal's dollars are in the reporting currency.
import { own, zip } from "../../core/collections.js";
import { abs, atLeastZero, type Money, perUnit, roundToCents, splitCents, sumBy, times } from "../../core/money.js";
import type { Month } from "../../core/time.js";
import type { Policy } from "../policy/schema.js";

export interface ExchangeRate {
  readonly currency: string;
  /** How much of it a dollar is. */
  readonly rate: number;
}

/** Undefined if the policy names a currency, and has no rate for the month. */
export function exchangeRate({ statements }: Policy, month: Month): ExchangeRate | undefined {
  const { code: currency = "USD", rates = {} } = statements.currency ?? {};
  const rate = currency === "USD" ? 1 : own(rates, month);
  return rate === undefined ? undefined : { currency, rate };
}

/** The total is converted and rounded once, and each side divides it, so that debits still equal credits. */
export function exchanged<T extends { readonly amount: Money }>(postings: readonly T[], to: ExchangeRate): T[] {
  const dollars = sumBy(postings, ({ amount }) => atLeastZero(amount));
  if (dollars === 0n) return [...postings];
  const format = new Intl.NumberFormat("en-US", { style: "currency", currency: to.currency });
  // A currency such as the yen has no cents, so its whole units are handed out as if they were.
  const cents = format.resolvedOptions().maximumFractionDigits === 0 ? 100 : 1;
  const total = roundToCents(perUnit(times(dollars, to.rate), cents));
  const side = (sign: 1 | -1): Money[] =>
    splitCents(
      times(total, sign),
      postings.map(({ amount }) => (times(amount, sign) > 0n ? abs(amount) : 0n)),
    );
  return zip(postings, zip(side(1), side(-1))).map(([posting, [debit, credit]]) => {
    return { ...posting, amount: times(debit || credit, cents) };
  });
}
