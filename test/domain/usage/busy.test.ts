import { describe, expect, test } from "vitest";
import { AlertedFleet, ROOMY, states } from "../../support/alerting.js";
import { charges, Fleet, GPU } from "../../support/fleet.js";
import { statementOf } from "../../support/rules.js";
import { advise, fleetOf, WEEK } from "../advice/claims.js";

describe("utilization", () => {
  test("is weighted by card time, over the holdings that have a reading", async () => {
    const { teams } = await statementOf(
      new Fleet()
        .node("n", { cost: 8 })
        .pod("a", "n", { pod: "big", cards: 3, util: 80 })
        .pod("a", "n", { pod: "small", util: 40 })
        .pod("a", "n", { pod: "faulty", util: 4294967295 })
        .pod("b", "n"),
    );
    expect(teams.find(({ name }) => name === "a")).toMatchObject({ utilization: 0.7, measured: 0.8 });
    expect(teams.find(({ name }) => name === "b").utilization).toBeNull();
  });

  test("is the graphics engine's under MIG, weighted by window, with repeats counted once", async () => {
    const fleet = new Fleet().node("n", { cost: 8 }).pod("a", "n", { requests: { "nvidia.com/mig-1g.10gb": 1 } });
    const row = { node: "n", uuid: "GPU-1", mig_id: 0, namespace: "a-ns", pod: "a-on-n", gpu_util: 0 };
    const early = { ...row, gr_engine_active: 0.2, end: fleet.time(0.75) };
    fleet.export("prod", 0, "dcgm").push(early, early, { ...row, gr_engine_active: 1, start: fleet.time(0.75) });
    expect((await statementOf(fleet)).teams.find(({ name }) => name === "a").utilization).toBe(0.4);
  });
});

describe.each([
  ["its SMs are busy", { sm_active: 0.6 }, false],
  ["its graphics engine is busy", { gr_engine_active: 0.6 }, false],
  ["its other signals are zero too", { sm_active: 0, gr_engine_active: 0 }, true],
])("a device whose gpu_util is 0 while %s", (_, signals, isIdle) => {
  const reading = { util: 0, dcgm: { ...ROOMY, ...signals } };
  const verdict = isIdle ? "is idle" : "is not idle";

  test(`${verdict} for alerts`, async () => {
    const fleet = new AlertedFleet().owned("n", {}).pod("search", "n", reading);
    expect(states(await fleet.at(1, "idle-gpu"))).toEqual(isIdle ? ["opened"] : []);
  });

  test(`${verdict} for advice`, async () => {
    const { advice } = await advise(fleetOf(["n"]).pod("search", "n", { cards: 4, hours: WEEK, ...reading }));
    expect(advice.some(({ kind }) => kind === "idle-node")).toBe(isIdle);
  });

  test(`${verdict} for the max basis`, async () => {
    // $10 a card. The pod asks for one, and DCGM shows it on three.
    const fleet = new Fleet({ basis: "max" }).node("n", { cost: 80 });
    fleet.pod("a", "n", { cards: 3, requests: { [GPU]: 1 }, ...reading });
    expect(charges(await statementOf(fleet)).a).toEqual({ gpu: isIdle ? 10 : 30 });
  });
});
