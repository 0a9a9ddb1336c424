import { describe, expect, test } from "vitest";
import { formatExact, sumBy } from "../../../../lib/core/money.js";
import { charges, Fleet, finding, G6E, GPU, hours } from "../../../support/fleet.js";
import { settle, statementOf } from "../../../support/rules.js";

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
    expect(charges(await statementOf(fleet()))).toEqual(expected);
  });

  test("seven sevenths leave no idle line, and a pod has one line an hour", async () => {
    const fleet = new Fleet().node("n", { type: "p5.4xlarge", cost: 1 });
    const requests = { "nvidia.com/mig-1g.10gb": 1 };
    for (const team of "abcdefg")
      fleet.pod(team, "n", { requests, until: 0.3 }).pod(team, "n", { requests, from: 0.3 });
    const { lines } = await settle(fleet);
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
    const statement = await statementOf(
      new Fleet(policy)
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
        .pod("4", "n", { ...two, cards: 2, namespace: "Scratch" }),
    );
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
    const found = finding(await statementOf(fleet), "unknown-team");
    expect(found).toMatchObject({ blocksClose: true, message: expect.stringContaining("ghost") });
  });
});
