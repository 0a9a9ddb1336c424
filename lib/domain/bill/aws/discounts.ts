// Decides which discount rows count, and which days' cost they lower.

import { keyOf, sortedGroups } from "../../../core/collections.js";
import { type Money, plus, splitAmong, sumBy } from "../../../core/money.js";
import type { Day } from "../../../core/time.js";
import type { BillGroup } from "./rows.js";

export interface DayDiscount {
  readonly day: Day;
  readonly account: string | null;
  readonly usageType: string;
  /** Negative. */
  readonly amount: Money;
}

/** The discount rows that count. Where rows have net values the discount is already in them, and would count twice. */
export interface Discounts {
  /** Each day's part, to be spread over that day's rows by cost. */
  readonly spread: readonly DayDiscount[];
  /** Discounts on a usage type that has no cost to lower. */
  readonly credits: readonly DayDiscount[];
  readonly onBlockFees: Money;
  /** For storage, transfer and cluster fees, of which the GPU platform has only a part: the fraction left to pay. */
  readonly related: readonly { readonly account: string | null; readonly usageType: string; readonly factor: number }[];
}

const DISCOUNTABLE = new Set(["instance", "late", "unused", "commitment", "other", "block-fee", "none"]);

export function discountsOf(groups: readonly BillGroup[]): Discounts & { readonly counted: readonly BillGroup[] } {
  const spread: DayDiscount[] = [];
  const credits: DayDiscount[] = [];
  const related: Discounts["related"][number][] = [];
  const counted: BillGroup[] = [];
  let onBlockFees: Money = 0n;
  for (const [, usage] of sortedGroups(groups, (group) => keyOf(group.account, group.usageType))) {
    const { account, usageType } = usage[0];
    const isGpu = usage.some((group) => group.role === "discount");
    const rows = usage.filter((group) => group.isDiscount && group.role === (isGpu ? "discount" : "none"));
    const targets = usage.filter(
      ({ isDiscount, role }) => !isDiscount && DISCOUNTABLE.has(role) && isGpu === (role !== "none"),
    );
    if (usageType === null || rows.length === 0 || targets.some((group) => group.netRows > 0)) continue;

    const amount = sumBy(rows, (group) => group.unblended);
    const cost = sumBy(targets, (group) => group.cost);
    if (!isGpu) {
      if (cost > 0n) related.push({ account, usageType, factor: Math.max(0, 1 + Number(amount) / Number(cost)) });
      continue;
    }
    counted.push(...rows);
    const days = byDay(targets, (group) => group.cost).filter((each) => each.amount > 0n);
    if (cost > 0n && targets.some((group) => group.role === "block-fee")) {
      onBlockFees = plus(onBlockFees, amount);
    } else if (days.length > 0) {
      const shares = splitAmong(amount, days, (each) => each.amount);
      spread.push(...shares.map(([{ day }, share]) => ({ day, account, usageType, amount: share })));
    } else {
      credits.push(...byDay(rows, (group) => group.unblended).map((each) => ({ ...each, account, usageType })));
    }
  }
  return { spread, credits, onBlockFees, related, counted };
}

function byDay(groups: readonly BillGroup[], amountOf: (group: BillGroup) => Money): { day: Day; amount: Money }[] {
  return sortedGroups(groups, (group) => group.day).flatMap(([day, some]) =>
    day ? [{ day, amount: sumBy(some, amountOf) }] : [],
  );
}
