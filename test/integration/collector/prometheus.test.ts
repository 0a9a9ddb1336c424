import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { exportKey } from "../../../lib/store/export-keys.js";
import { gpuledger } from "../../collector/cli.js";
import { at, GPU, iso, scratch, span } from "../../collector/exports.js";
import { reconcile } from "./bill.js";
import { collectFrom, TEN, TEN_TO_NOON } from "./collect.js";
import { HISTORIES } from "./histories.js";
import { startPrometheus } from "./prometheus-server.js";

let prometheus;
beforeAll(async () => {
  prometheus = await startPrometheus(HISTORIES.map(({ lines }) => lines.join("")));
});
afterAll(() => prometheus?.stop());

const collect = (cluster, flags = TEN, to = scratch()) => collectFrom(prometheus.url, cluster, flags, to);

const lives = (pods) => pods.map((pod) => `${pod.namespace}/${pod.pod} ${span(pod)} ${pod.requests[GPU]}`);

describe("collect, then reconcile", () => {
  // Two nodes for two hours cost $320, at $10 a GPU-hour.
  const CHARGES = {
    search: { gpu: "40.00" }, // 2 cards for 2 hours
    marketing: { gpu: "60.00" }, // 4 cards from binding at 10:15 until it succeeded at 11:45
    vision: { gpu: "20.00" }, // 3 + 3 + 1 sevenths of a card for 2 hours
    speech: { gpu: "15.00" }, // a sidecar's 1 beside an init container's 2, for half an hour
    platform: { idle: "185.00" },
  };

  it.each([
    ["one Prometheus", "morning"],
    ["a pair of replicas that scrape at different times", "ha"],
    ["a scrape that renames labels to exported_*", "renamed"],
    ["a second source of kube_* series", "second"],
  ])("gives the charges worked out by hand, from %s", async (_, cluster) => {
    const { code, to, warnings } = await collect(cluster, TEN_TO_NOON);
    expect([code, warnings]).toEqual([0, {}]);
    const { costs, utilization, statement } = await reconcile(to, ["i-a", "i-b"], [10, 11]);
    expect(costs).toEqual(CHARGES);
    expect(utilization).toMatchObject({ search: expect.closeTo(0.6), marketing: null });
    expect(statement.pools).toMatchObject([{ pool: "training", heldGpuHours: 13.5 }]);
  });

  it("is exact at a two-minute scrape, but for a deleted pod's last 41 seconds", async () => {
    const { to } = await collect("slow", TEN_TO_NOON);
    const { costs } = await reconcile(to, ["i-a", "i-b"], [10, 11]);
    // The scrape at 11:30:41 first lacks it, and falls in the step from 11:30:30: 3 cards × 30 s is $0.25.
    expect(costs).toEqual({ ...CHARGES, speech: { gpu: "15.25" }, platform: { idle: "184.75" } });
  });

  it("books an hour in which kube-state-metrics was down as unobserved, not idle", async () => {
    const { code, to, hours } = await collect("outage", TEN_TO_NOON);
    expect(code).toBe(1);
    expect(hours).toMatchObject([
      { status: "unobserved", reason: expect.stringContaining("from 10:19:30 to 10:40:00") },
      { status: "written" },
    ]);
    const { costs } = await reconcile(to, ["i-a"], [10, 11]);
    expect(costs).toEqual({ search: { gpu: "80.00" }, platform: { unobserved: "80.00" } });
  });

  it("prices single-strategy MIG by its profile when node labels are hidden", async () => {
    const { to, dcgm } = await collect("single-mig");
    expect(dcgm[0]).not.toHaveProperty("gpu_util");
    const { costs, utilization } = await reconcile(to, ["i-a"], [10], "timeSlicing: equal");
    expect(costs).toEqual({ search: { gpu: "10.00" }, platform: { idle: "70.00" } });
    expect(utilization.search).toBeCloseTo(0.75);
  });
});

