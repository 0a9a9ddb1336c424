import { type Instant, MINUTE } from "../../core/time.js";
import { Fleet } from "../fleet.js";
import type { QuotaLimit, Warn } from "../observation.js";
import type { ExportedHour } from "../records.js";
import { type SourceSettings, warnIfNoReadings } from "../settings.js";
import { warnOfHiddenLabels } from "./allowlist.js";
import { ReportedCards } from "./dcgm.js";
import { HourQueries, lastValue, type PrometheusSource } from "./hour-queries.js";
import { readNeuron } from "./neuron.js";
import { NODE_INFO, readNodes } from "./nodes.js";
import { readPods } from "./pods.js";
import { originalLabel } from "./promql.js";
import { Scrapes } from "./scrapes.js";
import { assertAllShards } from "./shards.js";
import { readUnits } from "./units.js";

/** @throws Unobserved when kube-state-metrics does not account for the whole hour. */
export async function readHour(
  source: PrometheusSource,
  hour: Instant,
  settings: SourceSettings,
  warn: Warn,
): Promise<ExportedHour> {
  const queries = new HourQueries(source, hour, settings.maxGap);
  const records = await readFleet(queries, settings, warn);
  return { ...records, units: settings.units && (await readUnits(queries, settings.units, warn)) };
}

async function readFleet(queries: HourQueries, settings: SourceSettings, warn: Warn): Promise<ExportedHour> {
  const scrapes = await Scrapes.of(NODE_INFO, queries);
  scrapes.assertWholeHour();
  const cards = await ReportedCards.of(queries, settings.dcgm);
  const nodes = await readNodes(queries, scrapes, cards.hosts);
  await assertAllShards(queries, nodes.nodeLabel, warn);
  const quotas = await readQuotas(queries);
  if (nodes.states.length === 0)
    return new Fleet({ hour: queries.hour, nodes: [], pods: [], listedPods: new Set(), quotas }, warn).records([]);

  const { sawClaims, ...pods } = await readPods(queries, nodes, scrapes, settings, warn);
  const states = nodes.states.map((node) => cards.withMigLabels(node));
  const fleet = new Fleet({ hour: queries.hour, nodes: states, ...pods, quotas }, warn);
  await warnOfHiddenLabels(fleet, queries, settings, warn);
  if (sawClaims || cards.sawClaims) {
    warn(
      "claims-hidden",
      "Pods here hold devices through ResourceClaims, which kube-state-metrics does not describe, so GPUs held that " +
        "way count as idle. Collect from the Kubernetes API: --kubernetes, or source=kubernetes in the chart.",
    );
  }
  const neuron = settings.dcgm ? await readNeuron(queries, fleet, settings.dcgm, warn) : [];
  const records = fleet.records([...(await cards.records(fleet, warn)), ...neuron]);
  warnIfNoReadings(records, settings, warn);
  return records;
}

async function readQuotas(queries: HourQueries): Promise<QuotaLimit[]> {
  const hard = queries.select("kube_resourcequota", 'type="hard"', 'resource=~".*(nvidia|amd).com.*"');
  const series = await queries.timeline(hard, 5 * MINUTE, queries.hour);
  return series.map((each) => ({
    namespace: originalLabel(each.labels, "namespace"),
    resource: each.labels.resource ?? "",
    hard: lastValue(each),
  }));
}
