import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, it } from "vitest";
import { gpuledger } from "../../collector/cli.js";
import { iso, scratch } from "../../collector/exports.js";
import { CORES, DEVICES, HYPERPOD, TYPE } from "../../collector/neuron.js";
import { reconcile } from "./bill.js";
import { collectFrom, TEN } from "./collect.js";
import { Metrics } from "./metrics.js";
import { startPrometheus } from "./prometheus-server.js";

const INF2 = { labels: { [TYPE]: "inf2.24xlarge" }, capacity: { [DEVICES]: 6, [CORES]: 12 } };
const POLICY = "include: [neuron]\nbasis: max\nrateCards: [{ cluster: prod, gpuHour: 10 }]";

/** Scraped by a pair of servers. */
const metrics = new Metrics("neuron", [{ target: { replica: "0" } }, { target: { replica: "1" }, offset: 7 }]);

/** A monitor as Prometheus labels it. Each process has its labels, and 2 GiB in each core that it gives a ratio for. */
function monitor(node, instance_id, instance_type, processes) {
  const pod = `neuron-monitor-${node}`;
  const target = { instance_id, instance_type, instance: `${node}:8000`, namespace: "kube-system", pod };
  metrics.pod(pod, { node, namespace: "kube-system", owner: ["DaemonSet", "neuron-monitor"] });
  metrics.series("instance_info", target, 1);
  for (const [runtime_tag, [ratios, named]] of Object.entries(processes)) {
    for (const neuroncore of ["0", "1", "2", "3"]) {
      const labels = { ...target, ...named, runtime_tag, neuroncore };
      metrics.series("neuroncore_utilization_ratio", labels, ratios[neuroncore] ?? 0);
      metrics.series("neuroncore_memory_usage_tensors", labels, neuroncore in ratios ? 2 ** 31 : 0);
    }
  }
}

const run = (pod, node, requests) => metrics.pod(pod, { node, containers: [requests], labels: { team: pod } });
const by = (pod_name) => ({ exported_namespace: "ml", pod_name });

for (const node of ["alone", "named", "nameless", "quiet", "unmonitored"]) metrics.node(node, INF2);
run("straddler", "alone", { [CORES]: 2 });
monitor("alone", "i-alone", "inf2.24xlarge", [[{ 1: 0.9 }], [{ 1: 0.2, 2: 0.5 }]]);
run("busy", "named", { [DEVICES]: 1 });
run("loaded", "named", { [DEVICES]: 1 });
monitor("named", "i-named", "inf2.24xlarge", [
  [{ 2: 0.8, 3: 0.4 }, by("busy")],
  [{ 0: 0, 1: 0 }, by("loaded")],
]);
for (const pod of ["left", "right"]) run(pod, "nameless", { [DEVICES]: 1 });
monitor("nameless", "i-nameless", "inf2.24xlarge", [[{ 0: 0.9 }]]);
run("forgotten", "quiet", { [DEVICES]: 4 });
monitor("quiet", "i-quiet", "inf2.24xlarge", []);
run("unread", "unmonitored", { [DEVICES]: 6 });
metrics.series("instance_info", { node: "unmonitored", job: "another-exporter" }, 1);
for (const [resource, amount] of Object.entries({ aws_amazon_com_neuron: 4, aws_amazon_com_neuroncore: 8 })) {
  metrics.series("kube_node_status_allocatable", { node: "quiet", resource }, amount);
}
metrics.node("hyperpod", { ...HYPERPOD, capacity: {} });
monitor("hyperpod", "i-0abc", "trn1.32xlarge", []);

let prometheus;
let collected;
beforeAll(async () => {
  prometheus = await startPrometheus(metrics.lines);
  collected = await collectFrom(prometheus.url, "neuron", ["--from", iso("09:00"), "--until", iso("12:00")]);
});
afterAll(() => prometheus?.stop());

const nodeNamed = (name) => collected.nodes.find(({ node }) => node === name);

it("exports devices and cores under their real names, and counts two broken devices as two", () => {
  expect(nodeNamed("quiet")).toMatchObject({ capacity: INF2.capacity, unavailable_gpus: 2 });
  expect(collected.pods.find(({ pod }) => pod === "straddler").requests).toEqual({ [CORES]: 2 });
});

it("exports what joins a HyperPod node to its bill, and its readings, while its plugin is down", () => {
  const { providerId, labels } = HYPERPOD;
  expect(nodeNamed("hyperpod")).toMatchObject({ provider_id: providerId, instance_type: "ml.trn1.32xlarge", labels });
  expect(collected.dcgm.filter(({ node }) => node === "hyperpod")).toHaveLength(2 * 16);
});

it("gives readings to the pods whose they surely are, and warns of the others", () => {
  const rows = collected.dcgm.filter(({ pod, start }) => pod && start === iso("10:00"));
  expect(rows.map((row) => [row.pod, row.uuid, row.gpu_util, row.fb_used_mib, row.fb_free_mib])).toEqual([
    ["straddler", "alone/neuron0", 70, 6144, 26624],
    ["loaded", "named/neuron0", 0, 4096, 28672],
    ["busy", "named/neuron1", 60, 4096, 28672],
    ...[0, 1, 2, 3].map((device) => ["forgotten", `quiet/neuron${device}`, 0, 0, 32768]),
  ]);
  expect(Object.keys(collected.warnings)).toEqual(["nameless-neuron-readings"]);
});

it("leads to charges for what was requested and no more, with utilization where it is known", async () => {
  const { to } = await collectFrom(prometheus.url, "neuron", TEN);
  const { costs, utilization, statement } = await reconcile(to, ["i-other"], [10], POLICY);
  expect(costs).toMatchObject({ straddler: { gpu: "10.00" }, busy: { gpu: "10.00" }, forgotten: { gpu: "40.00" } });
  expect(utilization).toMatchObject({ straddler: 0.7, busy: 0.6, loaded: 0, forgotten: 0, left: null, unread: null });
  expect(statement.findings.map(({ code }) => code)).not.toContain("unlisted-holder");
});

it("leads to an idle alert for no pod that works or is unknown", async () => {
  const policy = join(scratch(), "policy.yaml");
  writeFileSync(policy, `${POLICY}\nalerts: { idleGpu: { for: 2h, loaded: { for: 2h } } }`);
  const flags = [
    "--exports",
    collected.to,
    "--store",
    scratch(),
    "--policy",
    policy,
    "--as-of",
    iso("12:10"),
    "--json",
  ];
  const { alerts } = JSON.parse((await gpuledger(["watch", ...flags])).stdout);
  expect(alerts.flatMap(({ kind, team }) => (kind === "idle-gpu" ? team : [])).sort()).toEqual(["forgotten", "loaded"]);
});

it("asks for no readings with --no-dcgm", async () => {
  const { dcgm, warnings } = await collectFrom(prometheus.url, "neuron", [...TEN, "--no-dcgm"]);
  expect([dcgm, warnings]).toEqual([[], {}]);
});
