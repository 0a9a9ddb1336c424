import { at, GPU } from "../../collector/exports.js";
import { Metrics } from "./metrics.js";

const P5 = { "node.kubernetes.io/instance-type": "p5.48xlarge", "karpenter.sh/nodepool": "training" };
const KSM = { namespace: "monitoring", pod: "kube-state-metrics-0", container: "ksm", node: "cpu-1" };

/** One morning on two GPU nodes. Its charges are worked out in prometheus.test.ts. */
function morning(metrics: Metrics): Metrics {
  return metrics
    .node("cpu-1", { capacity: {} })
    .node("a", { labels: P5 })
    .node("b", { labels: P5, capacity: { [GPU]: 7, "nvidia.com/mig-3g.40gb": 2, "nvidia.com/mig-1g.10gb": 1 } })
    .exporter("a")
    .pod("web", { node: "cpu-1" })
    .pod("ranker-7d9-x", {
      node: "a",
      containers: [
        { [GPU]: 1, cpu: 0.5 },
        { [GPU]: 1, cpu: 0.25 },
      ],
      owner: ["ReplicaSet", "ranker-7d9"],
      labels: { team: "search", project: "rank", secret: "hunter2" },
    })
    .series(
      "kube_replicaset_owner",
      { namespace: "ml", replicaset: "ranker-7d9", owner_kind: "Deployment", owner_name: "ranker" },
      1,
    )
    .pod("train-1-x", {
      node: "a",
      namespace: "ads",
      gpus: 4,
      owner: ["Job", "train-1"],
      ...{ created: "09:30", bound: "10:15", running: "10:25", finished: "11:45" },
    })
    .series("kube_job_owner", { namespace: "ads", job_name: "train-1", owner_kind: "CronJob", owner_name: "train" }, 1)
    .labels("kube_namespace_labels", { namespace: "ads" }, { team: "marketing" })
    .pod("queued", { gpus: 8, labels: { team: "queued" } })
    .pod("done", { node: "b", gpus: 7, finished: "09:10", labels: { team: "done" } })
    .pod("slice", {
      node: "b",
      containers: [{ "nvidia.com/mig-3g.40gb": 2, "nvidia.com/mig-1g.10gb": 1 }],
      labels: { team: "vision" },
    })
    .pod("warm", {
      node: "b",
      gpus: 1,
      inits: [{ [GPU]: 1, sidecar: true }, { [GPU]: 2 }],
      ...{ bound: "11:00", deleted: "11:30" },
      labels: { team: "speech" },
    })
    .series(
      "kube_resourcequota",
      { namespace: "ads", resourcequota: "q", resource: "requests.nvidia.com/gpu", type: "hard" },
      6,
    )
    .series(
      "kube_resourcequota",
      { namespace: "ads", resourcequota: "q", resource: "requests.nvidia.com/gpu", type: "used" },
      4,
    )
    .card("GPU-a0", { Hostname: "a", namespace: "ml", pod: "ranker-7d9-x" }, { DEV_GPU_UTIL: 80 })
    .card("GPU-a1", { Hostname: "a", namespace: "ml", pod: "ranker-7d9-x" }, { DEV_GPU_UTIL: 40 });
}

/** A node whose cards have names of their own. */
function otherNames(metrics: Metrics): Metrics {
  const cards = { "nvidia.com/h100": 8, "volcano.sh/vgpu-number": 80, "vpc.amazonaws.com/efa": 32 };
  return metrics.node("a", { labels: P5, capacity: cards }).pod("job", { node: "a", containers: [cards] });
}

/** A GPU node with one pod on it all the time. */
function plain(metrics: Metrics): Metrics {
  return metrics
    .node("a", { labels: P5 })
    .exporter("a")
    .pod("p", { node: "a", gpus: 8, labels: { team: "search" } });
}

const exporter = { namespace: "gpu-operator", pod: "dcgm-exporter-a" };

