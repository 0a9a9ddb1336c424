// What is stored of each bill source: its month, and its days.

import * as z from "zod";
import { CAUSES } from "../../domain/bill/aws/discounts.js";
import { BILLED_OPTIONS } from "../../domain/bill/priced-hour.js";
import type { DayBill, MonthBill } from "../../domain/bill/providers.js";
import { day, each, listOf, mapped, money, number, numberOrNull, text, textOrNull } from "./fields.js";

const where = each(textOrNull, "account", "region");
const block = { id: text, instanceType: text, instances: number, ...where };
const invoices = listOf({ id: textOrNull, amount: money });
const dayDiscounts = listOf({
  ...{ day, account: textOrNull, usageType: text, amount: money },
  ...{ option: z.enum(BILLED_OPTIONS).optional(), cause: z.enum(CAUSES).optional() },
});
const addedAmount = money.default(0n);

export const pooled = listOf({ prefix: text, instanceType: textOrNull }).default([]);

export const packedRows = z.object({
  columns: z.array(text).readonly(),
  rows: z.array(z.array(textOrNull).readonly()).readonly(),
});

const awsMonth = z.object({
  overview: z.object({
    final: z.boolean(),
    invoices,
    ...each(numberOrNull, "gpuUntil", "ec2Until"),
    ...each(money, "rowsCost", "upfrontFees", "blockFees", "amortized", "hourlyCost", "surcharges"),
    ...{ ...each(addedAmount, "refunds", "upfrontDiscounts"), comingFrom: numberOrNull.default(null) },
    discounts: z.object({
      ...{ spread: dayDiscounts, credits: dayDiscounts, onBlockFees: money },
      related: listOf({ account: textOrNull, usageType: text, factor: number }),
    }),
    leftOut: z.object({
      ...each(money, "tax", "computePlans", "hyperPod", "software"),
      ...each(addedAmount, "neuron", "sageMaker", "hostedModels", "sageMakerPlans"),
    }),
    instanceRows: z.object(each(number, "all", "daily", "anonymous")).default({ all: 0, daily: 0, anonymous: 0 }),
    pooled,
  }),
  invoices,
  terms: listOf({ ...block, start: number, end: number, fee: money.nullable(), team: text.optional() }),
  unmatchedFees: listOf({ id: textOrNull, instanceType: text, ...where, paidAt: number, amount: money }),
});

export const monthBill = mapped(
  awsMonth,
  ({ overview: { ec2Until, ...overview }, ...rest }): MonthBill => ({
    provider: "aws",
    machinesUntil: ec2Until,
    ...overview,
    ...rest,
  }),
  (bill) => ({ ...bill, overview: { ...bill, ec2Until: bill.machinesUntil } }),
);

const awsDay = z.object({
  ...{ day, rows: packedRows, discounts: dayDiscounts, credits: dayDiscounts },
  termHours: listOf({
    ...{ hour: number, ...block, instanceHours: number, cost: money, team: textOrNull },
    isFeeless: z.literal(true).optional(),
  }),
});

export const dayBill = mapped(
  awsDay,
  (bill): DayBill => ({ provider: "aws", ...bill }),
  (bill) => bill,
);

/** A list of bills is stored as its first, and any others beside that. */
export function billFields<S extends z.ZodType>(bill: S) {
  return { bill: bill.nullable(), otherBills: z.array(bill).optional() };
}

export function readBills<B, T>({ bill, otherBills = [], ...rest }: T & { bill: B | null; otherBills?: B[] }) {
  return { ...rest, bills: bill === null ? [] : [bill, ...otherBills] };
}

export function writeBills<B>([bill, ...others]: readonly B[]): { bill: B | null; otherBills?: B[] } {
  return { bill: bill ?? null, otherBills: others.length > 0 ? others : undefined };
}
