import { isAscii } from "node:buffer";
import { promisify } from "node:util";
import { gunzipSync, gzip } from "node:zlib";
import { BYTE_ORDER_MARK } from "../../render/tables/csv.js";
import { tablePartKey } from "../../store/layout.js";
import type { ObjectStore } from "../../store/object-store.js";

const compress = promisify(gzip);

export interface PartLimits {
  /** A table of up to this many bytes is one plain file. */
  readonly plainBytes: number;
  /** A part ends at this many rows, or once it has this many bytes, compressed. */
  readonly rows: number;
  readonly gzipBytes: number;
}

/** A spreadsheet takes 1,048,576 rows. Every team can have a part in memory at once, so parts are small. */
export const PART_LIMITS: PartLimits = { plainBytes: 64 * 2 ** 20, rows: 1_000_000, gzipBytes: 32 * 2 ** 20 };

/**
 * Writes a table of any size to a store that takes only whole objects: as `<stem>.csv` if it is small, else as
 * `<stem>-001.csv.gz` and so on, each with the header. It holds one part, compressed.
 */
export class CsvParts {
  readonly #keys: string[] = [];
  /** Gzip members, which joined are one valid gzip file. */
  #members: Buffer[] = [];
  #size = { rows: 0, plainBytes: 0, gzipBytes: 0 };

  constructor(
    private readonly store: ObjectStore,
    private readonly stem: string,
    private readonly header: string,
    private readonly limits: PartLimits,
  ) {}

  /** Await each call before the next. */
  async add(rows: readonly string[]): Promise<void> {
    for (let from = 0; from < rows.length; ) {
      if (this.#size.rows >= this.limits.rows || this.#size.gzipBytes >= this.limits.gzipBytes) await this.#putPart();
      const some = rows.slice(from, from + this.limits.rows - this.#size.rows);
      const plain = Buffer.from((this.#members.length === 0 ? this.header : "") + some.join(""));
      // The result is a view of a larger buffer, which a copy lets go of.
      const member = Buffer.from(await compress(plain, { level: 3 }));
      this.#members.push(member);
      this.#size.rows += some.length;
      this.#size.plainBytes += plain.length;
      this.#size.gzipBytes += member.length;
      from += some.length;
    }
  }

  /** Returns the keys that it wrote. */
  async finish(): Promise<string[]> {
    if (this.#keys.length > 0 || this.#size.plainBytes > this.limits.plainBytes) {
      await this.#putPart();
      return this.#keys;
    }
    const plain = this.#members.length > 0 ? gunzipSync(Buffer.concat(this.#members)) : Buffer.from(this.header);
    this.#members = [];
    const key = tablePartKey(this.stem);
    await this.store.put(key, isAscii(plain) ? plain : Buffer.concat([Buffer.from(BYTE_ORDER_MARK), plain]));
    return [key];
  }

  async #putPart(): Promise<void> {
    const key = tablePartKey(this.stem, this.#keys.length + 1);
    await this.store.put(key, Buffer.concat(this.#members));
    this.#keys.push(key);
    this.#members = [];
    this.#size = { rows: 0, plainBytes: 0, gzipBytes: 0 };
  }
}
