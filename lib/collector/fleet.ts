// Decides which pods of an hour are exported, on which node, and with how many GPUs.

import { groupBy, keyOf, largestFirst } from "../core/collections.js";
import { type Interval, overlapSeconds } from "../core/time.js";
import { cardShareOf } from "./fractions.js";
import { covers, joinEqual } from "./intervals.js";
import { joinNodeStates, nodeRecords, specOfNode, statedCards } from "./nodes.js";
import type { NodeState, Observation, PodState, Warn } from "./observation.js";
import { quotaRecords } from "./quotas.js";
import { type ExportedHour, type ExportedPod, type ExportedReading, rounded } from "./records.js";
import { exportedResources } from "./resources.js";

const MOST_CARDS = 16;

/** One hour's GPU nodes and the pods on them, with each pod's share of a card worked out. */
export class Fleet {
  readonly hour: Interval;
  readonly nodes: ReadonlyMap<string, readonly NodeState[]>;
  readonly pods: readonly PodState[];
  readonly #podsByNode: ReadonlyMap<string, readonly PodState[]>;
  readonly #podsByName: ReadonlyMap<string, readonly PodState[]>;

  constructor(
    private readonly observation: Observation,
    warn: Warn,
  ) {
    this.hour = observation.hour;
    this.nodes = groupBy(joinNodeStates(observation.nodes), (node) => node.name);
    this.pods = observation.pods.flatMap((pod) => {
      const node = this.#nodeOf(pod);
      return node ? [withShare(pod, node, warn)] : [];
    });
    this.#podsByNode = groupBy(this.pods, (pod) => pod.node);
    this.#podsByName = groupBy(this.pods, (pod) => pod.name);
  }

  podsOn(node: string): readonly PodState[] {
    return this.#podsByNode.get(node) ?? [];
  }

  /** Pods of this name, in any namespace. */
  podsNamed(name: string): readonly PodState[] {
    return this.#podsByName.get(name) ?? [];
  }

  /** Whether the source knows of such a pod, if only as one that has finished. */
  lists(name: string): boolean {
    return this.observation.listedPods.has(name);
  }

  records(dcgm: readonly ExportedReading[]): ExportedHour {
    const pods = groupBy(this.pods, (pod) => keyOf(pod.namespace, pod.name, pod.uid));
    return {
      nodes: [...this.nodes.values()].flat().flatMap(nodeRecords),
      pods: [...pods.values()].flatMap((states) => podRecords(states, (pod) => podRecord(pod, this.#nodeOf(pod)))),
      dcgm,
      quotas: quotaRecords(this.observation.quotas),
    };
  }

  #nodeOf(pod: PodState): NodeState | undefined {
    const [node] = largestFirst(this.nodes.get(pod.node) ?? [], (each) => overlapSeconds(each, pod));
    // A name that a GPU node had earlier in the hour can pass to a node of any other kind.
    return node && (overlapSeconds(node, pod) > 0 || covers(node, pod.start)) ? node : undefined;
  }
}

function withShare(pod: PodState, node: NodeState, warn: Warn): PodState {
  const share = pod.devices === undefined ? cardShareOf(pod, node) : undefined;
  if (!share) return pod;
  // An annotation is free text, and no pod can hold more than its node has.
  const most = Math.ceil(specOfNode(node)?.gpus ?? statedCards(node) ?? MOST_CARDS);
  if (!Number.isNaN(share.devices)) return { ...pod, ...share, devices: Math.min(share.devices, most) };
  warn(
    "unknown-card-memory",
    `Pod ${pod.namespace}/${pod.name} states its share in memory, and node ${node.name} does not say how much a ` +
      "card has, so only its requests count. Label the node with nvidia.com/gpu.memory, as GPU Feature Discovery does.",
  );
  return { ...pod, cardUuids: share.cardUuids };
}

function podRecord(pod: PodState, node: NodeState | undefined): ExportedPod {
  // On g6f, the one device that Kubernetes sees is a fraction of a card.
  const cardsPerDevice = Math.min(1, (node && specOfNode(node)?.gpus) ?? 1);
  const { queueLabels, ...job } = pod.job;
  return {
    start: pod.start,
    end: pod.end,
    namespace: pod.namespace,
    pod: pod.name,
    uid: pod.uid,
    node: pod.node,
    requests: exportedResources(pod.requests, node ?? { capacity: {} }),
    gpus: pod.devices === undefined ? undefined : rounded(pod.devices * cardsPerDevice, 12),
    labels: { ...pod.labels, ...queueLabels },
    namespace_labels: pod.namespaceLabels,
    ...job,
  };
}

/** One pod's records. States that differ only in what is not exported are joined. */
function podRecords(
  states: readonly [PodState, ...PodState[]],
  recordOf: (pod: PodState) => ExportedPod,
): ExportedPod[] {
  const [{ waitedSeconds, outcome }] = states;
  return joinEqual(states.map(recordOf)).map((record, index, all) => ({
    ...record,
    waited_seconds: index === 0 ? waitedSeconds : undefined,
    outcome: index === all.length - 1 ? outcome : undefined,
  }));
}
