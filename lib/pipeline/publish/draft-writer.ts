import { total } from "../../core/collections.js";
import { invariant } from "../../core/errors.js";
import { encodeDraft, type GzippedRows } from "../../store/drafts.js";
import type { ObjectStore } from "../../store/object-store.js";
import { gzipCsv } from "./csv-parts.js";
import { SIZES } from "./sizes.js";

/** The text that waits to be compressed, for one table and for all. Less would compress badly. */
const WAITING_BYTES = { table: 2 ** 20, all: 64 * 2 ** 20 };
/** A group's compressed rows are stored once there is this much of them. */
const DRAFT_BYTES = 8 * 2 ** 20;

/** Takes rows of many tables in any order, and stores them compressed, as drafts for each group of tables. */
export class DraftWriter {
  readonly #tables = new Map<string, TableRows>();
  readonly #groups: { readonly members: GzippedRows[]; drafts: number }[];

  /** @param stemOf What the keys of a group's drafts start with. */
  constructor(
    private readonly store: ObjectStore,
    groups: readonly (readonly string[])[],
    private readonly stemOf: (group: number) => string,
  ) {
    const bytes = Math.min(WAITING_BYTES.table, WAITING_BYTES.all / groups.flat().length);
    this.#groups = groups.map((tables) => {
      const members: GzippedRows[] = [];
      for (const table of tables) this.#tables.set(table, new TableRows(table, members, bytes));
      return { members, drafts: 0 };
    });
  }

  rowsOf(table: string): Pick<TableRows, "add"> {
    const rows = this.#tables.get(table);
    invariant(rows, `${table} is in no group`);
    return rows;
  }

  async putLarge(leastBytes = DRAFT_BYTES): Promise<void> {
    for (const [index, group] of this.#groups.entries()) {
      if (total(group.members, ({ bytes }) => bytes.length) < leastBytes) continue;
      await this.store.put(`${this.stemOf(index)}-${group.drafts++}`, encodeDraft(group.members.splice(0)));
    }
  }

  async finish(): Promise<void> {
    for (const table of this.#tables.values()) table.compress();
    await this.putLarge(1);
  }
}

/** Rows wait as bytes, since text that lives this long is costly to collect. */
class TableRows {
  #waiting: Buffer;
  #size = 0;
  #rows = 0;

  constructor(
    private readonly table: string,
    private readonly members: GzippedRows[],
    bytes: number,
  ) {
    this.#waiting = Buffer.allocUnsafe(Math.ceil(bytes));
  }

  add(rows: readonly string[]): void {
    for (const row of rows) this.#add(row);
  }

  #add(row: string): void {
    // UTF-8 takes up to three bytes for each unit of a string.
    const room = 3 * row.length;
    if (this.#size + room > this.#waiting.length || this.#rows === SIZES.rowsAPart) this.compress();
    if (room > this.#waiting.length) this.#waiting = Buffer.allocUnsafe(room);
    this.#size += this.#waiting.write(row, this.#size);
    this.#rows++;
  }

  compress(): void {
    if (this.#rows === 0) return;
    const bytes = gzipCsv(this.#waiting.subarray(0, this.#size));
    this.members.push({ table: this.table, rows: this.#rows, plainBytes: this.#size, bytes });
    [this.#size, this.#rows] = [0, 0];
  }
}
