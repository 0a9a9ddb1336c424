import { describe, expect, test } from "vitest";
import { AlertedFleet, states } from "../../support/alerting.js";
import { hours } from "../../support/fleet.js";

/** Nodes of 8 GPUs at $2 a GPU-hour. `heldOn` gives the GPUs that a node's pod holds in an hour. */
function pool(nodes, length, heldOn, policy = {}) {
  const fleet = new AlertedFleet({ alerts: { idleCapacity: { emptyNodesMonthlyCost: 10_000 } }, ...policy });
  for (const node of hours(nodes)) {
    fleet.owned(`n${node}`, { hours: hours(length) });
    for (const hour of hours(length)) {
      const cards = heldOn(node, hour);
      if (cards > 0) fleet.pod("search", `n${node}`, { cards, hours: [hour] });
    }
  }
  return fleet;
}

describe("whole empty nodes", () => {
  const twoOfTen = (node) => (node < 2 ? 0 : 8);

  test("alert at a fifth of their pool", async () => {
    // 16 GPUs × $2 for 3 hours, and for 730.
    expect(await pool(10, 3, twoOfTen).at(3, "idle-capacity")).toMatchObject([
      {
        title: "Pool main in prod has 2 empty nodes, with 16 GPUs that nobody holds",
        costSoFar: "96.00",
        monthlyCost: "23360.00",
      },
    ]);
  });

  test.each([
    ["worth no more than the policy's sum", twoOfTen, { alerts: { idleCapacity: { emptyNodesMonthlyCost: 23_360 } } }],
    ["that a team reserves", twoOfTen, { reservations: [{ team: "ads", cluster: "prod", gpus: 10 }] }],
    ["that have just been freed", (node, hour) => (node < 2 && hour === 2 ? 0 : 8), {}],
    ["are not as many GPUs, scattered", (node) => (node < 8 ? 6 : 8), {}],
  ])("%s raise nothing", async (_, heldOn, policy) => {
    expect(await pool(10, 3, heldOn, policy).at(3, "idle-capacity")).toEqual([]);
  });

  test("at list price, one spare p5 is slack by default and two are an alert", async () => {
    const withSpare = (spare) => {
      const fleet = new AlertedFleet({ rateCards: [] });
      for (const node of hours(10)) fleet.list(`n${node}`, { hours: hours(2) });
      for (const node of hours(spare, 10)) fleet.pod("search", `n${node}`, { cards: 8, hours: hours(2) });
      return fleet.at(2, "idle-capacity");
    };
    expect([states(await withSpare(1)), states(await withSpare(2))]).toEqual([[], ["opened"]]);
  });

  test("count when the scheduler takes them in turns, and only as many as lasted", async () => {
    const fleet = pool(10, 3, (node, hour) => (node === hour || (node === 9 && hour === 2) ? 0 : 8));
    expect(await fleet.at(3, "idle-capacity")).toMatchObject([{ costSoFar: "48.00", monthlyCost: "11680.00" }]);
  });
});

describe("the next step", () => {
  const billed = (row, nodes = 2) => {
    const fleet = new AlertedFleet({ rateCards: [] });
    for (const node of hours(nodes)) fleet.node(`n${node}`, { cost: 40, hours: hours(3), row: row(node) });
    return fleet.pod("search", "n0", { cards: 8, hours: hours(3) });
  };
  const onPlan = { lineType: "SavingsPlanCoveredUsage", savings_plan_savings_plan_effective_cost: 30 };
  const stepOf = async (fleet) => {
    if (fleet.rows.length > 0) await fleet.settleAt(3);
    const { changes } = await fleet.watch(3);
    return changes.find(({ alert }) => alert.kind === "idle-capacity").alert.nextStep;
  };

  test.each([
    ["an empty node on demand", () => billed(() => ({})), /^Scale the pool down by 1 node,/],
    ["a prepaid pool", () => billed(() => onPlan), /^The pool is paid for through a Savings Plan, so stopping/],
    [
      "a partly prepaid pool",
      () => billed((node) => (node < 3 ? onPlan : {}), 4),
      /^Scale the pool down by 1 node,.* The other idle nodes are paid for through a Savings Plan/,
    ],
    ["owned nodes", () => pool(2, 3, (node) => node * 8), /^The pool is paid for through a rate card/],
    [
      "a pool of one node",
      () => new AlertedFleet().list("n0", { hours: hours(3) }).pod("search", "n0", { hours: hours(3) }),
      /^Its pods need its one node, so none can go/,
    ],
    [
      "scattered pods",
      () =>
        billed(() => ({}), 3)
          .pod("a", "n1", { hours: hours(3) })
          .pod("a", "n2", { hours: hours(3) }),
      /^Pack the pods onto fewer nodes: 1 node/,
    ],
  ])("for %s", async (_, fleet, expected) => {
    expect(await stepOf(fleet())).toMatch(expected);
  });
});

describe("cards out of service", () => {
  const broken = (fields = {}) =>
    new AlertedFleet()
      .owned("n1", { hours: hours(3), unavailable_gpus: 4, unavailable_reason: "NvidiaXID79Error", ...fields })
      .pod("search", "n1", { cards: 4, hours: hours(4) });

  test("are an alert of their own, and are not called spare", async () => {
    const fleet = broken().owned("n1", { hours: [3] });
    // 4 GPUs × $2 for 3 hours, and for 730.
    expect(await fleet.at(3)).toMatchObject([
      {
        kind: "unavailable-gpus",
        team: "platform",
        title: "Node n1 in prod has had 4 of its 8 GPUs out of service for 3 hours",
        costSoFar: "24.00",
        monthlyCost: "5840.00",
        message: expect.stringContaining("(NvidiaXID79Error)"),
        command: "kubectl describe node/n1",
      },
    ]);
    expect(await fleet.at(4)).toMatchObject([{ kind: "unavailable-gpus", state: "resolved" }]);
  });

  test("raise nothing in their first half hour", async () => {
    const fleet = new AlertedFleet().owned("n1", { until: 0.6 }).owned("n1", { from: 0.6, unavailable_gpus: 8 });
    expect(await fleet.at(1)).toEqual([]);
  });

  test("are announced again when one more fails", async () => {
    const fleet = broken().owned("n1", { hours: [3], unavailable_gpus: 5 });
    await fleet.at(3);
    expect(states(await fleet.at(4))).toEqual(["opened"]);
  });
});
