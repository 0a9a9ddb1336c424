import { describe, expect, it } from "vitest";
import { Scraper } from "../../lib/collector/kubernetes/scraper.js";
import { warnIfNoReadings } from "../../lib/collector/settings.js";
import { Scene } from "./cluster.js";
import { at, span } from "./exports.js";
import { CORES, DEVICES, HYPERPOD, TYPE } from "./neuron.js";
import { container, node, pod } from "./objects.js";
import { serve } from "./servers.js";

const UTILIZATION = "neuroncore_utilization_ratio";
const TENSORS = "neuroncore_memory_usage_tensors";
const GIB = 2 ** 30;
const HALF = { until: "10:30" };

/** Six devices, each of two cores and 32 GiB. */
const INF2 = node("a", { labels: { [TYPE]: "inf2.24xlarge" }, capacity: { [DEVICES]: 6, [CORES]: 12 } });
const asking = (name, requests, options = {}) =>
  pod(name, { spec: { containers: [container("main", requests)] }, ...options });
const holding = (name, devices, options = {}) => asking(name, { [DEVICES]: devices }, options);
const monitored = (pods, host = INF2) => new Scene([host, ...pods]).monitor("instance_info", {}, 1, HALF);
const by = (name) => ({ namespace: "ml", pod_name: name });

/** One process, with the utilization of each core that it uses. */
function running(scene: Scene, cores, labels = {}, times = HALF) {
  for (const [neuroncore, ratio] of Object.entries(cores))
    scene.monitor(UTILIZATION, { neuroncore, ...labels }, ratio, times);
  return scene;
}

const heldRows = (scene: Scene) => scene.records().dcgm.filter((row) => row.pod);
const held = (scene: Scene) => heldRows(scene).map((row) => `${row.pod} ${row.uuid} ${row.gpu_util}`);

describe("a device", () => {
  it("has the mean of its cores' busiest processes, and the memory of them all", () => {
    const scene = running(running(monitored([]), { 2: 0.8, 3: 0 }), { 2: 0.1, 3: 0.4 })
      .monitor(TENSORS, { neuroncore: "2" }, 4 * GIB, HALF)
      .monitor(TENSORS, { neuroncore: "2" }, 2 * GIB, HALF)
      .monitor("neuroncore_memory_usage_model_code", { neuroncore: "3" }, GIB, HALF);
    const rows = scene
      .records()
      .dcgm.map((row) => [row.uuid, span(row), row.gpu_util, row.fb_used_mib, row.fb_free_mib]);
    expect(rows.slice(0, 2)).toEqual([
      ["a/neuron0", "10:00-10:30", 0, 0, 32768],
      ["a/neuron1", "10:00-10:30", 60, 7168, 25600],
    ]);
    expect(rows).toHaveLength(6);
  });

  it("is idle and empty beside a live monitor that reports no core", () => {
    expect(heldRows(monitored([holding("p", 1)]))).toMatchObject([{ gpu_util: 0, fb_used_mib: 0, fb_free_mib: 32768 }]);
  });

  it("has no reading without instance_info", () => {
    expect(running(new Scene([INF2, holding("p", 1)]), { 0: 0.5 }).records().dcgm).toEqual([]);
  });

  it("is not taken for idle or empty where a metric is dropped", () => {
    const noUtilization = monitored([holding("p", 1)]).monitor(TENSORS, { neuroncore: "0" }, GIB, HALF);
    expect(noUtilization.records().dcgm).toEqual([]);
    const [row] = heldRows(running(monitored([holding("p", 1)]), { 0: 0.5 }));
    expect([row.gpu_util, row.fb_used_mib, row.fb_free_mib]).toEqual([25, undefined, undefined]);
  });

  it("has no reading, rather than zero, where a value is impossible", () => {
    const scene = running(monitored([holding("p", 1)]), { 0: [0.5, 7, 0.5, Number.NaN], 1: 0.5 });
    expect([held(scene), scene.warnings]).toEqual([["p a/neuron0 50"], ["impossible-readings"]]);
  });

  it.each([
    ["paired", 64, { 4: 1, 63: 0 }, "p a/neuron1 25"],
    ["paired, on a node that advertises them singly", 128, { 4: 1, 63: 0 }, "p a/neuron1 25"],
    ["unpaired", 128, { 4: 1, 127: 0 }, "p a/neuron0 12.5"],
  ])("of Trainium2 has its cores %s", (_, cores, readings, row) => {
    const host = node("a", { labels: { [TYPE]: "trn2.48xlarge" }, capacity: { [DEVICES]: 16, [CORES]: cores } });
    expect(held(running(monitored([holding("p", 1)], host), readings))).toEqual([row]);
  });

  it("is found on HyperPod by the end of the provider id", () => {
    const host = node("a", { labels: HYPERPOD.labels, capacity: { [DEVICES]: 16 } });
    const scene = new Scene([{ ...host, spec: { providerID: HYPERPOD.providerId } }, holding("p", 1)]);
    expect(held(scene.monitor("instance_info", { instance_id: "i-0abc" }, 1, HALF))).toEqual(["p a/neuron0 0"]);
  });
});

