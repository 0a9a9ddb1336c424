import { createHash } from "node:crypto";
import type { ObjectStore, WriteCondition } from "../../lib/store/object-store.js";

/** A store with S3's rules. `before` and `after` run around every call, to delay it or to throw. */
export class MemoryStore implements ObjectStore {
  readonly linkPrefix = "";
  before = async (_call: string, _key: string) => {};
  after = async (_call: string, _key: string) => {};

  constructor(readonly objects = new Map<string, Buffer>()) {}

  /** The objects as they are now, in a store with no hooks. */
  copy = () => new MemoryStore(new Map(this.objects));

  locate = (key: string) => key;

  get = (key: string) =>
    this.#call("get", key, () => {
      const body = this.objects.get(key);
      return body && { body, etag: etagOf(body) };
    });

  put = (key: string, body: Uint8Array | string, condition?: WriteCondition) =>
    this.#call("put", key, () => {
      const old = this.objects.get(key);
      if (condition && ("ifMatch" in condition ? !old || etagOf(old) !== condition.ifMatch : old)) return false;
      this.objects.set(key, Buffer.from(body));
      return true;
    });

  list = (prefix: string) =>
    this.#call("list", prefix, () =>
      [...this.objects]
        .filter(([key]) => key.startsWith(prefix))
        .sort(([a], [b]) => (a < b ? -1 : 1))
        .map(([key, body]) => ({ key, size: body.length, version: etagOf(body) })),
    );

  folders = async (prefix: string) => {
    const paths = (await this.list(prefix)).map(({ key }) => key.slice(prefix.length).split("/"));
    return [...new Set(paths.filter((path) => path.length > 1).map(([folder]) => folder))];
  };

  delete = (keys: readonly string[]) =>
    this.#call("delete", keys.join(), () => {
      for (const key of keys) this.objects.delete(key);
    });

  async #call<T>(call: string, key: string, work: () => T): Promise<T> {
    await this.before(call, key);
    const result = work();
    await this.after(call, key);
    return result;
  }
}

function etagOf(body: Buffer) {
  return createHash("md5").update(body).digest("hex");
}
