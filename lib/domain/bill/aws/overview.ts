import { groupBy, sortedBy, total } from "../../../core/collections.js";
import { InputError } from "../../../core/errors.js";
import { type Money, sumBy } from "../../../core/money.js";
import { type Day, HOUR, type Instant, type Month } from "../../../core/time.js";
import { type Discounts, discountsOf } from "./discounts.js";
import type { BillRow } from "./queries.js";
import { hourIn, moneyIn, textIn } from "./rows.js";
import { parseUsageType } from "./usage-type.js";

/** A row of `queries/overview.sql`. */
export interface BillGroup {
  readonly inScope: boolean;
  readonly account: string | null;
  readonly currency: string | null;
  readonly invoice: string | null;
  readonly role: string;
  readonly usageType: string | null;
  readonly day: Day | null;
  readonly isDiscount: boolean;
  readonly cost: Money;
  readonly billed: Money;
  readonly unblended: Money;
  readonly amortized: Money;
  readonly rows: number;
  readonly netRows: number;
  readonly anonymousRows: number;
  readonly coarseRows: number;
  readonly openRows: number;
  readonly lastHour: Instant;
}

export interface InvoiceAmount {
  readonly id: string | null;
  readonly amount: Money;
}

/** What is known of a month's bill before its rows are read one by one. */
export interface Overview {
  /** Whether every Anniversary row has an invoice id. */
  readonly final: boolean;
  /** The end of the last GPU hour, and of the last EC2 hour of any type. */
  readonly gpuUntil: Instant | null;
  readonly ec2Until: Instant | null;
  /** What the days' rows and discounts must add up to, before Capacity Blocks. */
  readonly rowsCost: Money;
  readonly discounts: Discounts;
  readonly invoices: readonly InvoiceAmount[];
  readonly upfrontFees: Money;
  readonly blockFees: Money;
  /** What AWS itself amortized from Capacity Blocks. */
  readonly amortized: Money;
  /** Net cost of instance and unused hours: the part that Cost Explorer should agree on. */
  readonly hourlyCost: Money;
  /** Other services' charges under those same usage types. */
  readonly surcharges: Money;
  readonly leftOut: {
    readonly tax: Money;
    readonly computePlans: Money;
    readonly hyperPod: Money;
    readonly software: Money;
  };
}

export class MonthNotInBill extends InputError {
  override readonly name = "MonthNotInBill";

  constructor(
    place: string,
    month: Month,
    readonly held: readonly Month[],
  ) {
    const holds = held.length > 0 ? `It holds ${held.join(", ")}.` : "It holds no rows at all.";
    super(
      place,
      `the bill has no rows for ${month}. ${holds}`,
      "Ask for a month that it holds, or add that month's report.",
    );
  }
}

export const HOURLY_METERS = new Set(["BoxUsage", "SpotUsage", "DedicatedUsage", "UnusedBox", "UnusedDed"]);
const LINE_ROLES = ["instance", "late", "unused", "commitment", "other", "credit"];

export function billGroupOf(row: BillRow): BillGroup {
  return {
    inScope: row.in_scope === "true",
    account: textIn(row, "account"),
    currency: textIn(row, "currency"),
    invoice: textIn(row, "invoice_id"),
    role: row.role ?? "none",
    usageType: textIn(row, "usage_type"),
    day: textIn(row, "day"),
    isDiscount: row.is_discount === "true",
    cost: moneyIn(row, "cost"),
    billed: moneyIn(row, "billed"),
    unblended: moneyIn(row, "unblended"),
    amortized: moneyIn(row, "amortized"),
    rows: Number(row.row_count),
    netRows: Number(row.net_rows),
    anonymousRows: Number(row.anonymous_rows),
    coarseRows: Number(row.coarse_rows),
    openRows: Number(row.open_rows),
    lastHour: hourIn(row, "last_hour"),
  };
}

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
  const amount = (each: { amount: Money }): Money => each.amount;
  return {
    final: groups.every((group) => group.openRows === 0),
    gpuUntil: until(ofRole("instance", "unused")),
    ec2Until: until(ofRole("instance", "unused", "cpu-instance")),
    rowsCost: cost(ofRole(...LINE_ROLES)) + sumBy([...discounts.spread, ...discounts.credits], amount),
    discounts,
    invoices: byInvoice(invoiced),
    upfrontFees: billed(ofRole("upfront")),
    blockFees: billed(ofRole("block-fee")) + discounts.onBlockFees,
    amortized: sumBy(ofRole("instance", "unused"), (group) => group.amortized),
    hourlyCost:
      cost(ofRole("instance", "late", "unused", "other").filter(isHourly)) +
      sumBy([...discounts.spread, ...discounts.credits].filter(isHourly), amount),
    surcharges: cost(ofRole("software").filter(isHourly)),
    leftOut: {
      tax: cost(ofRole("tax")),
      computePlans: cost(ofRole("compute-plan")),
      hyperPod: cost(ofRole("hyperpod")),
      software: cost(ofRole("software")),
    },
  };
}

export function byInvoice(amounts: readonly InvoiceAmount[]): InvoiceAmount[] {
  const groups = groupBy(amounts, (each) => each.id);
  return sortedBy(groups, ([id]) => id ?? "~").map(([id, some]) => ({
    id,
    amount: sumBy(some, (each) => each.amount),
  }));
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
    throw new InputError(
      place,
      problem,
      "Keep the other currency's files apart, or leave out its accounts with `accounts`.",
    );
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
