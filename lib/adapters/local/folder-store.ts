import { type Dirent, existsSync, mkdirSync, readdirSync, readFileSync, renameSync, statSync } from "node:fs";
import { mkdir, rm, rmdir, writeFile } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import { own, sortedBy } from "../../core/collections.js";
import { codeOf, invariant } from "../../core/errors.js";
import { sha256 } from "../../core/hash.js";
import {
  CannotOpen,
  type ListedObject,
  type ObjectStore,
  type StoredObject,
  type WriteCondition,
} from "../../store/object-store.js";
import { exclusively } from "./folder-lock.js";
import { removeAbandoned, temporaryName } from "./temporary.js";
import { writeFailure } from "./write-failure.js";

const PARTIAL = ".partial-";
const MOVE_ATTEMPTS = 20;
const LASTING_FAULTS: Readonly<Record<string, string>> = {
  EACCES: "permission denied",
  EPERM: "permission denied",
  EISDIR: "it is a folder",
  ELOOP: "its links form a loop",
  ENAMETOOLONG: "its path is too long",
  EIO: "the disk gives an error",
};

/**
 * A folder with S3's guarantees: a write is whole or absent, and of two conditional writes one wins.
 * Reads block: a month is thousands of small files, and handing each to another thread costs more than reading it.
 */
export class FolderStore implements ObjectStore {
  readonly linkPrefix = "";
  readonly #root: string;
  #swept: Promise<void> | undefined;

  constructor(root: string) {
    this.#root = resolve(root);
  }

  locate(key: string): string {
    invariant(!key.split(/[/\\]/).includes(".."), `the key "${key}" leaves the store`);
    return join(this.#root, key);
  }

  async get(key: string): Promise<StoredObject | undefined> {
    const body = unlessMissing(this.locate(key), (path) => readFileSync(path));
    if (!body) return undefined;
    return {
      body,
      get etag() {
        return sha256(body);
      },
    };
  }

  async put(key: string, body: Uint8Array | string, condition?: WriteCondition): Promise<boolean> {
    const path = this.locate(key);
    // The partial file stays out of the target's folder, where a manifest must be alone.
    const partial = join(this.#root, temporaryName(PARTIAL));
    const publish = (): boolean => {
      if (condition && !holds(path, condition)) return false;
      move(partial, path);
      return true;
    };
    this.#swept ??= removeAbandoned(this.#root, PARTIAL);
    await this.#swept;
    try {
      await mkdir(this.#root, { recursive: true });
      await writeFile(partial, body, { flag: "wx", flush: true });
      return condition ? await exclusively(this.#root, publish) : publish();
    } catch (error) {
      throw writeFailure(path, error);
    } finally {
      await rm(partial).catch(() => undefined);
    }
  }

  async list(prefix: string): Promise<ListedObject[]> {
    return sortedBy(this.#filesUnder(prefix), (object) => object.key);
  }

  async folders(prefix: string): Promise<string[]> {
    return this.#entries(prefix)
      .flatMap((each) => (each.isFile() ? [] : [each.name]))
      .sort();
  }

  async delete(keys: readonly string[]): Promise<void> {
    for (const key of keys) await rm(this.locate(key), { force: true });
    for (const folder of new Set(keys.map((key) => dirname(this.locate(key))))) await this.#prune(folder);
  }

  #filesUnder(prefix: string): ListedObject[] {
    return this.#entries(prefix).flatMap(({ name }) => {
      const key = prefix + name;
      const info = unlessMissing(this.locate(key), (path) => statSync(path, { bigint: true }));
      if (info?.isDirectory()) return this.#filesUnder(`${key}/`);
      // Reading a pipe or a device might never end.
      if (!info?.isFile()) return [];
      return { key, size: Number(info.size), version: `${info.size}-${info.mtimeNs}-${info.ctimeNs}` };
    });
  }

  #entries(prefix: string): Dirent[] {
    const entries = unlessMissing(this.locate(prefix), (path) => readdirSync(path, { withFileTypes: true }));
    return (entries ?? []).filter(({ name }) => !name.startsWith("."));
  }

  /** Removes a folder and its parents for as long as they are empty. */
  async #prune(folder: string): Promise<void> {
    for (let path = folder; path.length > this.#root.length; path = dirname(path)) {
      try {
        await rmdir(path);
      } catch {
        return;
      }
    }
  }
}

function holds(path: string, condition: WriteCondition): boolean {
  if (!("ifMatch" in condition)) return !existsSync(path);
  return unlessMissing(path, () => sha256(readFileSync(path))) === condition.ifMatch;
}

/** Another process's `delete` can prune the folder between its making and the move. */
function move(from: string, to: string): void {
  for (let attempt = 1; ; attempt++) {
    try {
      mkdirSync(dirname(to), { recursive: true });
      renameSync(from, to);
      return;
    } catch (error) {
      if (codeOf(error) !== "ENOENT" || attempt === MOVE_ATTEMPTS) throw error;
    }
  }
}

function unlessMissing<T>(path: string, read: (path: string) => T): T | undefined {
  try {
    return read(path);
  } catch (error) {
    if (codeOf(error) === "ENOENT" || codeOf(error) === "ENOTDIR") return undefined;
    const reason = own(LASTING_FAULTS, String(codeOf(error)));
    throw reason ? new CannotOpen(path, reason) : error;
  }
}
