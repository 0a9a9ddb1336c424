import { sortedBy } from "../../../core/collections.js";
import { invariant } from "../../../core/errors.js";
import { printable } from "../../../core/input/text.js";
import type { Money } from "../../../core/money.js";
import { type HourMask, type Instant, parseTime } from "../../../core/time.js";
import type { BillRow } from "./queries.js";
import { parseUsageType, regionOfUsageType } from "./usage-type.js";

const BILLED_OPTIONS = ["on-demand", "spot", "reserved", "savings-plan", "capacity-block"] as const;
export type BilledOption = (typeof BILLED_OPTIONS)[number];
/** `mixed` is a node-hour billed in several ways, as when a Savings Plan runs out within it. */
export type PurchaseOption = BilledOption | "mixed" | "rate-card";

/** The roles of `queries/costs.sql` that become ledger lines. */
const ROLES = ["instance", "late", "unused", "commitment", "other", "credit"] as const;

/** A row of `queries/gpu-rows.sql`. The amounts are those of each one of its hours. */
export interface GpuRow {
  readonly role: (typeof ROLES)[number];
  readonly hours: HourMask;
  readonly account: string | null;
  readonly region: string | null;
  readonly resource: string | null;
  readonly usageType: string;
  /** A family alone, for a Savings Plan or a Dedicated Host. */
  readonly instanceType: string;
  readonly lineType: string;
  readonly option: BilledOption;
  /** The capacity reservation's id. */
  readonly reservation: string | null;
  readonly teamTag: string | null;
  readonly clusterTag: string | null;
  readonly billedHours: number;
  readonly cost: Money;
  readonly billed: Money;
  /** Zero where the row has no public price. */
  readonly list: Money;
  /** What AWS itself amortized onto the row from a Capacity Block's fee. */
  readonly amortized: Money;
}

export function gpuRowOf(row: BillRow): GpuRow {
  const usageType = textIn(row, "usage_type") ?? "";
  const { meter, subject } = parseUsageType(usageType);
  return {
    role: choiceIn(row, "role", ROLES),
    hours: Number(row.hours),
    account: textIn(row, "account"),
    region: textIn(row, "region") ?? regionOfUsageType(usageType),
    resource: textIn(row, "resource"),
    usageType,
    instanceType: meter === "EC2SP" ? subject.replace(/\..*/, "") : subject,
    lineType: textIn(row, "line_type") ?? "",
    option: choiceIn(row, "purchase_option", BILLED_OPTIONS),
    reservation: textIn(row, "reservation"),
    teamTag: textIn(row, "team_tag"),
    clusterTag: textIn(row, "cluster_tag"),
    billedHours: Number(row.amount) / 1e10,
    cost: moneyIn(row, "cost"),
    billed: moneyIn(row, "billed"),
    list: moneyIn(row, "list"),
    amortized: moneyIn(row, "amortized"),
  };
}

export function textIn(row: BillRow, column: string): string | null {
  return printable(row[column]?.trim() ?? "") || null;
}

export function moneyIn(row: BillRow, column: string): Money {
  return BigInt(row[column] ?? 0);
}

/** The queries write an hour as `2026-10-17 09`. */
export function hourIn(row: BillRow, column: string): Instant {
  const hour = parseTime(`${row[column]}:00`);
  invariant(hour !== undefined, `the query gave "${row[column]}" for ${column}`);
  return hour;
}

export function choiceIn<T extends string>(row: BillRow, column: string, choices: readonly T[]): T {
  const choice = choices.find((each) => each === row[column]);
  invariant(choice !== undefined, `the query gave "${row[column]}" for ${column}`);
  return choice;
}

/** Query rows as they are stored: compact, and in an order that no engine or chunking changes. */
export interface PackedRows {
  readonly columns: readonly string[];
  readonly rows: readonly (readonly (string | null)[])[];
}

export function packRows(rows: readonly BillRow[]): PackedRows {
  const columns = Object.keys(rows[0] ?? {}).sort();
  const cells = rows.map((row) => columns.map((column) => row[column] ?? null));
  return { columns, rows: sortedBy(cells, (row) => row.join("\u001f")) };
}

export function unpackRows<T>({ columns, rows }: PackedRows, read: (row: BillRow) => T): T[] {
  return rows.map((cells) => {
    const row: Record<string, string | null> = {};
    for (const [index, column] of columns.entries()) row[column] = cells[index] ?? null;
    return read(row);
  });
}
