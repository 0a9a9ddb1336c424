import { isAscii } from "node:buffer";
import { promisify } from "node:util";
import { gzip, gzipSync } from "node:zlib";
import { gunzipped } from "../../core/input/gzip.js";
import { BYTE_ORDER_MARK } from "../../render/tables/csv.js";
import type { GzippedRows } from "../../store/drafts.js";
import { packedCopyKey, tablePartKey } from "../../store/layout.js";
import type { ObjectStore } from "../../store/object-store.js";
import { SIZES } from "./sizes.js";

/** A month's lines are gigabytes, so they are compressed quickly rather than thoroughly. */
const QUICKLY = { level: 2 };

export function gzipCsv(plain: Uint8Array | string): Uint8Array {
  // The result is a view of a larger buffer, which a copy lets go of.
  return Buffer.from(gzipSync(plain, QUICKLY));
}

/** A whole table, on another thread. It always gives the same bytes, so their size can be checked before they are sent. */
export function gzipAttachment(plain: Uint8Array): Promise<Buffer> {
  return promisify(gzip)(plain, { ...QUICKLY, chunkSize: 2 ** 22 });
}

/**
 * Writes a table of any size to a store that takes only whole objects: as `<table>.csv` if it is small, else as
 * `<table>-001.csv.gz` and so on, each with the header. It holds one part, compressed.
 */
export class CsvParts {
  #parts = 0;
  #members: Uint8Array[] = [];
  #size = { rows: 0, plainBytes: 0, gzipBytes: 0 };

  constructor(
    private readonly store: ObjectStore,
    private readonly table: string,
    private readonly header: string,
  ) {}

  /** Await each call before the next. */
  async add({ rows, plainBytes, bytes }: GzippedRows): Promise<void> {
    const isFull = this.#size.rows + rows > SIZES.rowsAPart || this.#size.gzipBytes >= SIZES.bytesAPart;
    if (isFull) await this.#putPart();
    this.#members.push(bytes);
    this.#size.rows += rows;
    this.#size.plainBytes += plainBytes;
    this.#size.gzipBytes += bytes.length;
  }

  /** @param isMailed Whether a large plain file needs a compressed copy, which costs nothing here. */
  async finish(isMailed: boolean): Promise<void> {
    const plainBytes = Buffer.byteLength(this.header) + this.#size.plainBytes;
    if (this.#parts > 0 || plainBytes > SIZES.plainBytes) return this.#putPart();
    const rows = this.#takePart();
    const plain = gunzipped(rows);
    const mark = isAscii(plain) ? undefined : Buffer.from(BYTE_ORDER_MARK);
    await this.store.put(tablePartKey(this.table), mark ? Buffer.concat([mark, plain]) : plain);
    if (!isMailed || plainBytes <= SIZES.mailedBytes) return;
    await this.store.put(packedCopyKey(this.table), mark ? Buffer.concat([gzipCsv(mark), rows]) : rows);
  }

  async #putPart(): Promise<void> {
    await this.store.put(tablePartKey(this.table, ++this.#parts), this.#takePart());
  }

  #takePart(): Uint8Array {
    this.#size = { rows: 0, plainBytes: 0, gzipBytes: 0 };
    return Buffer.concat([gzipCsv(this.header), ...this.#members.splice(0)]);
  }
}
