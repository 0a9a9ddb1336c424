import { setMaxListeners } from "node:events";
import { messageOf } from "../../core/errors.js";
import { formatMinute, formatTime, HOUR, hourStart, type Instant, type Interval } from "../../core/time.js";
import { dcgmRecords } from "../dcgm/rows.js";
import { Fleet } from "../fleet.js";
import { type ClusterExports, encodeHour, type HourFiles } from "../hour-files.js";
import type { Endpoint } from "../http.js";
import { neuronRecords } from "../neuron/rows.js";
import type { Progress } from "../progress.js";
import { type SourceSettings, warnIfNoReadings } from "../settings.js";
import { KubernetesClient } from "./client.js";
import { WatchedCluster } from "./cluster.js";
import { Informer, type Pace, pause } from "./informer.js";
import { type ExporterPods, Scraper } from "./scraper.js";
import { watchedKinds } from "./watched-kinds.js";

/** How many finished hours wait in memory for a store that is down. */
const MOST_UNSENT = 48;
const RETRY_SECONDS = 60;

export interface WatchSettings extends SourceSettings, ExporterPods {
  readonly pace: Pace;
}

/** Follows a cluster through its API, and writes each hour that it saw from beginning to end. */
export class Watcher {
  readonly #stop = new AbortController();
  readonly #cluster: WatchedCluster;
  /** An hour is whole only if these saw all of it. */
  readonly #informers: readonly Informer[];
  readonly #optional: readonly Informer[];
  readonly #scraper: Scraper | undefined;
  readonly #unsent: HourFiles[] = [];
  #nextTry: Instant = 0;
  #until: Instant = Number.POSITIVE_INFINITY;

  constructor(
    endpoint: Endpoint,
    private readonly settings: WatchSettings,
    private readonly exports: ClusterExports,
    private readonly progress: Progress,
  ) {
    const stop = this.#stop.signal;
    setMaxListeners(0, stop);
    const { pace, maxGap, dcgm } = settings;
    const watching = { client: new KubernetesClient(endpoint, stop), pace, maxGap, stop, log: progress.log };
    this.#cluster = new WatchedCluster(settings);
    const all = watchedKinds(this.#cluster).map((kind) => new Informer(kind, watching));
    this.#informers = all.filter(({ kind }) => !kind.isOptional);
    this.#optional = all.filter(({ kind }) => kind.isOptional);
    this.#scraper = dcgm && new Scraper(this.#cluster, dcgm, settings, progress.warn);
  }

  /** Ends the run once every hour that ends by this time is dealt with. */
  stopAfter(instant: Instant): void {
    this.#until = Math.min(this.#until, instant);
  }

  /** What is wrong from the start, such as a missing permission, ends the run. What goes wrong later is retried. */
  async run(): Promise<void> {
    const { pace } = this.settings;
    await this.exports.observedHours(pace.now(), pace.now());
    for (const informer of this.#informers) await informer.list();
    const began = Math.max(...this.#informers.map(({ heardUntil }) => heardUntil));
    const first = hourStart(began + HOUR - 1);
    this.progress.log(`Watching. The first whole hour begins at ${formatMinute(first)}, and is written when it ends.`);
    const background = [...[...this.#informers, ...this.#optional].map((each) => each.follow()), this.#scrape()];
    try {
      await this.#writeHours(hourStart(began));
    } finally {
      this.#stop.abort();
      await Promise.all(background);
    }
  }

  async #writeHours(first: Instant): Promise<void> {
    const { pace } = this.settings;
    for (let hour = { start: first, end: first + HOUR }; hour.end <= this.#until; ) {
      if (this.#isSettled(hour)) {
        this.#close(hour);
        hour = { start: hour.end, end: hour.end + HOUR };
      } else {
        await pause(pace.pauseSeconds, this.#stop.signal);
      }
      if (pace.now() >= this.#nextTry) await this.#send();
    }
    if (this.#nextTry > 0) await this.#send();
  }

  /** Whether every watch has been heard from since the hour ended, or has been silent for too long to wait for. */
  #isSettled({ end }: Interval): boolean {
    const now = this.settings.pace.now();
    return now >= end && this.#informers.every((each) => each.heardUntil >= end || each.isOverdue(now));
  }

  #close(hour: Interval): void {
    const readings = this.#scraper?.take(hour.start);
    const reason = this.#whyUnobserved(hour);
    if (reason) {
      this.progress.add(hour.start, { status: "unobserved", reason });
    } else {
      const { warn } = this.progress;
      const fleet = new Fleet(this.#cluster.observe(hour, warn), warn);
      const records = fleet.records(
        readings ? [...dcgmRecords(readings.dcgm, fleet, warn), ...neuronRecords(readings.neuron, fleet, warn)] : [],
      );
      warnIfNoReadings(records, this.settings, warn);
      this.#unsent.push(encodeHour(hour.start, records));
      if (this.#unsent.length > MOST_UNSENT) this.#unsent.shift();
    }
    this.#cluster.forgetBefore(hour);
  }

  #whyUnobserved(hour: Interval): string | undefined {
    const [gap] = this.#informers.flatMap((informer) => informer.gapIn(hour) ?? []);
    if (!gap) return undefined;
    if (!Number.isFinite(gap.start))
      return `The collector began at ${formatTime(gap.end)}, and saw only part of the hour.`;
    const until = Number.isFinite(gap.end) ? ` to ${formatTime(gap.end)}` : " on";
    return `The Kubernetes API told nothing of ${gap.kind} from ${formatTime(gap.start)}${until}.`;
  }

  async #send(): Promise<void> {
    try {
      for (const files of [...this.#unsent]) {
        await this.exports.write(files);
        this.#unsent.shift();
        this.progress.add(files.hour, { status: "written", records: files.counts });
      }
      this.#nextTry = 0;
    } catch (error) {
      for (const { hour } of this.#unsent) this.progress.add(hour, { status: "failed", reason: messageOf(error) });
      this.#nextTry = this.settings.pace.now() + RETRY_SECONDS;
    }
  }

  async #scrape(): Promise<void> {
    const { pace } = this.settings;
    const stop = this.#stop.signal;
    for (let last = Number.NaN; this.#scraper && !stop.aborted; await pause(pace.pauseSeconds, stop)) {
      const round = Math.floor(pace.now() / pace.scrapeSeconds) * pace.scrapeSeconds;
      if (round !== last) await this.#scraper.scrape(round, stop);
      last = round;
    }
  }
}
