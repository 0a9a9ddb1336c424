// Cost added up by where it arose. A table keeps it in columns, so that a question reads only those that it asks about.
import { entry, present, remembered, TotalsByName } from "../../core/collections.js";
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
function noQuantities(): Quantities {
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
    const { groups, firsts } = groupsOf(columns, indexes);
    const sums = firsts.map((index) => this.#of(columns.map((column) => valueAt(column, index))));
    // A year has millions of rows, so each column is added up in a plain loop of its own.
    const wanted = indexes.length < table.length ? indexes : undefined;
    const costs = table.costs(wanted);
    for (let place = 0; place < indexes.length; place++) {
      const sum = sums[groups[place] ?? 0];
      if (sum) sum.cost = plus(sum.cost, fromUnits(costs[indexes[place] ?? 0] ?? 0n));
    }
    for (const name of quantities) {
      const [values, totals] = [table.quantities(name, wanted), new Float64Array(sums.length)];
      if (!values) continue;
      for (let place = 0; place < indexes.length; place++) {
        const group = groups[place] ?? 0;
        totals[group] = (totals[group] ?? 0) + (values[indexes[place] ?? 0] ?? 0);
      }
      for (const [group, { use }] of sums.entries()) use[name] += totals[group] ?? 0;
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

/** Numbers the rows' combinations of codes from 0, in the order in which they come, and gives the first row of each. */
function groupsOf(columns: readonly (Column | undefined)[], indexes: readonly number[]) {
  const groups = new Uint32Array(indexes.length);
  let firsts = indexes.slice(0, 1);
  for (const { values, codes } of present(columns).filter(({ values }) => values.length > 1)) {
    const finer = new Map<number, number>();
    firsts = [];
    for (let place = 0; place < indexes.length; place++) {
      const index = indexes[place] ?? 0;
      const combination = (groups[place] ?? 0) * values.length + (codes[index] ?? 0);
      let group = finer.get(combination);
      if (group === undefined) {
        group = firsts.push(index) - 1;
        finer.set(combination, group);
      }
      groups[place] = group;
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

export function costTable(
  rows: readonly (Omit<CostRow, "key"> & { readonly key: Partial<Key<Field | "pod">> })[],
): CostTable {
  const columns = new Map<string, Column>();
  for (const field of STORED_FIELDS) {
    const known = new Map<string | null, number>();
    const codes = new Uint32Array(rows.map(({ key }) => entry(known, key[field] ?? null, () => known.size)));
    if (known.size > Number(known.has(null))) columns.set(field, { values: [...known.keys()], codes });
  }
  const costs = BigInt64Array.from(rows, ({ cost }) => cost);
  const quantities = new Map(QUANTITIES.map((name) => [name, new Float64Array(rows.map(({ use }) => use[name]))]));
  return {
    length: rows.length,
    column: (field) => columns.get(field),
    costs: () => costs,
    quantities: (name) => quantities.get(name),
  };
}
