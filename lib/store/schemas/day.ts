// A day's inputs, and the summary of its lines.

import * as z from "zod";
import { PROVIDERS } from "../../core/clouds.js";
import { NOTE_CODES } from "../../core/notes.js";
import type { Day } from "../../core/time.js";
import { relatedRowOf } from "../../domain/bill/aws/related.js";
import { BILLED_OPTIONS } from "../../domain/bill/priced-hour.js";
import type { DayBill } from "../../domain/bill/providers.js";
import { type BillRow, packRows, unpackRows } from "../../domain/bill/query-rows.js";
import type { RelatedRow } from "../../domain/bill/related.js";
import type { DaySlice } from "../../domain/ledger/day-slice.js";
import { KINDS } from "../../domain/ledger/line.js";
import type { DaySummary } from "../../domain/ledger/summary.js";
import type { DayScan } from "../../domain/usage/membership.js";
import { Format } from "../files.js";
import { billFields, dayBill, packedRows, pooled, readBills, writeBills } from "./bills.js";
import {
  day,
  each,
  listOf,
  longListOf,
  mapped,
  modelUse,
  money,
  number,
  numberOrNull,
  purchaseOption,
  text,
  textOrNull,
} from "./fields.js";

const FORMAT = { format: 1, layout: "gzip" } as const;

const listed = { id: text, cluster: text, node: text, pool: textOrNull, hours: number };
const hardware = z.object({ instanceType: textOrNull, model: textOrNull, cards: numberOrNull });
const listing = z.object({
  ...{ ...listed, hardware: hardware.nullable(), zone: text.optional() },
  partHours: z.array(z.object({ hour: number, seconds: number })).optional(),
});

const listings = longListOf(listing, (each) => each);

export const dayScan = z.object({ day, clusters: listOf({ cluster: text, hours: number }), listings });

export const SCAN = new Format<DayScan>(dayScan, FORMAT);

const slice = z.object({
  ...billFields(dayBill),
  bill: dayBill,
  homes: listOf(listed),
  /** Empty wherever there is `lingering`. */
  ...each(z.array(text).readonly(), "billedBefore", "billedAfter"),
  lingering: listOf({ id: text, hours: number }).default([]),
  gaps: listings,
  pendingFrom: numberOrNull,
  shares: listOf({
    ...{ key: text, machine: textOrNull, hours: number, seconds: number },
    home: z.object({ cluster: text, pool: textOrNull }).nullable(),
  }).default([]),
  pooled,
});

/** A slice is dated by its first bill, so it needs one. */
function emptyBill(day: Day): DayBill {
  return { provider: "aws", day, rows: packRows([]), discounts: [], credits: [], termHours: [] };
}

export const SLICE = new Format(
  mapped(
    slice,
    ({ homes, ...stored }): DaySlice => ({ ...readBills(stored), day: stored.bill.day, nearestListings: homes }),
    ({ day, bills, nearestListings: homes, ...rest }) => ({
      ...rest,
      ...writeBills(bills),
      bill: bills[0] ?? emptyBill(day),
      ...{ homes, billedBefore: [], billedAfter: [] },
    }),
  ),
  FORMAT,
);

/** In the columns of `queries/related-rows.sql`. */
export const RELATED = new Format(
  mapped(
    packedRows,
    (rows): readonly RelatedRow[] => unpackRows(rows, relatedRowOf),
    (rows) => packRows(rows.map(relatedCells)),
  ),
  FORMAT,
);

function relatedCells({ kind, account, region, resource, cluster, costs, ...row }: RelatedRow): BillRow {
  return {
    ...{ kind, account, region, resource, cluster, hours: String(row.hours), usage_type: row.usageType },
    ...{ team_tag: row.teamTag, claim_namespace: row.claimNamespace, storage_tag: row.storageTag?.toString() ?? null },
    ...{ cost: String(costs.cost), list: String(costs.listCost), billed: String(costs.billedCost) },
    amount: row.quantity === undefined ? null : String(Math.round(row.quantity * 1e10)),
  };
}

export const use = z.object({
  ...each(number, "gpuSeconds", "readSeconds", "usedSeconds"),
  ...each(number, "smReadSeconds", "smSeconds", "memoryReadSeconds", "memorySeconds"),
  neuronSeconds: number.default(0),
});

export const SUMMARY = new Format<DaySummary>(
  z.object({
    day,
    cells: listOf({ team: text, kind: z.enum(KINDS), cluster: textOrNull, account: textOrNull, cost: money }),
    teams: listOf({ team: text, use, usageCost: money, unownedSeconds: number }),
    pools: listOf({
      ...{ cluster: text, pool: text, instanceType: textOrNull, model: textOrNull, purchaseOption, held: use },
      ...each(number, "capacitySeconds", "reservedSeconds", "idleSeconds"),
      ...each(money, "cost", "listCost", "idleCost"),
      ...{ unavailableSeconds: number.default(0), unavailableCost: money.default(0n) },
    }),
    namespaces: listOf({ cluster: textOrNull, namespace: text, team: text, gpuSeconds: number, unownedStorage: money }),
    allowance: listOf({ team: text, hour: number, gpuSeconds: number, cost: money }),
    products: listOf({ name: text, metric: text, cost: money }),
    models: listOf({ team: text, ...modelUse, cost: money }).default([]),
    parts: listOf({
      provider: z.enum(PROVIDERS).default("aws"),
      part: z.enum([...BILLED_OPTIONS, "commitment", "credit", "related", "hosted"]),
      ...each(money, "cost", "listCost", "billedCost"),
    }),
    ...each(money, "blockCost", "rateCardCost", "untaggedOutside"),
    notes: listOf({
      code: z.enum(NOTE_CODES),
      subject: text,
      quantity: number,
      amount: money,
      neuronHours: number.optional(),
    }),
  }),
  FORMAT,
);
