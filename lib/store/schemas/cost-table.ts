// A table of costs: one line of JSON, and after it the arrays whose places that line gives. An array is little-endian,
// and is deflated in blocks of rows, so that only the columns and the rows asked for are unpacked.

import { deflateSync, inflateSync } from "node:zlib";
import * as z from "zod";
import { at, own } from "../../core/collections.js";
import { type Column, type CostTable, QUANTITIES, STORED_FIELDS } from "../../domain/costs/table.js";
import { type FileRef, Format, getFile } from "../files.js";
import { splitFirstLine, withFirstLine } from "../json-line.js";
import type { ObjectStore } from "../object-store.js";
import { text } from "./fields.js";

/** Part of the format. */
const BLOCK_ROWS = 2048;

/** Where each block of an array starts, and then where the last ends, counted from the end of the line. */
const offsets = z.array(z.int().nonnegative());
type Offsets = z.infer<typeof offsets>;

/** Checked in one step, since a year holds a million of them. */
const names = z.custom<Column["values"]>(
  (list) => Array.isArray(list) && list.every((name) => name === null || typeof name === "string"),
);

const HEADER = new Format(
  z.object({
    length: z.int().nonnegative(),
    columns: z.record(text, z.object({ values: names, codes: offsets })),
    costs: offsets,
    quantities: z.record(text, offsets),
  }),
  { format: 1 },
);

type Numbers = Uint32Array | BigInt64Array | Float64Array;

/** @param quantities Those to keep. The others read as zero. */
export function encodeCostTable(table: CostTable, quantities = QUANTITIES): Uint8Array {
  const blocks: Uint8Array[] = [];
  let size = 0;
  const pack = (array: Numbers): Offsets => {
    const places = [size];
    for (let row = 0; row < array.length; row += BLOCK_ROWS) {
      const block = deflateSync(array.subarray(row, row + BLOCK_ROWS), { level: 1 });
      blocks.push(block);
      size += block.length;
      places.push(size);
    }
    return places;
  };
  const columns = STORED_FIELDS.flatMap((field) => {
    const column = table.column(field);
    return column ? [[field, { values: column.values, codes: pack(column.codes) }] as const] : [];
  });
  const header = HEADER.encode({
    length: table.length,
    columns: Object.fromEntries(columns),
    costs: pack(table.costs()),
    quantities: Object.fromEntries(
      quantities.flatMap((name) => {
        const values = table.quantities(name);
        return values?.some(Boolean) ? [[name, pack(values)]] : [];
      }),
    ),
  });
  return withFirstLine(header, blocks);
}

export async function readCostTable(store: ObjectStore, file: FileRef): Promise<CostTable> {
  return decodeCostTable(await getFile(store, file), store.locate(file.key));
}

/** @throws UnreadableFile */
export function decodeCostTable(bytes: Uint8Array, place: string): CostTable {
  const [header, arrays] = splitFirstLine(bytes);
  const { length, columns, costs, quantities } = HEADER.decode(header, place);
  const unpack = <A extends Numbers>(array: A, places: Offsets, rows?: readonly number[]): A => {
    const wanted = rows && new Set(rows.map((row) => Math.floor(row / BLOCK_ROWS)));
    const blockBytes = BLOCK_ROWS * array.BYTES_PER_ELEMENT;
    for (let block = 0; block < places.length - 1; block++) {
      if (wanted?.has(block) === false) continue;
      const packed = arrays.subarray(at(places, block), at(places, block + 1));
      new Uint8Array(array.buffer).set(inflateSync(packed, { chunkSize: blockBytes + 1 }), block * blockBytes);
    }
    return array;
  };
  return {
    length,
    column(field) {
      const column = own(columns, field);
      return column && { values: column.values, codes: unpack(new Uint32Array(length), column.codes) };
    },
    costs: (rows) => unpack(new BigInt64Array(length), costs, rows),
    quantities(name, rows) {
      const places = own(quantities, name);
      return places && unpack(new Float64Array(length), places, rows);
    },
  };
}
