import { setTimeout as sleep } from "node:timers/promises";
import { messageOf } from "../../core/errors.js";
import { type Instant, type Interval, overlapSeconds } from "../../core/time.js";
import type { Archive } from "./archive.js";
import { ApiError, type Collection, type KubernetesClient } from "./client.js";

/** The watcher's clock and intervals. */
export interface Pace {
  now(): Instant;
  /** How long one watch request lasts. Its clean end is the proof that nothing was missed. */
  readonly watchSeconds: number;
  /** The least time between requests, and between checks for an hour to write. */
  readonly pauseSeconds: number;
  readonly scrapeSeconds: number;
}

export interface WatchedKind {
  /** For messages: `pods`. */
  readonly name: string;
  /** Undefined while the cluster does not serve this kind. */
  locate(client: KubernetesClient): Promise<Collection | undefined>;
  readonly archive: Archive<unknown>;
  /** It adds only names. The cluster may lack it and the role may forbid it, and no hour is lost for that. */
  readonly isOptional?: boolean;
}

export interface InformerSettings {
  readonly client: KubernetesClient;
  readonly pace: Pace;
  readonly maxGap: number;
  readonly stop: AbortSignal;
  log(line: string): void;
}

/** Where a watch resumes. */
type Position = { readonly collection: Collection; version: string };

const LONGEST_PAUSES = { required: 15, optional: 300 };

/** Follows one kind of object, and records the times in which it may have missed a change. */
export class Informer {
  /** Everything that happened before this has been heard. */
  heardUntil: Instant = Number.NEGATIVE_INFINITY;
  #gaps: Interval[] = [];
  #position: Position | undefined;

  constructor(
    readonly kind: WatchedKind,
    private readonly settings: InformerSettings,
  ) {}

  /** Why the interval was not seen whole, if it was not. */
  gapIn(interval: Interval): (Interval & { readonly kind: string }) | undefined {
    this.#gaps = this.#gaps.filter(({ end }) => end > interval.start);
    const since = { start: this.heardUntil, end: Number.POSITIVE_INFINITY };
    const gap = [...this.#gaps, since].find((each) => overlapSeconds(each, interval) > 0);
    return gap && { ...gap, kind: this.kind.name };
  }

  /** Whether it has been silent for longer than `--max-gap` allows. */
  isOverdue(now: Instant): boolean {
    return now - this.heardUntil > this.settings.maxGap + this.settings.pace.watchSeconds;
  }

  /** Reads all objects anew. */
  async list(): Promise<void> {
    const { client, pace } = this.settings;
    const { archive, locate } = this.kind;
    const collection = await locate(client);
    const began = pace.now();
    const listed = new Set<string>();
    const version = collection && (await client.list(collection, (object) => listed.add(archive.seen(object, began))));
    archive.keepOnly(listed, began);
    this.#position = collection && version ? { collection, version } : undefined;
    this.#heard(began);
  }

  /** Runs until stopped, whatever fails. */
  async follow(): Promise<void> {
    const { pace, stop, log } = this.settings;
    for (let failures = 0; !stop.aborted; ) {
      let pauses = 1;
      try {
        await (this.#position ? this.#watch(this.#position) : this.list());
        failures = 0;
        if (!this.#position) pauses = pace.watchSeconds / pace.pauseSeconds;
      } catch (error) {
        // 410: the version is too old to resume from. 404: an upgrade has retired this version of the API.
        const mustList = error instanceof ApiError && (error.status === 410 || error.status === 404);
        if (mustList || failures >= 3) this.#position = undefined;
        if (!mustList && !stop.aborted && failures === 0)
          log(`Watching ${this.kind.name} failed; retrying. ${messageOf(error)}`);
        pauses = Math.min(2 ** failures++, LONGEST_PAUSES[this.kind.isOptional ? "optional" : "required"]);
      }
      await pause(pauses * pace.pauseSeconds, stop);
    }
  }

  async #watch(position: Position): Promise<void> {
    const { client, pace } = this.settings;
    const { archive } = this.kind;
    await client.watch(position.collection, position.version, pace.watchSeconds, (event) => {
      if (event.type === "DELETED") archive.deleted(event.object, pace.now());
      else if (event.type !== "BOOKMARK") archive.seen(event.object, pace.now());
      position.version = event.resourceVersion;
    });
    this.#heard(pace.now());
  }

  /** A long silence is a gap even if the watch resumes, since a deletion in it gets the time of its arrival. */
  #heard(now: Instant): void {
    if (this.isOverdue(now)) this.#gaps.push({ start: this.heardUntil, end: now });
    this.heardUntil = now;
  }
}

/** Sleeps, but no longer than until it is stopped. */
export async function pause(seconds: number, stop: AbortSignal): Promise<void> {
  await sleep(seconds * 1000, undefined, { signal: stop }).catch(() => {});
}
