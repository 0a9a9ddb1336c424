import { type Catalog, specOf } from "../../../core/catalog.js";
import { at, entry, groupBy, keyOf } from "../../../core/collections.js";
import { fromDollars, type Money, split, times } from "../../../core/money.js";
import type { Notes } from "../../../core/notes.js";
import { DAY, type Day, HOUR, HOURS_OF_DAY, hasHour, type Instant, startOf } from "../../../core/time.js";
import { addCosts, type Costs, NO_COSTS } from "../costs.js";
import { priceBlockHour, type UnusedTerm } from "./block-hours.js";
import type { TermHour } from "./blocks.js";
import type { DayDiscount } from "./discounts.js";
import { type BilledOption, type GpuRow, gpuRowOf, type PackedRows, type PurchaseOption, unpackRows } from "./rows.js";

/** One day's part of the bill. It holds no invoice id, so a bill that only becomes final leaves it unchanged. */
export interface DayBill {
  readonly day: Day;
  readonly rows: PackedRows;
  readonly discounts: readonly DayDiscount[];
  /** Discounts with nothing to lower. */
  readonly credits: readonly DayDiscount[];
  readonly termHours: readonly TermHour[];
}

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
  readonly detail: string;
}

export interface PricedHour {
  readonly hour: Instant;
  readonly nodes: readonly NodeHour[];
  readonly charges: readonly Charge[];
  /** The bill rows behind them, with what discount rows and Capacity Block terms added to each. */
  readonly rows: readonly { readonly row: GpuRow; readonly discount: Money; readonly blockShare: Money }[];
}

/** The steps of the bridge from list price to the statement. */
export type BillPart = BilledOption | "commitment" | "credit" | "related";

const CHARGE_KINDS = {
  unused: "unused",
  commitment: "unused",
  credit: "credit",
  other: "outside",
  late: "unobserved",
} as const;

/** Prices a day's rows hour by hour: discounts spread, Capacity Blocks amortized, rows summed into node-hours. */
export class PricedDay {
  readonly rows: readonly GpuRow[];
  /** Of the hours priced so far. */
  readonly parts = new Map<BillPart, Costs>();
  /** What Capacity Block fees added to the rows' own cost, in those hours. */
  blockCost: Money = 0n;
  readonly #hourlyDiscounts = new Map<string, Money[]>();

  constructor(
    private readonly bill: DayBill,
    private readonly catalog: Catalog,
  ) {
    this.rows = unpackRows(bill.rows, gpuRowOf);
    const byUsage = bill.discounts.length > 0 ? groupBy(this.rows.filter(isDiscountable), usageKey) : undefined;
    for (const discount of bill.discounts) {
      const rows = byUsage?.get(usageKey(discount)) ?? [];
      const costs = HOURS_OF_DAY.map((hour) =>
        rows.reduce((all, row) => all + (hasHour(row.hours, hour) ? row.cost : 0n), 0n),
      );
      this.#hourlyDiscounts.set(usageKey(discount), split(discount.amount, costs));
    }
  }

  price(hour: Instant, notes: Notes): PricedHour {
    const hourOfDay = (hour % DAY) / HOUR;
    const rows = this.rows.filter((row) => hasHour(row.hours, hourOfDay));
    const discounts = this.#discountsIn(rows, hourOfDay);
    const blocks = priceBlockHour(
      this.bill.termHours.filter((term) => term.hour === hour),
      rows,
    );
    for (const [instanceType, hours] of blocks.excess) notes.add("unpriced-hours", instanceType, hours);

    const nodes = new Map<string, NodeHour>();
    const charges = blocks.unused.filter(({ cost }) => cost !== 0n).map((unused) => this.#unusedTerm(unused));
    const priced = rows.map((row) => {
      const share = blocks.shares.get(row);
      const discount = discounts.get(row) ?? 0n;
      const blockShare = share ?? (row.role === "instance" || row.role === "unused" ? row.amortized : 0n);
      this.#note(row, share !== undefined, notes);
      const option = share === undefined ? row.option : "capacity-block";
      const cost = row.cost + discount + blockShare;
      // The term's remainder carries the list price of a block's unused hours.
      const listCost = row.role === "unused" && share !== undefined ? 0n : this.#listCost(row, cost);
      const costs = { cost, listCost, billedCost: row.billed + discount };
      this.#count(row.role === "commitment" || row.role === "credit" ? row.role : option, costs, blockShare);
      if (row.role === "instance") addToNode(nodes, row, option, costs);
      else if (cost !== 0n || costs.billedCost !== 0n || listCost !== 0n)
        charges.push(chargeOf(row, CHARGE_KINDS[row.role], option, costs));
      return { row, discount, blockShare };
    });
    if (hour === startOf(this.bill.day)) charges.push(...this.bill.credits.map((credit) => this.#credit(credit)));
    return { hour, nodes: [...nodes.values()], charges, rows: priced };
  }

  #discountsIn(rows: readonly GpuRow[], hourOfDay: number): Map<GpuRow, Money> {
    const shares = new Map<GpuRow, Money>();
    if (this.#hourlyDiscounts.size === 0) return shares;
    for (const [key, usage] of groupBy(rows.filter(isDiscountable), usageKey)) {
      const amount = this.#hourlyDiscounts.get(key)?.[hourOfDay];
      if (!amount) continue;
      const parts = split(
        amount,
        usage.map((row) => row.cost),
      );
      for (const [index, row] of usage.entries()) shares.set(row, at(parts, index));
    }
    return shares;
  }

  #note(row: GpuRow, inTerm: boolean, notes: Notes): void {
    const isHourly = row.role === "instance" || (row.role === "unused" && row.lineType !== "CapacityBlockRecurringFee");
    if (!isHourly) return;
    if (!specOf(this.catalog, row.instanceType))
      notes.add("unknown-instance-type", row.instanceType, row.billedHours, row.cost);
    if (inTerm) return;
    const subject = row.reservation ? `${row.instanceType} in ${row.reservation}` : row.instanceType;
    if (row.amortized > 0n) {
      notes.add("block-terms-unknown", subject, row.billedHours, row.amortized);
    } else if ((row.cost === 0n || row.option === "capacity-block") && row.billedHours >= 1 / HOUR) {
      notes.add("unpriced-hours", subject, row.billedHours);
    }
  }

  #listCost(row: GpuRow, cost: Money): Money {
    if (row.role === "commitment" || row.role === "credit") return 0n;
    return row.list !== 0n ? row.list : this.#catalogPrice(row.instanceType, row.billedHours, cost);
  }

  #catalogPrice(instanceType: string, hours: number, otherwise: Money): Money {
    const price = specOf(this.catalog, instanceType)?.listPrice;
    return price === undefined ? otherwise : times(fromDollars(price), hours);
  }

