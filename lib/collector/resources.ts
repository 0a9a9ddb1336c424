// Decides which resources count as GPUs, and what a pod's containers request together.

import { mangle } from "../domain/policy/labels.js";
import type { Quantities } from "../domain/usage/fields.js";
import { mayBeCards, suggestsCards } from "../domain/usage/other-resources.js";
import type { NodeState } from "./observation.js";
import { rounded } from "./records.js";

export const HAMI_MEMORY_MIB = "nvidia.com/gpumem";
export const HAMI_MEMORY_PERCENT = "nvidia.com/gpumem-percentage";
export const HAMI_CORES_PERCENT = "nvidia.com/gpucores";
export const HAMI_RESOURCES = [HAMI_MEMORY_MIB, HAMI_MEMORY_PERCENT, HAMI_CORES_PERCENT];

/** A node offers the same hardware under all of these. `neurondevice` ended with Neuron 2.19. */
export const NEURON_DEVICES = ["aws.amazon.com/neuron", "aws.amazon.com/neurondevice"];
export const NEURON_CORES = "aws.amazon.com/neuroncore";
export const NEURON_RESOURCES = [...NEURON_DEVICES, NEURON_CORES];

const HOST_RESOURCES = ["cpu", "memory"];
const WHOLE_DEVICES = ["nvidia.com/gpu", "nvidia.com/gpu.shared", "amd.com/gpu"];
const UNMANGLED = new Map(
  [...HOST_RESOURCES, ...WHOLE_DEVICES, ...HAMI_RESOURCES, ...NEURON_RESOURCES].map((name) => [mangle(name), name]),
);

/** Any resource that may stand for cards: the reconciler decides what it means. HAMi's sizes of a share do not. */
export function isGpuResource(name: string): boolean {
  return suggestsCards(name) && !HAMI_RESOURCES.includes(name);
}

/** The real name of a resource that matters here, from its kube-state-metrics spelling, which a rare one keeps. */
export function unmangleResource(mangled: string): string | undefined {
  const profile = /^nvidia_com_mig_(.+)$/.exec(mangled)?.[1];
  if (profile) return `nvidia.com/mig-${profile.replaceAll("_", ".")}`;
  return UNMANGLED.get(mangled) ?? (mangled && mayBeCards(mangled) ? mangled : undefined);
}

/** Whether a source should keep it. */
export function isKeptResource(name: string): boolean {
  return HOST_RESOURCES.includes(name) || mayBeCards(name);
}

/** A name that suggests nothing is exported only from a GPU node that shows its cards in no other way. */
export function exportedResources(quantities: Quantities, node: Pick<NodeState, "capacity" | "cards">): Quantities {
  const isUnexplained = !node.cards?.length && !hasGpus(node.capacity);
  return pickResources(
    quantities,
    (name) => HOST_RESOURCES.includes(name) || isGpuResource(name) || (isUnexplained && !suggestsCards(name)),
  );
}

export function pickResources(quantities: Quantities, wanted: (name: string) => boolean): Quantities {
  const names = Object.keys(quantities).filter(wanted).sort();
  return Object.fromEntries(names.map((name) => [name, rounded(quantities[name] ?? 0)]));
}

/** The GPU resources of which there is at least some. Old names linger on a node at zero. */
export function gpuResources(quantities: Quantities): Quantities {
  return pickResources(quantities, (name) => isGpuResource(name) && (quantities[name] ?? 0) > 0);
}

export function hasGpus(quantities: Quantities): boolean {
  return Object.entries(quantities).some(([name, amount]) => amount > 0 && isGpuResource(name));
}

export function sumOfEach(all: readonly Quantities[]): Quantities {
  return combine(all, (a, b) => a + b);
}

export function largestOfEach(all: readonly Quantities[]): Quantities {
  return combine(all, Math.max);
}

function combine(all: readonly Quantities[], join: (a: number, b: number) => number): Quantities {
  const result: Record<string, number> = {};
  for (const quantities of all) {
    for (const [name, amount] of Object.entries(quantities)) result[name] = join(result[name] ?? 0, amount);
  }
  return result;
}

export interface InitContainer {
  readonly requests: Quantities;
  /** `restartPolicy: Always`: it goes on running beside everything that starts after it. */
  readonly sidecar: boolean;
}

/** What the scheduler sets aside for a pod: the most that is ever running at once, per resource. */
export function effectiveRequests(containers: readonly Quantities[], inits: readonly InitContainer[]): Quantities {
  const sidecars: Quantities[] = [];
  const stages: Quantities[] = [];
  for (const { requests, sidecar } of inits) {
    if (sidecar) sidecars.push(requests);
    else stages.push(sumOfEach([...sidecars, requests]));
  }
  return largestOfEach([...stages, sumOfEach([...sidecars, ...containers])]);
}
