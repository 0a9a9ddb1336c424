import { Refusal } from "../core/errors.js";
export interface StoredObject {
  readonly body: Uint8Array;
  /** Names this content in a conditional `put`. */
  readonly etag: string;
}

export interface ListedObject {
  readonly key: string;
  readonly size: number;
  /** Changes whenever the object does. Compare it only with other listings. */
  readonly version: string;
}

export type WriteCondition = { readonly ifAbsent: true } | { readonly ifMatch: string };

/** An S3 prefix or a folder. Keys use `/`, and prefixes are empty or end in one. */
export interface ObjectStore {
  /** Where a key is, for people: a path or an `s3://` URL. */
  locate(key: string): string;
  /** What stands before a key in a manifest. Athena needs whole URLs; a folder stays movable with none. */
  readonly linkPrefix: string;
  get(key: string): Promise<StoredObject | undefined>;
  /** Writes whole or not at all. False means that the condition did not hold: where that matters, use `replace`. */
  put(key: string, body: Uint8Array | string, condition?: WriteCondition): Promise<boolean>;
  /** Everything under the prefix, in key order. */
  list(prefix: string): Promise<ListedObject[]>;
  /** The names of the folders directly under the prefix, in order. */
  folders(prefix: string): Promise<string[]>;
  /** Keys that do not exist are no error. */
  delete(keys: readonly string[]): Promise<void>;
}

/** The store, with another way to write or to delete. */
export function withWrites(
  store: ObjectStore,
  writes: Pick<ObjectStore, "put"> & Partial<Pick<ObjectStore, "delete">>,
): ObjectStore {
  return {
    linkPrefix: store.linkPrefix,
    locate: (key) => store.locate(key),
    get: (key) => store.get(key),
    list: (prefix) => store.list(prefix),
    folders: (prefix) => store.folders(prefix),
    delete: (keys) => store.delete(keys),
    ...writes,
  };
}

/** The store itself, as `--store` takes it. */
export function locationOf(store: ObjectStore): string {
  return store.locate("").replace(/(?<=.)\/$/, "");
}

export async function keysUnder(store: ObjectStore, prefix: string): Promise<string[]> {
  return (await store.list(prefix)).map(({ key }) => key);
}

/**
 * Writes an object unless it has changed since it was read. When a write works and its reply is lost, the retry is
 * refused because of that very write, so only reading back tells. A body must differ from any rival's.
 *
 * @param etag As it was read; null if there was no such object.
 * @returns Undefined if another writer came first. The new ETag is null if another has already followed.
 */
export async function replace(
  store: ObjectStore,
  key: string,
  body: Uint8Array | string,
  etag: string | null,
): Promise<{ etag: string | null } | undefined> {
  const accepted = await store.put(key, body, etag === null ? { ifAbsent: true } : { ifMatch: etag });
  const stored = await store.get(key);
  if (stored && Buffer.from(body).equals(stored.body)) return { etag: stored.etag };
  return accepted ? { etag: null } : undefined;
}

/** A file or a folder is there and cannot be read, and trying again will not help. */
export class CannotOpen extends Refusal {
  override readonly name = "CannotOpen";

  constructor(
    place: string,
    readonly reason: string,
  ) {
    super(`${place} cannot be opened (${reason}).`);
  }
}

/** Another writer came first, or an input was rewritten meanwhile. Begin again. */
export class Superseded extends Error {
  override readonly name = "Superseded";
}
