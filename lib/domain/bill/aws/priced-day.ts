// Decides what each instance cost in each hour: its rows added up, with their part of discount rows and of Capacity
// Block fees.

import { type Catalog, listCostOf } from "../../../core/catalog.js";
import { groupBy, keyOf } from "../../../core/collections.js";
import { type Money, plus, split, splitAmong, sum, sumBy } from "../../../core/money.js";
import type { Notes } from "../../../core/notes.js";
import { type Day, HOUR, hasHour, hourOfDay, hoursOfDay, type Instant, startOf } from "../../../core/time.js";
import type { Shares } from "../billing-key.js";
import type { Costs } from "../costs.js";
import { type GpuRow, hourlyRows } from "../gpu-rows.js";
import { countsHours, HourBill, noteUnknownType } from "../hour-bill.js";
import { type BillingKey, billDetail, type Charge, type PricedDay, type PricedHour } from "../priced-hour.js";
import { type PackedRows, unpackRows } from "../query-rows.js";
import { priceBlockHour, type UnusedTerm, unamortizedHours } from "./block-hours.js";
import { type TermHour, termName } from "./blocks.js";
import type { DayDiscount } from "./discounts.js";
import { billingKeys, rowsInRoom } from "./keys.js";
import { gpuRowOf } from "./rows.js";

/** One day's part of the bill. It holds no invoice id, so a bill that only becomes final leaves it unchanged. */
export interface AwsDayBill {
  readonly provider: "aws";
  readonly day: Day;
  readonly rows: PackedRows;
  readonly discounts: readonly DayDiscount[];
  /** Discounts with nothing to lower. */
  readonly credits: readonly DayDiscount[];
  readonly termHours: readonly TermHour[];
}

export class AwsPricedDay implements PricedDay {
  readonly isEmpty: boolean;
  readonly instances: readonly GpuRow[];
  readonly keys: readonly BillingKey[];
  readonly #bill: Omit<AwsDayBill, "rows">;
  readonly #rows: readonly GpuRow[];
  /** Each of the day's discounts, with the rows that it lowers and its split over the hours by their cost. */
  readonly #discounts: readonly { discount: DayDiscount; rows: readonly GpuRow[]; hourly: readonly Money[] }[];

