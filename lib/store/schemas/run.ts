// A run's own document, which names all its other files.

import * as z from "zod";
import { sha256 } from "../../core/hash.js";
import type { MonthFacts } from "../../domain/statement/facts.js";
import type { Statement } from "../../domain/statement/statement.js";
import { type FileRef, Format, type Json } from "../files.js";
import { transfersSuffix } from "../layout.js";
import { billFields, monthBill, readBills, writeBills } from "./bills.js";
import {
  cloudAmounts,
  day,
  each,
  fileRef,
  listOf,
  mapped,
  money,
  month,
  number,
  text,
  textOrNull,
  timeText,
} from "./fields.js";
import { storedPolicy } from "./policy.js";
import { statementSchema } from "./statement.js";

/** A day's listing of nodes. `key` is a hash of what it was made from. */
export const scanFile = z.object({ day, key: text, scan: fileRef });
export type ScanFile = z.infer<typeof scanFile>;

/** A day's inputs and outputs. */
export const dayFiles = z.object({
  day,
  /** A hash of all that the outputs depend on. */
  key: text,
  /** A hash of the names and versions of the day's export files. */
  exports: text,
  ...each(fileRef, "slice", "related", "ledger", "summary", "activity"),
  /** Absent in a day that an earlier version wrote. */
  costs: fileRef.optional(),
  /** Absent in a day on which no pod was given one. */
  outcomes: fileRef.optional(),
  lines: number,
});
export type DayFiles = z.infer<typeof dayFiles>;
export type DayToAllocate = Pick<DayFiles, "day" | "slice" | "related">;

/** One reconcile of one month, whole. Neither it nor any file that it names ever changes. */
export interface Run
  extends Pick<
    MonthFacts,
    | "month"
    | "policy"
    | "bills"
    | "units"
    | "costExplorer"
    | "costExplorerRefusal"
    | "carries"
    | "disputes"
    | "silences"
    | "billMonths"
  > {
  /** Counts the month's commits. */
  readonly generation: number;
  /** The gpuledger that wrote it. */
  readonly version: string;
  readonly statement: Statement;
  /** Changes whenever one of the bills does. */
  readonly billVersion: string | null;
  /** For a later reconcile of a closed month: what it lacks of the inputs that the month closed with. */
  readonly lacking?: readonly string[];
  /** Kept so that a close and its preview need not read every pod again. An earlier version's run has none. */
  readonly outcomes?: MonthFacts["outcomes"];
  /** A hash of all that its days' parts of the bills were made from. An earlier version's run has none. */
  readonly planKey?: string;
  readonly scans: readonly ScanFile[];
  readonly days: readonly DayFiles[];
  /** The ledger lines of the monthly rules. */
  readonly transfers: FileRef;
}

export const units = listOf({
  ...each(text, "product", "team", "metric"),
  quantity: number,
  repeated: z.literal(true).optional(),
});
export const silences = listOf({ cluster: text, start: number, end: number, isEarly: z.boolean() });
export const billMonths = z.array(month).readonly().optional();

export const outcomeCosts = listOf({ ...each(textOrNull, "team", "outcome"), cost: money }).optional();

const run = z.object({
  ...{ month, generation: number, version: text, statement: statementSchema, policy: storedPolicy, units },
  ...{ silences: silences.default([]), billMonths, lacking: z.array(text).readonly().optional() },
  ...{ billVersion: textOrNull, ...billFields(monthBill) },
  costExplorer: listOf({ usageType: text, recordType: text, amount: money }).nullable(),
  costExplorerRefusal: text.optional(),
  carries: listOf({
    ...{ month, cause: text, perTeam: z.boolean(), amounts: listOf({ team: text, amount: money }) },
    changes: listOf({ team: text, ...each(money, "closed", "latest", "carried") }),
    clouds: cloudAmounts(money),
  }),
  disputes: listOf({
    ...{ id: text, month, from: text, to: text, amount: money },
    ...{ acceptedBy: text, acceptedAt: timeText },
  }).optional(),
  ...{ outcomes: outcomeCosts, planKey: text.optional() },
  ...{ scans: z.array(scanFile).readonly(), days: z.array(dayFiles).readonly(), transfers: fileRef },
});

/** Of the JSON as it stands in the file. The key of `transfers` holds this hash, so it cannot be part of it. */
export function runHash({ format: _, transfers: __, ...content }: Json): string {
  return sha256(JSON.stringify(content));
}

export const RUN = new Format(
  mapped(
    run,
    (stored): Run => readBills(stored),
    (value) => ({ ...value, ...writeBills(value.bills) }),
  ),
  {
    format: 1,
    layout: "gzip",
    mend: "Restore it from a backup. If its month is open, you can instead delete that month's manifest and reconcile it.",
    isIntact: (json) =>
      fileRef.safeParse(json.transfers).data?.key.endsWith(`/${transfersSuffix(runHash(json))}`) ?? false,
  },
);
