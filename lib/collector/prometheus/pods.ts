import { groupBy, keyOf } from "../../core/collections.js";
import { MINUTE } from "../../core/time.js";
import type { Labels } from "../../domain/policy/labels.js";
import { clip, cut } from "../intervals.js";
import { jobOf, markPicker } from "../jobs.js";
import { gpuGroupsOf, type LabelChoice, pickChosenLabels, unmangleChosenLabels } from "../labels.js";
import { type Observation, type PodState, Unobserved, type Warn } from "../observation.js";
import { waitAndOutcome } from "../pod-life.js";
import type { VersionHistory } from "../version-history.js";
import type { TimeSeries } from "./client.js";
import type { HourQueries } from "./hour-queries.js";
import { kubernetesLabelsIn, labelHistory } from "./label-series.js";
import type { GpuNodes } from "./nodes.js";
import { POD_CLAIMS, POD_INFO, POD_PHASE, POD_REQUESTS } from "./pod-facts.js";
import { listPods, type Owners, type PodSeries, podOf, readOwners, readPodSeries } from "./pod-series.js";
import { originalLabel } from "./promql.js";
import { Scrapes } from "./scrapes.js";

export const NAMESPACE_LABELS = "kube_namespace_labels";

/**
 * The pods of an hour's GPU nodes, and whether any has a ResourceClaim.
 * @throws Unobserved if a metric is missing without which held GPUs would look idle.
 */
export async function readPods(
  queries: HourQueries,
  nodes: GpuNodes,
  nodeScrapes: Scrapes,
  choice: LabelChoice,
  warn: Warn,
): Promise<Pick<Observation, "pods" | "listedPods"> & { readonly sawClaims: boolean }> {
  const batches = await listPods(queries, nodes);
  const scrapes = await podScrapes(queries, batches.flat(), nodeScrapes);
  const historyOf = (series: readonly TimeSeries[]): VersionHistory<Labels> =>
    labelHistory(series, (labels) => unmangleChosenLabels(kubernetesLabelsIn(labels, "label_", warn), choice));
  const namespaceSeries = await queries.timeline(queries.select(NAMESPACE_LABELS), MINUTE);
  const byNamespace = groupBy(namespaceSeries, ({ labels }) => originalLabel(labels, "namespace"));
  const namespaces = new Map(Array.from(byNamespace, ([namespace, own]) => [namespace, historyOf(own)]));

  const marksIn = markPicker(choice);
  const statesOf = ({ identity, facts, live, labelSeries }: PodSeries, owners: Owners): PodState[] => {
    const life = facts.life(live, scrapes);
    if (!life) return [];
    const labels = historyOf(labelSeries);
    const ofNamespace = namespaces.get(identity.namespace);
    const origin = facts.origin(marksIn);
    const { owner } = origin;
    const lasting = {
      ...identity,
      requests: facts.requests(),
      job: jobOf(origin, owners.get(keyOf(owner?.kind, identity.namespace, owner?.name)), choice),
      ...waitAndOutcome(life, queries.hour),
      daemon: owner?.kind === "DaemonSet",
      sharing: facts.sharing(),
    };
    return clip(life.held, queries.hour)
      .flatMap((interval) => cut(interval, [...labels.changes(), ...(ofNamespace?.changes() ?? [])]))
      .map((interval) => ({
        ...lasting,
        ...interval,
        labels: pickChosenLabels(labels.at(interval.start) ?? {}, choice),
        namespaceLabels: pickChosenLabels(ofNamespace?.at(interval.start) ?? {}, choice),
        gpuGroups: gpuGroupsOf(labels.at(interval.start) ?? {}),
      }));
  };

  const pods: PodState[] = [];
  const metricsSeen = new Set<string>();
  for (const batch of batches) {
    const series = await readPodSeries(queries, batch, nodes.nodeLabel);
    const owners = await readOwners(queries, series, marksIn);
    for (const { facts } of series) for (const metric of facts.metrics()) metricsSeen.add(metric);
    pods.push(...series.flatMap((pod) => statesOf(pod, owners)));
  }
  for (const metric of [POD_PHASE, POD_REQUESTS]) {
    if (metricsSeen.has(metric) || (await queries.exists(metric))) continue;
    throw new Unobserved(`Prometheus has no ${metric}, so who held the GPUs is unknown. Stop dropping it.`);
  }
  return { pods, listedPods: new Set(batches.flat().map(podOf)), sawClaims: metricsSeen.has(POD_CLAIMS) };
}

/**
 * Where kube-state-metrics watches only some namespaces, a scrape can rightly have nodes and no pod.
 * DaemonSet pods last as long as their nodes, so where there are some, a scrape with no pod is a gap.
 */
async function podScrapes(queries: HourQueries, listed: readonly TimeSeries[], nodeScrapes: Scrapes): Promise<Scrapes> {
  const scrapes = await Scrapes.of(POD_INFO, queries);
  const hasDaemons = listed.some(({ labels }) => labels.created_by_kind === "DaemonSet");
  if (!hasDaemons && !scrapes.isEmpty) return scrapes.mergedWith(nodeScrapes);
  scrapes.assertWholeHour();
  (await Scrapes.of(POD_PHASE, queries, 'phase="Running"')).assertWholeHour();
  return scrapes;
}
