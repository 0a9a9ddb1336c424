import { parquetMetadata, parquetRead } from "hyparquet";
import { ByteWriter, type ColumnSource, ParquetWriter } from "hyparquet-writer";
import { at, own, present, remembered } from "../core/collections.js";
import type { Instant } from "../core/time.js";
import { NO_COSTS } from "../domain/bill/costs.js";
import { LEDGER_COLUMNS, type LedgerColumn } from "../domain/ledger/columns.js";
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

const millis = remembered((instant: Instant): bigint => BigInt(Math.round(instant * 1000)));

/** `line[field]` with a changing field is several times slower than a function for each. */
const READERS: { readonly [F in keyof LedgerLine]: (line: LedgerLine) => LedgerLine[F] | bigint } = {
  hour: (line) => millis(line.hour),
  team: (line) => line.team,
  kind: (line) => line.kind,
  cost: (line) => line.cost,
  listCost: (line) => line.listCost,
  billedCost: (line) => line.billedCost,
  usageCost: (line) => line.usageCost,
  gpuSeconds: (line) => line.gpuSeconds,
  rate: (line) => line.rate,
  detail: (line) => line.detail,
  provider: (line) => line.provider,
  account: (line) => line.account,
  region: (line) => line.region,
  cluster: (line) => line.cluster,
  pool: (line) => line.pool,
  node: (line) => line.node,
  resourceId: (line) => line.resourceId,
  instanceType: (line) => line.instanceType,
  purchaseOption: (line) => line.purchaseOption,
  namespace: (line) => line.namespace,
  pod: (line) => line.pod,
  podUid: (line) => line.podUid,
  workload: (line) => line.workload,
  labels: (line) => line.labels,
  ownerSource: (line) => line.ownerSource,
  sharing: (line) => line.sharing,
  utilization: (line) => line.utilization,
  smActive: (line) => line.smActive,
  memoryUsedMib: (line) => line.memoryUsedMib,
  memoryTotalMib: (line) => line.memoryTotalMib,
  user: (line) => line.user,
  queue: (line) => line.queue,
  outcome: (line) => line.outcome,
  controller: (line) => line.controller,
  podStart: (line) => (line.podStart === null ? null : millis(line.podStart)),
  podEnd: (line) => (line.podEnd === null ? null : millis(line.podEnd)),
  model: (line) => line.model,
  tokenKind: (line) => line.tokenKind,
  tokens: (line) => line.tokens,
};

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
    read: READERS[field],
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
  const file = new Uint8Array(await getFile(store, ref)).buffer;
  const metadata = parquetMetadata(file);
  const format = metadata.key_value_metadata?.find(({ key }) => key === FORMAT.key)?.value;
  requireFormat(store.locate(ref.key), Number(format), Number(FORMAT.value));
  // The reader would turn decimals into floats and times into dates; as plain integers they stay exact.
  metadata.schema = metadata.schema.map((each) =>
    each.type === "INT64" ? { name: each.name, type: each.type, repetition_type: each.repetition_type } : each,
  );
  const stored = new Set(metadata.schema.map((each) => each.name));
  const columns = LEDGER_COLUMNS.filter(({ name, field }) => stored.has(name) && (fields?.includes(field) ?? true));
  const wanted = LEDGER_COLUMNS.filter(({ field }) => own<unknown>(only, field) !== undefined);
  let rowStart = 0;
  for (const group of metadata.row_groups) {
    const [first, length] = [rowStart, Number(group.num_rows)];
    rowStart += length;
    const read = async (
      some: readonly LedgerColumn[],
      take: (row: number, field: keyof LedgerLine, value: unknown) => void,
    ) =>
      parquetRead({
        ...{ file, metadata, columns: some.map(({ name }) => name), rowStart: first, rowEnd: first + length },
        onChunk({ columnName, columnData, rowStart: chunkStart }) {
          const { field, type } = some.find(({ name }) => name === columnName) ?? {};
          for (let index = 0; field && index < columnData.length; index++) {
            const [row, value] = [chunkStart - first + index, columnData[index] ?? null];
            if (isKept[row]) take(row, field, type === "timestamp" && value !== null ? Number(value) / 1000 : value);
          }
        },
      });
    const isKept = new Uint8Array(length).fill(1);
    for (const column of wanted) {
      const value = own<unknown>(only, column.field);
      await read([column], (row, _, found) => {
        if (found !== value) isKept[row] = 0;
      });
    }
    if (!isKept.includes(1)) continue;
    const lines = Array.from(isKept, (kept) => kept === 1 && ledgerLine(0, "", "gpu", NO_COSTS, NO_ORIGIN));
    await read(columns, (row, field, value) => {
      const line: Record<keyof LedgerLine, unknown> | false | undefined = lines[row];
      if (line && value !== null) line[field] = value;
    });
    yield present(lines);
  }
}