describe("an hour that Prometheus cannot account for", () => {
  it.each([
    ["a selector that matches nothing", "kube_node_info", "no-such-cluster"],
    ["no node capacity", "kube_node_status_capacity", "no-capacity"],
    ["no pods", "kube_pod_info", "no-pods"],
    ["pods that all vanish, DaemonSets too", "kube_pod_info from 10:29:30", "pods-stop"],
    ["no requests", "kube_pod_container_resource_requests", "no-requests"],
    ["phases that stop while pods are still listed", "kube_pod_status_phase from 10:29:30", "phases-stop"],
    ["no phases", "kube_pod_status_phase", "no-phase"],
  ])("is not written: %s", async (_, metric, cluster) => {
    const { code, hours, to } = await collect(cluster);
    expect(code).toBe(1);
    expect(hours).toMatchObject([{ status: "unobserved", reason: expect.stringContaining(`no ${metric}`) }]);
    expect(readdirSync(to)).toEqual([]);
  });

  it.each([
    ["a short restart across its end", "restart"],
    ["the last minute of an earlier outage", "back-in-time"],
  ])("does not include one with %s", async (_, cluster) => {
    const { code, pods, nodes } = await collect(cluster);
    expect(code).toBe(0);
    expect([...nodes, ...pods].map(span)).toEqual(["10:00-11:00", "10:00-11:00", "10:00-11:00"]);
  });

  it("does not include one with nodes but no GPU nodes, which is written empty", async () => {
    expect(await collect("cpu-only")).toMatchObject({ code: 0, nodes: [], pods: [], warnings: {} });
  });

  it("asks for a selector where the store holds several clusters", async () => {
    const to = join(scratch(), "exports");
    const result = await gpuledger([
      "collect",
      "--cluster",
      "prod",
      "--prometheus",
      prometheus.url,
      "--to",
      to,
      ...TEN,
      "--as-of",
      iso("12:00"),
    ]);
    expect(result).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(/several clusters.*\n.*--selector 'cluster="/),
    });
    expect(existsSync(to)).toBe(false);
  });
});

describe("pods", () => {
  it("have real resource names, their top owner, and only the labels asked for", async () => {
    const { pods, quotas } = await collect("renamed");
    expect(pods.map(({ pod }) => pod)).toEqual(["train-1-x", "dcgm-exporter-a", "ranker-7d9-x", "slice"]);
    expect(pods[0]).toMatchObject({ workload: "CronJob/train", namespace_labels: { team: "marketing" } });
    expect(pods[2]).toMatchObject({ workload: "Deployment/ranker", uid: "uid-ranker-7d9-x", node: "a" });
    expect(pods[2].requests).toEqual({ [GPU]: 2, cpu: 0.75 });
    expect(pods[2].labels).toEqual({ team: "search", project: "rank" });
    expect(pods[3].requests).toEqual({ "nvidia.com/mig-3g.40gb": 2, "nvidia.com/mig-1g.10gb": 1 });
    expect(quotas).toEqual([{ format: 1, namespace: "ads", gpus: 6 }]);
  });

  it("hold from binding to their end, each under its own uid", async () => {
    const { pods } = await collect("lives");
    expect(lives(pods)).toEqual([
      "ml/blink 10:05:02-10:05:11 1",
      "ml/db-0 10:00-10:20 1",
      "ml/db-0 10:40-11:00 2",
      "ml/evicted 10:00-10:50 1",
      "ml/half-done 10:00-11:00 1",
      "ml/last-second 10:59:58-11:00 1",
      "ml/moved 10:00-11:00 1",
      "other/db-0 10:00-11:00 3",
    ]);
  });

  it("are timed by the scrapes where their timestamps are not stored", async () => {
    expect(lives((await collect("no-times")).pods)).toEqual(["ml/p 10:10-10:40 1"]);
  });

  it("begin and end at a scrape of the nodes when no other pod is there to mark one", async () => {
    expect(lives((await collect("one-pod")).pods)).toEqual(["ml/p 10:10-10:40 1"]);
  });

  it("change team when their label does, under the key that the policy uses", async () => {
    const { pods } = await collect("lives", [...TEN, "--team-label", "example.com/costCenter"]);
    expect(pods.filter(({ pod }) => pod === "moved").map((pod) => [span(pod), pod.labels])).toEqual([
      ["10:45-11:00", { "example.com/costCenter": "new" }],
      ["10:00-10:45", { "example.com/costCenter": "old" }],
    ]);
  });

  it("state their KAI and HAMi shares, and no annotation", async () => {
    const { pods } = await collect("fractions");
    expect(Object.fromEntries(pods.map(({ pod, gpus }) => [pod, gpus]))).toEqual({ kai: 0.5, hami: 0.5 });
    expect(JSON.stringify(pods)).not.toMatch(/private|gpumem/);
  });
});

it("keeps two instances of one node name apart, and lists a GPU node that advertises none", async () => {
  const { nodes } = await collect("nodes");
  expect(nodes.map((node) => [node.provider_id.split("/").at(-1), span(node), node.capacity[GPU]])).toEqual([
    ["i-new", "10:30-11:00", 4],
    ["i-old", "10:00-10:20", 8],
    ["i-noplugin", "10:00-11:00", undefined],
  ]);
});

