import { rmSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { formatExact, sumBy } from "../../../lib/core/money.js";
import { charges, Fleet, finding, G6E, GPU, hours, linesOf, put } from "../../support/fleet.js";

const ONE_CARD = "g6e.xlarge";
const sliced = (replicas, strategy = "time-slicing") => ({
  "nvidia.com/gpu.replicas": String(replicas),
  "nvidia.com/gpu.sharing-strategy": strategy,
});

describe("holdings", () => {
  test.each([
    {
      name: "a pod pays for its cards to the second, and the rest is idle",
      // $9 a GPU-hour; 2 cards for 20 minutes and 1 second.
      fleet: () => new Fleet().node("n", { cost: 72 }).pod("a", "n", { cards: 2, until: 1201 / 3600 }),
      expected: { a: { gpu: 6.01 }, platform: { idle: 65.99 } },
    },
    {
      name: "a node billed for part of an hour has that part of its capacity",
      // 4 GPU-hours for $20.
      fleet: () => new Fleet().node("n", { cost: 20, row: { amount: 0.5 } }).pod("a", "n", { cards: 4, until: 0.25 }),
      expected: { a: { gpu: 5 }, platform: { idle: 15 } },
    },
    {
      name: "rows that add up to more than an hour still give one hour of capacity",
      fleet: () => new Fleet().node("n", { cost: 60, row: { amount: 1.5 } }).pod("a", "n", { cards: 8 }),
      expected: { a: { gpu: 60 } },
    },
    {
      name: "holdings above capacity are scaled down to it",
      fleet: () => new Fleet().node("n", { cost: 48 }).pod("a", "n", { cards: 8 }).pod("b", "n", { cards: 4 }),
      expected: { a: { gpu: 32 }, b: { gpu: 16 } },
    },
    {
      name: "cost with no capacity has no holders",
      fleet: () => new Fleet().node("n", { cost: 5, row: { amount: 0 } }).pod("a", "n"),
      expected: { platform: { idle: 5 } },
    },
    {
      name: "overlapping records of one pod count once",
      fleet: () =>
        new Fleet().node("n", { cost: 80 }).pod("a", "n", { until: 0.5 }).pod("a", "n", { from: 0.25, until: 0.75 }),
      expected: { a: { gpu: 7.5 }, platform: { idle: 72.5 } },
    },
    {
      name: "two pods of one name with their own uids both count",
      fleet: () => new Fleet().node("n", { cost: 80 }).pod("a", "n", { uid: "1" }).pod("a", "n", { uid: "2" }),
      expected: { a: { gpu: 20 }, platform: { idle: 60 } },
    },
    {
      name: "a record from another hour is clipped to nothing",
      fleet: () => new Fleet().node("n", { cost: 80 }).pod("a", "n", { from: -2, until: -1 }),
      expected: { platform: { idle: 80 } },
    },
    {
      name: "a reused node name gives each pod to the machine that it ran on",
      fleet: () =>
        new Fleet()
          .node("old", { cost: 8, row: { amount: 0.5 }, node: "x", until: 0.5 })
          .node("new", { cost: 24, row: { amount: 0.5 }, node: "x", from: 0.5 })
          .pod("a", "x", { cards: 8, until: 0.5 })
          .pod("b", "x", { cards: 8, from: 0.5 }),
      expected: { a: { gpu: 8 }, b: { gpu: 24 } },
    },
    {
      name: "a mixed MIG slice is its compute slices out of seven",
      fleet: () =>
        new Fleet()
          .node("n", { cost: 112, capacity: { [GPU]: 7, "nvidia.com/mig-2g.20gb": 3 } })
          .pod("a", "n", { requests: { "nvidia.com/mig-2g.20gb": 2, "nvidia.com/mig-1g.10gb.me": 1 } }),
      expected: { a: { gpu: 10 }, platform: { idle: 102 } },
    },
    {
      name: "an RTX PRO 6000 has four slices",
      fleet: () =>
        new Fleet()
          .node("n", { type: "g7e.2xlarge", cost: 4 })
          .pod("a", "n", { requests: { "nvidia.com/mig-1g.24gb": 1 } }),
      expected: { a: { gpu: 1 }, platform: { idle: 3 } },
    },
    {
      name: "under the single strategy the product label gives the slice",
      fleet: () =>
        new Fleet()
          .node("n", { cost: 56, capacity: { [GPU]: 16 }, labels: { "nvidia.com/gpu.product": "H100-MIG-3g.40gb" } })
          .pod("a", "n", { cards: 4 }),
      expected: { a: { gpu: 12 }, platform: { idle: 44 } },
    },
    {
      name: "time-sliced MIG instances are shared like cards",
      // Three slots on two 3g instances: 6/7 of a $7 card, in thirds.
      fleet: () =>
        new Fleet()
          .node("n", {
            type: "p5.4xlarge",
            cost: 7,
            capacity: { "nvidia.com/mig-3g.40gb": 8 },
            labels: { "nvidia.com/mig-3g.40gb.replicas": "4" },
          })
          .pod("a", "n", { requests: { "nvidia.com/mig-3g.40gb": 2 } })
          .pod("b", "n", { requests: { "nvidia.com/mig-3g.40gb": 1 } }),
      expected: { a: { gpu: 4 }, b: { gpu: 2 }, platform: { idle: 1 } },
    },
    {
      name: "names that kube-state-metrics has mangled are understood, and HAMi's memory is no GPU",
      fleet: () =>
        new Fleet()
          .node("n", { cost: 56 })
          .pod("a", "n", { requests: { nvidia_com_gpu: 1, nvidia_com_mig_1g_10gb: 1, nvidia_com_gpumem: 3000 } }),
      expected: { a: { gpu: 8 }, platform: { idle: 48 } },
    },
    {
      name: "slots share a card equally at each instant",
      // a is alone for 20 minutes, and with b and its two slots for the next 30.
      fleet: () =>
        new Fleet()
          .node("n", { type: ONE_CARD, cost: 6, capacity: { [GPU]: 4 }, labels: sliced(4) })
          .pod("a", "n", { until: 5 / 6 })
          .pod("b", "n", { cards: 2, from: 1 / 3, until: 5 / 6 }),
      expected: { a: { gpu: 3 }, b: { gpu: 2 }, platform: { idle: 1 } },
    },
    {
      name: "with fewer slots than cards, each slot has a card",
      fleet: () => new Fleet().node("n", { type: G6E, cost: 8, capacity: { [GPU]: 40 } }).pod("a", "n", { cards: 3 }),
      expected: { a: { gpu: 6 }, platform: { idle: 2 } },
    },
    {
      name: "the slot rule charges one replica's share, found from capacity where there is no label",
      fleet: () =>
        new Fleet({ timeSlicing: "slot" })
          .node("n", { type: G6E, cost: 8, capacity: { [GPU]: 40 } })
          .pod("a", "n", { cards: 3 }),
      expected: { a: { gpu: 0.6 }, platform: { idle: 7.4 } },
    },
    {
      name: "an MPS replica is always one share",
      fleet: () =>
        new Fleet()
          .node("n", { type: ONE_CARD, cost: 6, capacity: { [GPU]: 3 }, labels: sliced(3, "mps") })
          .pod("a", "n"),
      expected: { a: { gpu: 2 }, platform: { idle: 4 } },
    },
    {
      name: "whole cards beside renamed shared ones stay whole",
      fleet: () =>
        new Fleet()
          .node("n", { type: G6E, cost: 8, capacity: { [GPU]: 3, [`${GPU}.shared`]: 4 }, labels: sliced(4) })
          .pod("a", "n", { cards: 2 })
          .pod("b", "n", { requests: { [`${GPU}.shared`]: 3 } }),
      expected: { a: { gpu: 4 }, b: { gpu: 2 }, platform: { idle: 2 } },
    },
    {
      name: "a fraction overrides the request, and the scheduler's reservation pod holds nothing",
      fleet: () =>
        new Fleet()
          .node("n", { type: ONE_CARD, cost: 10 })
          .pod("a", "n", { gpus: 0.3 })
          .pod("b", "n", { namespace: "runai-reservation" }),
      expected: { a: { gpu: 3 }, platform: { idle: 7 } },
    },
    {
      name: "a g6f device is the node's whole fraction of a card",
      fleet: () => new Fleet().node("n", { type: "g6f.large", cost: 2 }).pod("a", "n", { until: 0.5 }),
      expected: { a: { gpu: 1 }, platform: { idle: 1 } },
    },
  ])("$name", async ({ fleet, expected }) => {
    expect(charges(await fleet().statement())).toEqual(expected);
  });

  test("seven sevenths leave no idle line, and a pod has one line an hour", async () => {
    const fleet = new Fleet().node("n", { type: "p5.4xlarge", cost: 1 });
    const requests = { "nvidia.com/mig-1g.10gb": 1 };
    for (const team of "abcdefg")
      fleet.pod(team, "n", { requests, until: 0.3 }).pod(team, "n", { requests, from: 0.3 });
    const lines = await linesOf(fleet.store, await fleet.write().run());
    expect(lines.map((line) => line.kind)).toEqual(Array(7).fill("gpu"));
    expect(formatExact(sumBy(lines, (line) => line.cost))).toBe("1.0000000000");
    expect(lines[0]).toMatchObject({ account: "123456789012", region: "us-east-2", sharing: "mig", rate: 1 });
  });
});

describe("owners", () => {
  const policy = {
    teamLabel: "example.com/ownerTeam",
    teams: { Search: { aliases: ["srch"] } },
    owners: [
      { namespace: "rank-*", account: "999999999999", team: "never" },
      { namespace: "rank-*", labels: { app: "ranker" }, team: "SRCH", until: "2026-10-01T01:00Z" },
      { cluster: "pr*", namespace: "rank-*", team: "ads" },
    ],
  };

  test("the first rule in force wins, then the pod's label, its namespace's, and the namespace's name", async () => {
    const two = { hours: hours(2), labels: {} };
    const statement = await new Fleet(policy)
      .node("n", { cost: 8, hours: hours(2) })
      .pod("1", "n", {
        ...two,
        cards: 3,
        namespace: "rank-eu",
        labels: { app: "ranker", "example.com/ownerTeam": "x" },
      })
      .pod("2", "n", {
        ...two,
        labels: { example_com_owner_team: "Srch" },
        namespace_labels: { "example.com/ownerTeam": "x" },
      })
      .pod("3", "n", { ...two, cards: 2, namespace_labels: { "example.com/ownerTeam": "constructor" } })
      .pod("4", "n", { ...two, cards: 2, namespace: "Scratch" })
      .statement();
    expect(charges(statement)).toEqual({
      search: { gpu: 5 },
      ads: { gpu: 3 },
      constructor: { gpu: 4 },
      scratch: { gpu: 4 },
    });
    expect(statement.ownerCoverage).toBe(0.75);
    expect(finding(statement, "low-owner-coverage")).toMatchObject({ blocksClose: false });
  });

  test("in chargeback mode a payer that the policy lacks blocks the close", async () => {
    const fleet = new Fleet({ mode: "chargeback", teams: { platform: {} } }).node("n", { cost: 8 }).pod("ghost", "n");
    const found = finding(await fleet.statement(), "unknown-team");
    expect(found).toMatchObject({ blocksClose: true, message: expect.stringContaining("ghost") });
  });
});

describe("when the bill and the exports disagree", () => {
  test("a missing or unreadable hour is unobserved, and is never spread", async () => {
    const all = { hours: hours(4) };
    const fleet = new Fleet({ idle: { spread: "even" } })
      .node("n", { cost: 8, ...all })
      .pod("a", "n", { cards: 6, ...all })
      .write();
    rmSync(fleet.exportPath("prod", 1, "pods"));
    put(fleet.exportPath("prod", 2, "nodes"), '{"node":"n"}\n{"node":\n');
    put(fleet.exportPath("prod", 3, "dcgm"), "not json");
    const { statement } = await fleet.run();
    expect(charges(statement)).toEqual({ a: { gpu: 12, idle: 4 }, platform: { unobserved: 16 } });
    expect(finding(statement, "bad-export").message).toMatch(/hour=02\/nodes.jsonl.gz, line 2.*hour=03\/dcgm/);
    expect(finding(statement, "unobserved-hours").blocksClose).toBe(true);
    expect(statement.pools[0].capacityGpuHours).toBe(16);
  });

  test("an instance that boots on one day and joins on the next is idle in its pool meanwhile", async () => {
    const statement = await new Fleet()
      .node("other", { cost: 8, hours: [23] })
      .bill("n", { cost: 4, amount: 0.1, hours: [23] })
      .node("n", { cost: 40, hours: [24], pool: "late" })
      .statement();
    expect(charges(statement)).toEqual({ platform: { idle: 52 } });
    expect(statement.pools.find(({ pool }) => pool === "late")).toMatchObject({ idleGpuHours: 8.8, idleCost: "44.00" });
  });

  test("an instance that two clusters list in one hour is charged once, by time listed", async () => {
    const statement = await new Fleet()
      .bill("n", { cost: 80 })
      .list("n", { cluster: "a", until: 0.25 })
      .list("n", { cluster: "b", from: 0.25 })
      .pod("x", "n", { cluster: "a", cards: 8, until: 0.25 })
      .pod("y", "n", { cluster: "b", cards: 4, from: 0.25 })
      .statement();
    expect(charges(statement)).toEqual({ x: { gpu: 20 }, y: { gpu: 30 }, platform: { idle: 30 } });
  });

  test("the cluster tag places an instance that is never listed, under its export's name", async () => {
    const tags = { aws_eks_cluster_name: "prod" };
    const statement = await new Fleet({ clusters: { "prod-us": { eksName: "prod", region: "us-east-2" } } })
      .node("n", { cost: 1, cluster: "prod-us" })
      .bill("here", { cost: 10, tags })
      .bill("elsewhere", { cost: 100, tags, usageType: "EUC1-BoxUsage:p5.48xlarge" })
      .bill("tagged", { cost: 1000, tags: { user_team: "Lab" } })
      .bill("stray", { cost: 10000 })
      .statement();
    expect(charges(statement)).toEqual({
      lab: { outside: 1000 },
      platform: { idle: 11, unobserved: 100, outside: 10000 },
    });
    expect(finding(statement, "large-outside")).toMatchObject({ blocksClose: false });
  });

  test.each([
    ["across midnight", 23, 24],
    ["before its first billed hour", 48, 47],
    ["across the start of the month", -1, 0],
    ["across the end of the month", 744, 743],
  ])("a Node object that lingers %s costs nothing and is no finding", async (_, billed, listed) => {
    const fleet = new Fleet().node("other", { cost: 8, hours: [5] }).bill("n", { cost: 8, hours: [billed] });
    expect((await fleet.list("n", { hours: [listed] }).statement()).findings.map(({ code }) => code)).not.toContain(
      "unbilled-node",
    );
  });

  test.each([
    ["is small at list price", { type: "g6f.large" }, false],
    ["is large at list price", { type: "p5.48xlarge" }, true],
    ["has no list price", { type: "p5e.48xlarge" }, true],
    ["is HyperPod's", { provider_id: "aws:///use2-az1/sagemaker/cluster/hyperpod-x-i-0abc" }, true],
  ])("an unbilled node that %s is a finding", async (_, fields, blocksClose) => {
    const statement = await new Fleet().node("n", { cost: 1000 }).list("free", fields).pod("a", "free").statement();
    expect(charges(statement)).toEqual({ platform: { idle: 1000 } });
    expect(finding(statement, "unbilled-node")).toMatchObject({
      blocksClose,
      message: expect.stringContaining("free in prod"),
    });
  });

  test("nodes with no GPU are no finding", async () => {
    const fleet = new Fleet().node("n", { cost: 8 }).list("cpu", { type: "m7i.large", capacity: { cpu: "2" } });
    expect((await fleet.statement()).findings).toEqual([]);
  });

  test("hours after the end of a bill that is not final are pending, outside the totals", async () => {
    const statement = await new Fleet()
      .bill("n", { cost: 8, hours: hours(2), invoice: "" })
      .list("n", { hours: hours(30) })
      .statement();
    expect(statement).toMatchObject({
      total: "16.00",
      pending: { gpuHours: 216 },
      billedThrough: "2026-10-01T02:00:00Z",
    });
    expect(statement.findings.map(({ code }) => code)).toEqual(["bill-not-final"]);
  });

  test("cost before the start date is unobserved and blocks nothing", async () => {
    const statement = await new Fleet({ startDate: "2026-10-02" })
      .bill("n", { cost: 8, hours: hours(20, 25) })
      .list("n", { hours: [23, 24] })
      .pod("a", "n", { cards: 8, hours: [23, 24] })
      .statement();
    expect(charges(statement)).toEqual({ a: { gpu: 8 }, platform: { unobserved: 32 } });
    expect(statement.findings).toEqual([]);
  });

  test("a pod on a node that the export does not list is a finding", async () => {
    const statement = await new Fleet().node("n", { cost: 8 }).pod("a", "missing").statement();
    expect(finding(statement, "unlisted-node").message).toContain("missing in prod");
  });

  test("an unknown GPU family is counted, is not called idle, and blocks the close", async () => {
    const fleet = new Fleet().node("n", { type: "p9.48xlarge", cost: 90 }).pod("a", "n", { cards: 2 });
    const unknown = await fleet.statement();
    expect(charges(unknown)).toEqual({ platform: { unobserved: 90 } });
    expect(finding(unknown, "unknown-instance-type")).toMatchObject({ blocksClose: true });

    fleet.policy = { instanceTypes: { "p9.48xlarge": { gpus: 6 } } };
    const known = await fleet.statement();
    expect(charges(known)).toEqual({ a: { gpu: 30 }, platform: { idle: 60 } });
    expect(known.findings).toEqual([]);
  });
});

describe("idle policies", () => {
  // prod has $30 idle beside holdings of $40 and $10; lab is wholly idle at $8.
  const fleet = (idle) =>
    new Fleet({ idle })
      .node("n", { cost: 80 })
      .node("m", { cost: 8, cluster: "lab" })
      .pod("a", "n", { cards: 4 })
      .pod("b", "n");

  test.each([
    [{ to: "Infra" }, { a: { gpu: 40 }, b: { gpu: 10 }, infra: { idle: 38 } }],
    [{ spread: "proportional" }, { a: { gpu: 40, idle: 24 }, b: { gpu: 10, idle: 6 }, platform: { idle: 8 } }],
    [{ spread: "even" }, { a: { gpu: 40, idle: 15 }, b: { gpu: 10, idle: 15 }, platform: { idle: 8 } }],
    [{ weights: { b: 1, c: 3 } }, { a: { gpu: 40 }, b: { gpu: 10, idle: 9.5 }, c: { idle: 28.5 } }],
  ])("%j", async (idle, expected) => {
    expect(charges(await fleet(idle).statement())).toEqual(expected);
  });
});

describe("utilization", () => {
  test("is weighted by card time, over the holdings that have a reading", async () => {
    const { teams } = await new Fleet()
      .node("n", { cost: 8 })
      .pod("a", "n", { pod: "big", cards: 3, util: 80 })
      .pod("a", "n", { pod: "small", util: 40 })
      .pod("a", "n", { pod: "faulty", util: 4294967295 })
      .pod("b", "n")
      .statement();
    expect(teams.find(({ name }) => name === "a")).toMatchObject({ utilization: 0.7, measured: 0.8 });
    expect(teams.find(({ name }) => name === "b").utilization).toBeNull();
  });

  test("is the graphics engine's under MIG, weighted by window, with repeats counted once", async () => {
    const fleet = new Fleet().node("n", { cost: 8 }).pod("a", "n", { requests: { "nvidia.com/mig-1g.10gb": 1 } });
    const row = { node: "n", uuid: "GPU-1", mig_id: 0, namespace: "a-ns", pod: "a-on-n", gpu_util: 0 };
    const early = { ...row, gr_engine_active: 0.2, end: fleet.time(0.75) };
    fleet.export("prod", 0, "dcgm").push(early, early, { ...row, gr_engine_active: 1, start: fleet.time(0.75) });
    expect((await fleet.statement()).teams.find(({ name }) => name === "a").utilization).toBe(0.4);
  });
});

test("spare cents go to the same team on every run", async () => {
  const fleet = new Fleet().node("n", { cost: 1 });
  for (const team of ["c", "a", "b"]) fleet.pod(team, "n", { cards: 8 });
  expect(charges(await fleet.statement())).toEqual({ a: { gpu: 0.34 }, b: { gpu: 0.33 }, c: { gpu: 0.33 } });
});
