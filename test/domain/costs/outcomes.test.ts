import { describe, expect, test } from "vitest";
import { statementJson } from "../../../lib/store/schemas/statement.js";
import { dollarsBy } from "../../support/costs.js";
import { asPrinted, charges, Fleet, finding, hours } from "../../support/fleet.js";
import { inMemory } from "../../support/memory-fleet.js";
import { explanationOf, settle, statementOf } from "../../support/rules.js";
import { OCT } from "../../support/two-nodes.js";

/** $10 a GPU-hour, for two hours on either side of a midnight. */
const fleet = (policy = {}) => new Fleet(policy).node("n", { cost: 80, hours: hours(22, 26) });
const sweep = { pod: "sweep-0", workload: "Job/sweep", user: "user-a", queue: "batch", cards: 2 };
const NOTHING = { succeeded: "0.00", failed: "0.00", preempted: "0.00", evicted: "0.00", unknown: "0.00" };

describe("a pod's outcome", () => {
  test.each([
    {
      name: "stands for its hours on earlier days",
      records: [{ hours: [22, 23, 24] }, { hours: [25], outcome: "failed" }],
      expected: { failed: "80.00" },
    },
    {
      name: "is the last one given",
      records: [{ hours: [22], outcome: "evicted" }, { hours: [24], outcome: "Succeeded" }, { hours: [25] }],
      expected: { succeeded: "60.00" },
    },
    {
      name: "is not that of another pod of the same name",
      records: [
        { hours: [22, 23], uid: "1", outcome: "preempted" },
        { hours: [24], uid: "2" },
      ],
      expected: { preempted: "40.00", unknown: "20.00" },
    },
    {
      name: "counts from a record that has no time in its hour",
      records: [{ hours: [23] }, { hours: [24], until: 24, outcome: "failed" }],
      expected: { failed: "20.00" },
    },
    {
      name: "counts from a record that repeats another",
      records: [{ hours: [23] }, { hours: [23], outcome: "failed" }],
      expected: { failed: "20.00" },
    },
  ])("$name", async ({ records, expected }) => {
    const world = fleet();
    for (const record of records) world.pod("ml", "n", { ...sweep, ...record });
    expect((await statementOf(world)).outcomes).toEqual({ ...NOTHING, ...expected });
  });

  test("is unknown, and not zero, for a team whose pods were given none", async () => {
    const world = fleet().pod("ads", "n", { hours: [22] });
    expect((await statementOf(world)).outcomes).toBeNull();
    const { outcomes, teams } = await statementOf(world.pod("ml", "n", { ...sweep, hours: [22], outcome: "failed" }));
    expect(teams.find(({ name }) => name === "ads").outcomes).toBeNull();
    expect(outcomes).toEqual({ ...NOTHING, failed: "20.00", unknown: "10.00" });
  });
});

describe("costs", () => {
  test("an outcome that comes later reaches a stored day, which is not worked out again", async () => {
    const world = inMemory(fleet({ idle: { spread: "even" } }).pod("ml", "n", { ...sweep, hours: [22, 23] }));
    const before = await world.run();
    const after = await world.pod("ml", "n", { ...sweep, hours: [24], outcome: "failed" }).run();
    expect(after.days[0].ledger).toEqual(before.days[0].ledger);
    expect(await dollarsBy(world.store, OCT, "user,queue,outcome")).toEqual({
      "user-a batch failed": 60,
      "null null null": 260,
    });
    expect(await dollarsBy(world.store, OCT, "day", { where: ["outcome=failed", "user=user-*"] })).toEqual({
      "2026-10-01": 40,
      "2026-10-02": 20,
    });
  });

  test("give the statement's outcomes to the cent", async () => {
    // A card costs 12.5 cents, so each of the two teams has halves of a cent to place.
    const world = inMemory(new Fleet().node("n", { cost: 1 }));
    for (const team of ["ads", "ml"]) {
      for (const outcome of ["failed", "evicted", "succeeded"]) world.pod(team, "n", { pod: team + outcome, outcome });
    }
    const { teams } = statementJson((await world.run()).statement);
    const stated = teams.flatMap(({ name, outcomes }) =>
      Object.entries(outcomes ?? {}).flatMap(([outcome, cost]) =>
        cost === "0.00" ? [] : [[`${name} ${outcome}`, Number(cost)]],
      ),
    );
    expect(stated).toHaveLength(6);
    expect(await dollarsBy(world.store, OCT, "team,outcome", { where: ["kind=gpu"] })).toEqual(
      Object.fromEntries(stated),
    );
  });
});

