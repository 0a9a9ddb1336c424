// Adds up a month of the Cost and Usage Report, and refuses one that cannot give an honest statement.

import { total } from "../../../core/collections.js";
import { InputError } from "../../../core/errors.js";
import { type Money, plus, sumBy } from "../../../core/money.js";
import { HOUR, type Instant } from "../../../core/time.js";
import { type BillSummary, byInvoice } from "../summary.js";
import { type Discounts, discountsOf } from "./discounts.js";
import { type BillGroup, LINE_ROLES } from "./rows.js";
import { parseUsageType } from "./usage-type.js";

export interface AwsMonthBill extends BillSummary {
  readonly provider: "aws";
  readonly discounts: Discounts;
  /** Net cost of instance and unused hours: the part that Cost Explorer should agree on. */
  readonly hourlyCost: Money;
  /** Other services' charges under those same usage types. */
  readonly surcharges: Money;
}

/** What the rows of `queries/overview.sql` tell. */
export type Overview = Omit<AwsMonthBill, "provider" | "terms" | "unmatchedFees">;

export const HOURLY_METERS = new Set(["BoxUsage", "SpotUsage", "DedicatedUsage", "UnusedBox", "UnusedDed"]);

/** @throws InputError for a report that cannot give an honest statement. */
export function overviewOf(all: readonly BillGroup[], place: string): Overview {
  const groups = all.filter((group) => group.inScope);
  requireFit(all, groups, place);
  const ofRole = (...roles: string[]): BillGroup[] => groups.filter((group) => roles.includes(group.role));
  const cost = (some: readonly BillGroup[]): Money => sumBy(some, (group) => group.cost);
  const billed = (some: readonly BillGroup[]): Money => sumBy(some, (group) => group.billed);
  const until = (some: readonly BillGroup[]): Instant | null =>
    some.reduce<Instant | null>((last, group) => Math.max(last ?? 0, group.lastHour + HOUR), null);
  const isHourly = (each: { usageType: string | null }): boolean =>
    HOURLY_METERS.has(parseUsageType(each.usageType ?? "").meter);

  const { counted, ...discounts } = discountsOf(groups);
  const invoiced = [
    ...ofRole(...LINE_ROLES, "upfront", "block-fee").map(({ invoice, billed }) => ({ id: invoice, amount: billed })),
    ...counted.map(({ invoice, unblended }) => ({ id: invoice, amount: unblended })),
  ];
  const dayDiscounts = [...discounts.spread, ...discounts.credits];
  const amount = (each: { amount: Money }): Money => each.amount;
  const hourly = ofRole("instance", "late", "unused", "other").filter(isHourly);
  return {
    final: groups.every((group) => group.openRows === 0),
    gpuUntil: until(ofRole("instance", "unused")),
    machinesUntil: until(ofRole("instance", "unused", "cpu-instance")),
    rowsCost: plus(cost(ofRole(...LINE_ROLES)), sumBy(dayDiscounts, amount)),
    discounts,
    invoices: byInvoice(invoiced),
    upfrontFees: billed(ofRole("upfront")),
    blockFees: plus(billed(ofRole("block-fee")), discounts.onBlockFees),
    amortized: sumBy(ofRole("instance", "unused"), (group) => group.amortized),
    hourlyCost: plus(cost(hourly), sumBy(dayDiscounts.filter(isHourly), amount)),
    surcharges: cost(ofRole("software").filter(isHourly)),
    leftOut: {
      tax: cost(ofRole("tax")),
      computePlans: cost(ofRole("compute-plan")),
      hyperPod: cost(ofRole("hyperpod")),
      software: cost(ofRole("software")),
    },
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
    throw new InputError(place, problem, 'Create an hourly report with "Include resource IDs" switched on.');
  }
  const coarse = judged.find((group) => group.coarseRows > 0);
  if (coarse) {
    const what = coarse.usageType ?? "instance";
    const problem = `the report is daily or monthly, not hourly: its ${what} rows span more than an hour.`;
    throw new InputError(place, problem, "Create a report with hourly granularity; an existing one cannot be changed.");
  }
}
