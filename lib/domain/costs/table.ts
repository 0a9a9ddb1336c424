// Cost added up by where it arose. A table keeps it in columns, so that a question reads only those that it asks about.
import { at, entry, present, remembered, TotalsByName } from "../../core/collections.js";
import { fromUnits, type Money, plus } from "../../core/money.js";
import { addUse, type Use } from "../ledger/use.js";

/** From the coarsest to the finest, which is the order in which they are quickest to look up. */
export const FIELDS = [
  ...([
    "day",
    "provider",
    "account",
    "cluster",
    "pool",
    "instanceType",
    "purchaseOption",
    "model",
    "tokenKind",
  ] as const),
  ...(["kind", "team", "costCenter", "unit", "namespace", "queue", "user", "outcome", "labels", "workload"] as const),
];
export type Field = (typeof FIELDS)[number];

/** A run's table of a day also keeps its pods apart, since a later day may give their outcome. */
export const STORED_FIELDS = [...FIELDS, "pod"] as const;

export interface Quantities extends Use {
  /** Card time that was paid for and not seen held: idle, reserved, unavailable, unused, unobserved or outside any cluster. */
  otherSeconds: number;
  /** The part of that which was on Neuron devices. */
  otherNeuronSeconds: number;
  /** Of hosted models, where the bill's unit is known, and what those tokens cost. */
  tokens: number;
  tokenDollars: number;
}
export type Quantity = keyof Quantities;

/** Written out, since an object that is made by a spread is much slower to make and to read. */
export function noQuantities(): Quantities {
  return {
    gpuSeconds: 0,
    neuronSeconds: 0,
    readSeconds: 0,
    usedSeconds: 0,
    smReadSeconds: 0,
    smSeconds: 0,
    memoryReadSeconds: 0,
    memorySeconds: 0,
    otherSeconds: 0,
    otherNeuronSeconds: 0,
    tokens: 0,
    tokenDollars: 0,
  };
}

/** Those that every answer has. */
export const MAIN_QUANTITIES: readonly Quantity[] = [
  ...(["gpuSeconds", "otherSeconds", "readSeconds", "usedSeconds", "tokens", "tokenDollars"] as const),
  ...(["neuronSeconds", "otherNeuronSeconds"] as const),
];
export const QUANTITIES: readonly Quantity[] = [
  ...MAIN_QUANTITIES,
  ...(["smReadSeconds", "smSeconds", "memoryReadSeconds", "memorySeconds"] as const),
];

/** Null means that it does not apply or is not known. */
export type Key<K extends string> = Readonly<Record<K, string | null>>;

export interface CostRow<K extends string = Field> {
  readonly key: Key<K>;
  cost: Money;
  readonly use: Quantities;
}

/** Each row's value is `values[codes[row]]`. */
export interface Column {
  readonly values: readonly (string | null)[];
  readonly codes: Uint32Array;
}

export interface CostTable {
  readonly length: number;
  /** Undefined for a field that the table lacks. */
  column(field: string): Column | undefined;
  /** @param rows The only ones that the caller will read. */
  costs(rows?: readonly number[]): BigInt64Array;
  /** Undefined where all are zero. */
  quantities(name: Quantity, rows?: readonly number[]): Float64Array | undefined;
}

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

/** The table with one row for each combination of these fields. No column may list a value twice. */
export function summedBy(table: CostTable, fields: readonly string[]): CostTable {
  const columns = new Map(fields.map((field) => [field, table.column(field)]));
  const { firsts, costs, totalsOf } = sumsOf(table, [...columns.values()], allRows(table));
  const amounts = BigInt64Array.from(costs);
  return keptUnpacked({
    length: firsts.length,
    column(field) {
      const column = columns.get(field);
      return column && { values: column.values, codes: new Uint32Array(firsts).map((row) => column.codes[row] ?? 0) };
    },
    costs: () => amounts,
    quantities: totalsOf,
  });
}

/** Adds rows up by their codes. A year has millions of rows, so each column has a plain loop of its own. */
function sumsOf(table: CostTable, columns: readonly (Column | undefined)[], indexes: readonly number[]) {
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

/** For a stored table that is read many times over: each column is unpacked once. */
export function keptUnpacked({ length, column, costs, quantities }: CostTable): CostTable {
  const amounts = costs();
  return { length, column: remembered(column), costs: () => amounts, quantities: remembered(quantities) };
}

export function allRows({ length }: CostTable): number[] {
  const indexes = new Array<number>(length);
  for (let index = 0; index < length; index++) indexes[index] = index;
  return indexes;
}

function valueAt(column: Column | undefined, index: number): string | null {
  return column?.values[column.codes[index] ?? -1] ?? null;
}

/** Undefined if no row has a value. */
export function columnFrom(values: readonly (string | null)[]): Column | undefined {
  const known = new Map<string | null, number>();
  const next = (): number => known.size;
  const codes = new Uint32Array(values.map((value) => entry(known, value, next)));
  return known.size > Number(known.has(null)) ? { values: [...known.keys()], codes } : undefined;
}

export type PodCostRow = Omit<CostRow, "key"> & { readonly key: Partial<Key<Field | "pod">> };

export function costTable(rows: readonly PodCostRow[]): CostTable {
  const columns = new Map<string, Column | undefined>(
    STORED_FIELDS.map((field) => [field, columnFrom(rows.map(({ key }) => key[field] ?? null))]),
  );
  const costs = BigInt64Array.from(rows, ({ cost }) => cost);
  const quantities = new Map(QUANTITIES.map((name) => [name, new Float64Array(rows.map(({ use }) => use[name]))]));
  return {
    length: rows.length,
    column: (field) => columns.get(field),
    costs: () => costs,
    quantities: (name) => quantities.get(name),
  };
}
