import { range } from "d3-array";
import { parquetMetadataAsync, parquetRead } from "hyparquet";
import { ByteWriter, type ColumnSource, ParquetWriter } from "hyparquet-writer";
import { at, mapLimited, own, remembered } from "../core/collections.js";
import { NO_COSTS } from "../domain/bill/costs.js";
import { FIELD_READERS, LEDGER_COLUMNS, type LedgerColumn } from "../domain/ledger/columns.js";
import { type LedgerLine, ledgerLine, NO_ORIGIN } from "../domain/ledger/line.js";
import { type FileRef, getFile, requireFormat } from "./files.js";
import type { ObjectStore } from "./object-store.js";

type SchemaElement = ConstructorParameters<typeof ParquetWriter>[0]["schema"][number];

const FORMAT = { key: "gpuledger.format", value: "1" };
/** Small hours share a row group; each group costs a page and a footer entry for every column. */
const ROWS_A_GROUP = 20_000;
const LINES_AT_ONCE = 256;

const PHYSICAL: Record<LedgerColumn["type"], Omit<SchemaElement, "name">> = {
  timestamp: { type: "INT64", converted_type: "TIMESTAMP_MILLIS" },
  string: { type: "BYTE_ARRAY", converted_type: "UTF8" },
  "decimal(18,10)": { type: "INT64", converted_type: "DECIMAL", precision: 18, scale: 10 },
  double: { type: "DOUBLE" },
};

const SCHEMA: SchemaElement[] = [
  { name: "ledger", num_children: LEDGER_COLUMNS.length },
  ...LEDGER_COLUMNS.map(({ name, type }): SchemaElement => ({ name, repetition_type: "OPTIONAL", ...PHYSICAL[type] })),
];

const millis = remembered((instant: unknown) => (instant === null ? null : BigInt(Math.round(Number(instant) * 1000))));

/** Writes ledger lines as they come, holding only one row group of them. */
export class LedgerWriter {
  readonly #bytes = new ByteWriter();
  // Statistics and choosing encodings by trial take most of the writer's time, and readers scan whole days anyway.
  readonly #parquet = new ParquetWriter({
    writer: this.#bytes,
    schema: SCHEMA,
    statistics: false,
    kvMetadata: [FORMAT],
  });
  #columns = emptyColumns();

  add(lines: readonly LedgerLine[]): void {
    // A few lines at a time stay in the processor's cache while every column takes its field.
    for (let first = 0; first < lines.length; first += LINES_AT_ONCE) {
      const some = lines.slice(first, first + LINES_AT_ONCE);
      for (const { read, data } of this.#columns) for (const line of some) data.push(read(line));
    }
    if (at(this.#columns, 0).data.length >= ROWS_A_GROUP) this.#flush();
  }

  finish(): Uint8Array {
    this.#flush();
    this.#parquet.finish();
    return this.#bytes.getBytes();
  }

  #flush(): void {
    const rowGroupSize = at(this.#columns, 0).data.length;
    if (rowGroupSize > 0) this.#parquet.write({ columnData: this.#columns, rowGroupSize, pageSize: 0 });
    this.#columns = emptyColumns();
  }
}

function emptyColumns(): (ColumnSource & { data: unknown[]; read(line: LedgerLine): unknown })[] {
  return LEDGER_COLUMNS.map(({ name, field, type }) => ({
    name,
    data: [],
    read: type === "timestamp" ? (line) => millis(FIELD_READERS[field](line)) : FIELD_READERS[field],
    encoding: type === "string" || type === "timestamp" ? "RLE_DICTIONARY" : "PLAIN",
    offsetIndex: false,
  }));
}

/**
 * Reads a ledger file, which is checked against its hash, one row group at a time.
 *
 * @param fields The only fields to fill, which is much faster than reading all.
 * @param only Leaves out the lines of any other hour or team, which is faster again.
 */
export async function* readLedger(
  store: ObjectStore,
  ref: FileRef,
  fields?: readonly (keyof LedgerLine)[],
  only: Partial<Pick<LedgerLine, "hour" | "team">> = {},
): AsyncGenerator<LedgerLine[]> {
  const bytes = await getFile(store, ref);
  const file = {
    byteLength: bytes.length,
    slice: (start: number, end?: number) => new Uint8Array(bytes.subarray(start, end)).buffer,
  };
  const metadata = await parquetMetadataAsync(file);
  const format = metadata.key_value_metadata?.find(({ key }) => key === FORMAT.key)?.value;
  requireFormat(store.locate(ref.key), Number(format), Number(FORMAT.value));
  // The reader would turn decimals into floats and times into dates; as plain integers they stay exact.
  metadata.schema = metadata.schema.map((each) =>
    each.type === "INT64" ? { name: each.name, type: each.type, repetition_type: each.repetition_type } : each,
  );
  const stored = new Set(metadata.schema.map((each) => each.name));
  const columns = LEDGER_COLUMNS.filter(({ name, field }) => stored.has(name) && (fields?.includes(field) ?? true));
  const wanted = LEDGER_COLUMNS.filter(({ field }) => own<unknown>(only, field) !== undefined);
  let rowEnd = 0;
  for (const group of metadata.row_groups) {
    const [rowStart, length] = [rowEnd, Number(group.num_rows)];
    rowEnd += length;
    const valuesOf = async ({ name, field, type }: LedgerColumn) => {
      const values = new Array<unknown>(length);
      await parquetRead({
        ...{ file, metadata, columns: [name], rowStart, rowEnd },
        onChunk({ columnData, rowStart: chunkStart }) {
          for (let index = 0; index < columnData.length; index++) {
            const value = columnData[index] ?? null;
            values[chunkStart - rowStart + index] =
              type === "timestamp" && value !== null ? Number(value) / 1000 : value;
          }
        },
      });
      return { field, values };
    };
    let rows = range(length);
    for (const { field, values } of await mapLimited(wanted, 1, valuesOf)) {
      const value = own<unknown>(only, field);
      rows = rows.filter((row) => values[row] === value);
    }
    if (rows.length === 0) continue;
    const read = await mapLimited(columns, 1, valuesOf);
    yield rows.map((row) => {
      const line = ledgerLine(0, "", "gpu", NO_COSTS, NO_ORIGIN);
      const cells: Record<keyof LedgerLine, unknown> = line;
      for (const { field, values } of read) if (values[row] !== null) cells[field] = values[row];
      return line;
    });
  }
}
