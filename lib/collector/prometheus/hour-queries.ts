import { mapLimited } from "../../core/collections.js";
import { HOUR, type Instant, type Interval, MINUTE } from "../../core/time.js";
import type { Quantities } from "../../domain/usage/fields.js";
import { unmangleResource } from "../resources.js";
import type { PrometheusClient, TimeSeries } from "./client.js";

/** The resolution of start and end times that only a scrape shows. */
export const SCRAPE_STEP = 15;
const QUERIES_AT_ONCE = 3;

export interface PrometheusSource {
  readonly prometheus: PrometheusClient;
  /** PromQL matchers that pick out the cluster. */
  readonly selector: readonly string[];
}

/** Asks about one hour of one cluster. */
export class HourQueries {
  readonly hour: Interval;
  /** The hour with a margin, so that a scrape missed at its edge can be bridged. */
  readonly window: Interval;

  constructor(
    private readonly source: PrometheusSource,
    hour: Instant,
    readonly maxGap: number,
  ) {
    const margin = Math.ceil(maxGap / MINUTE) * MINUTE;
    this.hour = { start: hour, end: hour + HOUR };
    this.window = { start: hour - margin, end: hour + HOUR + margin };
  }

  /** A selector for the cluster's series of a metric. */
  select(metric: string, ...matchers: string[]): string {
    return `${metric}{${[...matchers, ...this.source.selector]}}`;
  }

  /** Each series' last sample in the window. For `atWindowEnd`. */
  lastInWindow(selector: string): string {
    return `last_over_time(${selector}[${this.window.end - this.window.start}s])`;
  }

  /**
   * Each series' last sample in a step. Unlike a bare selector it does not look back five minutes.
   * A range includes its left edge in Prometheus 2 and not in 3; the offset moves both edges off the whole
   * second, so that in either a step owns a sample at its start and none at its end.
   */
  lastInStep(selector: string, step = SCRAPE_STEP): string {
    return `last_over_time(${selector}[${step}s] offset 1ms)`;
  }

  atWindowEnd(query: string): Promise<TimeSeries[]> {
    return this.source.prometheus.instant(query, this.window.end);
  }

  /** One point for each step that has a value, timed at the step's start. */
  async atEachStep(query: string, span: Interval = this.window, step = SCRAPE_STEP): Promise<TimeSeries[]> {
    const series = await this.source.prometheus.range(query, { start: span.start + step, end: span.end }, step);
    return series.map(({ labels, points }) => ({ labels, points: points.map(([end, value]) => [end - step, value]) }));
  }

  /** Each series of a selector, with a point for each step that has a sample. */
  timeline(selector: string, step = SCRAPE_STEP, span = this.window): Promise<TimeSeries[]> {
    return this.atEachStep(this.lastInStep(selector, step), span, step);
  }

  /** Whether the cluster has any such series in the window. */
  async exists(metric: string, ...matchers: string[]): Promise<boolean> {
    return (await this.atWindowEnd(`count(${this.lastInWindow(this.select(metric, ...matchers))})`)).length > 0;
  }
}

/** Asks about each metric, and names its series. Google's managed Prometheus refuses a pattern for the name. */
export async function askOfEach(
  metrics: Iterable<string>,
  ask: (metric: string) => Promise<TimeSeries[]>,
): Promise<TimeSeries[]> {
  const answers = await mapLimited([...metrics], QUERIES_AT_ONCE, async (metric) =>
    (await ask(metric)).map(({ labels, points }) => ({ labels: { ...labels, __name__: metric }, points })),
  );
  return answers.flat();
}

export function timesOf({ points }: TimeSeries): Instant[] {
  return points.map(([time]) => time);
}

/** The amount in a series of a node's capacity or a container's requests, if its resource matters here. */
export function resourceIn(series: TimeSeries): Quantities {
  const resource = unmangleResource(series.labels.resource ?? "");
  return resource && Number.isFinite(lastValue(series)) ? { [resource]: lastValue(series) } : {};
}

export function lastValue({ points }: TimeSeries): number {
  return points.at(-1)?.[1] ?? Number.NaN;
}
