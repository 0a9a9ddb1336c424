import { at, GPU } from "../../collector/exports.js";
import { JOB_CASES } from "../../collector/job-cases.js";
import { Metrics } from "./metrics.js";

const P5 = { "node.kubernetes.io/instance-type": "p5.48xlarge" };
const idOf = (pod) => ({ namespace: "ml", pod, uid: `uid-${pod}` });

/** Each kind of job on a card of its own, at work until 10:00 and hung from then on. */
function jobs(metrics: Metrics): Metrics {
  for (const node of ["a", "b"]) metrics.node(node, { labels: P5 });
  for (const [index, { pod, parent, labels, ...options }] of JOB_CASES.entries()) {
    const node = index < 8 ? "a" : "b";
    metrics.pod(pod, { node, gpus: 1, ...options, labels: { team: pod, ...labels } });
    const readings = { DEV_GPU_UTIL: (time) => (time < at("10:00") ? 90 : 0), DEV_FB_USED: 70_000, DEV_FB_FREE: 9000 };
    metrics.card(`GPU-${index}`, { Hostname: node, namespace: "ml", pod }, readings);
    if (!parent) continue;
    const job = { namespace: "ml", job_name: options.owner[1] };
    metrics.series("kube_job_owner", { ...job, owner_kind: parent.owner?.[0], owner_name: parent.owner?.[1] }, 1);
    metrics.labels("kube_job_labels", job, parent.labels);
  }
  return metrics;
}

function endings(metrics: Metrics): Metrics {
  const run = (pod, options) => metrics.pod(pod, { node: "a", gpus: 1, labels: { team: "ml" }, ...options });
  const failed = { finished: "10:30", outcome: "Failed" };
  metrics.node("a", { labels: P5 });
  run("good", { created: "09:40", bound: "10:10", finished: "10:30" });
  metrics.series("kube_pod_created", idOf("good"), at("09:40"), { from: "09:40" });
  run("bad", failed);
  run("later", { ...failed, finished: "11:03" });
  run("evicted", failed).series("kube_pod_status_reason", { ...idOf("evicted"), reason: "Evicted" }, (time) =>
    Number(time >= at("10:30")),
  );
  metrics.series("kube_pod_status_reason", { ...idOf("bad"), reason: "Evicted" }, 0);
  const leaving = { from: "10:29", until: "10:30" };
  run("preempted", { deleted: "10:30" }).series(
    "kube_pod_status_disruption_reason",
    { ...idOf("preempted"), reason: "PreemptionByScheduler" },
    1,
    leaving,
  );
  return run("cancelled", failed).series("kube_pod_deletion_timestamp", idOf("cancelled"), at("10:30"), leaving);
}

function broken(metrics: Metrics): Metrics {
  const between = (from, until, inside, outside) => (time) => (time >= at(from) && time < at(until) ? inside : outside);
  const allocatable = (node, value) =>
    metrics.series("kube_node_status_allocatable", { node, resource: "nvidia_com_gpu" }, value);
  for (const node of ["a", "b", "c"]) metrics.node(node, { labels: P5 });
  allocatable("a", between("10:30", "13:00", 5, 8));
  allocatable("b", between("10:10", "10:14", 0, 8));
  for (const [status, inside] of Object.entries({ true: 0, false: 1, unknown: 0 })) {
    const labels = { node: "c", condition: "AcceleratedHardwareReady", status };
    metrics.series("kube_node_status_condition", labels, between("10:45", "13:00", inside, Number(status === "true")));
  }
  return metrics.pod("p", { node: "a", gpus: 4, labels: { team: "search" } });
}

/** One target of kube-state-metrics. It reports what `add` gives it. */
function shard(cluster, instance, scrape, add): Metrics {
  return add(new Metrics(cluster, [{ ...scrape, target: { instance } }]));
}
const nodeA = (metrics) => metrics.node("a", { labels: P5 });
const nodeB = (metrics) => metrics.node("b", { labels: P5 });
const on = (node, options) => (metrics) =>
  metrics.pod(`p-${node}`, { node, gpus: 8, labels: { team: "search" }, ...options });
