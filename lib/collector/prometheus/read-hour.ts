import type { Instant } from "../../core/time.js";
import { Fleet } from "../fleet.js";
import type { QuotaLimit, Warn } from "../observation.js";
import type { HourRecords } from "../records.js";
import { type Settings, warnIfUnread } from "../settings.js";
import { warnOfHidden } from "./allowlist.js";
import type { Prometheus } from "./client.js";
import { ReportedCards } from "./dcgm.js";
import { HourQueries, lastValue } from "./hour-queries.js";
import { readNodes } from "./nodes.js";
import { PodReader } from "./pods.js";
import { stated } from "./promql.js";
import { Scrapes } from "./scrapes.js";

export interface PrometheusSource {
  readonly prometheus: Prometheus;
  /** PromQL matchers that pick out the cluster. */
  readonly selector: readonly string[];
}

/** @throws Unobserved when kube-state-metrics does not account for the whole hour. */
export async function readHour(
  source: PrometheusSource,
  hour: Instant,
  settings: Settings,
  warn: Warn,
): Promise<HourRecords> {
  const queries = new HourQueries(source.prometheus, source.selector, hour, settings.maxGap);
  const scrapes = await Scrapes.of("kube_node_info", queries);
  scrapes.assertWholeHour();
  const cards = await ReportedCards.of(queries, settings.dcgm);
  const nodes = await readNodes(queries, scrapes, cards.hosts);
  const quotas = await readQuotas(queries);
  if (nodes.states.length === 0)
    return new Fleet({ hour: queries.hour, nodes: [], pods: [], quotas }, warn).records([]);

  const reader = new PodReader(queries, settings, warn);
  const pods = await reader.read(nodes, scrapes);
  const states = nodes.states.map((node) => cards.withMigLabels(node));
  const fleet = new Fleet({ hour: queries.hour, nodes: states, pods, quotas }, warn);
  await warnOfHidden(fleet, queries, settings, warn);
  if (reader.sawClaims || cards.sawClaims) {
    warn(
      "claims-hidden",
      "Pods here hold devices through ResourceClaims, which kube-state-metrics does not describe, so GPUs held that " +
        "way count as idle. Collect from the Kubernetes API: --kubernetes, or source=kubernetes in the chart.",
    );
  }
  const records = fleet.records(await cards.records(fleet, warn));
  warnIfUnread(records, settings, warn);
  return records;
}

async function readQuotas(queries: HourQueries): Promise<QuotaLimit[]> {
  const hard = queries.select("kube_resourcequota", 'type="hard"', 'resource=~".*(nvidia|amd).com.*"');
  const series = await queries.over(queries.inStep(hard, 300), queries.hour, 300);
  return series.map((each) => ({
    namespace: stated(each.labels, "namespace"),
    resource: each.labels.resource ?? "",
    hard: lastValue(each),
  }));
}
