// Decides from kube-state-metrics which GPU nodes there were in an hour, and when.

import { entry, groupBy, keyOf } from "../../core/collections.js";
import { InputError } from "../../core/errors.js";
import type { Instant } from "../../core/time.js";
import type { Labels } from "../../domain/policy/labels.js";
import { clip } from "../intervals.js";
import { pickNodeLabels, unmangleNodeLabels } from "../labels.js";
import { isGpuNode, joinNodeStates } from "../nodes.js";
import { type NodeCondition, type NodeState, Unobserved } from "../observation.js";
import { HEALTH_CONDITIONS, outagesOf } from "../outages.js";
import { unmangleResource } from "../resources.js";
import type { TimeSeries } from "./client.js";
import { askOfEach, type HourQueries, resourceIn, timesOf } from "./hour-queries.js";
import { kubernetesLabelsIn } from "./label-series.js";
import { batches, bothSpellings, oneOf, originalLabel, spellingIn } from "./promql.js";
import type { Scrapes } from "./scrapes.js";

export const NODE_INFO = "kube_node_info";
const CAPACITY = "kube_node_status_capacity";
export const NODE_LABELS_METRIC = "kube_node_labels";
const ALLOCATABLE = "kube_node_status_allocatable";
const CONDITION = "kube_node_status_condition";
const NOT_ON_EVERY_NODE = 'resource!~"cpu|memory|pods|(ephemeral|hugepages|attachable)_.*"';
const TIMELINES: Readonly<Record<string, readonly string[]>> = {
  [NODE_INFO]: [],
  [NODE_LABELS_METRIC]: [],
  [CAPACITY]: ['resource!~"pods|(ephemeral|hugepages|attachable)_.*"'],
  [ALLOCATABLE]: [NOT_ON_EVERY_NODE],
  [CONDITION]: [oneOf("condition", HEALTH_CONDITIONS), 'status!="true"'],
};
const NODES_A_QUERY = 100;
const CLUSTER_LABELS = [
  "cluster",
  "cluster_name",
  "cluster_id",
  "k8s_cluster",
  "k8s_cluster_name",
  "kubernetes_cluster",
];

export interface GpuNodes {
  readonly states: readonly NodeState[];
  /** `node`, or `exported_node` where Prometheus has renamed it. */
  readonly nodeLabel: string;
}

/**
 * The hour's GPU nodes.
 * @param hosts Names that dcgm-exporter reports cards on. With DRA, nothing else may show a GPU node.
 */
export async function readNodes(queries: HourQueries, scrapes: Scrapes, hosts: ReadonlySet<string>): Promise<GpuNodes> {
  const byCluster = `${bothSpellings("node")},${CLUSTER_LABELS}`;
  const all = await queries.atWindowEnd(`count by (${byCluster}) (${queries.lastInWindow(queries.select(NODE_INFO))})`);
  assertOneCluster(all);
  const nodeLabel = spellingIn(all, "node");
  const states: NodeState[] = [];
  for (const names of batches(await gpuNodeNames(queries, hosts), NODES_A_QUERY)) {
    const on = oneOf(nodeLabel, names);
    const series = await askOfEach(Object.keys(TIMELINES), (metric) => {
      const samples = queries.lastInStep(queries.select(metric, on, ...(TIMELINES[metric] ?? [])));
      return queries.atEachStep(metric === CONDITION ? `${samples} == 1` : samples);
    });
    for (const [name, own] of groupBy(series, ({ labels }) => originalLabel(labels, "node"))) {
      states.push(...joinNodeStates(statesOf(name, own, hosts.has(name), queries, scrapes)));
    }
  }
  return { states, nodeLabel };
}

function assertOneCluster(nodes: readonly TimeSeries[]): void {
  for (const label of CLUSTER_LABELS) {
    const clusters = [...new Set(nodes.flatMap(({ labels }) => labels[label] ?? []))].sort();
    if (clusters.length < 2) continue;
    throw new InputError(
      "--selector",
      `this Prometheus holds several clusters (${label}: ${clusters.slice(0, 10).join(", ")}).`,
      `Choose one, as in --selector '${label}="${clusters[0]}"'.`,
    );
  }
}

async function gpuNodeNames(queries: HourQueries, hosts: ReadonlySet<string>): Promise<string[]> {
  const capacity = queries.lastInWindow(queries.select(CAPACITY, NOT_ON_EVERY_NODE));
  const capacities = await queries.atWindowEnd(`max by (${bothSpellings("node")},resource) (${capacity})`);
  if (capacities.length === 0 && !(await queries.exists(CAPACITY))) {
    throw new Unobserved(`Prometheus has no ${CAPACITY}, so GPU nodes cannot be told from others. Stop dropping it.`);
  }
  const labelled = await queries.atWindowEnd(queries.lastInWindow(queries.select(NODE_LABELS_METRIC)));
  const isGpu = (series: TimeSeries): boolean => isGpuNode({ capacity: resourceIn(series), labels: labelsIn(series) });
  return [...[...capacities, ...labelled].filter(isGpu).map(({ labels }) => originalLabel(labels, "node")), ...hosts];
}

function labelsIn({ labels }: TimeSeries): Labels {
  return pickNodeLabels(unmangleNodeLabels(kubernetesLabelsIn(labels, "label_")));
}

interface Scraped {
  readonly capacity: Record<string, number>;
  readonly allocatable: Record<string, number>;
  readonly labels: Record<string, string>;
  readonly conditions: NodeCondition[];
}

/** One state for each scrape that lists the node, with what that scrape says of it. */
function statesOf(
  name: string,
  series: TimeSeries[],
  hasCards: boolean,
  queries: HourQueries,
  scrapes: Scrapes,
): NodeState[] {
  const scraped = new Map<Instant, Scraped>();
  const at = (time: Instant): Scraped =>
    entry(scraped, time, () => ({ capacity: {}, allocatable: {}, labels: {}, conditions: [] }));
  for (const each of series) {
    const { __name__: metric, condition: type, status = "" } = each.labels;
    const labels = metric === NODE_LABELS_METRIC ? labelsIn(each) : undefined;
    const isAmount = metric === CAPACITY || metric === ALLOCATABLE;
    const resource = isAmount && unmangleResource(each.labels.resource ?? "");
    for (const [time, amount] of each.points) {
      if (labels) Object.assign(at(time).labels, labels);
      if (type && metric === CONDITION) at(time).conditions.push({ type, status });
      if (resource && Number.isFinite(amount))
        at(time)[metric === ALLOCATABLE ? "allocatable" : "capacity"][resource] = amount;
    }
  }
  const listings = series.filter(({ labels }) => labels.__name__ === NODE_INFO);
  return [...groupBy(listings, ({ labels }) => keyOf(labels.provider_id))].flatMap(([providerId, copies]) => {
    const times = [...new Set(copies.flatMap(timesOf))].sort((a, b) => a - b);
    const states = times.map((time, index) => {
      const next = times[index + 1] ?? Number.POSITIVE_INFINITY;
      const start = index === 0 ? scrapes.presentFrom(time) : time;
      const end = next - time <= queries.maxGap ? next : scrapes.goneAt(time);
      return { start, end, name, providerId: providerId || undefined, hasCards, ...at(time) };
    });
    const outages = outagesOf(states);
    return states.flatMap((state) => clip({ ...state, outages }, queries.hour));
  });
}
