import { formatTime, type Interval } from "../../core/time.js";
import type { ExportKind } from "../../domain/usage/records.js";
import { isJob } from "../../domain/usage/workload.js";
import { hexOf } from "./random.js";
import type { DemoNode, DemoPod } from "./scene.js";

const MIG_RESOURCE = "nvidia.com/mig-1g.10gb";
const [NEURON_DEVICE, NEURON_CORE] = ["aws.amazon.com/neuron", "aws.amazon.com/neuroncore"];
const QUOTAS = { training: { research: 32, assistant: 12, vision: 16 }, serving: { search: 12, assistant: 8 } };
/** Karpenter runs the other pools. */
const NODE_GROUPS = ["inference", "evals"];

/** One cluster's four files for an hour, as its collector would write them. @param next The pods of the hour after. */
export function exportRecords(
  cluster: DemoNode["cluster"],
  fleet: { readonly nodes: readonly DemoNode[]; readonly pods: readonly DemoPod[] },
  next: readonly DemoPod[],
  random: () => number,
): Record<ExportKind, object[]> {
  const pods = fleet.pods.filter(({ node }) => node.cluster === cluster);
  const nodes = fleet.nodes.filter((node) => node.cluster === cluster);
  return {
    nodes: nodes.map(nodeRecord),
    pods: pods.map((pod) => podRecord(pod, !next.some((later) => isSamePod(later, pod)))),
    dcgm: nodes.flatMap((node) => (node.neuronCores ? neuronRecords(node, pods) : dcgmRecords(node, pods, random))),
    quotas: Object.entries(QUOTAS[cluster]).map(([namespace, gpus]) => ({ namespace, gpus })),
  };
}

function startAndEnd(span: Interval | undefined): object {
  return span ? { start: formatTime(span.start), end: formatTime(span.end) } : {};
}

/** A Trainium node offers the same hardware twice, as devices and as cores. */
function capacityOf({ cards, mig, neuronCores }: DemoNode): object {
  if (neuronCores) return { [NEURON_DEVICE]: cards, [NEURON_CORE]: neuronCores };
  return mig ? { [MIG_RESOURCE]: 7 } : { "nvidia.com/gpu": cards };
}

function requestsOf({ node, cards }: DemoPod): object {
  if (!node.neuronCores) return { [node.mig ? MIG_RESOURCE : "nvidia.com/gpu"]: cards };
  return Number.isInteger(cards)
    ? { [NEURON_DEVICE]: cards }
    : { [NEURON_CORE]: (cards / node.cards) * node.neuronCores };
}

function nodeRecord(node: DemoNode): object {
  const identity = node.type
    ? { provider_id: `aws:///us-east-2a/${node.id}`, instance_type: node.type }
    : {
        provider_id: `eks-hybrid:///us-east-2/training/${node.name}`,
        gpus: node.cards,
        gpu_model: "NVIDIA-A100-SXM4-80GB",
      };
  return {
    node: node.name,
    ...identity,
    capacity: capacityOf(node),
    labels: {
      [NODE_GROUPS.includes(node.pool) ? "eks.amazonaws.com/nodegroup" : "karpenter.sh/nodepool"]: node.pool,
      ...(node.mig && { "nvidia.com/mig.strategy": "mixed" }),
    },
    ...(node.brokenCards && { unavailable_gpus: node.brokenCards, unavailable_reason: "NvidiaXID79Error" }),
    ...startAndEnd(node.span),
  };
}

function isSamePod(a: DemoPod, b: DemoPod): boolean {
  return a.workload === b.workload && a.replica === b.replica && a.node.name === b.node.name;
}

function podName({ workload, replica }: DemoPod): string {
  return `${workload.split("/")[1]}-${replica}`;
}

function podRecord(pod: DemoPod, isLastHour: boolean): object {
  const { team, node, workload, project, purpose, user, attempt = "", endsAs = "succeeded" } = pod;
  return {
    namespace: team,
    pod: podName(pod),
    uid: hexOf(`${podName(pod)} ${node.name}${attempt}`, 32),
    node: node.name,
    requests: requestsOf(pod),
    labels: { team, project, purpose, environment: purpose === "inference" ? "production" : "development" },
    workload,
    ...(workload.startsWith("Notebook/") && { controller: workload.replace("Notebook/", "StatefulSet/") }),
    ...(user && { user, queue: purpose }),
    ...(isLastHour && isJob(workload) && { outcome: endsAs }),
    ...startAndEnd(node.span),
  };
}

/** Trainium's readings go in the same file as a GPU's. Each of these nodes has one device, and one pod. */
function neuronRecords(node: DemoNode, pods: readonly DemoPod[]): object[] {
  return pods
    .filter((pod) => pod.node === node)
    .map((pod) => ({
      node: node.name,
      uuid: `${node.id}-0`,
      namespace: pod.team,
      pod: podName(pod),
      gpu_util: pod.busy,
    }));
}

/** Each device has a row, held or not. */
function dcgmRecords(node: DemoNode, pods: readonly DemoPod[], random: () => number): object[] {
  const holders = pods.flatMap((pod) => Array.from({ length: pod.node === node ? pod.cards : 0 }, () => pod));
  return Array.from({ length: node.mig ? 7 : node.cards }, (_, device) => {
    const pod = holders[device];
    const busy = Math.min(100, Math.round((pod?.busy ?? 0) * (0.88 + 0.24 * random())));
    const used = Math.round(node.memoryMib * (pod?.memory ?? 0));
    return {
      node: node.name,
      uuid: `GPU-${node.id.slice(3, 11)}-${node.mig ? 0 : device}`,
      ...(node.mig ? { mig_id: String(device + 7) } : { gpu_util: busy }),
      ...(pod && { namespace: pod.team, pod: podName(pod) }),
      gr_engine_active: busy / 100,
      sm_active: Math.round(busy * 0.8) / 100,
      fb_used_mib: used,
      fb_free_mib: node.memoryMib - used,
      power_w: 65 + 3 * busy,
      ...startAndEnd(node.span),
    };
  });
}
