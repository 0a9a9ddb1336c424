import { mapValues } from "../../core/collections.js";

/** A spreadsheet runs a cell that starts like this, also after spaces and in the full-width forms. */
const FORMULA = /^\s*[=+\-@＝＋－＠]|^[\t\r]/;
/** Spreadsheets in many countries split at semicolons. */
const NEEDS_QUOTES = /[",;\t\r\n]/;

/**
 * A cell of text, which stays text in a spreadsheet. Figures do not come through here, so that a negative amount stays
 * a number. A month can have 300 million cells, too many for a general CSV writer.
 */
export function textCell(text: string | null | undefined): string {
  if (!text) return "";
  const safe = FORMULA.test(text) ? `'${text}` : text;
  return NEEDS_QUOTES.test(safe) ? `"${safe.replaceAll('"', '""')}"` : safe;
}

/** Empty when it is not known. */
export function numberCell(figure: number | null): string {
  return figure === null ? "" : String(Math.round(figure * 1e9) / 1e9);
}

/** Columns of Neuron device-hours, which come last. A table that has no such hours gets none of them. */
export function neuronColumns<T>(
  rows: readonly T[],
  columns: Readonly<Record<string, (row: T) => number | undefined>>,
): Record<string, (row: T) => string> {
  const isNeeded = Object.values(columns).some((hoursOf) => rows.some(hoursOf));
  return isNeeded ? mapValues(columns, (hoursOf) => (row: T) => numberCell(hoursOf(row) ?? 0)) : {};
}

/** Without a byte-order mark, Excel reads UTF-8 as the local code page. */
export const BYTE_ORDER_MARK = "\ufeff";

export function csvRow(cells: readonly string[]): string {
  return `${cells.join(",")}\r\n`;
}

/** A small table for a spreadsheet. Each column gives its finished cell. */
export function csvOf<T>(items: readonly T[], columns: Readonly<Record<string, (item: T) => string>>): string {
  const cells = Object.values(columns);
  const rows = items.map((item) => csvRow(cells.map((cell) => cell(item))));
  const text = csvRow(Object.keys(columns).map(textCell)) + rows.join("");
  // Importers can take the mark for part of the first column's name, so it is there only when it is needed.
  return /\P{ASCII}/u.test(text) ? BYTE_ORDER_MARK + text : text;
}
