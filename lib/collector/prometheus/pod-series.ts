import { groupBy, keyOf } from "../../core/collections.js";
import type { Instant } from "../../core/time.js";
import type { MarkPicker, Origin } from "../jobs.js";
import type { PodState } from "../observation.js";
import type { TimeSeries } from "./client.js";
import { askOfEach, type HourQueries, timesOf } from "./hour-queries.js";
import { allLabelsIn, kubernetesLabelsIn } from "./label-series.js";
import type { GpuNodes } from "./nodes.js";
import { ownerIn, POD_INFO, POD_LABELS, POD_METRICS, POD_PHASE, PodFacts } from "./pod-facts.js";
import { batches, bothSpellings, oneOf, originalLabel, spellingIn } from "./promql.js";

const NAMES_A_QUERY = 250;
export const IDENTITY = bothSpellings("namespace", "pod", "uid");
/** Owners that usually have an owner of their own: a Deployment or a CronJob. */
const INTERMEDIATE_OWNERS = [
  { kind: "ReplicaSet", metrics: ["kube_replicaset_owner"], label: "replicaset" },
  { kind: "Job", metrics: ["kube_job_owner", "kube_job_labels", "kube_job_annotations"], label: "job_name" },
];

/** All that Prometheus holds of one pod. */
export interface PodSeries {
  readonly identity: Pick<PodState, "namespace" | "name" | "uid" | "node">;
  readonly facts: PodFacts;
  /** The scrapes that show it bound and unfinished. */
  readonly live: readonly Instant[];
  readonly labelSeries: readonly TimeSeries[];
}

/** The origins of ReplicaSets and Jobs, by kind, namespace and name. */
export type Owners = ReadonlyMap<string, Origin>;

export const podOf = ({ labels }: TimeSeries): string => originalLabel(labels, "pod");
const podKeyOf = (series: TimeSeries): string => keyOf(originalLabel(series.labels, "namespace"), podOf(series));
const uidOf = ({ labels }: TimeSeries): string => originalLabel(labels, "uid");
const samePods = (series: readonly TimeSeries[]): string => oneOf(spellingIn(series, "pod"), series.map(podOf));

/** The `kube_pod_info` of every pod that was on a GPU node, in batches that one query can name. */
export async function listPods(queries: HourQueries, { states, nodeLabel }: GpuNodes): Promise<TimeSeries[][]> {
  const nodeNames = states.map(({ name }) => name);
  const answers: TimeSeries[][] = [];
  for (const names of batches(nodeNames, NAMES_A_QUERY)) {
    const info = queries.lastInWindow(queries.select(POD_INFO, oneOf(nodeLabel, names)));
    answers.push(
      await queries.atWindowEnd(`max by (${IDENTITY},${nodeLabel},created_by_kind,created_by_name) (${info})`),
    );
  }
  const byName = groupBy(answers.flat(), podOf);
  return batches(byName.keys(), NAMES_A_QUERY).map((names) => names.flatMap((name) => byName.get(name) ?? []));
}

export async function readPodSeries(
  queries: HourQueries,
  batch: readonly TimeSeries[],
  nodeLabel: string,
): Promise<PodSeries[]> {
  const lastValues = await askOfEach(POD_METRICS, (metric) =>
    queries.atWindowEnd(`${queries.lastInWindow(queries.select(metric, samePods(batch)))} > 0`),
  );
  const factsByName = groupBy(lastValues, podKeyOf);
  const liveByName = groupBy(await readLive(queries, batch, nodeLabel), podKeyOf);
  const relabelled = groupBy(await readRelabelled(queries, lastValues), podKeyOf);
  const nodeOf = ({ labels }: TimeSeries): string => labels[nodeLabel] ?? "";
  const pods = groupBy(batch, (info) => keyOf(podKeyOf(info), uidOf(info), nodeOf(info)));
  return Array.from(pods.values(), ([info]) => {
    const ownIn = (byName: Map<string, TimeSeries[]>): TimeSeries[] => ofPod(info, byName.get(podKeyOf(info)) ?? []);
    const facts = new PodFacts(info.labels, ownIn(factsByName));
    const namespace = originalLabel(info.labels, "namespace");
    return {
      identity: { namespace, name: podOf(info), uid: uidOf(info) || undefined, node: nodeOf(info) },
      facts,
      live: ownIn(liveByName).flatMap((series) => (nodeOf(series) === nodeOf(info) ? timesOf(series) : [])),
      labelSeries: relabelled.has(podKeyOf(info)) ? ownIn(relabelled) : facts.all(POD_LABELS),
    };
  });
}

/** Names are reused, so a series belongs to the pod whose uid it has. Only a metric with no uids is matched by name. */
function ofPod(info: TimeSeries, namesakes: readonly TimeSeries[]): TimeSeries[] {
  const uid = uidOf(info);
  const metricsWithUids = new Set(namesakes.filter(uidOf).map(({ labels }) => labels.__name__));
  return namesakes.filter((each) => !uid || uidOf(each) === uid || !metricsWithUids.has(each.labels.__name__));
}

/** Pending counts once a pod is bound: its GPUs are taken while its images are pulled. */
function readLive(queries: HourQueries, batch: readonly TimeSeries[], nodeLabel: string): Promise<TimeSeries[]> {
  const bound = queries.lastInStep(queries.select(POD_INFO, samePods(batch), `${nodeLabel}!=""`));
  const unfinished = queries.lastInStep(queries.select(POD_PHASE, samePods(batch), 'phase=~"Pending|Running|Unknown"'));
  return queries.atEachStep(`max by (${IDENTITY},${nodeLabel}) (${bound} and on (${IDENTITY}) (${unfinished} == 1))`);
}

/** Only pods with more than one set of labels in the window are worth a timeline. */
async function readRelabelled(queries: HourQueries, lastValues: readonly TimeSeries[]): Promise<TimeSeries[]> {
  const labelled = lastValues.filter(({ labels }) => labels.__name__ === POD_LABELS);
  const changed = [...groupBy(labelled, (series) => keyOf(podKeyOf(series), uidOf(series))).values()]
    .filter(
      (copies) => new Set(copies.map(({ labels }) => JSON.stringify(kubernetesLabelsIn(labels, "label_")))).size > 1,
    )
    .flat();
  return changed.length > 0 ? queries.timeline(queries.select(POD_LABELS, samePods(changed))) : [];
}

export async function readOwners(
  queries: HourQueries,
  pods: readonly PodSeries[],
  marksIn: MarkPicker,
): Promise<Owners> {
  const direct = pods.flatMap(({ facts }) => facts.owner() ?? []);
  const owners = new Map<string, Origin>();
  for (const { kind, metrics, label } of INTERMEDIATE_OWNERS) {
    const names = direct.filter((owner) => owner.kind === kind).map(({ name }) => name);
    if (names.length === 0) continue;
    const series = await askOfEach(metrics, (metric) =>
      queries.atWindowEnd(queries.lastInWindow(queries.select(metric, oneOf(label, names)))),
    );
    const byObject = groupBy(series, ({ labels }) => keyOf(kind, originalLabel(labels, "namespace"), labels[label]));
    for (const [key, own] of byObject) {
      const owner = ownerIn(own.filter(({ labels }) => labels.owner_kind));
      owners.set(key, { owner, marks: marksIn(allLabelsIn(own, "label_"), allLabelsIn(own, "annotation_")) });
    }
  }
  return owners;
}
