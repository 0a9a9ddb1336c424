// Reading stored files with every check, and what a user is told when one fails.

import { gzipSync } from "node:zlib";
import * as z from "zod";
import { isRecord } from "../core/collections.js";
import { messageOf, Refusal } from "../core/errors.js";
import { sha256 } from "../core/hash.js";
import { gunzipped } from "../core/input/gzip.js";
import { printable } from "../core/input/text.js";
import { type ObjectStore, replace } from "./object-store.js";

const MAX_ATTEMPTS = 8;

const RESTORE = "Restore it from a backup or from the bucket's earlier versions.";

const RESTORE_OR_REDO = `${RESTORE} If its month is open, you can instead reconcile the month again.`;

/** A stored file that never changes. */
export interface FileRef {
  readonly key: string;
  readonly sha256: string;
}

export class UnreadableFile extends Refusal {
  override readonly name: string = "UnreadableFile";

  constructor(
    readonly place: string,
    readonly problem: string,
    readonly mend = RESTORE,
  ) {
    super(`${place} ${problem}. ${mend}`);
  }
}

/** A file that a run names is gone: the run has been superseded and cleaned up, or the store is damaged. */
export class MissingFile extends UnreadableFile {
  override readonly name = "MissingFile";

  constructor(place: string) {
    super(place, "is missing from the store");
  }
}

export class ChangedFile extends UnreadableFile {
  constructor(place: string, mend?: string) {
    super(place, "has changed since it was written", mend);
  }
}

export function requireFormat(place: string, found: unknown, expected: number, mend?: string): void {
  if (found === expected) return;
  if (typeof found !== "number" || !(found > expected))
    throw new UnreadableFile(place, `is not in format ${expected}`, mend);
  throw new UnreadableFile(place, `has format ${found}, which a newer gpuledger wrote`, "Upgrade to read it.");
}

/** Reads a file that must be there, and checks its hash if it has one. */
export async function getFile(store: ObjectStore, file: FileRef | string, mend = RESTORE_OR_REDO): Promise<Uint8Array> {
  const key = typeof file === "string" ? file : file.key;
  const body = (await store.get(key))?.body;
  if (!body) throw new MissingFile(store.locate(key));
  if (typeof file !== "string" && sha256(body) !== file.sha256) throw new ChangedFile(store.locate(key), mend);
  return body;
}

export function gzipped(json: Uint8Array | string): Uint8Array {
  return gzipSync(json, { level: 3 });
}

export type Json = Readonly<Record<string, unknown>>;

interface FormatOptions {
  /** Raise it when a reader of the last release would misread the new shape. */
  readonly format: number;
  /** Earlier formats that the schema reads as well. */
  readonly alsoReads?: readonly unknown[];
  readonly layout?: "gzip" | "indented";
  /** What to do about a damaged file, if there is more than restoring it. */
  readonly mend?: string;
  /** Is shown what was read before the schema changes its keys' order. False means that it has been changed. */
  isIntact?(json: Json): boolean;
}

/** One kind of stored JSON. Its schema leads from the stored shape to the type in memory, and back. */
export class Format<T> {
  constructor(
    private readonly schema: z.ZodType<T, object>,
    private readonly options: FormatOptions,
  ) {}

  toJson(value: T): Json {
    return { format: this.options.format, ...z.encode(this.schema, value) };
  }

  encode(value: T): Uint8Array {
    const { layout } = this.options;
    const json = this.toJson(value);
    if (layout === "gzip") return gzipped(JSON.stringify(json));
    return Buffer.from(layout === "indented" ? `${JSON.stringify(json, null, 2)}\n` : JSON.stringify(json));
  }

  /** @throws UnreadableFile */
  decode(bytes: Uint8Array, place: string): T {
    const { format, alsoReads, layout, mend, isIntact } = this.options;
    const damaged = (cause: string): Error => new UnreadableFile(place, `is damaged (${printable(cause)})`, mend);
    // A function of its own, so that a large text is let go before the schema copies its contents.
    const parse = (): [asWritten: unknown, mended: unknown] => {
      try {
        const text = (layout === "gzip" ? gunzipped(bytes) : Buffer.from(bytes)).toString();
        const json: unknown = JSON.parse(text);
        return [json, text.includes("\\ud") ? JSON.parse(text, wellFormed) : json];
      } catch (error) {
        throw damaged(messageOf(error));
      }
    };
    const [json, mended] = parse();
    if (!isRecord(json)) throw damaged("it is no JSON object");
    if (!alsoReads?.includes(json.format)) requireFormat(place, json.format, format, mend);
    if (isIntact?.(json) === false) throw new ChangedFile(place, mend);
    const { data, error } = this.schema.safeParse(mended);
    if (error) throw damaged(`${error.issues[0]?.path.join(".")}: ${error.issues[0]?.message}`);
    return data;
  }

  /** For an object that may not exist yet. */
  async find(store: ObjectStore, key: string): Promise<{ value: T; etag: string } | undefined> {
    const object = await store.get(key);
    return object && { value: this.decode(object.body, store.locate(key)), etag: object.etag };
  }

  async read(store: ObjectStore, file: FileRef | string): Promise<T> {
    return this.decode(await getFile(store, file), store.locate(typeof file === "string" ? file : file.key));
  }

  /** Rewrites an object, and loses no change that somebody else makes at the same time. `change` may run again. */
  async change(store: ObjectStore, key: string, change: (stored: T | undefined) => T): Promise<void> {
    for (let attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
      const stored = await this.find(store, key);
      if (await replace(store, key, this.encode(change(stored?.value)), stored?.etag ?? null)) return;
    }
    throw new Refusal(`Others keep changing ${store.locate(key)}. Try again.`);
  }
}

/** The first release could store half a surrogate pair in a name, which its Parquet files hold as U+FFFD. */
function wellFormed(_: string, value: unknown): unknown {
  return typeof value === "string" ? value.toWellFormed() : value;
}

/** For a file that can be made again, or whose damage someone else reports. Use it in a `catch`. */
export function unlessUnreadable(error: unknown): undefined {
  if (error instanceof UnreadableFile) return undefined;
  throw error;
}