describe("the policy", () => {
  test("gives a pod to a team by its user or its queue", async () => {
    const owners = [
      { team: "lab", user: "user-*", queue: "batch" },
      { team: "queued", queue: "*" },
    ];
    const world = fleet({ owners })
      .pod("ml", "n", { ...sweep, hours: [22] })
      .pod("ml", "n", { pod: "other", hours: [22], cards: 3, user: "robot", queue: "batch" })
      .pod("ml", "n", { pod: "plain", hours: [22], user: "user-a" });
    expect(charges(await statementOf(world))).toMatchObject({ lab: { gpu: 20 }, queued: { gpu: 30 }, ml: { gpu: 10 } });
  });

  test("finds a product's pods by their controller", async () => {
    const products = [{ name: "chat", team: "ml", metric: "tokens", workloads: ["StatefulSet/chat"] }];
    const world = fleet({ products })
      .pod("ml", "n", { ...sweep, hours: [22] })
      .pod("ml", "n", { hours: [22], workload: "LeaderWorkerSet/llm", controller: "StatefulSet/chat" });
    expect((await statementOf(world)).products[0].cost).toBe("10.00");
  });
});

test("a field that an exporter uses for something else is left out, with a finding, and its hour stands", async () => {
  const world = new Fleet()
    .node("n", { cost: 80, unavailable_gpus: "none" })
    .pod("ml", "n", { user: { id: 7 }, outcome: ["x"], waited_seconds: "5m", util: 50, dcgm: { enc_util: "1 of 3" } });
  const statement = await statementOf(world);
  expect(charges(statement)).toEqual({ ml: { gpu: 10 }, platform: { idle: 70 } });
  expect(finding(statement, "ignored-field").message).toMatch(/(?=.*unavailable_gpus in prod)(?=.*user in prod)/);
});

test.each([
  ["a word of another program", { outcome: "OOMKilled" }],
  ["a number", { outcome: 137 }],
  ["given in a record with no time", { outcome: "Completed", until: 0 }],
])("an outcome that is %s leaves the pod's cost with its team, its end unknown, and a finding", async (_, last) => {
  const world = new Fleet().node("n", { cost: 80 }).pod("ml", "n").pod("ml", "n", last);
  const statement = await statementOf(world);
  expect([charges(statement).ml, statement.outcomes]).toEqual([{ gpu: 10 }, null]);
  expect(finding(statement, "ignored-field").message).toContain("outcome in prod");
});

test("a pod that only encodes video pays its share by usage", async () => {
  const world = new Fleet({ basis: "usage" })
    .node("n", { cost: 80 })
    .pod("video", "n", { cards: 4, util: 0, dcgm: { enc_util: 60 } })
    .pod("ml", "n", { cards: 4, util: 20 });
  expect(charges(await statementOf(world))).toEqual({ video: { gpu: 60 }, ml: { gpu: 20 } });
});

describe("a receipt", () => {
  const run = { ...sweep, workload: "JobSet/train", controller: "Job/train-workers", util: 50 };
  const month = () =>
    settle(
      fleet()
        .pod("ml", "n", { ...run, uid: "1", hours: [22, 23], from: 22.5 })
        .pod("ml", "n", { ...run, uid: "1", hours: [24], until: 24.25, outcome: "failed" })
        .pod("ml", "n", { ...run, uid: "2", hours: [25], until: 25.75, outcome: "succeeded" })
        .pod("ml", "n", { pod: "alone", hours: [22] }),
    );
  const receiptOf = async (selection) => explanationOf(await month(), { team: null, selection }).receipt;

  test.each(["train", "Job/train-workers"])(
    "for %s tells who ran it, when, on what and how it ended",
    async (workload) => {
      expect(asPrinted(await receiptOf({ workload }))).toMatchObject({
        ...{ workload: "JobSet/train", teams: ["ml"], users: ["user-a"], queues: ["batch"] },
        ...{ start: "2026-10-01T22:30:00Z", end: "2026-10-02T01:45:00Z", hours: 2.5, gpus: 2, gpuHours: 5 },
        ...{ ratePerGpuHour: 10, utilization: 0.5, outcome: "succeeded", retries: 1, total: "50.00" },
        outcomes: [
          { outcome: "succeeded", pods: 1, amount: "15.00" },
          { outcome: "failed", pods: 1, amount: "35.00" },
        ],
      });
    },
  );

  test("leaves unknown what the exports do not give", async () => {
    expect(await receiptOf({ workload: "Pod/alone" })).toMatchObject({
      users: [],
      outcome: null,
      retries: null,
      utilization: null,
    });
  });

  test("is not given for several workloads, or for a part of one", async () => {
    expect([await receiptOf({ workload: "*" }), await receiptOf({ workload: "train", day: "2026-10-01" })]).toEqual([
      null,
      null,
    ]);
  });
});
