// What is stored of each bill source: its month, and its days.

import * as z from "zod";
import { CLOUDS } from "../../core/clouds.js";
import { isRecord } from "../../core/collections.js";
import { CAUSES } from "../../domain/bill/aws/discounts.js";
import type { AwsMonthBill } from "../../domain/bill/aws/overview.js";
import type { AwsDayBill } from "../../domain/bill/aws/priced-day.js";
import { type CloudMonthBill, otherMonthBill } from "../../domain/bill/focus/month.js";
import { LINE_ROLES } from "../../domain/bill/gpu-rows.js";
import { BILLED_OPTIONS, billDetail } from "../../domain/bill/priced-hour.js";
import type { MonthBill } from "../../domain/bill/providers.js";
import { combinedBill, leftOutBy } from "../../domain/bill/summary.js";
import {
  day,
  each,
  listOf,
  longListOf,
  mapped,
  modelUse,
  money,
  month,
  number,
  numberOrNull,
  text,
  textOrNull,
} from "./fields.js";

const where = each(textOrNull, "account", "region");
const block = { id: text, instanceType: text, instances: number, ...where };
const invoices = listOf({ id: textOrNull, amount: money });
const dayDiscounts = listOf({
  ...{ day, account: textOrNull, usageType: text, amount: money },
  ...{ option: z.enum(BILLED_OPTIONS).optional(), cause: z.enum(CAUSES).optional() },
});
const addedAmount = money.default(0n);

const leftOut = z.object(leftOutBy(() => addedAmount));

export const pooled = listOf({ prefix: text, instanceType: textOrNull }).default([]);

export const packedRows = z.object({
  columns: z.array(text).readonly(),
  rows: longListOf(z.array(textOrNull).readonly(), (row) => row),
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
    leftOut,
    instanceRows: z.object(each(number, "all", "daily", "anonymous")).default({ all: 0, daily: 0, anonymous: 0 }),
    pooled,
  }),
  invoices,
  terms: listOf({ ...block, start: number, end: number, fee: money.nullable(), team: text.optional() }),
  unmatchedFees: listOf({ id: textOrNull, instanceType: text, ...where, paidAt: number, amount: money }),
});

const awsMonthBill = mapped(
  awsMonth,
  ({ overview: { ec2Until, ...overview }, ...rest }): AwsMonthBill => ({
    provider: "aws",
    machinesUntil: ec2Until,
    ...overview,
    ...rest,
  }),
  (bill) => ({ ...bill, overview: { ...bill, ec2Until: bill.machinesUntil } }),
);

function isOf(...providers: MonthBill["provider"][]): (bill: unknown) => boolean {
  return (bill) => isRecord(bill) && providers.some((provider) => provider === bill.provider);
}

const cloudMonthBill = mapped(
  z.object({
    ...{ provider: z.enum(CLOUDS), final: z.boolean(), invoices, leftOut, pooled },
    ...{ ...each(numberOrNull, "gpuUntil", "machinesUntil"), ...each(money, "rowsCost", "billedElsewhere") },
    otherMonths: listOf({ month, amount: money }),
    guessedRuns: listOf(each(text, "taken", "dropped")),
  }),
  (bill): CloudMonthBill => ({ ...combinedBill([]), ...bill }),
  (bill) => bill,
  isOf(...CLOUDS),
);

const otherBill = mapped(
  z.object({ provider: z.literal("other"), providers: listOf({ name: text, rows: number, amount: money.nullable() }) }),
  ({ providers }) => otherMonthBill(providers),
  (bill) => bill,
  isOf("other"),
);

/** AWS's bills are stored without their provider, so they are tried last. */
export const monthBill = z.union([cloudMonthBill, otherBill, awsMonthBill]);

const awsDay = z.object({
  ...{ day, rows: packedRows, discounts: dayDiscounts, credits: dayDiscounts },
  termHours: listOf({
    ...{ hour: number, ...block, instanceHours: number, cost: money, team: textOrNull },
    isFeeless: z.literal(true).optional(),
  }),
});

const awsDayBill = mapped(
  awsDay,
  (bill): AwsDayBill => ({ provider: "aws", ...bill }),
  (bill) => bill,
);

const cloudDayBill = z.object({
  provider: z.enum(CLOUDS),
  day,
  rows: listOf({
    ...{ role: z.enum(LINE_ROLES), option: z.enum(BILLED_OPTIONS), detail: mapped(text, billDetail, String) },
    ...each(textOrNull, "key", "machine", "account", "region", "resource", "reservation", "teamTag", "clusterTag"),
    ...each(text, "lineType", "usageType", "instanceType"),
    ...each(number, "hours", "spanHours", "billedHours"),
    ...each(money, "cost", "billed", "list", "amortized"),
    ...each(z.literal(true).optional(), "isUnpriced", "isShare"),
    ...{ cards: number.optional(), hosted: z.object(modelUse).optional() },
  }),
});

export const dayBill = z.union([cloudDayBill, awsDayBill]);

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
