import { describe, expect, test } from "vitest";
import { withCost } from "../../../lib/render/alert-text.js";
import { AlertedFleet, LOADED, ROOMY, states } from "../../support/alerting.js";
import { hours, P5 } from "../../support/fleet.js";
import { WatchedFleet } from "../../support/watching.js";

const holding = (length, pod, policy = {}, Kind = AlertedFleet) =>
  new Kind(policy).owned("n1", { hours: hours(length) }).pod("search", "n1", { hours: hours(length), ...pod });

describe("idle-gpu", () => {
  test.each([
    ["under 20% with its memory free", 1, { util: 19, dcgm: ROOMY }, true],
    ["at 20%", 3, { util: 20, dcgm: ROOMY }, false],
    ["with exactly half its memory free", 3, { util: 5, dcgm: { fb_used_mib: 40_000, fb_free_mib: 40_000 } }, false],
    ["with its memory unknown", 3, { util: 5 }, false],
    ["whose graphics engine is busy", 3, { util: 0, dcgm: { ...ROOMY, gr_engine_active: 0.6 } }, false],
    ["whose SMs are busy", 3, { util: 0, dcgm: { ...ROOMY, sm_active: 0.3 } }, false],
    ["whose video decoder is busy", 3, { util: 4, dcgm: { ...ROOMY, dec_util: 55 } }, false],
    ["with no reading", 30, {}, false],
    ["with a reading out of range", 30, { util: -1, dcgm: ROOMY }, false],
    ["for 29 minutes after its 15 to start", 1, { util: 0, dcgm: ROOMY, from: 16 / 60 }, false],
    ["for 30 minutes after its 15 to start", 1, { util: 0, dcgm: ROOMY, from: 15 / 60 }, true],
    ["loaded and under 1% for 23¾ hours", 24, { util: 0.5, dcgm: LOADED }, false],
    ["loaded and under 1% for 24¾ hours", 25, { util: 0.5, dcgm: LOADED }, true],
    ["loaded and at 2% for two days", 48, { util: 2, dcgm: LOADED }, false],
    ["that was idle and works now", 5, { util: (hour) => (hour < 4 ? 0 : 80), dcgm: ROOMY }, false],
  ])("a GPU %s", async (_, length, pod, fires) => {
    expect(states(await holding(length, pod).at(length, "idle-gpu"))).toEqual(fires ? ["opened"] : []);
  });

  test("says what, where, since when, at what cost, and how to look", async () => {
    const [alert] = await holding(10, { cards: 2, util: 3, dcgm: ROOMY, workload: "StatefulSet/notebook" }).at(
      10,
      "idle-gpu",
    );
    // 2 GPUs × $2 for 9¾ hours, and for 730.
    expect(alert).toMatchObject({
      team: "search",
      cluster: "prod",
      pool: "main",
      workload: "StatefulSet/notebook",
      since: "2026-10-01T00:15:00Z",
      costSoFar: "39.00",
      monthlyCost: "2920.00",
      command: "kubectl -n search-ns describe pod/search-on-n1",
    });
    expect(alert.message).toContain("estimate");
  });

  test("is priced at the list price before any bill, and at the pool's billed rate after one", async () => {
    const fleet = () =>
      new AlertedFleet({ rateCards: [], instanceTypes: { [P5]: { gpus: 8, model: "H100", listPrice: 80 } } })
        .node("n1", { cost: 24, hours: hours(2) })
        .list("n1", { hours: hours(2, 4) })
        .pod("search", "n1", { hours: hours(4), util: 0, dcgm: ROOMY });
    expect(await fleet().at(4, "idle-gpu")).toMatchObject([{ monthlyCost: "7300.00" }]);
    const billed = fleet();
    await billed.settleAt(3);
    expect(await billed.at(4, "idle-gpu")).toMatchObject([{ monthlyCost: "2190.00" }]);
  });

  test("is one alert for a workload, whose restarts neither repeat it nor reset its clock", async () => {
    const fleet = new AlertedFleet().owned("n1", { hours: hours(26) });
    const replica = { util: 0, dcgm: ROOMY, workload: "Deployment/ranker" };
    for (const name of ["a", "b"]) {
      fleet.pod("search", "n1", { ...replica, pod: `${name}-old`, hours: hours(4) });
      fleet.pod("search", "n1", { ...replica, pod: `${name}-new`, hours: hours(4, 26) });
    }
    expect(await fleet.at(2, "idle-gpu")).toMatchObject([{ title: expect.stringContaining("2 GPUs") }]);
    for (const hour of [4, 5, 6, 8]) expect(await fleet.at(hour, "idle-gpu")).toEqual([]);
    expect(await fleet.at(26, "idle-gpu")).toMatchObject([{ state: "reminder", since: "2026-10-01T00:15:00Z" }]);
  });

  test("says how many of its GPUs have been idle for the longest time, and which hours its cost counts", async () => {
    const fleet = new AlertedFleet().owned("n1", { hours: hours(10) });
    const replica = { dcgm: ROOMY, workload: "Deployment/ranker", hours: hours(10) };
    fleet.pod("search", "n1", { ...replica, pod: "a", util: 0 });
    fleet.pod("search", "n1", { ...replica, pod: "b", cards: 3, util: (hour) => (hour < 9 ? 90 : 0) });
    // One GPU for 9¾ hours and three for one, at $2.
    const [{ title, message }] = await fleet.at(10, "idle-gpu");
    expect(title).toBe("Deployment/ranker in search-ns has left 4 GPUs idle, 1 of them for 9 hours");
    expect(message).toContain("$25.50 so far for 12.8 GPU-hours, and $5,840 a month for 4 GPUs");
  });

  test("stays open, unresolved, while its readings are missing", async () => {
    const fleet = new AlertedFleet().owned("n1", { hours: hours(12) });
    fleet.pod("search", "n1", { hours: hours(2), util: 0, dcgm: ROOMY }).pod("search", "n1", { hours: hours(2, 12) });
    expect(states(await fleet.at(2, "idle-gpu"))).toEqual(["opened"]);
    expect(await fleet.at(12, "idle-gpu")).toEqual([]);
  });

  test("worth under $100 a month is left to the weekly summary", async () => {
    // 5 October is a Monday.
    const fleet = holding(
      103,
      { util: 0, dcgm: ROOMY },
      { rateCards: [{ cluster: "prod", gpuHour: 0.1 }] },
      WatchedFleet,
    );
    expect([...(await fleet.at(2, "idle-gpu")), ...(await fleet.at(103, "idle-gpu"))]).toEqual([]);
    const summary = fleet.sent.find(({ id }) => id.includes("/week/team:search"));
    expect(summary.subject).toBe("GPU week of search, 2026-09-28 to 2026-10-04");
    expect(summary.body).toMatch(/GPU-hours: +96, of which 96 idle.*Utilization: 0%.*Idle now:\n.*about \$73/s);
  });
});