it("writes half-hour readings that share no sample, of the pod that holds each card", async () => {
  const { dcgm, warnings } = await collect("cards");
  expect(dcgm.map((row) => [row.uuid, row.node, row.pod, span(row), row.gpu_util, row.sm_active]).sort()).toEqual([
    ["GPU-0", "a", "p", "10:00-10:30", 90, undefined],
    ["GPU-0", "a", "p", "10:30-11:00", 0, undefined],
    ["GPU-1", "a", "p", "10:00-10:30", 20, undefined],
    ["GPU-1", "a", "p", "10:30-11:00", 20, undefined],
    ["GPU-2", "a", undefined, "10:00-10:30", 0, undefined],
    ["GPU-2", "a", undefined, "10:30-11:00", 0, undefined],
  ]);
  expect(Object.keys(warnings)).toEqual(["impossible-readings", "unmatched-readings"]);
});

it.each([
  ["10:30", ["search"]],
  ["10:45", []],
])("lets the 30-minute idle rule judge, at 11:00, a card that stalled at %s", async (stall, teams) => {
  const { to } = await collect(`stalls-${stall}`);
  const { stdout } = await gpuledger([
    "watch",
    "--exports",
    to,
    "--store",
    scratch(),
    "--as-of",
    iso("11:10"),
    "--json",
  ]);
  const idle = JSON.parse(stdout).alerts.filter(({ kind }) => kind === "idle-gpu");
  expect(idle.map(({ team }) => team)).toEqual(teams);
});

it("reads metrics and a node label of other names, or no readings at all", async () => {
  const renamed = [...TEN, "--dcgm-metric=gpu_util=gpu_busy", "--dcgm-node-label=machine"];
  expect((await collect("own-names", renamed)).dcgm[0]).toMatchObject({ node: "a", gpu_util: 35 });
  const { dcgm, warnings } = await collect("cards", [...TEN, "--no-dcgm"]);
  expect([dcgm, warnings]).toEqual([[], {}]);
});

it("exports the labels that a policy reads, so that its mangled team label is charged", async () => {
  const [policy, text] = [join(scratch(), "policy.yaml"), "teamLabel: example.com/costCenter"];
  writeFileSync(policy, text);
  const { to } = await collect("lives", [...TEN, "--policy", policy]);
  const { costs } = await reconcile(to, ["i-a"], [10], text);
  // One card, relabelled at 10:45.
  expect([costs.old, costs.new]).toEqual([{ gpu: "7.50" }, { gpu: "2.50" }]);
});

describe("what kube-state-metrics hides", () => {
  it("is named with the flag that shows it", async () => {
    const { code, warnings } = await collect("no-labels");
    expect(code).toBe(0);
    expect(warnings["team-label-hidden"]).toContain(
      "--metric-labels-allowlist=pods=[team,project,environment,purpose,",
    );
    expect(warnings["team-label-hidden"]).toMatch(/no kube_pod_labels.*keep-list/);
  });

  it("includes fractions and claims", async () => {
    const { warnings } = await collect("unseen-shares");
    expect(warnings["fractions-hidden"]).toContain("--metric-annotations-allowlist=pods=[gpu-fraction,");
    expect(warnings["claims-hidden"]).toContain("--kubernetes");
  });
});

it("catches up the hours that are missing or half written, with the same bytes as before", async () => {
  const statuses = ({ hours }) => hours.map(({ hour, status }) => `${hour.slice(11, 13)} ${status}`);
  const first = await collect("morning", ["--catch-up", "4h"]);
  expect([first.code, statuses(first)]).toEqual([0, ["08 unobserved", "09 written", "10 written", "11 written"]]);

  const nodes = join(first.to, exportKey("prod", at("10:00"), "nodes"));
  const before = readFileSync(nodes);
  rmSync(nodes);
  const second = await collect("morning", ["--catch-up", "4h"], first.to);
  expect(statuses(second)).toEqual(["08 unobserved", "09 present", "10 written", "11 present"]);
  expect(readFileSync(nodes)).toEqual(before);
});

it("exports the resources whose names suggest cards, as kube-state-metrics spells them", async () => {
  const { pods, nodes } = await collect("other-names");
  const cards = { nvidia_com_h100: 8, volcano_sh_vgpu_number: 80 };
  expect(pods.map(({ requests }) => requests)).toEqual([cards]);
  expect(nodes[0].capacity).toMatchObject(cards);
});
