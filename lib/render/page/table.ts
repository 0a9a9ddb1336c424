import { at, total } from "../../core/collections.js";
import { formatUsd, type Money, sumBy } from "../../core/money.js";
import { formatHours } from "../../core/words.js";
import type { Cell, Table } from "./page.js";

export interface Column<T> {
  readonly title: string;
  /** By default the first column holds text, and the others figures. */
  readonly holds?: Table["columns"][number]["holds"];
  cell(item: T): Cell | string;
  /** Its cell in the last row. */
  readonly sum?: Cell | string;
}

/** A row for each item, and one of sums if there are several. A column with nothing in it is left out. */
export function tableOf<T>(items: readonly T[], columns: readonly Column<NoInfer<T>>[], title?: string): Table {
  const filled = columns
    .map((column) => ({ ...column, cells: items.map((item) => cellOf(column.cell(item))) }))
    .filter(({ cells }) => cells.some((cell) => !isBlank(cell)));
  const rows = items.map((_, index) => ({ cells: filled.map(({ cells }) => cellOf(cells[index])) }));
  const sums = { cells: filled.map(({ sum }, index) => cellOf(sum ?? (index === 0 ? "Total" : ""))), isSum: true };
  return {
    type: "table",
    title,
    columns: filled.map((column, index) => ({
      title: column.title,
      holds: column.holds ?? (index === 0 ? "text" : "figure"),
    })),
    rows: items.length > 1 && filled.some(({ sum }) => sum !== undefined) ? [...rows, sums] : rows,
  };
}

/** A column of amounts, with their sum under it. */
export function usdColumn<T>(
  title: string,
  amountOf: (item: T) => Money,
  items: readonly T[],
  holds?: "main",
): Column<T> {
  return { title, holds, cell: (item) => formatUsd(amountOf(item)), sum: formatUsd(sumBy(items, amountOf)) };
}

/** A column of GPU-hours, with their sum under it. */
export function hoursColumn<T>(title: string, hoursOf: (item: T) => number, items: readonly T[]): Column<T> {
  return { title, cell: (item) => formatHours(hoursOf(item)), sum: formatHours(total(items, hoursOf)) };
}

function isBlank(cell: Cell): boolean {
  return "text" in cell && cell.text === "";
}

export function withColumns(table: Table, keep: (column: Table["columns"][number], index: number) => boolean): Table {
  const kept = (_: unknown, index: number): boolean => keep(at(table.columns, index), index);
  const rows = table.rows.map((row) => ({ ...row, cells: row.cells.filter(kept) }));
  return { type: "table", title: table.title, columns: table.columns.filter(kept), rows };
}

/** For where a bar cannot be drawn. */
export function withoutBars(table: Table): Table {
  return withColumns(table, ({ holds }) => holds !== "bar");
}

/** For a mail, which must stay small. The last row stays, as it may be the sum. */
export function withRowsCut(table: Table, most: number): Table {
  const { rows, columns } = table;
  if (rows.length <= most) return table;
  const more = columns.map((_, index) => cellOf(index === 0 ? `${rows.length - most} more rows are in the PDF` : ""));
  return { ...table, rows: [...rows.slice(0, most - 1), { cells: more }, ...rows.slice(-1)] };
}

function cellOf(cell: Cell | string = ""): Cell {
  return typeof cell === "string" ? { text: cell } : cell;
}