  #unusedTerm({ term, cost, instanceHours }: UnusedTerm): Charge {
    const costs = { cost, listCost: this.#catalogPrice(term.instanceType, instanceHours, cost), billedCost: 0n };
    this.#count("capacity-block", costs, cost);
    const { id: resourceId, instanceType, team, account, region } = term;
    const detail = "Capacity Block with no instance running";
    const what = { account, region, resourceId, instanceType, purchaseOption: "capacity-block" } as const;
    return { ...what, kind: "unused", costs, billedHours: instanceHours, teamTag: null, team, detail };
  }

  #credit({ account, usageType, amount }: DayDiscount): Charge {
    const costs = { cost: amount, listCost: 0n, billedCost: amount };
    this.#count("credit", costs, 0n);
    const what = { account, region: null, resourceId: null, instanceType: null, purchaseOption: null };
    return {
      ...what,
      kind: "credit",
      costs,
      billedHours: 0,
      teamTag: null,
      team: null,
      detail: `Discount ${usageType}`,
    };
  }

  #count(part: BillPart, costs: Costs, blockShare: Money): void {
    this.parts.set(
      part,
      addCosts(
        entry(this.parts, part, () => NO_COSTS),
        costs,
      ),
    );
    this.blockCost += blockShare;
  }
}

function usageKey(each: { account: string | null; usageType: string }): string {
  return keyOf(each.account, each.usageType);
}

function isDiscountable(row: GpuRow): boolean {
  return row.role !== "credit" && row.cost > 0n;
}

function addToNode(nodes: Map<string, NodeHour>, row: GpuRow, option: BilledOption, costs: Costs): void {
  const key = row.resource ?? keyOf(row.account, row.usageType, row.teamTag, row.clusterTag);
  const before = nodes.get(key);
  // An instance that is resized within the hour has rows of two types; the longer stands for it.
  const instanceType = before && before.billedHours >= row.billedHours ? before.instanceType : row.instanceType;
  nodes.set(key, {
    account: row.account,
    region: row.region,
    resourceId: row.resource,
    instanceType,
    purchaseOption: before && before.purchaseOption !== option ? "mixed" : option,
    costs: before ? addCosts(before.costs, costs) : costs,
    billedHours: (before?.billedHours ?? 0) + row.billedHours,
    teamTag: before?.teamTag ?? row.teamTag,
    clusterTag: before?.clusterTag ?? row.clusterTag,
  });
}

function chargeOf(row: GpuRow, kind: Charge["kind"], option: BilledOption, costs: Costs): Charge {
  return {
    kind,
    account: row.account,
    region: row.region,
    resourceId: row.reservation ?? row.resource,
    instanceType: row.instanceType,
    purchaseOption: row.role === "credit" ? null : option,
    costs,
    billedHours: row.role === "unused" && row.lineType !== "CapacityBlockRecurringFee" ? row.billedHours : 0,
    teamTag: row.teamTag,
    team: null,
    detail: `${row.lineType} ${row.usageType}${row.role === "late" ? " from another month" : ""}`,
  };
}
