import { total } from "../../core/collections.js";
import { invariant } from "../../core/errors.js";
import { encodeDraft, type GzippedRows } from "../../store/drafts.js";
import type { ObjectStore } from "../../store/object-store.js";
import { gzipCsv } from "./csv-parts.js";
import { SIZES } from "./sizes.js";

/** The text that is compressed at once. */
const WAITING_BYTES = 2 ** 20;
/** A group's compressed rows are stored once there is this much of them. */
const DRAFT_BYTES = 8 * 2 ** 20;

/** Takes rows of many tables in any order, and stores them compressed, as drafts for each group of tables. */
export class DraftWriter {
  readonly #membersOf = new Map<string, GzippedRows[]>();
  readonly #groups: { readonly members: GzippedRows[]; drafts: number }[];
  /** One buffer serves all rows, since fresh memory is slow to come by. */
  #waiting = Buffer.allocUnsafe(WAITING_BYTES);

  /** @param stemOf What the keys of a group's drafts start with. */
  constructor(
    private readonly store: ObjectStore,
    groups: readonly (readonly string[])[],
    private readonly stemOf: (group: number) => string,
  ) {
    this.#groups = groups.map((tables) => {
      const members: GzippedRows[] = [];
      for (const table of tables) this.#membersOf.set(table, members);
      return { members, drafts: 0 };
    });
  }

  /** Rows that belong in several tables are compressed once. */
  add(tables: readonly string[], rows: Iterable<string>): void {
    let [size, count] = [0, 0];
    for (const row of rows) {
      // UTF-8 takes up to three bytes for each unit of a string.
      const room = 3 * row.length;
      if (size + room > this.#waiting.length || count === SIZES.rowsAPart) {
        this.#compress(tables, size, count);
        [size, count] = [0, 0];
      }
      if (room > this.#waiting.length) this.#waiting = Buffer.allocUnsafe(room);
      size += this.#waiting.write(row, size);
      count++;
    }
    this.#compress(tables, size, count);
  }

  async putLarge(leastBytes = DRAFT_BYTES): Promise<void> {
    for (const [index, group] of this.#groups.entries()) {
      if (total(group.members, ({ bytes }) => bytes.length) < leastBytes) continue;
      await this.store.put(`${this.stemOf(index)}-${group.drafts++}`, encodeDraft(group.members.splice(0)));
    }
  }

  finish(): Promise<void> {
    return this.putLarge(1);
  }

  #compress(tables: readonly string[], plainBytes: number, rows: number): void {
    if (rows === 0) return;
    const bytes = gzipCsv(this.#waiting.subarray(0, plainBytes));
    for (const table of tables) {
      const members = this.#membersOf.get(table);
      invariant(members, `${table} is in no group`);
      members.push({ table, rows, plainBytes, bytes });
    }
  }
}
