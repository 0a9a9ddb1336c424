import type { Month } from "../../core/time.js";
import type { PurchaseOption } from "../bill/aws/rows.js";
import type { Kind } from "../ledger/line.js";

/** Dollars with two decimals, such as `"1234.50"`. */
export type Amount = string;
/** A kind at zero is left out. */
export type CostsByKind = Readonly<Partial<Record<Kind, Amount>>>;

export interface Finding {
  readonly code: string;
  /** What happened, and where. */
  readonly message: string;
  /** What to do about it. */
  readonly action: string;
  readonly blocksClose: boolean;
}

/** A month-level movement of cost to or from a team, with the arithmetic behind it. */
export interface Movement {
  readonly kind: Kind;
  readonly rule: "storage" | "idle" | "overhead" | "fixed-cost" | "allowance" | "shared" | "restatement" | "correction";
  /** The cluster, cost, shared team, restated month or reason. */
  readonly subject: string;
  /** Exact, to ten decimals; negative where the team is relieved. */
  readonly amount: string;
  /** For a share of something larger: amount = pot × share ÷ of. The pot is exact too. */
  readonly key?: { readonly pot: string; readonly by: string; readonly share: number; readonly of: number };
}

export interface TeamStatement {
  readonly name: string;
  readonly total: Amount;
  readonly costs: CostsByKind;
  readonly gpuHours: number;
  /** From 0 to 1, over the holdings that have a reading. */
  readonly utilization: number | null;
  /** The share of `gpuHours` that has a reading. */
  readonly measured: number | null;
  readonly smActive: number | null;
  readonly memoryUtilization: number | null;
  /** What the `gpu` kind would be on the usage basis. */
  readonly usageBasedCost: Amount;
  /** They add up to `total`. There are several only where the policy changes the cost center within the month. */
  readonly costCenters: readonly { readonly id: string | null; readonly total: Amount }[];
  readonly unit: string | null;
  readonly budget: Amount | null;
  /** The month before, if it has been reconciled. */
  readonly previousTotal: Amount | null;
  readonly movements: readonly Movement[];
}

/** Observed hours only. Capacity is held + reserved + idle. */
export interface PoolStatement {
  readonly cluster: string;
  readonly pool: string;
  readonly instanceTypes: readonly string[];
  readonly capacityGpuHours: number;
  readonly heldGpuHours: number;
  readonly reservedGpuHours: number;
  readonly idleGpuHours: number;
  readonly idleShare: number | null;
  readonly cost: Amount;
  readonly idleCost: Amount;
  readonly ratePerGpuHour: number | null;
  readonly utilization: number | null;
  readonly rates: readonly {
    readonly purchaseOption: PurchaseOption;
    readonly gpuHours: number;
    readonly cost: Amount;
    readonly ratePerGpuHour: number | null;
    readonly listRatePerGpuHour: number | null;
  }[];
}

export interface ProductStatement {
  readonly name: string;
  readonly team: string;
  readonly metric: string;
  readonly per: number;
  readonly quantity: number | null;
  readonly cost: Amount;
  /** Dollars for `per` units; null with no units. */
  readonly unitCost: number | null;
  readonly hostedPrice: number | null;
  /** Earlier months, oldest first, up to twelve. */
  readonly trend: readonly { readonly month: Month; readonly unitCost: number | null }[];
}

export interface NamedAmount {
  readonly name: string;
  readonly amount: Amount;
}

/** From list price to the invoices, and from there to the total. Each list of steps closes its gap exactly. */
export interface Bridge {
  readonly list: Amount;
  readonly toInvoiced: readonly NamedAmount[];
  readonly invoiced: Amount;
  /** They add up to `invoiced`. The id is null until AWS issues the invoice. */
  readonly invoices: readonly { readonly id: string | null; readonly amount: Amount }[];
  readonly toTotal: readonly NamedAmount[];
  /** On the bill, and not in the statement. */
  readonly leftOut: readonly NamedAmount[];
}

export interface CostExplorerTieOut {
  /** Cost Explorer's figure after the explained differences. */
  readonly amount: Amount;
  /** The same rows in the report. */
  readonly report: Amount;
  readonly difference: Amount;
  readonly ok: boolean;
  readonly explained: readonly NamedAmount[];
}

/** Nodes priced by rate card, beside the same cards in the cloud. */
export interface OwnedFleet {
  readonly cluster: string;
  readonly pool: string;
  readonly gpuHours: number;
  readonly cost: Amount;
  readonly ratePerGpuHour: number | null;
  readonly cloudType: string | null;
  readonly cloudRatePerGpuHour: number | null;
  readonly cloudCost: Amount | null;
}

/** A month's statement. Fields may be added, but never changed or removed. */
export interface Statement {
  readonly format: 1;
  readonly month: Month;
  readonly currency: string;
  readonly status: "provisional" | "closed";
  readonly mode: "showback" | "chargeback";
  readonly basis: "requests" | "usage" | "max";
  /** The team that pays for what has no other owner. */
  readonly platform: string;
  readonly generatedAt: string;
  /** The end of the bill's last GPU hour. */
  readonly billedThrough: string | null;
  readonly closed?: { readonly at: string; readonly forcedBecause: string | null };
  readonly total: Amount;
  readonly previousTotal: Amount | null;
  readonly costs: CostsByKind;
  /** Costliest first. */
  readonly teams: readonly TeamStatement[];
  readonly pools: readonly PoolStatement[];
  /** By the account that was billed; null for rate cards, fixed costs and adjustments. They add up to `total`. */
  readonly accounts: readonly { readonly account: string | null; readonly total: Amount }[];
  readonly products: readonly ProductStatement[];
  readonly owned: readonly OwnedFleet[];
  /** Closed months whose change this month carries. */
  readonly restatements: readonly { readonly month: Month; readonly amount: Amount; readonly cause: string }[];
  /** GPU capacity that clusters list after the bill's last hour, which is not yet in any total. */
  readonly pending: { readonly gpuHours: number } | null;
  readonly ownerCoverage: number | null;
  readonly bridge: Bridge;
  readonly tieOut: {
    /** These three add up to `total`. `rateCards` is all that the policy prices, fixed costs included. */
    readonly billed: Amount;
    readonly rateCards: Amount;
    readonly adjustments: Amount;
    readonly costExplorer: CostExplorerTieOut | null;
  };
  readonly findings: readonly Finding[];
}