  constructor(
    { rows: packed, ...bill }: AwsDayBill,
    private readonly catalog: Catalog,
    shares: Shares,
  ) {
    this.#bill = bill;
    const rows = unpackRows(packed, gpuRowOf);
    this.keys = billingKeys(rows, bill.termHours);
    this.#rows = [...hourlyRows(rows, this.keys, shares), ...rowsInRoom(bill.termHours, shares)];
    this.instances = this.#rows.filter((row) => row.role === "instance");
    this.isEmpty = this.#rows.length + bill.credits.length + bill.termHours.length === 0;
    const byUsage = bill.discounts.length > 0 ? groupBy(this.#rows.filter(isDiscountable), usageKey) : undefined;
    this.#discounts = bill.discounts.map((discount) => {
      const rows = (byUsage?.get(usageKey(discount)) ?? []).filter(
        (row) => row.option === (discount.option ?? row.option),
      );
      const costs = hoursOfDay(bill.day).map((hour) =>
        sumBy(rows, (row) => (hasHour(row.hours, hour) ? row.cost : 0n)),
      );
      return { discount, rows, hourly: split(discount.amount, costs) };
    });
  }

  price(hour: Instant, notes: Notes): PricedHour {
    const rows = this.#rows.filter((row) => hasHour(row.hours, hour));
    const [onUsage, onCommitments] = [this.#discountsIn(hour), this.#discountsIn(hour, "commitment")];
    const toCome = this.#discountsIn(hour, "coming-hours");
    const terms = groupBy(this.#bill.termHours, (term) => term.hour === hour && (term.isFeeless ? "feeless" : "paid"));
    const blocks = priceBlockHour(terms.get("paid") ?? [], rows);
    for (const [instanceType, hours] of blocks.excess) notes.add("unpriced-hours", instanceType, hours);
    const withoutTerm = terms.has("feeless") ? rows.filter((row) => !blocks.shares.has(row)) : [];
    for (const [id, hours] of unamortizedHours(terms.get("feeless") ?? [], withoutTerm)) {
      notes.add("unamortized-block", id, hours);
    }

    const unused = blocks.unused.filter(({ cost }) => cost !== 0n).map((each) => this.#unusedTerm(each));
    const bill = new HourBill("aws", hour);
    for (const charge of unused) bill.addCharge(charge, "capacity-block");
    for (const row of rows) {
      const share = blocks.shares.get(row);
      const [invoiced, comingHours] = [onUsage.get(row) ?? 0n, toCome.get(row) ?? 0n];
      const discount = plus(invoiced, onCommitments.get(row) ?? 0n);
      const blockShare = share ?? (row.role === "instance" || row.role === "unused" ? row.amortized : 0n);
      this.#note(row, share !== undefined, notes);
      const option = share === undefined ? row.option : "capacity-block";
      const cost = sum([row.cost, discount, blockShare, comingHours]);
      // The term's remainder carries the list price of a block's unused hours.
      const listCost = row.role === "unused" && share !== undefined ? 0n : this.#listCost(row, cost);
      const costs: Costs = { cost, listCost, billedCost: plus(row.billed, invoiced) };
      bill.addRow({ row, discount, blockShare, comingHours, cost }, option, costs);
    }
    if (hour === startOf(this.#bill.day))
      for (const each of this.#bill.credits) bill.addCharge(creditOf(each), "credit");
    return bill.finish(unused);
  }

  #discountsIn(hour: Instant, cause?: DayDiscount["cause"]): Map<GpuRow, Money> {
    const shares = new Map<GpuRow, Money>();
    for (const { discount, rows, hourly } of this.#discounts) {
      const amount = hourly[hourOfDay(hour)];
      if (!amount || discount.cause !== cause) continue;
      const current = rows.filter((row) => hasHour(row.hours, hour));
      for (const [row, share] of splitAmong(amount, current, (each) => each.cost)) shares.set(row, share);
    }
    return shares;
  }

  #note(row: GpuRow, inTerm: boolean, notes: Notes): void {
    if (!countsHours(row)) return;
    noteUnknownType(row, this.catalog, notes);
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
    return row.list !== 0n ? row.list : (listCostOf(this.catalog, row.instanceType, row.billedHours) ?? cost);
  }

  #unusedTerm({ term, cost, instanceHours }: UnusedTerm): Charge {
    const listCost = listCostOf(this.catalog, term.instanceType, instanceHours) ?? cost;
    const costs: Costs = { cost, listCost, billedCost: 0n };
    const { id: resourceId, instanceType, team, account, region } = term;
    const detail = billDetail(`${termName(term)} with no instance running`);
    const what = { account, region, resourceId, instanceType, purchaseOption: "capacity-block" } as const;
    return { ...what, provider: "aws", kind: "unused", costs, billedHours: instanceHours, teamTag: null, team, detail };
  }
}

function creditOf({ account, usageType, amount, cause }: DayDiscount): Charge {
  const detail = billDetail(`${cause === "refund" ? "Refund" : "Discount"} ${usageType}`);
  const costs: Costs = { cost: amount, listCost: 0n, billedCost: amount };
  const what = { account, region: null, resourceId: null, instanceType: null, purchaseOption: null, billedHours: 0 };
  return { ...what, provider: "aws", kind: "credit", costs, teamTag: null, team: null, detail };
}

function usageKey(each: { account: string | null; usageType: string }): string {
  return keyOf(each.account, each.usageType);
}

function isDiscountable(row: GpuRow): boolean {
  return row.role !== "credit" && row.cost > 0n;
}
