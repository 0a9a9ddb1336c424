// Adds up a month of the Cost and Usage Report, and refuses one that cannot give an honest statement.

import { max } from "d3-array";
import { total } from "../../../core/collections.js";
import { InputError } from "../../../core/errors.js";
import { type Money, minus, plus, sumBy } from "../../../core/money.js";
import { HOUR, type Instant } from "../../../core/time.js";
import { byInvoice } from "../invoices.js";
import { type BillSummary, type LeftOut, leftOutBy } from "../summary.js";
import { isRecurringFee } from "./commitments.js";
import { type DayDiscount, type Discounts, discountsOf, hasNetValues, loweringsOf } from "./discounts.js";
import { type BillGroup, LINE_ROLES } from "./rows.js";
import { parseUsageType } from "./usage-type.js";

export interface AwsMonthBill extends BillSummary {
  readonly provider: "aws";
  readonly discounts: Discounts;
  /** In a bill that is not final: the end of its last hour of usage, from which commitments are yet to be used. */
  readonly comingFrom: Instant | null;
  /** Net cost of instance and unused hours: the part that Cost Explorer should agree on. */
  readonly hourlyCost: Money;
  /** Other services' charges under those same usage types. */
  readonly surcharges: Money;
}

/** What the rows of `queries/overview.sql` tell. */
export type Overview = Omit<AwsMonthBill, "provider" | "terms" | "unmatchedFees">;

export const INCLUDE_RESOURCES =
  'Switch on "Include resource IDs": edit a CUR 2.0 export, or create a new hourly report in place of a legacy one.';

export const HOURLY_METERS = new Set(["BoxUsage", "SpotUsage", "DedicatedUsage", "UnusedBox", "UnusedDed"]);

/**
 * @param isTakenAsFinal Whether it counts as final even without invoice ids.
 * @throws InputError for a report that cannot give an honest statement.
 */
export function overviewOf(all: readonly BillGroup[], place: string, isTakenAsFinal = false): Overview {
  const inScope = all.filter((group) => group.inScope);
  requireFit(all, inScope, place);
  const final = isTakenAsFinal || inScope.every((group) => group.openRows === 0);
  const usedUntil = max(inScope, ({ lastUsedHour }) => lastUsedHour && lastUsedHour + HOUR) ?? 0;
  const comingFrom = final ? null : usedUntil;
  const groups = inScope.filter((group) => !isRecurringFee(group) || group.lastHour < (comingFrom ?? Infinity));
  const ofRole = (...roles: string[]): BillGroup[] => groups.filter((group) => roles.includes(group.role));
  const cost = (some: readonly BillGroup[]): Money => sumBy(some, (group) => group.cost);
  const billed = (some: readonly BillGroup[]): Money => sumBy(some, (group) => group.billed);
  const amount = (some: readonly { amount: Money }[]): Money => sumBy(some, (each) => each.amount);
  const until = (some: readonly BillGroup[]): Instant | null => max(some, (group) => group.lastHour + HOUR) ?? null;
  const isHourly = (each: { usageType: string | null }): boolean =>
    HOURLY_METERS.has(parseUsageType(each.usageType ?? "").meter);

  const { lowerings, onUsage, onCommitments, onPurchases } = loweringsOf(all, comingFrom);
  const discounts = discountsOf(lowerings);
  const purchases = ofRole("upfront", "block-fee");
  const invoiced = [...ofRole(...LINE_ROLES), ...purchases].map(({ invoice, billed }) => ({
    id: invoice,
    amount: billed,
  }));
  const dayDiscounts = [...discounts.spread, ...discounts.credits];
  const hourly = ofRole("instance", "late", "unused", "other").filter(isHourly);
  const onComputePlans = lowerings.filter(({ group }) => group.role === "compute-plan");
  const leftOut = (name: LeftOut): Money => {
    const some = groups.filter((group) => group.leftOut === name);
    return cost(hasNetValues(some) ? some.filter((group) => !group.isDiscount) : some);
  };
  return {
    final,
    comingFrom,
    gpuUntil: until(ofRole("instance", "unused")),
    machinesUntil: until(ofRole("instance", "unused", "cpu-instance")),
    rowsCost: plus(cost(ofRole(...LINE_ROLES)), amount(dayDiscounts)),
    discounts,
    invoices: byInvoice([...invoiced, ...onUsage, ...onCommitments]),
    upfrontFees: plus(billed(ofRole("upfront")), amount(onCommitments)),
    blockFees: plus(billed(ofRole("block-fee")), discounts.onBlockFees),
    refunds: billed(purchases.filter((group) => group.billed < 0n)),
    upfrontDiscounts: amount(onPurchases),
    amortized: sumBy(ofRole("instance", "unused"), (group) => group.amortized),
    hourlyCost: plus(cost(hourly), amount(dayDiscounts.filter((each) => isHourly(each) && !each.cause))),
    surcharges: cost(ofRole("software").filter(isHourly)),
    leftOut: {
      ...leftOutBy(leftOut),
      tax: cost(ofRole("tax")),
      computePlans: plus(cost(ofRole("compute-plan").filter(isRecurringFee)), amount(onComputePlans)),
      software: cost(ofRole("software")),
    },
  };
}

/** Moves the refunds that repay Capacity Block hours of earlier months from the month's purchases to its credits. */
export function withBlockRefunds(overview: Overview, credits: readonly DayDiscount[]): Overview {
  const { rowsCost, blockFees, refunds, discounts } = overview;
  const amount = sumBy(credits, (credit) => credit.amount);
  return {
    ...overview,
    rowsCost: plus(rowsCost, amount),
    blockFees: minus(blockFees, amount),
    refunds: minus(refunds, amount),
    discounts: { ...discounts, credits: [...discounts.credits, ...credits] },
  };
}

function requireFit(all: readonly BillGroup[], groups: readonly BillGroup[], place: string): void {
  if (groups.length === 0) {
    const held = [...new Set(all.map((group) => group.account ?? "none"))].sort().slice(0, 20).join(", ");
    const problem = `no row of the month belongs to the policy's accounts. The report has: ${held}.`;
    throw new InputError(place, problem, "Correct `accounts` in the policy, or use the report that covers them.");
  }
  const currencies = [...new Set(groups.flatMap((group) => group.currency ?? []))].sort();
  if (currencies.some((currency) => currency.toUpperCase() !== "USD")) {
    const found = currencies.length > 1 ? `mixes currencies (${currencies.join(", ")})` : `is in ${currencies[0]}`;
    const problem = `the report ${found} in line_item_currency_code, and the only currency handled is USD.`;
    const mend = "Keep the other currency's files apart, or leave out its accounts with `accounts`.";
    throw new InputError(place, problem, mend);
  }
  const gpu = groups.filter((group) => group.role === "instance");
  const judged = gpu.length > 0 ? gpu : groups.filter((group) => group.role === "cpu-instance");
  const rows = total(judged, (group) => group.rows);
  if (rows > 0 && total(judged, (group) => group.anonymousRows) === rows) {
    const problem = "the report has no resource ids (line_item_resource_id is empty), so nodes cannot be matched.";
    throw new InputError(place, problem, INCLUDE_RESOURCES);
  }
  const coarse = judged.find((group) => group.coarseRows > 0);
  if (coarse) {
    const what = coarse.usageType ?? "instance";
    const problem = `the report is daily or monthly, not hourly: its ${what} rows span more than an hour.`;
    const mend =
      "Edit a CUR 2.0 export to hourly granularity. A legacy report cannot be changed: create an hourly one.";
    throw new InputError(place, problem, mend);
  }
}
