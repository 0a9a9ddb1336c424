// Decides which cores make up each Neuron device of a node, and how many of them a pod holds.

import { BUILT_IN_CATALOG, specOf } from "../../core/catalog.js";
import { total } from "../../core/collections.js";
import { advertisedNeuronDevices, cardsOf, specOfNode } from "../nodes.js";
import type { NodeState, PodState } from "../observation.js";
import { rounded } from "../records.js";
import { NEURON_CORES, NEURON_RESOURCES } from "../resources.js";
import type { Source } from "./samples.js";

/** Trainium2 has eight, and pairs them by default. Its node may advertise either number. */
const CORES_OF_A_DEVICE = new Map([
  ["Inferentia", 4],
  ["Inferentia2", 2],
  ["Trainium", 2],
  ["Trainium2", 4],
]);

export interface NeuronLayout {
  readonly devices: number;
  /** As the monitor numbers them: the first device's, then the second's. */
  readonly coresEach: number;
  readonly memoryMibEach?: number;
}

/** Undefined where neither the catalog nor the node's capacity tells. */
export function neuronLayout(node: NodeState, sources: readonly Source[]): NeuronLayout | undefined {
  const spec = specOfNode(node) ?? specOf(BUILT_IN_CATALOG, sources[0]?.instanceType);
  const devices = spec?.gpus ?? cardsOf(node);
  if (!devices) return undefined;
  const usual = CORES_OF_A_DEVICE.get(spec?.model ?? "") ?? Math.ceil((node.capacity[NEURON_CORES] ?? 0) / devices);
  if (!usual) return undefined;
  // More cores than that show that they are not paired.
  const seen = 1 + Math.max(0, ...sources.map(({ highestCore }) => highestCore));
  return { devices, coresEach: usual * Math.ceil(seen / (usual * devices)), memoryMibEach: spec?.gpuMemoryMib };
}

/** In the monitor's cores. As in the ledger, a request holds nothing of a resource that the node does not advertise. */
export function coresHeld(pod: PodState, node: NodeState, { devices, coresEach }: NeuronLayout): number {
  const shareOf = (name: string): number => (node.capacity[name] ? (pod.requests[name] ?? 0) / node.capacity[name] : 0);
  const requested = total(NEURON_RESOURCES, shareOf) * (advertisedNeuronDevices(node) ?? devices);
  const held = pod.devices === undefined ? requested : Math.ceil(pod.devices);
  return Math.ceil(rounded(Math.min(held, devices) * coresEach));
}
