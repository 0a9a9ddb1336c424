import { createHash } from "node:crypto";
import { gunzipSync, gzipSync } from "node:zlib";
import { messageOf, Refusal } from "../core/errors.js";
import { amountOf, formatExact } from "../core/money.js";
import type { ObjectStore } from "../pipeline/ports.js";

const FORMAT = 1;
const MONEY = "$usd";

/** A stored file that never changes. */
export interface FileRef {
  readonly key: string;
  readonly sha256: string;
}

/** A file that a run names is gone: the run has been superseded and cleaned up, or the store is damaged. */
export class MissingFile extends Refusal {
  override readonly name = "MissingFile";

  constructor(place: string) {
    super(`${place} is missing from the store. Restore it from a backup or from the bucket's earlier versions.`);
  }
}

export function sha256(content: Uint8Array | string): string {
  return createHash("sha256").update(content).digest("hex");
}

/** JSON in which amounts keep every digit. */
export function toJson(value: unknown): string {
  return JSON.stringify(value, (_, each) => (typeof each === "bigint" ? { [MONEY]: formatExact(each) } : each));
}

/** A value as gzipped JSON, with a format number. */
export function encode(value: object): Uint8Array {
  return gzipSync(toJson({ format: FORMAT, ...value }), { level: 3 });
}

/** Reads what `encode` wrote. Its shape is trusted: the store has no other writer, and a run's files are hashed. */
export function decode<T>(bytes: Uint8Array, place: string): T {
  let text: string;
  try {
    text = gunzipSync(bytes).toString();
  } catch (error) {
    throw new Refusal(`${place} is damaged (${messageOf(error)}). Restore it from a backup.`);
  }
  const value = JSON.parse(text);
  if (value.format !== FORMAT) {
    throw new Refusal(`${place} has format ${value.format}, which a newer gpuledger wrote. Upgrade to read it.`);
  }
  reviveMoney(value);
  return value;
}

/** A walk afterwards is several times faster than a reviver, which is called for every value. */
function reviveMoney(holder: unknown[] | Record<string, unknown>): void {
  if (Array.isArray(holder)) {
    for (let index = 0; index < holder.length; index++) {
      const value = holder[index];
      if (isHolder(value)) holder[index] = revived(value);
    }
    return;
  }
  for (const key in holder) {
    const value = holder[key];
    if (isHolder(value)) holder[key] = revived(value);
  }
}

function revived(value: Record<string, unknown>): unknown {
  const amount = value[MONEY];
  if (typeof amount === "string") return amountOf(amount);
  reviveMoney(value);
  return value;
}

function isHolder(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null;
}

/**
 * Writes a file under a name that holds its hash, so that a late repeat of a stage cannot change what a run names.
 *
 * @param name Such as `2026-10-17.ledger.parquet`; the hash goes before the first dot.
 */
export async function putFile(store: ObjectStore, folder: string, name: string, bytes: Uint8Array): Promise<FileRef> {
  const hash = sha256(bytes);
  const key = folder + name.replace(".", `.${hash.slice(0, 12)}.`);
  await store.put(key, bytes);
  return { key, sha256: hash };
}

export async function getBytes(store: ObjectStore, key: string): Promise<Uint8Array> {
  const object = await store.get(key);
  if (!object) throw new MissingFile(store.locate(key));
  return object.body;
}

/** Reads a file and checks its hash. */
export async function getFile(store: ObjectStore, file: FileRef): Promise<Uint8Array> {
  const bytes = await getBytes(store, file.key);
  if (sha256(bytes) !== file.sha256) {
    throw new Refusal(`${store.locate(file.key)} has changed since it was written. Restore it from a backup.`);
  }
  return bytes;
}

export async function getDocument<T>(store: ObjectStore, file: FileRef | string): Promise<T> {
  if (typeof file === "string") return decode(await getBytes(store, file), store.locate(file));
  return decode(await getFile(store, file), store.locate(file.key));
}
