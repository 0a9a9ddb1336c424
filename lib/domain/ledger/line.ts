import type { Money } from "../../core/money.js";
import type { Instant } from "../../core/time.js";
import type { PurchaseOption } from "../bill/aws/rows.js";
import type { Costs } from "../bill/costs.js";
import type { OwnerSource } from "../policy/ownership.js";

/** In the order that statements show them. */
export const KINDS = [
  "gpu",
  "host",
  "idle",
  "reserved",
  "unused",
  "unobserved",
  "outside",
  "credit",
  "storage",
  "transfer",
  "overhead",
  "allowance",
  "shared",
  "adjustment",
] as const;
export type Kind = (typeof KINDS)[number];

/** How a pod has its GPU. */
export type Sharing = "whole" | "mig" | "time-sliced" | "fraction";

/** Where a cost arose. Null means that it does not apply or is not known. */
export interface Origin {
  account: string | null;
  region: string | null;
  cluster: string | null;
  pool: string | null;
  node: string | null;
  /** The EC2 instance, reservation, volume or bucket. */
  resourceId: string | null;
  instanceType: string | null;
  purchaseOption: PurchaseOption | null;
}

/** Who held the capacity, and what it did with it. */
export interface Holder {
  namespace: string | null;
  pod: string | null;
  podUid: string | null;
  workload: string | null;
  /** The pod's values for the policy's `labels`, as JSON text. */
  labels: string | null;
  ownerSource: OwnerSource | null;
  sharing: Sharing | null;
  /** Means over the hour, from 0 to 1. */
  utilization: number | null;
  smActive: number | null;
  /** The most that any of the pod's devices used in a window, and that device's size. */
  memoryUsedMib: number | null;
  memoryTotalMib: number | null;
}

/** One row of the ledger: a pod's hour on a node, a remainder of a node-hour, or a month-level transfer. */
export interface LedgerLine extends Origin, Holder {
  hour: Instant;
  team: string;
  kind: Kind;
  /** Net amortized. */
  cost: Money;
  /** The same capacity at the public on-demand price. */
  listCost: Money;
  /** What the invoice shows for the same bill rows (unblended). */
  billedCost: Money;
  /** On `gpu` lines, what the usage basis would charge. */
  usageCost: Money | null;
  gpuSeconds: number;
  /** Dollars per GPU-hour: cost = rate × gpuSeconds ÷ 3,600. */
  rate: number | null;
  /** Why the line exists, where the kind does not say: a usage type, or the name of a rule. */
  detail: string | null;
}

export const NO_ORIGIN: Readonly<Origin> = {
  account: null,
  region: null,
  cluster: null,
  pool: null,
  node: null,
  resourceId: null,
  instanceType: null,
  purchaseOption: null,
};

/** A line with no holder. Every line is made here, so that all have one shape. */
export function ledgerLine(hour: Instant, team: string, kind: Kind, costs: Costs, origin: Origin): LedgerLine {
  return {
    hour,
    team,
    kind,
    cost: costs.cost,
    listCost: costs.listCost,
    billedCost: costs.billedCost,
    usageCost: null,
    gpuSeconds: 0,
    rate: null,
    detail: null,
    account: origin.account,
    region: origin.region,
    cluster: origin.cluster,
    pool: origin.pool,
    node: origin.node,
    resourceId: origin.resourceId,
    instanceType: origin.instanceType,
    purchaseOption: origin.purchaseOption,
    namespace: null,
    pod: null,
    podUid: null,
    workload: null,
    labels: null,
    ownerSource: null,
    sharing: null,
    utilization: null,
    smActive: null,
    memoryUsedMib: null,
    memoryTotalMib: null,
  };
}
