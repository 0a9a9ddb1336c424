// What is known of a month's bill as a whole, in a form that is the same for every provider.

import { max, min } from "d3-array";
import { groupBy, sortedBy } from "../../core/collections.js";
import { InputError } from "../../core/errors.js";
import { type Money, sumBy } from "../../core/money.js";
import type { Instant, Month } from "../../core/time.js";
import type { BlockFee, PricedTerm } from "./aws/blocks.js";

export interface InvoiceAmount {
  readonly id: string | null;
  readonly amount: Money;
}

export function byInvoice(amounts: readonly InvoiceAmount[]): InvoiceAmount[] {
  const groups = groupBy(amounts, (each) => each.id);
  const ordered = sortedBy(groups, ([id]) => id ?? "~");
  return ordered.map(([id, some]) => ({ id, amount: sumBy(some, (each) => each.amount) }));
}

export class MonthNotInBill extends InputError {
  override readonly name = "MonthNotInBill";

  constructor(
    place: string,
    month: Month,
    readonly held: readonly Month[],
  ) {
    const holds = held.length > 0 ? `It holds ${held.join(", ")}.` : "It holds no rows at all.";
    const mend = "Ask for a month that it holds, or add that month's report.";
    super(place, `the bill has no rows for ${month}. ${holds}`, mend);
  }
}

export interface BillSummary {
  /** Whether it has been invoiced, and so is not expected to change. */
  readonly final: boolean;
  /** The end of the last GPU hour, and of the last hour of any machine. */
  readonly gpuUntil: Instant | null;
  readonly machinesUntil: Instant | null;
  /** What the days' priced hours must add up to, before Capacity Blocks. */
  readonly rowsCost: Money;
  readonly invoices: readonly InvoiceAmount[];
  readonly upfrontFees: Money;
  readonly blockFees: Money;
  /** What the provider itself amortized from Capacity Blocks. */
  readonly amortized: Money;
  /** The Capacity Block terms that overlap the month. */
  readonly terms: readonly PricedTerm[];
  /** Fees paid this month for blocks that no term describes. */
  readonly unmatchedFees: readonly BlockFee[];
  /** On the bill, and not in the statement. */
  readonly leftOut: Readonly<Record<"tax" | "computePlans" | "hyperPod" | "software", Money>>;
}

/** Several sources' bills as one. While some are not final, it reaches only as far as the slowest of those. */
export function combinedBill(bills: readonly BillSummary[]): BillSummary {
  const open = bills.filter((bill) => !bill.final);
  const until = (field: "gpuUntil" | "machinesUntil"): Instant | null =>
    (open.length > 0 ? min(open, (bill) => bill[field]) : max(bills, (bill) => bill[field])) ?? null;
  const leftOut = (field: keyof BillSummary["leftOut"]): Money => sumBy(bills, (bill) => bill.leftOut[field]);
  return {
    final: open.length === 0,
    gpuUntil: until("gpuUntil"),
    machinesUntil: until("machinesUntil"),
    rowsCost: sumBy(bills, (bill) => bill.rowsCost),
    invoices: byInvoice(bills.flatMap((bill) => bill.invoices)),
    upfrontFees: sumBy(bills, (bill) => bill.upfrontFees),
    blockFees: sumBy(bills, (bill) => bill.blockFees),
    amortized: sumBy(bills, (bill) => bill.amortized),
    terms: bills.flatMap((bill) => bill.terms),
    unmatchedFees: bills.flatMap((bill) => bill.unmatchedFees),
    leftOut: {
      tax: leftOut("tax"),
      computePlans: leftOut("computePlans"),
      hyperPod: leftOut("hyperPod"),
      software: leftOut("software"),
    },
  };
}
