import { present } from "../../core/collections.js";
import { type Hours, hoursFigure, sumHours } from "../../core/devices.js";
import { formatUsd, type Money, sumBy } from "../../core/money.js";
import { counted } from "../../core/words.js";
import type { Cell, Table } from "./page.js";

export interface Column<T> {
  readonly title: string;
  /** By default the first column holds text, and the others figures. */
  readonly holds?: Table["columns"][number]["holds"];
  cell(item: T): Cell | string;
  /** Its cell in the last row, or how to make that from all the items. */
  readonly sum?: Cell | string | ((items: readonly T[]) => string);
}

/** Those that do not apply are written as `condition && column`. */
type Columns<T> = readonly (Column<NoInfer<T>> | false)[];

/** A row for each item, and one of sums if there are several. A column with nothing in it is left out. */
export function tableOf<T>(items: readonly T[], columns: Columns<T>): Table {
  const filled = present(columns)
    .map((column) => ({ ...column, cells: items.map((item) => cellOf(column.cell(item))) }))
    .filter(({ cells }) => cells.some((cell) => !("text" in cell) || cell.text !== ""));
  const rows = items.map((_, index) => ({ cells: filled.map(({ cells }) => cellOf(cells[index])) }));
  const sums = filled.map(({ sum }, index) =>
    cellOf(typeof sum === "function" ? sum(items) : (sum ?? (index === 0 ? "Total" : ""))),
  );
  const hasSums = items.length > 1 && filled.some(({ sum }) => sum !== undefined);
  return {
    type: "table",
    columns: filled.map(({ title, holds }, index) => ({ title, holds: holds ?? (index === 0 ? "text" : "figure") })),
    rows: hasSums ? [...rows, { cells: sums, isSum: true }] : rows,
  };
}

export function titledTable<T>(title: string, items: readonly T[], columns: Columns<T>): Table {
  return { ...tableOf(items, columns), title };
}

/** A table's main column of amounts, with the statement's own total under it if one is given. */
export function amountColumn<T>(title: string, amountOf: (item: T) => Money, total?: Money): Column<T> {
  const sum = total === undefined ? undefined : formatUsd(total);
  return { title, holds: "main", cell: (item) => usdCell(amountOf(item)), sum };
}

/** A column of amounts, with their sum under it. */
export function usdColumn<T>(title: string, amountOf: (item: T) => Money, holds?: "main"): Column<T> {
  return { title, holds, cell: (item) => usdCell(amountOf(item)), sum: (all) => formatUsd(sumBy(all, amountOf)) };
}

/** A column of GPU-hours, with their sum under it. */
export function hoursColumn<T>(title: string, hoursOf: (item: T) => Hours): Column<T> {
  return { title, cell: (item) => hoursFigure(hoursOf(item)), sum: (all) => hoursFigure(sumHours(all.map(hoursOf))) };
}

/** For a mail, which must stay small. One row adds up those that are cut. The last row stays, as it may be the sum. */
export function withRowsCut(table: Table, most: number): Table {
  const { rows, columns } = table;
  if (rows.length <= most) return table;
  const cut = rows.slice(most - 1, -1);
  const more = columns.map((_, index) => {
    if (index === 0) return cellOf(`${counted(cut.length, "more row")} in the PDF`);
    const amounts = cut.map(({ cells: { [index]: cell } }) => (cell && "text" in cell ? cell.amount : undefined));
    return amounts.includes(undefined) ? cellOf() : usdCell(sumBy(amounts, (amount) => amount ?? 0n));
  });
  return { ...table, rows: [...rows.slice(0, most - 1), { cells: more }, ...rows.slice(-1)] };
}

const usdCell = (amount: Money): Cell => ({ text: formatUsd(amount), amount });

function cellOf(cell: Cell | string = ""): Cell {
  return typeof cell === "string" ? { text: cell } : cell;
}
