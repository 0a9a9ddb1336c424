import { describe, expect, it } from "vitest";
import { parseExposition } from "../../lib/collector/dcgm/exposition.js";
import { Scene } from "./cluster.js";
import { span } from "./exports.js";
import { node, pod } from "./objects.js";

const EXPORTER = { namespace: "ops", pod: "exporter-x1" };
const HALF = { until: "10:30" };
const by = (pod) => ({ namespace: "ml", pod });
const scene = (...objects) =>
  new Scene([
    node("a"),
    pod("exporter-x1", { namespace: "ops", owner: ["DaemonSet", "exporter"] }),
    pod("p", { gpus: 1 }),
    ...objects,
  ]);
const rows = (played: Scene, field = "gpu_util") =>
  played.records().dcgm.map((row) => [row.pod, span(row), row[field]]);

describe("a card's holder", () => {
  it.each([
    ["pod", by("p")],
    ["exported_pod", { ...EXPORTER, exported_namespace: "ml", exported_pod: "p" }],
    ["pod_name", { pod_namespace: "ml", pod_name: "p" }],
    ["pod, beside the exporter's pod_name", { ...by("p"), pod_name: "exporter-x1" }],
    ["pod, beside an unlisted exporter's pod_name", { ...by("p"), pod_namespace: "ops", pod_name: "dcgm-exporter-z" }],
    ["pod_name, beside the exporter's pod", { ...EXPORTER, pod_namespace: "ml", pod_name: "p" }],
  ])("is read from %s", (_, labels) => {
    expect(rows(scene().read(labels, { DEV_GPU_UTIL: 40 }, HALF))).toEqual([["p", "10:00-10:30", 40]]);
  });

  it.each([
    ["the exporter's own pod", EXPORTER],
    ["empty labels", { namespace: "", pod: "" }],
    ["a pod of another namespace", { namespace: "other", pod: "p" }],
    ["a pod that is on another node", by("far")],
  ])("is nobody, given %s", (_, labels) => {
    const played = scene(node("b"), pod("far", { node: "b", gpus: 1 })).read(labels, { DEV_GPU_UTIL: 0 }, HALF);
    expect(rows(played)).toEqual([[undefined, "10:00-10:30", 0]]);
  });

  it("changes when the pods do, though the labels lag behind", () => {
    const played = scene()
      .delete("10:10", pod("p", { gpus: 1 }))
      .see("10:20", pod("q", { gpus: 1, bound: "10:20" }))
      .read(by("p"), { DEV_GPU_UTIL: [...Array(10).fill(90), 0] }, { until: "10:11" })
      .read({}, { DEV_GPU_UTIL: 0 }, { from: "10:11", until: "10:22" })
      .read(by("q"), { DEV_GPU_UTIL: 50 }, { from: "10:22", until: "10:30" });
    expect(rows(played)).toEqual([
      ["p", "10:00-10:10", 90],
      ["q", "10:20-10:30", 40],
      [undefined, "10:10-10:20", 0],
    ]);
  });

  it("is not the next pod of the same name, which has another card", () => {
    const db = (uid, bound) => pod("db-0", { uid, bound, gpus: 1 });
    const played = scene(db("1", "09:00")).delete("10:10", db("1", "09:00")).see("10:10", db("2", "10:10"));
    played
      .read(by("db-0"), { DEV_GPU_UTIL: 80 }, { until: "10:11" })
      .read({}, { DEV_GPU_UTIL: 80 }, { from: "10:11", ...HALF });
    expect(rows(played).map(([holder, window]) => [holder, window])).toEqual([
      ["db-0", "10:00-10:10"],
      [undefined, "10:10-10:30"],
    ]);
  });

  it("is the users of a reservation pod's group, and never that pod", () => {
    const grouped = (name, group, options) => pod(name, { labels: { "runai-gpu-group": group }, ...options });
    const half = { annotations: { "gpu-fraction": "0.5" } };
    const played = scene(
      grouped("r", "g", { namespace: "runai-reservation", gpus: 1 }),
      grouped("mine", "g", half),
      grouped("other", "h", half),
    );
    played.read({ namespace: "runai-reservation", pod: "r" }, { DEV_GPU_UTIL: 30 }, HALF);
    expect(rows(played)).toEqual([["mine", "10:00-10:30", 30]]);
  });

  it("is every GPU pod of a node with one card, though the exporter names one at most", () => {
    const small = node("a", { labels: { "node.kubernetes.io/instance-type": "g5.xlarge" } });
    const played = scene(small, pod("q", { gpus: 1 })).read(by("q"), { DEV_GPU_UTIL: 30 }, HALF);
    expect(rows(played)).toEqual([
      ["p", "10:00-10:30", 30],
      ["q", "10:00-10:30", 30],
    ]);
  });
});

describe("a card's node", () => {
  it.each([
    ["hostname", { Hostname: "", hostname: "a" }],
    ["the exporter pod that Hostname names", { Hostname: "exporter-x1" }],
    ["the pod that was scraped", { Hostname: "localhost", ...EXPORTER }],
    ["its holder", { Hostname: "", ...by("p") }],
    ["a name that differs only in its domain", { Hostname: "a.ec2.internal" }],
  ])("is found from %s", (_, labels) => {
    expect(scene().read(labels, { DEV_GPU_UTIL: 1 }, HALF).records().dcgm).toMatchObject([{ node: "a" }]);
  });

  it("gives a warning if it cannot be found", () => {
    const played = scene().read({ Hostname: "z" }, { DEV_GPU_UTIL: 1 });
    expect([rows(played), played.warnings]).toEqual([[], ["unmatched-readings"]]);
  });
});

