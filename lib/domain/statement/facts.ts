import type { Instant, Month } from "../../core/time.js";
import type { BlockFee, PricedTerm } from "../bill/aws/blocks.js";
import type { InvoiceAmount, Overview } from "../bill/aws/overview.js";
import type { DaySummary } from "../ledger/summary.js";
import type { Policy } from "../policy/schema.js";
import type { Carry } from "./rules/restatement.js";
import type { Statement } from "./statement.js";
import type { CostGroup } from "./tie-out.js";
import type { Units } from "./units.js";

/** What is known of a month's bill as a whole. */
export interface MonthBill {
  readonly overview: Overview;
  /** Of the GPU rows and the related ones together. */
  readonly invoices: readonly InvoiceAmount[];
  /** The Capacity Block terms that overlap the month. */
  readonly terms: readonly PricedTerm[];
  /** Fees paid this month for blocks that no term describes. */
  readonly unmatchedFees: readonly BlockFee[];
}

/** Everything that a statement is worked out from. */
export interface MonthFacts {
  readonly month: Month;
  readonly asOf: Instant;
  readonly policy: Policy;
  readonly days: readonly DaySummary[];
  /** Null for a fleet that rate cards alone price. */
  readonly bill: MonthBill | null;
  readonly units: readonly Units[];
  readonly costExplorer: readonly CostGroup[] | null;
  readonly carries: readonly Carry[];
  /** The statements of up to twelve earlier months, oldest first. */
  readonly earlier: readonly Statement[];
}
