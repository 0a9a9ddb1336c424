// A table of costs. Each column is a little-endian array, deflated on its own, so that only those asked for are unpacked.
import { deflateSync, inflateSync } from "node:zlib";
import * as z from "zod";
import { own } from "../../core/collections.js";
import { CARD_TIME, type CostTable, FIELDS, QUANTITIES } from "../../domain/costs/table.js";
import { Format } from "../files.js";
import { mapped, text, textOrNull } from "./fields.js";

const stored = z.object({
  length: z.int().nonnegative(),
  columns: z.record(text, z.object({ values: z.array(textOrNull).readonly(), codes: text })),
  costs: text,
  quantities: z.record(text, text),
});

const packed = (array: NodeJS.ArrayBufferView): string => deflateSync(array, { level: 1 }).toString("base64");
/** A copy, since a typed array must start at a multiple of its items' size. */
const unpacked = (base64: string): ArrayBuffer =>
  new Uint8Array(inflateSync(Buffer.from(base64, "base64"), { chunkSize: 2 ** 18 })).buffer;

function read({ length, columns, costs, quantities }: z.output<typeof stored>): CostTable {
  return {
    length,
    column(field) {
      const column = own(columns, field);
      return column && { values: column.values, codes: new Uint32Array(unpacked(column.codes)) };
    },
    costs: () => new BigInt64Array(unpacked(costs)),
    quantities(name) {
      const values = own(quantities, name);
      return values === undefined ? new Float64Array(length) : new Float64Array(unpacked(values));
    },
  };
}

function write(table: CostTable): z.output<typeof stored> {
  const columns = FIELDS.flatMap((field) => {
    const column = table.column(field);
    return column ? [[field, { values: column.values, codes: packed(column.codes) }] as const] : [];
  });
  const quantities = QUANTITIES.map((name) => [name, packed(table.quantities(name))]);
  const { length } = table;
  return {
    length,
    columns: Object.fromEntries(columns),
    costs: packed(table.costs()),
    quantities: Object.fromEntries(quantities),
  };
}

export const COST_TABLE = new Format(mapped(stored, read, write), { format: 1 });

const PACKED = new Format(stored, { format: 1 });

/** The same table at half the size. GPU memory and SM activity are asked only of whole months. */
export function withCardTimeOnly(bytes: Uint8Array, place: string): Uint8Array {
  const table = PACKED.decode(bytes, place);
  const kept = Object.entries(table.quantities).filter(([name]) => CARD_TIME.some((each) => each === name));
  return PACKED.encode({ ...table, quantities: Object.fromEntries(kept) });
}
