// Decides whether kube-state-metrics saw a whole hour, and when an object came and went.

import { formatTime, type Instant, type Interval, overlapSeconds } from "../../core/time.js";
import { Unobserved } from "../observation.js";
import { type HourQueries, timesOf } from "./hour-queries.js";

/** The times at which kube-state-metrics reported a metric. An object that a scrape lacks was gone by then. */
export class Scrapes {
  constructor(
    private readonly metric: string,
    private readonly times: readonly Instant[],
    private readonly queries: Pick<HourQueries, "hour" | "window" | "maxGap">,
  ) {}

  static async of(metric: string, queries: HourQueries, ...matchers: string[]): Promise<Scrapes> {
    const [series] = await queries.atEachStep(`count(${queries.lastInStep(queries.select(metric, ...matchers))})`);
    return new Scrapes(metric, series ? timesOf(series) : [], queries);
  }

  mergedWith(other: Scrapes): Scrapes {
    const times = [...new Set([...this.times, ...other.times])].sort((a, b) => a - b);
    return new Scrapes(this.metric, times, this.queries);
  }

  get isEmpty(): boolean {
    return this.times.length === 0;
  }

  /** @throws Unobserved if the metric was silent for longer than a restart explains. */
  assertWholeHour(): void {
    const { hour, maxGap } = this.queries;
    if (this.isEmpty) {
      throw new Unobserved(
        `Prometheus has no ${this.metric} for this hour. Check that it scraped kube-state-metrics then and still ` +
          "keeps the hour, and that --selector and --tenant match this cluster.",
      );
    }
    const gap = this.#gaps().find((each) => overlapSeconds(each, hour) > maxGap);
    if (gap) {
      const [from, until] = [gap.start, gap.end].map((instant) => formatTime(instant).slice(11, 19));
      throw new Unobserved(
        `Prometheus has no ${this.metric} from ${from} to ${until} UTC, so what ran then is unknown. ` +
          `Gaps of up to ${maxGap / 60} minutes are bridged; --max-gap changes that.`,
      );
    }
  }

  /** An object in the window's first scrape is taken to have been there since the window began. */
  presentFrom(firstSeen: Instant): Instant {
    return firstSeen <= (this.times[0] ?? firstSeen) ? Math.min(firstSeen, this.queries.window.start) : firstSeen;
  }

  /** The first scrape that could have shown something gone. */
  goneAt(lastSeen: Instant): Instant {
    return this.times.find((time) => time > lastSeen) ?? this.queries.window.end;
  }

  #gaps(): Interval[] {
    const { start, end } = this.queries.hour;
    const times = [Math.min(start, ...this.times), ...this.times, Math.max(end, ...this.times)];
    return times.slice(1).map((time, index) => ({ start: times[index] ?? time, end: time }));
  }
}
