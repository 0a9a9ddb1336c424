import { isAscii } from "node:buffer";
import { gunzipSync, gzipSync } from "node:zlib";
import { BYTE_ORDER_MARK } from "../../render/tables/csv.js";
import type { GzippedRows } from "../../store/drafts.js";
import { tablePartKey } from "../../store/layout.js";
import type { ObjectStore } from "../../store/object-store.js";

export interface PartLimits {
  /** A table of up to this many bytes is one plain file. */
  readonly plainBytes: number;
  /** A part has at most this many rows, and ends once it has this many bytes, compressed. */
  readonly rows: number;
  readonly gzipBytes: number;
}

/** A spreadsheet takes 1,048,576 rows. Many teams can have a part in memory at once, so parts are small. */
export const PART_LIMITS: PartLimits = { plainBytes: 64 * 2 ** 20, rows: 1_000_000, gzipBytes: 32 * 2 ** 20 };

/** A month's lines are gigabytes, so this is quick rather than thorough. */
export function gzipCsv(plain: Uint8Array | string): Uint8Array {
  // The result is a view of a larger buffer, which a copy lets go of.
  return Buffer.from(gzipSync(plain, { level: 2 }));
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
    private readonly limits: PartLimits,
  ) {}

  /** Await each call before the next. */
  async add({ rows, plainBytes, bytes }: GzippedRows): Promise<void> {
    const isFull = this.#size.rows + rows > this.limits.rows || this.#size.gzipBytes >= this.limits.gzipBytes;
    if (isFull) await this.#putPart();
    this.#members.push(bytes);
    this.#size.rows += rows;
    this.#size.plainBytes += plainBytes;
    this.#size.gzipBytes += bytes.length;
  }

  async finish(): Promise<void> {
    const plainBytes = Buffer.byteLength(this.header) + this.#size.plainBytes;
    if (this.#parts > 0 || plainBytes > this.limits.plainBytes) return this.#putPart();
    const plain = gunzipSync(this.#takePart(), { chunkSize: plainBytes + 64 });
    const marked = isAscii(plain) ? plain : Buffer.concat([Buffer.from(BYTE_ORDER_MARK), plain]);
    await this.store.put(tablePartKey(this.table), marked);
  }

  async #putPart(): Promise<void> {
    await this.store.put(tablePartKey(this.table, ++this.#parts), this.#takePart());
  }

  #takePart(): Uint8Array {
    this.#size = { rows: 0, plainBytes: 0, gzipBytes: 0 };
    return Buffer.concat([gzipCsv(this.header), ...this.#members.splice(0)]);
  }
}
