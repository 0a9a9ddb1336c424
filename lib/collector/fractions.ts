// Decides what part of a card a pod holds where HAMi, KAI or Run:ai shares cards.

import { total } from "../core/collections.js";
import { type Labels, mangle } from "../domain/policy/labels.js";
import { parseQuantity } from "../domain/usage/quantity.js";
import { pickLabels, renameKeys } from "./labels.js";
import { cardMemoryMib } from "./nodes.js";
import type { NodeState, PodState } from "./observation.js";
import { HAMI_CORES_PERCENT, HAMI_MEMORY_MIB, HAMI_MEMORY_PERCENT, HAMI_RESOURCES, hasGpus } from "./resources.js";

export const MIB = 2 ** 20;

export const SHARING_ANNOTATIONS = [
  "gpu-fraction",
  "gpu-fraction-num-devices",
  "gpu-memory",
  "runai-allocated-gpus",
  "runai-allocated-mig-gpus",
  "hami.io/vgpu-devices-allocated",
];

const SHARING_KEYS = SHARING_ANNOTATIONS.map(mangle);
/** Newer KAI: `nvidia.com/container.<name>.gpu-memory.request`. */
const CONTAINER_MEMORY = /^nvidia_com_container_.+_gpu_memory_request$/;

/** Keeps only the annotations that state a share. Both sources can give them mangled keys. */
export function sharingAnnotations(annotations: Labels): Labels {
  return pickLabels(renameKeys(annotations, mangle), (key) => SHARING_KEYS.includes(key) || CONTAINER_MEMORY.test(key));
}

/** `devices` is NaN when the share is stated in memory and the card's own is not known. */
export type CardShare = Pick<PodState, "cardUuids"> & { readonly devices: number };

/** What a pod holds by HAMi's, KAI's or Run:ai's account, if it is one of theirs. */
export function cardShareOf(pod: PodState, node: NodeState): CardShare | undefined {
  // Anyone can write an annotation, so KAI's and Run:ai's are ignored on a pod that requests GPUs.
  return hasGpus(pod.requests) ? hamiShare(pod, node) : annotatedShare(pod.sharing, node);
}

function annotatedShare(sharing: Labels, node: NodeState): CardShare | undefined {
  const stated = (key: string): number => positive(Number(sharing[key]));
  const count = stated("gpu_fraction_num_devices") || 1;
  if (stated("gpu_fraction")) return { devices: Math.min(1, stated("gpu_fraction")) * count };
  const allocated = stated("runai_allocated_gpus") + stated("runai_allocated_mig_gpus");
  if (allocated) return { devices: allocated };
  const containers = Object.entries(sharing).filter(([key]) => CONTAINER_MEMORY.test(key));
  const memoryMib = stated("gpu_memory") || total(containers, ([, bytes]) => positive(parseQuantity(bytes)) / MIB);
  return memoryMib ? { devices: memoryShare(memoryMib, node) * count } : undefined;
}

/** A HAMi share is the larger of the memory and the compute that it keeps from others. */
function hamiShare({ requests, sharing }: PodState, node: NodeState): CardShare | undefined {
  const requested = HAMI_RESOURCES.some((name) => requests[name]);
  const allocations = hamiAllocations(sharing.hami_io_vgpu_devices_allocated ?? "");
  if (allocations.length > 0 && (requested || node.cards?.length)) {
    return {
      devices: total(allocations, ({ uuid, mib, cores }) => Math.max(memoryShare(mib, node, uuid), cores / 100)),
      cardUuids: allocations.map(({ uuid }) => uuid),
    };
  }
  if (!requested) return undefined;
  const mib = requests[HAMI_MEMORY_MIB];
  // The amounts are per device, and a pod that names no memory gets all of it.
  const memory = mib ? memoryShare(mib, node) : (requests[HAMI_MEMORY_PERCENT] || 100) / 100;
  const each = Math.min(1, Math.max(memory, (requests[HAMI_CORES_PERCENT] ?? 0) / 100));
  return { devices: each * (requests["nvidia.com/gpu"] ?? 1) };
}

/** `uuid,type,memory,cores`, with `:` after each device and `;` after each container. */
function hamiAllocations(annotation: string): { uuid: string; mib: number; cores: number }[] {
  return annotation.split(/[:;]/).flatMap((device) => {
    const [uuid, , mib, cores] = device.split(",");
    return uuid && positive(Number(mib)) ? [{ uuid, mib: Number(mib), cores: positive(Number(cores)) }] : [];
  });
}

function memoryShare(mib: number, node: NodeState, uuid?: string): number {
  return Math.min(1, mib / (cardMemoryMib(node, uuid) ?? Number.NaN));
}

function positive(amount: number | undefined): number {
  return amount !== undefined && Number.isFinite(amount) && amount > 0 ? amount : 0;
}
