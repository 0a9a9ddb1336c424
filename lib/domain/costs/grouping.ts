// Adds a table's rows up by their codes. A year has millions of rows, so each column has a plain loop of its own.

import { entry, present } from "../../core/collections.js";
import { fromUnits, type Money, plus } from "../../core/money.js";
import type { Column, CostTable, Quantity } from "./table.js";

/** The first row, the cost and the quantities of each group of rows that have the same codes. */
export function sumsOf(table: CostTable, columns: readonly (Column | undefined)[], indexes: readonly number[]) {
  const { groups, firsts } = groupsOf(columns, indexes);
  const wanted = indexes.length < table.length ? indexes : undefined;
  const [amounts, costs] = [table.costs(wanted), firsts.map((): Money => 0n)];
  for (let place = 0; place < indexes.length; place++) {
    const group = groups[place] ?? 0;
    costs[group] = plus(costs[group] ?? 0n, fromUnits(amounts[indexes[place] ?? 0] ?? 0n));
  }
  const totalsOf = (name: Quantity): Float64Array | undefined => {
    const values = table.quantities(name, wanted);
    if (!values) return undefined;
    const totals = new Float64Array(firsts.length);
    for (let place = 0; place < indexes.length; place++) {
      const group = groups[place] ?? 0;
      totals[group] = (totals[group] ?? 0) + (values[indexes[place] ?? 0] ?? 0);
    }
    return totals;
  };
  return { firsts, costs, totalsOf };
}

/** Numbers the rows' combinations of codes from 0, in the order in which they come, and gives the first row of each. */
function groupsOf(columns: readonly (Column | undefined)[], indexes: readonly number[]) {
  const groups = new Uint32Array(indexes.length);
  const firsts = indexes.slice(0, 1);
  for (const { values, codes } of present(columns).filter(({ values }) => values.length > 1)) {
    const coarser = firsts.splice(0);
    // Most fields follow from the others, so most rows have the code of their group's first row, and need no lookup.
    const [kept, finer] = [new Int32Array(coarser.length).fill(-1), new Map<number, number>()];
    for (let place = 0; place < indexes.length; place++) {
      const [index, group] = [indexes[place] ?? 0, groups[place] ?? 0];
      const code = codes[index] ?? 0;
      if (code === codes[coarser[group] ?? 0]) {
        if (kept[group] === -1) kept[group] = firsts.push(index) - 1;
        groups[place] = kept[group] ?? 0;
      } else {
        groups[place] = entry(finer, group * values.length + code, () => firsts.push(index) - 1);
      }
    }
  }
  return { groups, firsts };
}
