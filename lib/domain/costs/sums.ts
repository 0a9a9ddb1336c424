import { at, TotalsByName } from "../../core/collections.js";
import { plus } from "../../core/money.js";
import { addUse } from "../ledger/use.js";
import { sumsOf } from "./grouping.js";
import { allRows, type Column, type CostRow, type CostTable, type Key, noQuantities, QUANTITIES } from "./table.js";

/** Adds rows up by some of their keys. */
export class CostSums<K extends string> {
  readonly #rows = new TotalsByName<CostRow<K>>();

  constructor(private readonly by: readonly K[]) {}

  get rows(): CostRow<K>[] {
    return this.#rows.values;
  }

  /** The running row of a key, whose other fields are ignored. */
  of(key: Partial<Key<K>>): CostRow<K> {
    return this.#of(this.by.map((name) => key[name] ?? null));
  }

  add(rows: Iterable<CostRow<K>>): this {
    for (const { key, cost, use } of rows) {
      const sum = this.of(key);
      sum.cost = plus(sum.cost, cost);
      addUse(sum.use, use);
      sum.use.otherSeconds += use.otherSeconds;
      sum.use.otherNeuronSeconds += use.otherNeuronSeconds;
      sum.use.tokens += use.tokens;
      sum.use.tokenDollars += use.tokenDollars;
    }
    return this;
  }

  /** @param indexes The rows to add; by default, all. */
  addTable(
    table: CostTable,
    columnOf: (name: K) => Column | undefined = (name) => table.column(name),
    quantities = QUANTITIES,
    indexes: readonly number[] = allRows(table),
  ): this {
    if (indexes.length === 0) return this;
    const columns = this.by.map(columnOf);
    const { firsts, costs, totalsOf } = sumsOf(table, columns, indexes);
    const sums = firsts.map((index) => this.#of(columns.map((column) => valueAt(column, index))));
    for (const [group, sum] of sums.entries()) sum.cost = plus(sum.cost, at(costs, group));
    for (const name of quantities) {
      totalsOf(name)?.forEach((amount, group) => {
        at(sums, group).use[name] += amount;
      });
    }
    return this;
  }

  #of(values: readonly (string | null)[]): CostRow<K> {
    return this.#rows.of(values, () => {
      const key = Object.fromEntries(this.by.map((name, index) => [name, values[index]])) as Key<K>;
      return { key, cost: 0n, use: noQuantities() };
    });
  }
}

function valueAt(column: Column | undefined, index: number): string | null {
  return column?.values[column.codes[index] ?? -1] ?? null;
}
