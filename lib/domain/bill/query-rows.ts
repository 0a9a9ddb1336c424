// The rows that a bill's queries give.

import { remembered, sortedBy } from "../../core/collections.js";
import { invariant } from "../../core/errors.js";
import { printable } from "../../core/input/text.js";
import { fromUnits, type Money } from "../../core/money.js";
import { type Instant, parseTime } from "../../core/time.js";

/** Every cell is text, as Athena gives it. */
export type BillRow = Readonly<Record<string, string | null>>;

/** Rows with the same text then share one string. */
const tidied = remembered((text: string) => printable(text.trim()));

export function textIn(row: BillRow, column: string): string | null {
  return tidied(row[column] ?? "") || null;
}

export function moneyIn(row: BillRow, column: string): Money {
  return fromUnits(BigInt(row[column] ?? 0));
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
