import { randomUUID } from "node:crypto";
import type { Instant } from "../core/time.js";
import { lastWeek } from "../domain/alerts/weekly.js";
import { WATCH_STATE_KEY } from "./layout.js";
import { type ObjectStore, replace, Superseded } from "./object-store.js";
import { WATCH_STATE, type WatchState } from "./schemas/watch.js";

/** The watch's state as one run has it. */
export class StateFile {
  private constructor(
    private readonly store: ObjectStore,
    readonly state: WatchState,
    private etag: string | null,
  ) {}

  static async open(store: ObjectStore, now: Instant): Promise<StateFile> {
    const stored = await WATCH_STATE.find(store, WATCH_STATE_KEY);
    const fresh = {
      startedAt: now,
      asOf: now,
      judgedAt: null,
      clusters: [],
      alerts: [],
      pools: [],
      summarized: lastWeek(now),
      messages: [],
    };
    return new StateFile(store, stored?.value ?? fresh, stored?.etag ?? null);
  }

  /** @throws Superseded if another run has written the state since this one read it. */
  async save(state: WatchState): Promise<void> {
    const body = WATCH_STATE.encode({ ...state, write: randomUUID() });
    const written = await replace(this.store, WATCH_STATE_KEY, body, this.etag);
    if (!written) throw new Superseded(`Another watch has written ${this.store.locate(WATCH_STATE_KEY)}.`);
    // If it has been replaced already, the old tag makes the next write fail, as it should.
    this.etag = written.etag ?? this.etag;
  }
}