describe("idle-capacity", () => {
  const busy = { util: 90, dcgm: LOADED };
  test.each([
    [{ "nvidia.com/h100": 8 }, []],
    [{ "volcano.sh/vgpu-number": 1 }, []],
    [{ cpu: 1 }, ["opened"]],
  ])("a node whose one pod asks for %o gives %o", async (requests, expected) => {
    expect(states(await holding(3, { requests }).at(3, "idle-capacity"))).toEqual(expected);
  });

  test.each([
    ["3 of 8 GPUs unheld for two hours", 2, 5, {}, true],
    ["3 of 8 for one hour", 1, 5, {}, false],
    ["exactly a quarter", 5, 6, {}, false],
    [
      "3 of 8, of which 2 are someone's headroom",
      5,
      5,
      { reservations: [{ team: "ads", cluster: "prod", gpus: 2, headroom: true }] },
      false,
    ],
    ["3 of 8 under a threshold of a half", 5, 5, { alerts: { idleCapacity: { above: 0.5 } } }, false],
  ])("a pool with %s", async (_, length, cards, policy, fires) => {
    const alerts = await holding(length, { cards, ...busy }, policy).at(length, "idle-capacity");
    // 3 GPUs × $2 for 2 hours, and for 730.
    expect(alerts).toMatchObject(
      fires ? [{ team: "platform", pool: "main", costSoFar: "12.00", monthlyCost: "4380.00" }] : [],
    );
  });

  test("a running Capacity Block with an instance empty is priced to its end", async () => {
    const block = { id: "cr-1", instanceType: P5, instances: 2, start: "2026-10-01", end: "2026-10-02", fee: 480 };
    const fleet = new AlertedFleet({ capacityBlocks: [block] }).list("n1", { hours: hours(4) });
    fleet.pod("search", "n1", { cards: 8, hours: hours(4), ...busy });
    // $10 an instance-hour: 4 hours so far, 20 to go.
    expect(await fleet.at(4, "idle-capacity")).toMatchObject([
      { title: "Capacity Block cr-1 has 1 of its 2 instances empty", costSoFar: "40.00", monthlyCost: "200.00" },
    ]);
  });

  test("a list does not call the rest of a block a month's cost", async () => {
    const block = { id: "cr-1", instanceType: P5, instances: 2, start: "2026-10-01", end: "2026-10-02", fee: 480 };
    const fleet = new AlertedFleet({ capacityBlocks: [block] }).list("n1", { hours: hours(4) });
    const { changes } = await fleet.pod("search", "n1", { cards: 8, hours: hours(4), ...busy }).watch(4);
    expect(changes.map(withCost)).toEqual([
      "Capacity Block cr-1 has 1 of its 2 instances empty (about $200 more by its end)",
    ]);
  });

  test("a capacity reservation that the bill shows unused", async () => {
    const fleet = new AlertedFleet().node("n1", { cost: 40, hours: hours(4) });
    for (const hour of hours(4)) fleet.row({ hour, usageType: `USE2-UnusedBox:${P5}`, resource: "cr-9", cost: 40 });
    await fleet.pod("search", "n1", { cards: 8, hours: hours(4), ...busy }).settleAt(4);
    expect(await fleet.at(4, "idle-capacity")).toMatchObject([
      { title: expect.stringContaining("cr-9"), costSoFar: "160.00", monthlyCost: "29200.00" },
    ]);
  });
});
