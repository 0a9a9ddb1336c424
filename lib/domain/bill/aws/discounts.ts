// Decides which discount rows count, and which rows of the bill they lower. A discount counts only where what it
// discounts has no net values, which hold it already.

import { groupBy, keyOf, sortedGroups } from "../../../core/collections.js";
import {
  abs,
  atLeastZero,
  larger,
  type Money,
  negated,
  plus,
  shareBy,
  splitAmong,
  sumBy,
} from "../../../core/money.js";
import type { Day, Instant } from "../../../core/time.js";
import type { InvoiceAmount } from "../invoices.js";
import type { BilledOption } from "../priced-hour.js";
import { type Commitment, comingHours, commitmentsOf } from "./commitments.js";
import type { BillGroup } from "./rows.js";

/** Why rows are lowered, where it is not for a discount on their own usage type. */
export const CAUSES = ["commitment", "coming-hours", "refund"] as const;

export interface DayDiscount {
  readonly day: Day;
  readonly account: string | null;
  readonly usageType: string;
  /** Of the rows that it lowers; absent for all. */
  readonly option?: BilledOption;
  readonly cause?: (typeof CAUSES)[number];
  /** Negative. */
  readonly amount: Money;
}

export interface Discounts {
  /** Each day's part, to be spread over that day's rows by cost. */
  readonly spread: readonly DayDiscount[];
  /** Those that have no cost to lower. */
  readonly credits: readonly DayDiscount[];
  readonly onBlockFees: Money;
  /** For storage, transfer and cluster fees, of which the GPU platform has only a part: the fraction left to pay. */
  readonly related: readonly { readonly account: string | null; readonly usageType: string; readonly factor: number }[];
}

/** An amount that is taken off a group's cost. A discount with nothing to lower is its own group. */
export interface Lowering extends Pick<DayDiscount, "amount" | "cause"> {
  readonly group: BillGroup;
}

interface Discounted {
  readonly lowerings: readonly Lowering[];
  /** What the discount rows on GPUs take off the invoices. */
  readonly invoiced: readonly InvoiceAmount[];
}

const DISCOUNTABLE = new Set(["instance", "late", "unused", "other", "hosted", "block-fee"]);

/** All that is taken off the rows' own cost, and what the discount rows among it take off the invoices. */
export function loweringsOf(all: readonly BillGroup[], comingFrom: Instant | null) {
  const discountRows = groupBy(
    all.filter((group) => group.isDiscount),
    (group) => group.usageType,
  );
  const commitments = commitmentsOf(all).map((commitment) => {
    const coming = new Map(comingFrom === null ? [] : comingHours(commitment, comingFrom));
    const { lowerings, invoiced } = commitmentDiscounts(
      commitment,
      discountRows.get(commitment.usageType) ?? [],
      coming,
    );
    // A fee that lies wholly ahead is left out, as if it were not yet billed.
    const begun = [...coming].filter(([fee]) => fee.inScope && fee.lastHour < (comingFrom ?? 0));
    const toCome = begun.map(([group, amount]): Lowering => ({ group, amount, cause: "coming-hours" }));
    return { ...commitment, lowerings: [...lowerings, ...toCome], invoiced };
  });
  const committed = new Set<string | null>(commitments.map(({ usageType }) => usageType));
  const usage = usageDiscounts(all.filter(({ usageType }) => !committed.has(usageType)));
  const prepaid = commitments.filter(({ purchases }) => sumBy(purchases, (group) => group.billed) > 0n);
  const invoicedBy = (some: readonly Discounted[]): InvoiceAmount[] => some.flatMap((each) => each.invoiced);
  return {
    lowerings: [...usage, ...commitments].flatMap((each) => each.lowerings),
    onUsage: invoicedBy(usage),
    onCommitments: invoicedBy(commitments),
    onPurchases: invoicedBy(prepaid),
  };
}

/** What an account's discount is for: its own rows, or, as when it is booked to the payer, those of other accounts. */
export function discountedBy<T extends { readonly account?: string | null }>(
  discount: T,
  allDiscounts: readonly T[],
  rows: readonly T[],
): readonly T[] {
  const own = rows.filter(({ account }) => account === discount.account);
  const others = rows.filter(({ account }) => !allDiscounts.some((each) => each.account === account));
  return own.length > 0 ? own : others.length > 0 ? others : rows;
}

/** The discounts on everything but commitments. */
function usageDiscounts(groups: readonly BillGroup[]): Discounted[] {
  return sortedGroups(groups, (group) => group.usageType).flatMap(([usageType, usage]) => {
    const isGpu = usage.some((group) => group.role === "discount");
    const discounts = usage.filter((group) => group.isDiscount && group.role === (isGpu ? "discount" : "none"));
    const rows = usage.filter(
      ({ isDiscount, role }) => !isDiscount && (isGpu ? DISCOUNTABLE.has(role) : role === "none"),
    );
    if (usageType === null) return [];
    return sortedGroups(discounts, (group) => group.account).flatMap(([, own]): Discounted[] => {
      const targets = discountedBy(own[0], discounts, rows);
      // With nothing to lower, its own net value of zero tells that the report has net values.
      if (targets.length > 0 ? hasNetValues(targets) : own.every((group) => group.billed === 0n)) return [];
      const lowerings = spreadOver(own, targets).filter(({ group }) => group.inScope);
      const counted = sumBy(lowerings, (each) => each.amount);
      return [{ lowerings, invoiced: isGpu ? invoicedOf(own, counted) : [] }];
    });
  });
}

