// What a bill says of one hour, in a form that is the same for every provider. The ledger reads nothing else of it.

import type { Money } from "../../core/money.js";
import type { Notes } from "../../core/notes.js";
import { HOUR, type HourMask, type Instant } from "../../core/time.js";
import type { Costs } from "./costs.js";

/** What a resource cost in one hour. */
export interface Priced {
  readonly account: string | null;
  readonly region: string | null;
  readonly resourceId: string | null;
  readonly instanceType: string | null;
  readonly purchaseOption: PurchaseOption | null;
  readonly costs: Costs;
  readonly billedHours: number;
  readonly teamTag: string | null;
}

export interface NodeHour extends Priced {
  readonly instanceType: string;
  readonly clusterTag: string | null;
}

/** GPU cost that is no running instance's. */
export interface Charge extends Priced {
  readonly kind: "unused" | "credit" | "outside" | "unobserved";
  /** The team that the policy gives a Capacity Block. */
  readonly team: string | null;
  readonly detail: BillDetail;
}

/** The steps of the bridge from list price to the statement. */
export type BillPart = BilledOption | "commitment" | "credit" | "related";

export const BILLED_OPTIONS = ["on-demand", "spot", "reserved", "savings-plan", "capacity-block"] as const;

export type BilledOption = (typeof BILLED_OPTIONS)[number];

/** `mixed` is a node-hour billed in several ways, as when a Savings Plan runs out within it. */
export type PurchaseOption = BilledOption | "mixed" | "rate-card";

/** A row of the bill, as far as `explain` shows it. The amounts are those of one hour. */
export interface BilledRow {
  readonly role: "instance" | "late" | "unused" | "commitment" | "other" | "credit";
  readonly account: string | null;
  readonly resource: string | null;
  /** The capacity reservation's id. */
  readonly reservation: string | null;
  readonly lineType: string;
  readonly usageType: string;
  /** A family alone, for a Savings Plan or a Dedicated Host. */
  readonly instanceType: string;
  readonly billedHours: number;
  readonly cost: Money;
  /** That of the ledger line, if the row becomes one by itself. */
  readonly detail: BillDetail;
}

/** A line's detail in the bill's own words, such as a usage type. No rule reads a meaning into it. */
export type BillDetail = string & { readonly source: "bill" };

export function billDetail(text: string): BillDetail {
  return text as BillDetail;
}

/** A bill row, with what discount rows, Capacity Block terms and hours to come add to it. */
export interface PricedRow {
  readonly row: BilledRow;
  readonly discount: Money;
  readonly blockShare: Money;
  readonly comingHours: Money;
  /** The row's own cost and those three together. */
  readonly cost: Money;
}

export interface PricedHour {
  readonly hour: Instant;
  readonly nodes: readonly NodeHour[];
  readonly charges: readonly Charge[];
  /** The bill rows behind them. */
  readonly rows: readonly PricedRow[];
  /** The same costs as `nodes` and `charges`, by their step of the bridge. */
  readonly parts: readonly { readonly part: BillPart; readonly costs: Costs }[];
  /** What Capacity Block fees added to the rows' own cost. */
  readonly blockCost: Money;
}

/** An instance on a day's bill. It may stand there several times, with different hours. */
export interface BilledInstance extends Pick<NodeHour, "account" | "region" | "clusterTag"> {
  readonly resource: string | null;
  readonly hours: HourMask;
}

export interface PricedDay {
  readonly isEmpty: boolean;
  readonly instances: readonly BilledInstance[];
  price(hour: Instant, notes: Notes): PricedHour;
}

/** The hours of one day in which each instance is billed. */
export type BilledHours = ReadonlyMap<string, HourMask>;

export function billedHoursOf({ instances }: PricedDay): BilledHours {
  const billed = new Map<string, HourMask>();
  for (const { resource, hours } of instances) if (resource) billed.set(resource, (billed.get(resource) ?? 0) | hours);
  return billed;
}

/** An instance-hour's rows can add up to more than an hour. Rows with no id may be those of many instances. */
export function billedSeconds({ billedHours, resourceId }: NodeHour): number {
  return Math.max(0, resourceId === null ? billedHours : Math.min(1, billedHours)) * HOUR;
}
