import { sortedBy } from "../../core/collections.js";
import type { ListedObject, ObjectStore, StoredObject } from "../../store/object-store.js";

/** Reads through to a store, and keeps every write to itself: a what-if runs on it and changes nothing. */
export class ScratchStore implements ObjectStore {
  readonly linkPrefix = "";

  constructor(
    private readonly base: ObjectStore,
    private readonly scratch: ObjectStore,
  ) {}

  locate(key: string): string {
    return this.base.locate(key);
  }

  async get(key: string): Promise<StoredObject | undefined> {
    return (await this.scratch.get(key)) ?? this.base.get(key);
  }

  /** No one else writes here, so a condition on the base store's version has nothing to guard. */
  put(key: string, body: Uint8Array | string): Promise<boolean> {
    return this.scratch.put(key, body);
  }

  async list(prefix: string): Promise<ListedObject[]> {
    const objects = [...(await this.base.list(prefix)), ...(await this.scratch.list(prefix))];
    return sortedBy(new Map(objects.map((object) => [object.key, object])).values(), (object) => object.key);
  }

  async folders(prefix: string): Promise<string[]> {
    return [...new Set([...(await this.base.folders(prefix)), ...(await this.scratch.folders(prefix))])].sort();
  }

  delete(keys: readonly string[]): Promise<void> {
    return this.scratch.delete(keys);
  }
}
