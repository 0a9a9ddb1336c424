import { randomUUID } from "node:crypto";
import type { Instant } from "../core/time.js";
import type { ClusterHistory } from "../domain/alerts/history/cluster.js";
import type { TrackedAlert } from "../domain/alerts/lifecycle.js";
import { lastWeek } from "../domain/alerts/weekly.js";
import type { Message } from "../pipeline/mail/notifier.js";
import type { ObjectStore } from "../pipeline/ports.js";
import { decode, encode } from "./files.js";

export const WATCH_PREFIX = "alerts/";
export const STATE_KEY = `${WATCH_PREFIX}state.json.gz`;

/** All that the watch remembers. It is one object, so that an alert's state and its message are written together. */
export interface WatchState {
  readonly startedAt: Instant;
  /** The latest time that a run stood at. */
  readonly asOf: Instant;
  readonly clusters: readonly ClusterHistory[];
  readonly alerts: readonly TrackedAlert[];
  /** The start of the latest week that has had its summaries. */
  readonly summarized: Instant;
  /** The messages of the run that wrote this. Whoever replaces it must first have queued them. */
  readonly messages: readonly Message[];
}

/** Another run has written the state since this one read it. */
export class Overtaken extends Error {
  override readonly name = "Overtaken";
}

/** The state as one run has it. */
export class StateFile {
  private constructor(
    private readonly store: ObjectStore,
    readonly state: WatchState,
    private etag: string | undefined,
  ) {}

  static async open(store: ObjectStore, now: Instant): Promise<StateFile> {
    const stored = await store.get(STATE_KEY);
    if (stored) return new StateFile(store, decode<WatchState>(stored.body, store.locate(STATE_KEY)), stored.etag);
    const fresh = { startedAt: now, asOf: now, clusters: [], alerts: [], summarized: lastWeek(now), messages: [] };
    return new StateFile(store, fresh, undefined);
  }

  /** @throws Overtaken */
  async save(state: WatchState): Promise<void> {
    const bytes = encode({ ...state, write: randomUUID() });
    const done = await this.store.put(STATE_KEY, bytes, this.etag ? { ifMatch: this.etag } : { ifAbsent: true });
    // A write whose reply was lost is retried, and then refused because it worked. Only reading back tells.
    const stored = await this.store.get(STATE_KEY);
    if (stored && Buffer.compare(stored.body, bytes) === 0) this.etag = stored.etag;
    // If it worked and has been replaced already, the old tag makes the next write fail, as it should.
    else if (!done) throw new Overtaken();
  }
}
