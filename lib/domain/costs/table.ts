// Cost added up by where it arose. A table keeps it in columns, so that a question reads only those that it asks about.

import { entry, remembered } from "../../core/collections.js";
import type { Money } from "../../core/money.js";
import type { Use } from "../ledger/use.js";

/** From the coarsest to the finest. */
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

/** Undefined if no row has a value. */
export function columnFrom(values: readonly (string | null)[]): Column | undefined {
  const known = new Map<string | null, number>();
  const next = (): number => known.size;
  const codes = new Uint32Array(values.map((value) => entry(known, value, next)));
  return known.size > Number(known.has(null)) ? { values: [...known.keys()], codes } : undefined;
}

/** The column with other values, of which several may become one. */
export function mappedColumn(
  { values, codes }: Column,
  map: (value: string | null) => string | null,
): Column | undefined {
  const mapped = columnFrom(values.map(map));
  return mapped && { values: mapped.values, codes: codes.map((code) => mapped.codes[code] ?? 0) };
}

export type PodCostRow = Omit<CostRow, "key"> & { readonly key: Partial<Key<Field | "pod">> };

export function costTable(rows: readonly PodCostRow[]): CostTable {
  const columns = new Map<string, Column | undefined>(
    STORED_FIELDS.map((field) => [field, columnFrom(rows.map(({ key }) => key[field] ?? null))]),
  );
  const costs = BigInt64Array.from(rows, ({ cost }) => cost);
  const quantities = new Map(QUANTITIES.map((name) => [name, new Float64Array(rows.map(({ use }) => use[name]))]));
  return heldTable(columns, costs, quantities);
}

export function heldTable(
  columns: ReadonlyMap<string, Column | undefined>,
  costs: BigInt64Array,
  quantities: ReadonlyMap<Quantity, Float64Array | undefined>,
): CostTable {
  return {
    length: costs.length,
    column: (field) => columns.get(field),
    costs: () => costs,
    quantities: (name) => quantities.get(name),
  };
}
