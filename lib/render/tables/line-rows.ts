// Writes tables that have a row for each ledger line. Most cells of a pod's row are the same in every hour, so the rows
// are written series by series: the lines that differ in nothing but their times and figures. In that order they also
// compress twice as well, and twice as fast.

import { at, TotalsByName } from "../../core/collections.js";
import { FIELD_READERS, LEDGER_COLUMNS } from "../../domain/ledger/columns.js";
import type { LedgerLine } from "../../domain/ledger/line.js";
import { csvRow } from "./csv.js";

/** Every text of a line but its outcome, which follows from its pod. */
const TEXTS = LEDGER_COLUMNS.filter(({ type, field }) => type === "string" && field !== "outcome").map(
  ({ field }) => FIELD_READERS[field],
);

/** The items of each series, in the order in which they came. */
export function bySeries<T extends { readonly line: LedgerLine }>(items: readonly T[]): T[][] {
  const series = new TotalsByName<T[]>();
  for (const item of items) {
    const texts = TEXTS.map((read) => read(item.line));
    series.of(texts, () => []).push(item);
  }
  return series.values;
}

/** Gives a column's text for all of a series' items, or one for each. */
export type Cell<T> = (first: T, series: readonly T[]) => string | readonly string[];

/** A cell that can change within a series. Any other may read only what is the same throughout it. */
export function varying<T, V>(read: (item: T) => V, write: (value: V) => string): Cell<T> {
  return (first, series) => {
    let value = read(first);
    let text = write(value);
    if (series.every((item) => read(item) === value)) return text;
    return series.map((item) => {
      const next = read(item);
      if (next !== value) [value, text] = [next, write(next)];
      return text;
    });
  };
}

/** The CSV rows of some series, made as they are asked for. */
export function* rowsOf<T>(cells: readonly Cell<T>[], all: readonly (readonly T[])[]): Generator<string> {
  for (const series of all) yield* rowsOfSeries(cells, series);
}

function rowsOfSeries<T>(cells: readonly Cell<T>[], series: readonly T[]): string[] {
  const first = at(series, 0);
  const changing: { before: string; texts: readonly string[] }[] = [];
  let steady: string[] = [];
  for (const cell of cells) {
    const texts = cell(first, series);
    if (typeof texts === "string") {
      steady.push(texts);
    } else {
      changing.push({ before: [...steady, ""].join(","), texts });
      steady = [""];
    }
  }
  const end = csvRow(steady);
  return series.map((_, index) => {
    let row = "";
    for (const { before, texts } of changing) row += before + texts[index];
    return row + end;
  });
}
