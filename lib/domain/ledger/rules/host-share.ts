import { at } from "../../../core/collections.js";
import { weight } from "../../../core/money.js";
import { type Costs, splitCosts } from "../../bill/costs.js";
import type { Policy } from "../../policy/schema.js";
import type { PodRecord } from "../../usage/records.js";
import type { Placement } from "../placement.js";

const GIB = 2 ** 30;
/** What AWS's split cost allocation gives a GPU, a vCPU and a GiB. */
const AWS_WEIGHTS = { gpu: 9, cpu: 0.9, memory: 0.1 };

/** The CPU or the memory of a node-hour. */
export interface HostPart {
  readonly costs: Costs;
  /** In cores or GiB. */
  readonly capacity: number;
  requested(pod: PodRecord): number;
}

/** Carves the CPU and memory parts out of a node-hour's cost. A part whose size is unknown stays with the GPUs. */
export function carveHost(placement: Placement, host: Policy["host"]): { gpu: Costs; parts: HostPart[] } {
  if (host === "none") return { gpu: placement.costs, parts: [] };
  const advertised = placement.node?.record.capacity;
  const cpu = advertised?.cpu || placement.spec?.vcpus || 0;
  const memory = (advertised?.memory ?? 0) / GIB || placement.spec?.memoryGib || 0;
  const [cpuWeight, memoryWeight] =
    host === "aws" ? [AWS_WEIGHTS.cpu * cpu, AWS_WEIGHTS.memory * memory] : [cpu && host.cpu, memory && host.memory];
  const gpuWeight = host === "aws" ? AWS_WEIGHTS.gpu * (placement.cards ?? 0) : 1 - cpuWeight - memoryWeight;
  const shares = splitCosts(placement.costs, [gpuWeight, cpuWeight, memoryWeight].map(weight));
  const parts: HostPart[] = [
    { costs: at(shares, 1), capacity: cpu, requested: (pod) => pod.requests.cpu ?? 0 },
    { costs: at(shares, 2), capacity: memory, requested: (pod) => (pod.requests.memory ?? 0) / GIB },
  ];
  return { gpu: at(shares, 0), parts: parts.filter((part) => part.capacity > 0) };
}