describe("readings", () => {
  it("are means over each half hour, so that thirty idle minutes show", () => {
    const played = scene()
      .read(by("p"), { DEV_GPU_UTIL: [100, 60] }, HALF)
      .read(by("p"), { DEV_GPU_UTIL: 0 }, { from: "10:30" });
    expect(rows(played)).toEqual([
      ["p", "10:00-10:30", 80],
      ["p", "10:30-11:00", 0],
    ]);
  });

  it("take nothing from the hours on either side", () => {
    const played = scene().read(
      by("p"),
      { DEV_GPU_UTIL: [100, ...Array(60).fill(0), 100] },
      { from: "09:59", until: "11:01" },
    );
    expect(rows(played).map(([, , mean]) => mean)).toEqual([0, 0]);
  });

  it("count duplicate series once", () => {
    const played = scene()
      .read({ ...by("p"), replica: "0" }, { DEV_GPU_UTIL: 40 }, HALF)
      .read({ ...by("p"), replica: "1" }, { DEV_GPU_UTIL: 40 }, HALF);
    expect(played.records().dcgm).toMatchObject([{ gpu_util: 40, samples: 30 }]);
  });

  it.each([101, 4294967295, 9.223372036854776e18, -1, Number.NaN])(
    "drop the impossible value %d, and do not clamp it",
    (value) => {
      const played = scene().read(by("p"), { DEV_GPU_UTIL: [10, 10, value] }, { every: 30 });
      expect([rows(played)[0], played.warnings]).toEqual([["p", "10:00-10:30", 10], ["impossible-readings"]]);
    },
  );

  it("do not cover a time in which the exporter was silent, but bridge one missed scrape", () => {
    const played = scene();
    for (const [from, until] of [
      ["10:00", "10:04"],
      ["10:05", "10:10"],
      ["10:25", "10:30"],
    ]) {
      played.read(by("p"), { DEV_GPU_UTIL: 0 }, { from, until });
    }
    expect(rows(played)).toEqual([
      ["p", "10:00-10:10", 0],
      ["p", "10:25-10:30", 0],
    ]);
  });

  it("keep both activity signals, which can disagree, under DCGM's newer names too", () => {
    const played = scene().read(by("p"), { DEV_GPU_UTIL_RATIO: 99, PROF_GR_ENGINE_UTIL_RATIO: 0 }, HALF);
    expect(played.records().dcgm).toMatchObject([{ gpu_util: 99, gr_engine_active: 0 }]);
  });

  it("that were copied to every sharer are marked as shared", () => {
    const played = scene(pod("q", { gpus: 1 }));
    for (const name of ["p", "q"]) played.read(by(name), { PROF_GR_ENGINE_ACTIVE: 0.714 }, HALF);
    expect(played.records().dcgm.map((row) => [row.pod, row.gr_engine_active, row.shared])).toEqual([
      ["p", 0.714, true],
      ["q", 0.714, true],
    ]);
  });

  it("are each sharer's own where the exporter gives them beside the card's", () => {
    const played = scene(pod("q", { gpus: 1 }))
      .read({}, { DEV_GPU_UTIL: 70 }, HALF)
      .read(by("p"), { DEV_GPU_UTIL: 70 }, HALF)
      .read(by("q"), { DEV_GPU_UTIL: 0 }, HALF);
    expect(rows(played)).toEqual([
      ["p", "10:00-10:30", 70],
      ["q", "10:00-10:30", 0],
    ]);
  });

  it("under MIG are per instance, with no GPU_UTIL, no row for the card, and the card's power", () => {
    const played = scene()
      .read({}, { PROF_GR_ENGINE_ACTIVE: 0.14, DEV_POWER_USAGE: 120 }, HALF)
      .read({ GPU_I_ID: "7", ...by("p") }, { PROF_GR_ENGINE_ACTIVE: 0.99, DEV_GPU_UTIL: 0 }, HALF)
      .read({ GPU_I_ID: "0" }, { PROF_GR_ENGINE_ACTIVE: 0 }, HALF);
    expect(
      played.records().dcgm.map((row) => [row.mig_id, row.pod, row.gr_engine_active, row.gpu_util, row.power_w]),
    ).toEqual([
      ["7", "p", 0.99, undefined, 120],
      ["0", undefined, 0, undefined, 120],
    ]);
  });
});

it("reads the wanted samples of an exporter's page, whatever their labels hold", () => {
  const page = [
    "# TYPE A gauge",
    'A{model="H100, \\"80GB\\" {x}",pod=""} 1.5e2 1700000000\r',
    'AB{gpu="0"} 1',
    "A 3",
    "A{cut",
  ];
  expect([...parseExposition(page.join("\n"), (name) => name === "A")]).toEqual([
    { metric: "A", labels: { model: 'H100, "80GB" {x}', pod: "" }, value: 150 },
  ]);
});
