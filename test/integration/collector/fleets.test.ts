import { cpSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { gpuledger } from "../../collector/cli.js";
import { iso, scratch, span } from "../../collector/exports.js";
import { JOB_CASES, jobIn } from "../../collector/job-cases.js";
import { serve } from "../../collector/servers.js";
import { reconcile } from "./bill.js";
import { collectFrom, TEN, TEN_TO_NOON } from "./collect.js";
import { FLEET_HISTORIES } from "./fleet-histories.js";
import { startPrometheus } from "./prometheus-server.js";

let prometheus;
let gateway;
beforeAll(async () => {
  prometheus = await startPrometheus(FLEET_HISTORIES.map(({ lines }) => lines.join("")));
  // Refuses a pattern for a metric's name, as Google's managed Prometheus does.
  gateway = await serve(async ({ url, body }, response) => {
    const form = new URLSearchParams(`${body}`);
    if (/__name__\s*[=!]~/.test(form.get("query"))) return response.writeHead(400).end("unsupported matchtype");
    const answer = await fetch(prometheus.url + url, { method: "POST", body: form });
    return response.writeHead(answer.status).end(await answer.text());
  });
});
afterAll(async () => {
  gateway?.close();
  await prometheus?.stop();
});

const collect = (cluster, flags = TEN) => collectFrom(gateway.url, cluster, flags);
const byPod = (records, read) => Object.fromEntries(records.map((each) => [each.pod, read(each)]));

async function alertsOf(exports, kind) {
  const flags = ["--exports", exports, "--store", scratch(), "--as-of", iso("12:10"), "--json"];
  return JSON.parse((await gpuledger(["watch", ...flags])).stdout).alerts.filter((alert) => alert.kind === kind);
}

describe("jobs", () => {
  let jobs;
  beforeAll(async () => {
    jobs = await collect("jobs", ["--from", iso("09:00"), "--until", iso("12:00")]);
  });

  it("are named as from the API", () => {
    expect(byPod(jobs.pods, jobIn)).toEqual(byPod(JOB_CASES, ({ exported }) => exported));
  });

  it("that hang are alerted on, each with the command of its kind, and services are not", async () => {
    const alerts = await alertsOf(jobs.to, "stalled-job");
    const commands = Object.fromEntries(alerts.map(({ workload, stopCommand }) => [workload, stopCommand]));
    expect(commands).toEqual({
      "RayJob/tune": expect.stringContaining("patch rayjobs.ray.io/tune"),
      "JobSet/pretrain": expect.stringContaining('{"active":false}'),
      "TrainJob/pretrain": expect.stringContaining("patch trainjobs.trainer.kubeflow.org/pretrain"),
      "PyTorchJob/bert": expect.stringContaining('{"runPolicy":{"suspend":true}}'),
      "Workflow/etl-x7k2p": expect.stringContaining('{"shutdown":"Stop"}'),
      "VolcanoJob/mpi": expect.stringContaining("vcctl job suspend"),
      "FlyteExecution/f8a2": expect.stringContaining("flytectl delete execution"),
      "FlyteRun/r9": null,
      "Job/sweep": expect.stringContaining('{"active":false}'),
    });
  });

  it("are still matched by a policy that names their controllers, and by their user or queue", async () => {
    const policy = `
teamLabel: other
products:
  - { name: tuning, team: lab, metric: runs, workloads: ["RayCluster/tune-*"] }
  - { name: notebooks, team: lab, metric: runs, workloads: [StatefulSet/scratch, Notebook/scratch] }
owners:
  - { user: user-d, team: people }
  - { queue: night, team: night }
  - { namespace: ml, team: lab }`;
    const { costs, statement } = await reconcile(jobs.to, ["i-a", "i-b"], [9, 10, 11], policy);
    expect(statement.products.map(({ cost }) => cost)).toEqual(["30.00", "30.00"]);
    expect(costs).toMatchObject({ people: { gpu: "30.00" }, night: { gpu: "60.00" } });
  });

  it("have a user from the keys that are given, or none", async () => {
    const users = async (keys) =>
      (await collect("jobs", [...TEN, `--user-keys=${keys}`])).pods.flatMap(({ user }) => user ?? []);
    expect(await users("notebook-name,ceems.io/created-by")).toEqual(["scratch", "user-a"]);
    expect(await users("")).toEqual([]);
  });
});

it("tells how each pod ended in the hour of its end, and how long it waited", async () => {
  const { pods } = await collect("endings");
  expect(byPod(pods, ({ outcome }) => outcome)).toEqual({
    good: "succeeded",
    bad: "failed",
    evicted: "evicted",
    preempted: "preempted",
    cancelled: undefined,
    later: undefined,
  });
  expect(byPod(pods, ({ waited_seconds }) => waited_seconds)).toEqual({ good: 1800 });
});

it("books broken cards as unavailable, and alerts on their nodes", async () => {
  const { to, nodes } = await collect("broken", TEN_TO_NOON);
  const out = nodes
    .filter((node) => node.unavailable_gpus)
    .map((node) => [node.node, span(node), node.unavailable_gpus]);
  expect(out).toEqual([
    ["a", "10:30-11:00", 3],
    ["c", "10:45-11:00", 8],
  ]);
  // 3 cards for an hour and a half, and 8 for an hour and a quarter, at $10.
  const { costs } = await reconcile(to, ["i-a", "i-b", "i-c"], [10, 11]);
  expect(costs).toEqual({ search: { gpu: "80.00" }, platform: { idle: "255.00", unavailable: "145.00" } });
  expect((await alertsOf(to, "unavailable-gpus")).map(({ title }) => title.slice(0, 6)).sort()).toEqual([
    "Node a",
    "Node c",
  ]);
});

describe("a shard of kube-state-metrics", () => {
  it.each([
    ["shard-of-pods", "ksm-1 fell silent"],
    ["shard-of-both", "ksm-1 fell silent"],
    ["shard-long-down", "pods ran on node b"],
    ["shard-counted", "fewer shards"],
  ])("that is down leaves the hour unobserved: %s", async (cluster, reason) => {
    const { code, hours } = await collect(cluster, [...TEN, "--no-dcgm"]);
    expect([code, hours]).toMatchObject([1, [{ status: "unobserved", reason: expect.stringContaining(reason) }]]);
  });

  it.each([
    ["shards-up", []],
    ["shard-moved", []],
    ["node-left", []],
    ["replica-down", ["target-down"]],
  ])("is not taken to be down when nothing is lost: %s", async (cluster, codes) => {
    const { code, pods, warnings } = await collect(cluster, [...TEN, "--no-dcgm"]);
    expect([code, pods?.length, Object.keys(warnings)]).toEqual([0, 2, codes]);
  });
});

describe("units", () => {
  const CHAT = "products: [{ name: org/Chat-8B, team: assistant, metric: tokens, per: 1000000 }]";

  it("give a cost per million of vLLM's tokens, through a restart and from a pair of servers", async () => {
    const { to } = await collect("serving", [...TEN_TO_NOON, "--units=vllm"]);
    const { statement } = await reconcile(to, ["i-a"], [10, 11], CHAT);
    // 11 tokens a second for two hours, on two cards at $10.
    expect(statement.products).toMatchObject([{ quantity: 79_200, cost: "40.00", unitCost: expect.closeTo(505.05) }]);
  });

  it("add up over clusters that counted the same", async () => {
    const { to } = await collect("serving", [...TEN, "--units=vllm"]);
    cpSync(join(to, "cluster=prod"), join(to, "cluster=west"), {
      recursive: true,
      filter: (path) => !/jsonl/.test(path),
    });
    const { statement } = await reconcile(to, ["i-a"], [10], CHAT);
    expect(statement.products[0].quantity).toBe(2 * 39_600);
    expect(statement.findings.map(({ code }) => code)).not.toContain("repeated-units");
  });

  it("pass a shared endpoint's cost to the teams in a counter's label", async () => {
    const { to } = await collect("serving", [...TEN, '--units=calls=calls_total{code="200"} by ("assistant", tenant)']);
    const { costs } = await reconcile(to, ["i-a"], [10], "shared: [{ team: assistant, by: calls }]");
    expect([costs.ads, costs["maps, new"]]).toEqual([{ shared: "15.00" }, { shared: "5.00" }]);
  });

  it.each([
    ["x=no_such_total by (model_name)", "Prometheus has no no_such_total"],
    ["x=calls_total by (model_name)", "lack the label model_name"],
  ])("are unknown, with a warning, for %s", async (counter, message) => {
    const { to, warnings } = await collect("serving", [...TEN, `--units=${counter}`]);
    expect(warnings["no-units"]).toContain(message);
    expect((await reconcile(to, ["i-a"], [10], CHAT)).statement.products[0].quantity).toBeNull();
  });
});

it("charges a resource of any name that the policy knows, and does not call it idle otherwise", async () => {
  const { to } = await collect("any-name");
  const named = await reconcile(to, ["i-a"], [10], "gpuResources: [example.com/h100]");
  expect(named.costs).toEqual({ search: { gpu: "60.00" }, platform: { idle: "20.00" } });
  expect((await reconcile(to, ["i-a"], [10])).costs).toEqual({ platform: { unobserved: "80.00" } });
});

it("does not call a card idle whose video engine works", async () => {
  const { to, dcgm } = await collect("video", TEN_TO_NOON);
  expect(dcgm[0]).toMatchObject({ gpu_util: 2, enc_util: 90, dec_util: 55 });
  expect(await alertsOf(to, "idle-gpu")).toEqual([]);
});
