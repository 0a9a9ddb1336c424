// Decides, where the policy sets `host`, what part of a node-hour is for CPU and memory, and charges it to the pods by
// their requests. A part whose size is unknown stays with the GPUs. What nobody requests is idle, or unavailable while
// every card of the node is.

import { at, total } from "../../../core/collections.js";
import { weight } from "../../../core/money.js";
import { addCosts, type Costs, hasCost, splitCosts } from "../../bill/costs.js";
import type { PodRecord } from "../../usage/records.js";
import type { HourLedger } from "../hour-ledger.js";
import { DETAIL, ledgerLine } from "../line.js";
import { capacitySeconds } from "../placement.js";
import { type Divided, divideByTime } from "./node-lines.js";

export const GIB = 2 ** 30;
/** What AWS's split cost allocation gives a GPU, a vCPU and a GiB. */
const AWS_WEIGHTS = { gpu: 9, cpu: 0.9, memory: 0.1 };

export function chargeHostShare({ hour, policy: { host }, owners, nodes, lines, podLine }: HourLedger): void {
  if (host === "none") return;
  for (const node of nodes) {
    const { placement, pods } = node;
    if (capacitySeconds(placement) <= 0) continue;
    const advertised = placement.node?.record.capacity;
    const cores = advertised?.cpu || placement.spec?.vcpus || 0;
    const gibs = (advertised?.memory ?? 0) / GIB || placement.spec?.memoryGib || 0;
    const [cpuWeight, memoryWeight] =
      host === "aws" ? [AWS_WEIGHTS.cpu * cores, AWS_WEIGHTS.memory * gibs] : [cores && host.cpu, gibs && host.memory];
    const gpuWeight = host === "aws" ? AWS_WEIGHTS.gpu * (placement.cards ?? 0) : 1 - cpuWeight - memoryWeight;
    const parts = splitCosts(node.costs, [gpuWeight, cpuWeight, memoryWeight].map(weight));
    node.costs = at(parts, 0);

    const byRequests = (costs: Costs, capacity: number, requested: (pod: PodRecord) => number): Divided => {
      const held = pods.map(({ holdings }) => total(holdings, ({ pod }) => requested(pod) * (pod.end - pod.start)));
      const unrequested = Math.max(0, capacity * placement.seconds - total(held, Number));
      const down = Math.min(unrequested, capacity * node.unavailable.downSeconds);
      return divideByTime(costs, capacity * placement.seconds, [...held, down]);
    };
    const cpu = byRequests(at(parts, 1), cores, (pod) => pod.requests.cpu ?? 0);
    const memory = byRequests(at(parts, 2), gibs, (pod) => (pod.requests.memory ?? 0) / GIB);
    const shareAt = (index: number): Costs => addCosts(at(cpu.shares, index), at(memory.shares, index));
    const requested = pods.map((holder, index) => podLine(holder, "host", shareAt(index), placement.origin));
    const rest = [
      ledgerLine(hour, owners.platform, "unavailable", shareAt(pods.length), placement.origin),
      ledgerLine(hour, owners.platform, "idle", addCosts(cpu.rest, memory.rest), placement.origin),
    ];
    for (const line of rest) line.detail = DETAIL.unrequestedHost;
    for (const line of [...requested, ...rest]) if (hasCost(line)) lines.push(line);
  }
}