export const HISTORIES: Metrics[] = [
  morning(new Metrics("morning")),
  morning(new Metrics("ha", [{ target: { replica: "0" } }, { target: { replica: "1" }, offset: 7 }])),
  morning(new Metrics("renamed", [{ target: KSM }])),
  morning(new Metrics("slow", [{ every: 120, offset: 41 }])),
  morning(new Metrics("second", [{}, { target: { job: "opencost" }, drop: /_info|DCGM/, every: 60 }])),

  otherNames(new Metrics("other-names")),
  plain(new Metrics("outage", [{ down: ["10:20", "10:40"] }])),
  plain(new Metrics("restart", [{ down: ["10:58", "11:02"] }])),
  plain(new Metrics("back-in-time", [{ down: ["09:40", "10:01"] }])),
  plain(new Metrics("no-requests", [{ drop: /resource_requests/ }])),
  plain(new Metrics("no-phase", [{ drop: /status_phase/ }])),
  plain(new Metrics("no-pods", [{ drop: /kube_pod/ }])),
  plain(new Metrics("no-capacity", [{ drop: /capacity/ }])),
  plain(new Metrics("no-labels", [{ drop: /_labels/ }])),
  new Metrics("pods-stop").node("a").pod("agent", { node: "a", owner: ["DaemonSet", "agent"], deleted: "10:30" }),
  plain(new Metrics("phases-stop", [{ drop: /status_phase/ }, { target: { job: "other" }, down: ["10:30", "13:00"] }])),
  plain(new Metrics("own-names")).series("gpu_busy", { UUID: "GPU-0", machine: "a", namespace: "other" }, 35),
  new Metrics("cpu-only").node("cpu-1", { capacity: {} }),

  new Metrics("lives", [{ every: 15 }])
    .node("a", { labels: P5 })
    .pod("db-0", { node: "a", uid: "first", gpus: 1, deleted: "10:20" })
    .pod("db-0", { node: "a", uid: "second", gpus: 2, bound: "10:40" })
    .pod("db-0", { node: "a", uid: "other", namespace: "other", gpus: 3 })
    .pod("half-done", { node: "a", gpus: 1, completed: "10:10" })
    .pod("evicted", { node: "a", gpus: 1, completed: "10:10", finished: "10:50", outcome: "Failed" })
    .pod("blink", { node: "a", gpus: 1, bound: "10:05:02", finished: "10:05:11" })
    .pod("last-second", { node: "a", gpus: 1, bound: "10:59:58" })
    .pod("moved", { node: "a", gpus: 1 })
    .labels(
      "kube_pod_labels",
      { namespace: "ml", pod: "moved", uid: "uid-moved" },
      { "example.com/costCenter": "old" },
      { until: "10:45" },
    )
    .labels(
      "kube_pod_labels",
      { namespace: "ml", pod: "moved", uid: "uid-moved" },
      { "example.com/costCenter": "new" },
      { from: "10:45" },
    ),

  new Metrics("one-pod", [{ drop: /_time$/ }])
    .node("a")
    .pod("p", { node: "a", gpus: 1, bound: "10:10", deleted: "10:40" }),

  new Metrics("no-times", [{ drop: /_time$/ }])
    .node("a")
    .pod("p", { node: "a", gpus: 1, created: "09:30", bound: "10:10", running: "10:20", finished: "10:40" }),

  new Metrics("nodes")
    .node("ip-10-0-0-1.ec2.internal", { instance: "i-old", until: "10:20" })
    .node("ip-10-0-0-1.ec2.internal", { instance: "i-new", from: "10:30", capacity: {} })
    .capacity("ip-10-0-0-1.ec2.internal", { [GPU]: 4 }, { from: "10:33" })
    .node("no-plugin", { capacity: {}, labels: P5 })
    .pod("p", { node: "ip-10-0-0-1.ec2.internal", gpus: 1, bound: "10:35" }),

  new Metrics("cards", [{ every: 15 }])
    .node("a", { labels: P5 })
    .exporter("a")
    .pod("p", { node: "a", gpus: 3, labels: { team: "search" } })
    .card(
      "GPU-0",
      { hostname: "a", ...exporter, exported_namespace: "ml", exported_pod: "p" },
      {
        DEV_GPU_UTIL: (time) => (time < at("10:30") ? 90 : time < at("11:00") ? 0 : 100),
      },
    )
    .card(
      "GPU-1",
      { Hostname: "dcgm-exporter-a", namespace: "ml", pod: "p" },
      {
        DEV_GPU_UTIL: (time) => (time % 600 === 15 ? 4294967295 : 20),
        PROF_SM_ACTIVE: 1.29,
      },
    )
    .card("GPU-2", { Hostname: "a", ...exporter }, { DEV_GPU_UTIL: 0, DEV_POWER_USAGE: 70 })
    .card("GPU-3", { Hostname: "elsewhere" }, { DEV_GPU_UTIL: 50 }),

  ...["10:30", "10:45"].map((stall) =>
    new Metrics(`stalls-${stall}`, [{ every: 60, offset: 41 }])
      .node("a", { labels: P5 })
      .pod("p", { node: "a", gpus: 1, labels: { team: "search" } })
      .card(
        "GPU-0",
        { Hostname: "a", namespace: "ml", pod: "p" },
        { DEV_GPU_UTIL: (time) => (time < at(stall) ? 90 : 0), DEV_FB_USED: 500, DEV_FB_FREE: 80_000 },
      ),
  ),

  new Metrics("single-mig", [{ drop: /node_labels/ }])
    .node("a", { capacity: { [GPU]: 56 } })
    .pod("p", { node: "a", gpus: 7, labels: { team: "search" } })
    .card(
      "GPU-0",
      { Hostname: "a", modelName: "NVIDIA H100", GPU_I_PROFILE: "1g.10gb", GPU_I_ID: "7", namespace: "ml", pod: "p" },
      {
        DEV_GPU_UTIL: 0,
        PROF_GR_ENGINE_ACTIVE: 0.75,
      },
    ),

  new Metrics("fractions")
    .node("a", { labels: P5 })
    .pod("holder", { node: "a", namespace: "kai-resource-reservation", gpus: 1 })
    .pod("kai", { node: "a", annotations: { "gpu-fraction": "0.5", note: "private" } })
    .pod("hami", { node: "a", containers: [{ [GPU]: 2, "nvidia.com/gpumem": 20480 }] }),

  new Metrics("unseen-shares")
    .node("a", { labels: P5 })
    .pod("holder", { node: "a", namespace: "runai-reservation", gpus: 1 })
    .pod("claimer", { node: "a" })
    .series(
      "kube_pod_resourceclaim_info",
      { namespace: "ml", pod: "claimer", uid: "uid-claimer", claim_name: "gpu" },
      1,
    ),
];
