import { groupBy, keyOf } from "../../core/collections.js";
import type { Instant } from "../../core/time.js";
import type { PodState } from "../observation.js";
import { GO_BETWEENS, type Owner } from "../workload.js";
import type { Series } from "./client.js";
import { type HourQueries, timesOf } from "./hour-queries.js";
import { carried } from "./label-series.js";
import type { GpuNodes } from "./nodes.js";
import { ownerIn, POD_INFO, POD_LABELS, POD_METRICS, POD_PHASE, PodFacts } from "./pod-facts.js";
import { batches, bothSpellings, oneOf, spellingIn, stated } from "./promql.js";

const NAMES_A_QUERY = 250;
const IDENTITY = bothSpellings("namespace", "pod", "uid");
const OWNER_SERIES = {
  ReplicaSet: { metric: "kube_replicaset_owner", label: "replicaset" },
  Job: { metric: "kube_job_owner", label: "job_name" },
};

/** All that Prometheus holds of one pod. */
export interface PodSeries {
  readonly identity: Pick<PodState, "namespace" | "name" | "uid" | "node">;
  readonly facts: PodFacts;
  /** The scrapes that show it bound and unfinished. */
  readonly live: readonly Instant[];
  readonly labelSeries: readonly Series[];
}

/** The owners of ReplicaSets and Jobs, by kind, namespace and name. */
export type Owners = ReadonlyMap<string, Owner | undefined>;

const podOf = ({ labels }: Series): string => stated(labels, "pod");
const nameOf = (series: Series): string => keyOf(stated(series.labels, "namespace"), podOf(series));
const uidOf = ({ labels }: Series): string => stated(labels, "uid");
const samePods = (series: readonly Series[]): string => oneOf(spellingIn(series, "pod"), series.map(podOf));

/** The `kube_pod_info` of every pod that was on a GPU node, in batches that one query can name. */
export async function listPods(queries: HourQueries, { states, nodeLabel }: GpuNodes): Promise<Series[][]> {
  const nodeNames = states.map(({ name }) => name);
  const answers: Series[][] = [];
  for (const names of batches(nodeNames, NAMES_A_QUERY)) {
    const info = queries.last(queries.select(POD_INFO, oneOf(nodeLabel, names)));
    answers.push(await queries.now(`max by (${IDENTITY},${nodeLabel},created_by_kind,created_by_name) (${info})`));
  }
  const byName = groupBy(answers.flat(), podOf);
  return batches(byName.keys(), NAMES_A_QUERY).map((names) => names.flatMap((name) => byName.get(name) ?? []));
}

export async function readPodSeries(
  queries: HourQueries,
  batch: readonly Series[],
  nodeLabel: string,
): Promise<PodSeries[]> {
  const lastValues = await queries.now(`${queries.last(queries.select(POD_METRICS, samePods(batch)))} > 0`);
  const factsByName = groupBy(lastValues, nameOf);
  const liveByName = groupBy(await readLive(queries, batch, nodeLabel), nameOf);
  const relabelled = groupBy(await readRelabelled(queries, lastValues), nameOf);
  const nodeOf = ({ labels }: Series): string => labels[nodeLabel] ?? "";
  const pods = groupBy(batch, (info) => keyOf(nameOf(info), uidOf(info), nodeOf(info)));
  return Array.from(pods.values(), ([info]) => {
    const ownIn = (byName: Map<string, Series[]>): Series[] => ofPod(info, byName.get(nameOf(info)) ?? []);
    const facts = new PodFacts(info.labels, ownIn(factsByName));
    const namespace = stated(info.labels, "namespace");
    return {
      identity: { namespace, name: podOf(info), uid: uidOf(info) || undefined, node: nodeOf(info) },
      facts,
      live: ownIn(liveByName).flatMap((series) => (nodeOf(series) === nodeOf(info) ? timesOf(series) : [])),
      labelSeries: relabelled.has(nameOf(info)) ? ownIn(relabelled) : facts.all(POD_LABELS),
    };
  });
}

/** Names are reused, so a series belongs to the pod whose uid it has. Only a metric with no uids is matched by name. */
function ofPod(info: Series, namesakes: readonly Series[]): Series[] {
  const uid = uidOf(info);
  const metricsWithUids = new Set(namesakes.filter(uidOf).map(({ labels }) => labels.__name__));
  return namesakes.filter((each) => !uid || uidOf(each) === uid || !metricsWithUids.has(each.labels.__name__));
}

/** Pending counts once a pod is bound: its GPUs are taken while its images are pulled. */
function readLive(queries: HourQueries, batch: readonly Series[], nodeLabel: string): Promise<Series[]> {
  const bound = queries.inStep(queries.select(POD_INFO, samePods(batch), `${nodeLabel}!=""`));
  const unfinished = queries.inStep(queries.select(POD_PHASE, samePods(batch), 'phase=~"Pending|Running|Unknown"'));
  return queries.over(`max by (${IDENTITY},${nodeLabel}) (${bound} and on (${IDENTITY}) (${unfinished} == 1))`);
}

/** Only pods with more than one set of labels in the window are worth a timeline. */
async function readRelabelled(queries: HourQueries, lastValues: readonly Series[]): Promise<Series[]> {
  const labelled = lastValues.filter(({ labels }) => labels.__name__ === POD_LABELS);
  const changed = [...groupBy(labelled, (series) => keyOf(nameOf(series), uidOf(series))).values()]
    .filter((copies) => new Set(copies.map(({ labels }) => JSON.stringify(carried(labels, "label_")))).size > 1)
    .flat();
  return changed.length > 0 ? queries.timeline(queries.select(POD_LABELS, samePods(changed))) : [];
}

export async function readOwners(queries: HourQueries, pods: readonly PodSeries[]): Promise<Owners> {
  const direct = pods.flatMap(({ facts }) => facts.owner() ?? []);
  const owners = new Map<string, Owner | undefined>();
  for (const kind of GO_BETWEENS) {
    const { metric, label } = OWNER_SERIES[kind];
    const names = direct.filter((owner) => owner.kind === kind).map(({ name }) => name);
    if (names.length === 0) continue;
    const series = await queries.now(queries.last(queries.select(metric, oneOf(label, names))));
    const byObject = groupBy(series, ({ labels }) => keyOf(kind, stated(labels, "namespace"), labels[label]));
    for (const [key, own] of byObject) owners.set(key, ownerIn(own));
  }
  return owners;
}
