import * as z from "zod";
import { type Endpoint, excerpt, parseJson, type Reply, readBody, send, whyNoAnswer } from "../http.js";

const PAGE = 250;
const MAX_PAGE_MIB = 64;
const TIMEOUT_SECONDS = 60;

/** Some objects of one kind. */
export interface Collection {
  readonly path: string;
  readonly fieldSelector?: string;
  /** Asks the server to leave out `spec` and `status`. */
  readonly metadataOnly?: boolean;
}

export interface WatchEvent {
  readonly type: "ADDED" | "MODIFIED" | "DELETED" | "BOOKMARK";
  readonly object: unknown;
  readonly resourceVersion: string;
}

export class ApiError extends Error {
  override readonly name = "ApiError";

  /** @param status The HTTP status, or 0 for no answer. */
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

const statusSchema = z.object({ code: z.number(), message: z.string() });
const pageSchema = z.object({
  metadata: z.object({ resourceVersion: z.string(), continue: z.string().optional() }),
  items: z.array(z.unknown()).nullable(),
});
const eventSchema = z.object({
  type: z.enum(["ADDED", "MODIFIED", "DELETED", "BOOKMARK", "ERROR"]),
  object: z.unknown(),
});
const versionedSchema = z.object({ metadata: z.object({ resourceVersion: z.string() }) });
const groupSchema = z.object({ versions: z.array(z.object({ version: z.string() })) });

/** Lists and watches. The official client alone is larger than the ConfigMap that the collector ships in. */
export class KubernetesClient {
  constructor(
    private readonly endpoint: Endpoint,
    private readonly stop: AbortSignal,
  ) {}

  /** The versions in which an API group is served: none, for a group that this cluster lacks. */
  async versionsOf(group: string): Promise<string[]> {
    try {
      const { versions } = await this.#get({ path: `/apis/${group}` }, {}, (reply) => readJson(reply, groupSchema));
      return versions.map(({ version }) => version);
    } catch (error) {
      if (error instanceof ApiError && error.status === 404) return [];
      throw error;
    }
  }

  /** Passes on every object, a page at a time, and gives the version to watch from. */
  async list(collection: Collection, take: (object: unknown) => void): Promise<string> {
    for (let next = ""; ; ) {
      const parameters = { limit: String(PAGE), continue: next };
      const { metadata, items } = await this.#get(collection, parameters, (reply) => readJson(reply, pageSchema));
      for (const item of items ?? []) take(item);
      if (!metadata.continue) return metadata.resourceVersion;
      next = metadata.continue;
    }
  }

  /** Passes on every change after a version, until the server ends the watch after `seconds`. */
  watch(
    collection: Collection,
    resourceVersion: string,
    seconds: number,
    take: (event: WatchEvent) => void,
  ): Promise<void> {
    const parameters = { watch: "true", allowWatchBookmarks: "true", resourceVersion, timeoutSeconds: String(seconds) };
    return this.#get(collection, parameters, async ({ body }) => {
      let rest = "";
      for await (const chunk of body.setEncoding("utf8")) {
        const lines = (rest + chunk).split("\n");
        rest = lines.pop() ?? "";
        for (const line of lines) take(this.#event(line));
      }
      if (rest !== "") throw new Error("the watch ended in the middle of an event");
    });
  }

  #event(line: string): WatchEvent {
    const { type, object } = eventSchema.parse(JSON.parse(line));
    if (type !== "ERROR")
      return { type, object, resourceVersion: versionedSchema.parse(object).metadata.resourceVersion };
    const { code, message } = statusSchema.parse(object);
    throw this.#refusal(code, message);
  }

  async #get<T>(
    collection: Collection,
    parameters: Record<string, string>,
    read: (reply: Reply) => Promise<T>,
  ): Promise<T> {
    const url = this.endpoint.urlOf(collection.path);
    for (const [name, value] of Object.entries({ ...parameters, fieldSelector: collection.fieldSelector })) {
      if (value) url.searchParams.set(name, value);
    }
    const shape = `PartialObjectMetadata${parameters.watch ? "" : "List"}`;
    const accept = `${collection.metadataOnly ? `application/json;as=${shape};g=meta.k8s.io;v=v1,` : ""}application/json`;
    const seconds = TIMEOUT_SECONDS + Number(parameters.timeoutSeconds ?? 0);
    // `AbortSignal.any` would leave a trace on `stop` for each of the millions of requests in a watcher's life.
    const deadline = new AbortController();
    const abort = (): void => deadline.abort();
    const timer = setTimeout(abort, this.stop.aborted ? 0 : seconds * 1000);
    this.stop.addEventListener("abort", abort);
    try {
      const headers = { ...(await this.endpoint.headers()), accept };
      const reply = await send({ url, headers, ca: this.endpoint.credentials.ca, signal: deadline.signal });
      if (reply.status === 200) return await read(reply);
      const text = await readBody(reply, 1);
      throw this.#refusal(reply.status, parseJson(text, statusSchema)?.message ?? text);
    } catch (error) {
      if (error instanceof ApiError) throw error;
      throw this.#failure(0, `cannot be read: ${excerpt(whyNoAnswer(error))}.`);
    } finally {
      clearTimeout(timer);
      this.stop.removeEventListener("abort", abort);
    }
  }

  #refusal(status: number, message: string): ApiError {
    const mend =
      status === 401 || status === 403 ? "\nGive the collector a token bound to the chart's ClusterRole." : "";
    return this.#failure(status, `answered ${status}: ${excerpt(message)}${mend}`);
  }

  #failure(status: number, what: string): ApiError {
    return new ApiError(status, `The Kubernetes API at ${this.endpoint.address} ${what}`);
  }
}

async function readJson<T>(reply: Reply, schema: z.ZodType<T>): Promise<T> {
  const text = await readBody(reply, MAX_PAGE_MIB);
  const data = parseJson(text, schema);
  if (data === undefined) throw new Error(`it answered "${text.slice(0, 80)}", as no Kubernetes API would`);
  return data;
}
