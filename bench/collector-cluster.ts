// A synthetic cluster: on each node, eight cards with a pod on each, and four DaemonSet pods.
import { DEFAULT_METRICS } from "../lib/collector/dcgm/readings.js";
import { formatTime, HOUR, MINUTE, startOf } from "../lib/core/time.js";

export const NODES = 1000;
export const START = startOf("2026-10-05") + 10 * HOUR;

const CARDS = 8;
const PODS = CARDS + 4;
const METRICS = [...DEFAULT_METRICS.keys()].filter((name) => !/_RATIO$|_WATTS$/.test(name));
const PHASES = ["Pending", "Running", "Succeeded", "Failed", "Unknown"];

const count = (length: number): number[] => Array.from({ length }, (_, index) => index);
const nodeName = (node: number): string => `ip-10-0-${node >> 8}-${node & 255}.ec2.internal`;
const providerId = (node: number): string => `aws:///us-east-1a/i-${node.toString(16).padStart(17, "0")}`;
const uuid = (node: number, slot: number): string =>
  `${String(node * 100 + slot).padStart(8, "0")}-79c8-fedd-8899-07539c7f868a`;
const ownerOf = (slot: number) => ({
  kind: slot < CARDS ? "ReplicaSet" : "DaemonSet",
  name: `workload-${slot}-6d5f8c9b7`,
});

/** The hour and five minutes on each side, scraped once a minute. */
export function* openMetrics(): Generator<string> {
  const times = count(70).map((minute) => START + (minute - 5) * MINUTE);
  const series = (name: string, labels: string, value = 1): string =>
    times.map((time) => `${name}{${labels}} ${value} ${time}\n`).join("");
  for (const index of count(NODES)) {
    const node = `node="${nodeName(index)}"`;
    yield series("kube_node_info", `${node},provider_id="${providerId(index)}"`);
    yield series("kube_node_labels", `${node},label_node_kubernetes_io_instance_type="p5.48xlarge"`);
    for (const resource of ["nvidia_com_gpu", "cpu", "memory"]) {
      yield series("kube_node_status_capacity", `${node},resource="${resource}"`, CARDS);
    }
    yield series("kube_node_status_allocatable", `${node},resource="nvidia_com_gpu"`, CARDS);
    for (const slot of count(PODS)) {
      const { kind, name } = ownerOf(slot);
      const holder = `namespace="ml",pod="${name}-${index}"`;
      const pod = `${holder},uid="${uuid(index, slot)}"`;
      yield series("kube_pod_info", `${pod},${node},created_by_kind="${kind}",created_by_name="${name}"`);
      yield series("kube_pod_labels", `${pod},label_team="team-${index % 40}"`);
      for (const phase of PHASES)
        yield series("kube_pod_status_phase", `${pod},phase="${phase}"`, Number(phase === "Running"));
      for (const resource of ["cpu", "memory", ...(slot < CARDS ? ["nvidia_com_gpu"] : [])]) {
        yield series("kube_pod_container_resource_requests", `${pod},container="main",resource="${resource}"`);
      }
      for (const metric of slot < CARDS ? METRICS : []) {
        yield series(metric, `UUID="GPU-${uuid(index, slot)}",Hostname="${nodeName(index)}",${holder}`, 0.731);
      }
    }
  }
}

/** The pods of every node have the same names, so that one page serves for all exporters. */
const podName = (slot: number): string => (slot === CARDS ? "dcgm-exporter" : `${ownerOf(slot).name}-x7k2p`);

export function exporterPage(): string {
  const unread = count(18).map((index) => `DCGM_FI_DEV_OTHER_${index}`);
  const labels = (slot: number): string =>
    `gpu="${slot}",UUID="GPU-${uuid(0, slot)}",pci_bus_id="00000000:53:00.0",device="nvidia${slot}",` +
    `modelName="NVIDIA H100 80GB HBM3",Hostname="${nodeName(0)}",container="main",namespace="ml",pod="${podName(slot)}"`;
  return [...METRICS, ...unread]
    .flatMap((metric) => count(CARDS).map((slot) => `${metric}{${labels(slot)}} 0.731\n`))
    .join("");
}

/** A page of what the API lists at a path. */
export function objectsOf(path: string, first: number, limit: number, exporterPort: number): object[] {
  const page = (total: number): number[] => count(Math.min(limit, total - first)).map((index) => first + index);
  if (path.endsWith("/nodes")) return page(NODES).map(nodeObject);
  if (!path.endsWith("/pods")) return [];
  return page(NODES * PODS).map((index) => podObject(Math.floor(index / PODS), index % PODS, exporterPort));
}

function nodeObject(node: number): object {
  const features = Object.fromEntries(
    count(120).map((index) => [`feature.node.kubernetes.io/cpu-cpuid.${index}`, "true"]),
  );
  return {
    metadata: {
      name: nodeName(node),
      uid: uuid(node, 99),
      labels: { ...features, "node.kubernetes.io/instance-type": "p5.48xlarge" },
    },
    spec: { providerID: providerId(node) },
    status: { capacity: { cpu: "192", memory: "2Ti", "nvidia.com/gpu": String(CARDS) } },
  };
}

function podObject(node: number, slot: number, containerPort: number): object {
  const requests = { cpu: "500m", memory: "16Gi", "nvidia.com/gpu": slot < CARDS ? "1" : undefined };
  const env = count(80).map((index) => ({ name: `SETTING_${index}`, value: uuid(node, index) }));
  return {
    metadata: {
      namespace: "ml",
      name: podName(slot),
      uid: uuid(node, slot),
      labels: { team: `team-${node % 40}` },
      ownerReferences: [ownerOf(slot)],
    },
    spec: { nodeName: nodeName(node), containers: [{ env, resources: { requests }, ports: [{ containerPort }] }] },
    status: { phase: "Running", podIP: "127.0.0.1", startTime: formatTime(START - HOUR) },
  };
}
