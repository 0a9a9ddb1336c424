// Decides how far counters rose in an hour, for each product and team.

import { entry, groupBy, keyOf, total } from "../../core/collections.js";
import { printable } from "../../core/input/text.js";
import type { Interval } from "../../core/time.js";
import type { Labels } from "../../domain/policy/labels.js";
import type { Counter } from "../counters.js";
import { pickLabels } from "../labels.js";
import type { Warn } from "../observation.js";
import type { ExportedUnits } from "../records.js";
import type { TimeSeries } from "./client.js";
import { type HourQueries, SCRAPE_STEP } from "./hour-queries.js";

/** Copies of one series differ in these: by a pair of Prometheus servers, or by two monitors of one address. */
const OF_SERVER = ["prometheus", "prometheus_replica", "replica", "__replica__"];
const OF_MONITOR = ["job", "service", "endpoint", "container"];

export async function readUnits(
  queries: HourQueries,
  counters: readonly Counter[],
  warn: Warn,
): Promise<ExportedUnits[]> {
  const span = { start: queries.window.start, end: queries.hour.end };
  const rows = new Map<string, ExportedUnits>();
  for (const counter of new Map(counters.map((each) => [JSON.stringify(each), each])).values()) {
    const { metric, name, matchers } = counter;
    const all = await queries.timeline(queries.select(name, ...matchers), SCRAPE_STEP, span);
    const series = all.filter(({ labels }) => cellOf(counter.product, labels));
    if (series.length === 0 || series.length < all.length) {
      const lack =
        all.length === 0 ? `Prometheus has no ${name}` : `Series of ${name} lack the label ${counter.product}`;
      warn("no-units", `${lack}, so those ${metric} are not counted. Check --units, and that the server is scraped.`);
    }
    const cellsOf = ({ labels }: TimeSeries) => ({
      product: cellOf(counter.product, labels),
      team: cellOf(counter.team, labels),
    });
    for (const copies of groupBy(series, (each) => JSON.stringify([cellsOf(each), identityOf(each)])).values()) {
      const { product, team } = cellsOf(copies[0]);
      const row = entry(rows, keyOf(product, team, metric), () => ({ product, team, metric, quantity: 0 }));
      row.quantity += Math.max(...copies.map((copy) => riseIn(copy, queries.hour)));
    }
  }
  return [...rows.values()];
}

function cellOf(column: string | undefined, labels: Labels): string {
  return printable((column?.startsWith('"') ? column.slice(1, -1) : (labels[column ?? ""] ?? "")).trim());
}

function identityOf({ labels }: TimeSeries): Labels {
  return pickLabels(labels, (key) => !OF_SERVER.includes(key) && !(labels.instance && OF_MONITOR.includes(key)));
}

/** Each rise belongs to the hour of the sample that shows it, so hours add up exactly, as `increase` does not. */
function riseIn({ points }: TimeSeries, hour: Interval): number {
  const samples = points.filter(([, value]) => Number.isFinite(value) && value >= 0);
  return total(samples.entries(), ([index, [time, value]]) => {
    const before = samples[index - 1]?.[1] ?? value;
    // A counter falls only when its server has started again from zero.
    return time < hour.start ? 0 : value < before ? value : value - before;
  });
}