const wholeA = (metrics) => on("a")(nodeA(metrics));
const wholeB = (metrics) => on("b")(nodeB(metrics));
const FROM_TWENTY = { down: ["10:20", "13:00"] };

const shards = [
  shard("shard-of-pods", "ksm-0", {}, (metrics) => wholeA(nodeB(metrics))),
  shard("shard-of-pods", "ksm-1", { down: ["10:20", "10:40"] }, on("b")),
  shard("shard-of-both", "ksm-0", {}, wholeA),
  shard("shard-of-both", "ksm-1", FROM_TWENTY, wholeB),
  shard("shard-long-down", "ksm-0", {}, (metrics) => on("b")(wholeA(metrics))),
  shard("shard-counted", "ksm-0", {}, (metrics) =>
    wholeA(metrics)
      .series("kube_state_metrics_total_shards", {}, 2)
      .series("kube_state_metrics_shard_ordinal", { shard_ordinal: "0" }, 0),
  ),

  shard("shards-up", "ksm-0", { every: 60 }, (metrics) => on("b")(nodeA(metrics))),
  shard("shards-up", "ksm-1", { every: 120, offset: 41 }, (metrics) => on("a")(nodeB(metrics))),
  shard("shard-moved", "ksm-0", {}, wholeA),
  shard("shard-moved", "ksm-1", FROM_TWENTY, wholeB),
  shard("shard-moved", "ksm-1-anew", { down: ["09:00", "10:23"] }, wholeB),
  shard("replica-down", "ksm-0", {}, (metrics) => wholeA(wholeB(metrics))),
  shard("replica-down", "ksm-1", FROM_TWENTY, (metrics) =>
    wholeA(wholeB(metrics)).series("up", { job: "kube-state-metrics" }, (time) => Number(time < at("10:20"))),
  ),
  shard("node-left", "ksm-0", {}, (metrics) => wholeA(metrics).node("b", { labels: P5, until: "10:20" })),
  shard("node-left", "ksm-on-b", {}, on("b", { deleted: "10:21:30" })),
];

/** A server that makes 10 prompt tokens and 1 other a second, and starts again from zero at 10:30. */
function serving(metrics: Metrics): Metrics {
  const count = (rate) => (time) => rate * (time - at(time <= at("10:30") ? "08:00" : "10:30"));
  const model = { model_name: "org/Chat-8B", instance: "10.0.0.1:8000" };
  return metrics
    .node("a", { labels: P5 })
    .pod("chat-0", { node: "a", gpus: 2, owner: ["StatefulSet", "chat"], labels: { team: "assistant" } })
    .series("vllm:prompt_tokens_total", model, count(10))
    .series("vllm:generation_tokens_total", model, count(1))
    .series("calls_total", { tenant: "ads", code: "200" }, count(3))
    .series("calls_total", { tenant: "ads", code: "500" }, count(50))
    .series("calls_total", { tenant: "maps, new", code: "200" }, count(1));
}

export const FLEET_HISTORIES: Metrics[] = [
  jobs(new Metrics("jobs", [{ every: 60 }])),
  endings(new Metrics("endings")),
  broken(new Metrics("broken")),
  ...shards,
  serving(new Metrics("serving", [{ target: { replica: "0" } }, { target: { replica: "1" } }])),
  new Metrics("any-name")
    .node("a", { labels: P5, capacity: { "example.com/h100": 8 } })
    .pod("p", { node: "a", containers: [{ "example.com/h100": 6 }], labels: { team: "search" } }),
  new Metrics("video")
    .node("a", { labels: P5, capacity: { [GPU]: 8 } })
    .pod("p", { node: "a", gpus: 1, labels: { team: "video" } })
    .card(
      "GPU-0",
      { Hostname: "a", namespace: "ml", pod: "p" },
      { DEV_GPU_UTIL: 2, DEV_ENC_UTIL: 90, DEV_DEC_UTIL: 55 },
    ),
];
