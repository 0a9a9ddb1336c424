// Decides what a resource stands for whose name is not one of the GPU device plugins' own.

import { squash } from "../../core/input/text.js";
import { gpuResource } from "./devices.js";
import type { Quantities } from "./fields.js";
import type { NodeRecord, PodRecord } from "./records.js";

/** Matches the names that suggest cards, however they are punctuated. */
const SUGGESTS_CARDS = /gpu|GPU|neuron|accel|nvidia.com.|amd.com./;
/** A node offers the same hardware as devices and as cores. */
const NEURON = /^aws[._]amazon[._]com[/_]neuron(core|device)?$/;
/** What every node has; network cards and host devices; integrated graphics; and HAMi's priority. */
const NEVER_CARDS =
  /^(cpu|memory|pods|ephemeral|hugepages|attachable)|vpc.amazonaws|kubernetes.io|kubevirt|smarter.devices|rdma|sriov|mlnx|hostdev|intel|priority/i;

export function mayBeCards(name: string): boolean {
  return !NEVER_CARDS.test(name);
}

export function suggestsCards(name: string): boolean {
  return SUGGESTS_CARDS.test(name) && mayBeCards(name);
}

/** Whether a node's capacity shows GPUs. Trainium and Inferentia count only where the catalog has the node's type. */
export function advertisesGpus({ capacity }: NodeRecord): boolean {
  return namesIn(capacity).some((name) => gpuResource(name) || (/gpu/i.test(name) && suggestsCards(name)));
}

/**
 * The cards in one unit of such a resource, where the node's capacity of it stands for all of its cards: because the
 * policy says so, because it is Neuron's, or because its name suggests cards and there are as many of it.
 *
 * @param named The policy's `gpuResources`. A node that has one of them is divided by those alone.
 */
export function cardsInUnit(name: string, node: NodeRecord, cards: number, named: readonly string[] = []): number {
  const capacity = node.capacity[name];
  if (!capacity || name === "cpu" || name === "memory") return 0;
  const isNamed = (each: string): boolean => named.some((other) => squash(other) === squash(each));
  const isPlain = NEURON.test(name) || (capacity === Math.ceil(cards) && suggestsCards(name));
  if (!(namesIn(node.capacity).some(isNamed) ? isNamed(name) : isPlain)) return 0;
  return (NEURON.test(name) ? neuronDevices(node, cards) : cards) / capacity;
}

/** A node may have found fewer devices than its type has. A policy's `instanceTypes` may count its cores instead. */
function neuronDevices({ capacity }: NodeRecord, cards: number): number {
  const names = namesIn(capacity).filter((name) => NEURON.test(name));
  const counts = names.map((name) => capacity[name] ?? 0);
  const devices = capacity[names.find((name) => !name.endsWith("core")) ?? ""];
  return devices !== undefined && devices < cards && Math.max(...counts) !== cards ? devices : cards;
}

/** The resources by which a pod may hold the node's cards, and of which it is not known how many. */
export function unknownResources(
  stays: readonly { readonly pod: PodRecord; readonly record: NodeRecord }[],
  cards: number,
  named?: readonly string[],
): string[] {
  const unknown = new Set<string>();
  for (const { pod, record } of stays) {
    if (pod.gpus !== null) continue;
    const isKnown = (name: string): boolean => Boolean(gpuResource(name) ?? cardsInUnit(name, record, cards, named));
    const requested = namesIn(pod.requests);
    if (requested.some(isKnown)) continue;
    for (const name of requested) {
      if (!mayBeCards(name)) continue;
      if (suggestsCards(name) || (record.capacity[name] && !namesIn(record.capacity).some(isKnown))) unknown.add(name);
    }
  }
  return [...unknown].sort();
}

/** Old names linger at zero. */
function namesIn(quantities: Quantities): string[] {
  return Object.keys(quantities).filter((name) => quantities[name]);
}