describe("the only holder", () => {
  it("has as many devices as it holds, those that it leaves idle among them", () => {
    const scene = running(monitored([holding("p", 3), pod("cpu-only")]), { 6: 0.9, 7: 0.7, 8: 0.2, 11: 0 });
    expect([held(scene), scene.warnings]).toEqual([["p a/neuron3 80", "p a/neuron4 10", "p a/neuron0 0"], []]);
  });

  it.each([
    ["one core, without the free one beside it", 1, { 5: 0.9 }, ["p a/neuron2 90"]],
    ["two cores on two devices, as the one device that it pays for", 2, { 1: 0.9, 2: 0.5 }, ["p a/neuron0 70"]],
    ["three cores, in each row", 3, { 0: 0.8, 1: 0.8, 2: 0.2 }, ["p a/neuron0 60", "p a/neuron1 60"]],
  ])("has the mean of %s", (_, cores, readings, rows) => {
    expect(held(running(monitored([asking("p", { [CORES]: cores })]), readings))).toEqual(rows);
  });

  it("of a core has that core's part of the memory", () => {
    const scene = running(monitored([asking("p", { [CORES]: 1 })]), { 5: 0 }).monitor(
      TENSORS,
      { neuroncore: "5" },
      10 * GIB,
      HALF,
    );
    expect(heldRows(scene)).toMatchObject([{ uuid: "a/neuron2", fb_used_mib: 10240, fb_free_mib: 6144 }]);
  });

  it.each([
    ["has readings until another arrives", "10:20", [["p", "10:00-10:20", 60]]],
    ["has none if it was alone for less than half of its time", "10:10", []],
  ])("%s", (_, bound, rows) => {
    const scene = running(monitored([holding("p", 1)]), { 0: 0.6, 1: 0.6 }).see(bound, holding("q", 1, { bound }));
    expect(heldRows(scene).map((row) => [row.pod, span(row), row.gpu_util])).toEqual(rows);
  });

  it("is not given the work of a pod that is named and holds nothing", () => {
    expect(held(running(monitored([holding("p", 1), pod("privileged")]), { 0: 0.9 }, by("privileged")))).toEqual([]);
  });
});

describe("pods that share a node", () => {
  const both = () => monitored([holding("q", 1), holding("p", 2)]);

  it.each([
    ["it works", 0.9],
    ["it works in bursts, and is idle between them", [0.9, 0, 0, 0]],
  ])("have no readings while %s", (_, ratio) => {
    const scene = running(both(), { 0: ratio });
    expect([held(scene), new Set(scene.warnings)]).toEqual([[], new Set(["nameless-neuron-readings"])]);
  });

  it("are each idle, on devices of their own, if all of it is, and its memory is nobody's", () => {
    const scene = running(both(), { 0: 0 }).monitor(TENSORS, { neuroncore: "0" }, GIB, HALF);
    expect(held(scene)).toEqual(["p a/neuron0 0", "p a/neuron1 0", "q a/neuron2 0"]);
    expect(heldRows(scene).map((row) => row.fb_used_mib)).toEqual([undefined, undefined, undefined]);
  });

  it("each have the cores that name them, and an unused device is not a neighbour's", () => {
    const scene = running(running(both(), { 0: 0, 4: 0.5, 5: 0.3 }, by("p")), { 0: 1, 1: 1, 4: 0 }, by("q"));
    expect([held(scene), scene.warnings]).toEqual([["p a/neuron2 40", "p a/neuron1 0", "q a/neuron0 100"], []]);
  });

  it("are idle, once named, for the time in which they run no process", () => {
    const scene = running(running(both(), { 0: 0.9, 1: 0.9 }, by("q"), { until: "10:10" }), { 4: 1 }, by("p"));
    expect(held(scene)).toContain("q a/neuron0 30");
  });
});

it("scrapes neuron-monitor's pods, and counts two on one node once", async () => {
  const page = `instance_info{instance_id=""} 1.0
${UTILIZATION}{neuroncore="2",runtime_tag="7"} 0.5
${TENSORS}{neuroncore="2",runtime_tag="7"} 1.073741824e+09
${TENSORS}{neuroncore="2",runtime_tag="8"} 1.073741824e+09`;
  const server = await serve((_, response) => response.end(page));
  const spec = { containers: [container("main", {}, { ports: [{ containerPort: server.port }] })] };
  const monitors = ["one", "two"].map((name) =>
    pod(name, { owner: ["DaemonSet", name], spec, status: { podIP: "127.0.0.1" } }),
  );
  const scene = new Scene([INF2, holding("p", 1), ...monitors]);
  const scraper = new Scraper(
    scene.cluster,
    { metrics: new Map() },
    { dcgmPods: "ops/*", neuronPods: "ml/*" },
    () => {},
  );
  await scraper.scrape(at("10:00"), new AbortController().signal).finally(server.close);
  Object.assign(scene, { neuron: scraper.take(at("10:00")).neuron });
  expect(heldRows(scene)).toMatchObject([{ pod: "p", uuid: "a/neuron1", gpu_util: 25, fb_used_mib: 2048 }]);
});

it.each([
  ["neuron-monitor", (scene) => scene.read({ Hostname: "b" }, { DEV_GPU_UTIL: 5 }), "no-neuron-readings"],
  ["dcgm-exporter", (scene) => scene.monitor("instance_info", {}, 1), "no-readings"],
])("warns that %s is missing, though the other exporter is there", (_, read, code) => {
  const codes = [];
  warnIfNoReadings(read(new Scene([INF2, node("b")])).records(), { dcgm: {} }, (each) => codes.push(each));
  expect(codes).toEqual([code]);
});