function spreadOver(discounts: readonly BillGroup[], targets: readonly BillGroup[]): Lowering[] {
  const amount = sumBy(discounts, (group) => group.unblended);
  const costly = targets.filter(({ cost, role }) => cost > 0n || (role === "block-fee" && cost !== 0n));
  // Hours that a commitment covers are discounted through its fee.
  const invoiced = costly.filter(({ option }) => option !== "reserved" && option !== "savings-plan");
  if (costly.length === 0) return discounts.map((group) => ({ group, amount: group.unblended }));
  const shares = splitAmong(amount, invoiced.length > 0 ? invoiced : costly, ({ cost }) => abs(cost));
  return shares.map(([group, share]) => ({ group, amount: share }));
}

/**
 * A discount on a commitment's fee lowers its covered and its unused hours alike, and so does a refund of no more
 * than the month's recurring fee.
 *
 * @param coming What is taken off its fees for hours to come.
 */
function commitmentDiscounts(
  { fees, purchases, covered, cost }: Commitment,
  discountRows: readonly BillGroup[],
  coming: ReadonlyMap<BillGroup, Money>,
): Discounted {
  const counted = hasNetValues([...fees, ...purchases, ...covered.keys()]) ? [] : discountRows;
  const [recurring, bought] = [sumBy(fees, (fee) => fee.billed), sumBy(purchases, (each) => each.billed)];
  const refund = bought < 0n && plus(recurring, bought) >= 0n ? bought : 0n;
  const discount = sumBy(counted, (group) => group.unblended);
  // Of a discount on a fee that pays for years, the month takes only its own part.
  const paid = plus(recurring, atLeastZero(bought));
  const base = larger(paid, cost);
  const unused = fees.map((fee): [BillGroup, Money] => [fee, plus(fee.cost, coming.get(fee) ?? 0n)]);
  const costs = [...covered, ...unused].filter(([group, each]) => group.inScope && each > 0n);
  const whole = sumBy(costs, ([, each]) => each);
  const amount = whole > 0n && bought >= negated(recurring) ? shareBy(plus(discount, refund), whole, base) : 0n;
  const shares = amount === 0n ? [] : splitAmong(amount, costs, ([, each]) => each);
  const isInvoiced = [...fees, ...purchases].some(({ inScope, role }) => inScope && role !== "compute-plan");
  return {
    lowerings: shares.map(([[group], share]) => ({ group, amount: share, cause: "commitment" })),
    invoiced: isInvoiced ? invoicedOf(counted, discount) : [],
  };
}

export function hasNetValues(groups: readonly BillGroup[]): boolean {
  return groups.some((group) => group.netRows > 0);
}

function invoicedOf(discounts: readonly BillGroup[], counted: Money): InvoiceAmount[] {
  const whole = discounts.map(({ invoice, unblended }) => ({ id: invoice, amount: unblended }));
  if (sumBy(whole, (each) => each.amount) === counted) return whole;
  return counted === 0n ? [] : [{ id: whole[0]?.id ?? null, amount: counted }];
}

/** Sorts what is taken off the month's groups by where it is applied. */
export function discountsOf(lowerings: readonly Lowering[]): Discounts {
  const amountOf = (some: readonly Lowering[]): Money => sumBy(some, (each) => each.amount);
  const byDay = (some: readonly Lowering[]): DayDiscount[] =>
    sortedGroups(some, ({ group, cause }) =>
      keyOf(group.account, group.usageType, group.day, group.option, cause),
    ).flatMap(([, alike]) => {
      const { group, cause } = alike[0];
      const { day, account, usageType, option } = group;
      return day && usageType
        ? [{ day, account, usageType, option, ...(cause && { cause }), amount: amountOf(alike) }]
        : [];
    });
  const related = lowerings.filter(({ group }) => group.role === "none" && !group.isDiscount);
  return {
    spread: byDay(lowerings.filter(({ group }) => !group.isDiscount)),
    credits: byDay(lowerings.filter(({ group }) => group.isDiscount)),
    onBlockFees: amountOf(lowerings.filter(({ group }) => group.role === "block-fee")),
    related: [...groupBy(related, ({ group }) => keyOf(group.account, group.usageType)).values()].map((alike) => {
      const { account, usageType } = alike[0].group;
      const cost = sumBy(new Set(alike.map(({ group }) => group)), (group) => group.cost);
      return { account, usageType: usageType ?? "", factor: Math.max(0, 1 + Number(amountOf(alike)) / Number(cost)) };
    }),
  };
}
