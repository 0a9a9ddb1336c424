// Adds whole tables up into tables. Unlike `CostSums` it makes no object for a row, of which a large month has millions.

import { at, total } from "../../core/collections.js";
import { sumsOf } from "./grouping.js";
import { allRows, type Column, type CostTable, columnFrom, heldTable, QUANTITIES } from "./table.js";

/** The rows that may wait beside the sum so far. */
const WAITING_ROWS = 300_000;

/** Adds any number of tables up by some of their fields. */
export class TableSums {
  #tables: CostTable[] = [];

  constructor(private readonly fields: readonly string[]) {}

  add(table: CostTable): void {
    this.#tables.push(table);
    if (total(this.#tables.slice(1), ({ length }) => length) > WAITING_ROWS) this.#tables = [this.finish()];
  }

  finish(): CostTable {
    return summedBy(stacked(this.#tables), this.fields);
  }
}

/** The table with one row for each combination of these fields. No column may list a value twice. */
export function summedBy(table: CostTable, fields: readonly string[]): CostTable {
  const all = fields.map((field) => table.column(field));
  const { firsts, costs, totalsOf } = sumsOf(table, all, allRows(table));
  const [rows, amounts] = [new Uint32Array(firsts), BigInt64Array.from(costs)];
  const narrowed = ({ values, codes }: Column): Column => ({ values, codes: rows.map((row) => codes[row] ?? 0) });
  const columns = new Map(all.map((column, index) => [at(fields, index), column && narrowed(column)]));
  return heldTable(columns, amounts, new Map(QUANTITIES.map((name) => [name, totalsOf(name)])));
}

/** The rows of all the tables, in their order. */
function stacked(tables: readonly CostTable[]): CostTable {
  const length = total(tables, (table) => table.length);
  const filled = <A extends { set(part: P, start: number): void }, P>(
    whole: A,
    parts: readonly (P | undefined)[],
  ): A => {
    let start = 0;
    for (const [index, part] of parts.entries()) {
      if (part) whole.set(part, start);
      start += at(tables, index).length;
    }
    return whole;
  };
  return {
    length,
    column(field) {
      const parts = tables.map(
        (table) => table.column(field) ?? { values: [null], codes: new Uint32Array(table.length) },
      );
      const merged = columnFrom(parts.flatMap(({ values }) => values));
      if (!merged) return undefined;
      let known = 0;
      const codes = parts.map((part) => {
        const recoded = merged.codes.subarray(known);
        known += part.values.length;
        return part.codes.map((code) => recoded[code] ?? 0);
      });
      return { values: merged.values, codes: filled(new Uint32Array(length), codes) };
    },
    costs: () =>
      filled(
        new BigInt64Array(length),
        tables.map((table) => table.costs()),
      ),
    quantities(name) {
      const parts = tables.map((table) => table.quantities(name));
      return parts.some(Boolean) ? filled(new Float64Array(length), parts) : undefined;
    },
  };
}
