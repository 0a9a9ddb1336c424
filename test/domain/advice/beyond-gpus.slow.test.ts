import { describe, expect, it } from "vitest";
import { reviewForTeam } from "../../../lib/domain/advice/review.js";
import { renderAdvice } from "../../../lib/render/advice.js";
import { terminalStyle } from "../../../lib/render/terminal.js";
import { portalOf } from "../../portal/company.js";
import { published } from "../../render/months.js";
import { ACCOUNT, Fleet, G6E, hours, instanceId } from "../../support/fleet.js";
import { BOTH_KINDS, onNeuron, trainium } from "../../support/neuron-fleet.js";
import { reviewOf, settle } from "../../support/rules.js";
import { advise, fleetOf, KARPENTER, savings } from "./claims.js";

const SPAN = hours(96);
const printed = (review) => renderAdvice(review, terminalStyle({}), {}).replace(/\s+/g, " ");

describe("Neuron nodes", () => {
  it("get none of NVIDIA's ways to share a card, and no GPU quota", async () => {
    const fleet = new Fleet(BOTH_KINDS);
    const light = { hours: SPAN, util: 10, dcgm: { fb_used_mib: 1024, fb_free_mib: 30_000 } };
    for (const node of ["a", "b"]) {
      trainium(fleet, node, { hours: SPAN });
      for (const index of hours(16))
        fleet.pod("ml", node, onNeuron(1, { ...light, pod: `${node}${index}`, workload: "Job/x" }));
    }
    for (const hour of SPAN) fleet.export("prod", hour, "quotas").push({ namespace: "ml-ns", gpus: 64 });
    expect(await advise(fleet)).toMatchObject({ advice: [], quotas: [{ peakGpus: 0 }] });
  });

  it("are counted in devices where they stand idle", async () => {
    const fleet = trainium(new Fleet(BOTH_KINDS), "a", { hours: SPAN });
    const { advice } = await advise(fleet.pod("ml", "a", onNeuron(16, { hours: SPAN, util: 0, workload: "Job/x" })));
    expect(advice[0].message).toContain("Stop Job/x: 16 idle Neuron devices");
  });
});

describe("a HyperPod pool", () => {
  const TYPE = `ml.${G6E}`;
  const resource = `arn:aws:sagemaker:us-east-2:${ACCOUNT}:cluster/abc123`;

  /** Of the listed nodes only the first is at work. AWS bills `billed` nodes, at $10 an hour each. */
  function hyperPod(names, billed, policy = {}, cost = 10 * billed) {
    const fleet = new Fleet({ include: ["hyperpod"], ...policy });
    for (const name of names) {
      const provider_id = `aws:///use2-az1/sagemaker/cluster/hyperpod-abc123-${instanceId(name)}`;
      fleet.list(name, { type: TYPE, hours: SPAN, provider_id, capacity: { "nvidia.com/gpu": 4 }, ...KARPENTER });
    }
    const row = {
      product: "AmazonSageMaker",
      usageType: `USE2-Cluster:${TYPE}`,
      resource,
      amount: billed,
      cost,
      invoice: "",
    };
    for (const hour of SPAN) fleet.row({ hour, ...row });
    return fleet.pod("ml", "a", { cards: 4, hours: SPAN, util: 90 });
  }

  it("is shrunk with no command, and offered no EC2 Savings Plan", async () => {
    const review = await advise(hyperPod(["a", "b"], 2, { advice: { commitmentDiscount: 0.25 } }));
    // $10 × 744
    expect(review.advice).toMatchObject([{ kind: "shrink-pool", monthlySaving: "7440.00", snippet: null }]);
    expect(review.readiness.commitment).toMatchObject({ steadyBase: [], replay: { plans: [] } });
    expect(review.gaps).toEqual([expect.stringContaining("No Savings Plan and no smaller card")]);
  });

  it.each([
    [3.5, [["shrink-pool", 14_880]]],
    [1.5, []],
    [0.5, []],
  ])("that lists one node and is billed for %s saves whole nodes only", async (billed, expected) => {
    const review = await advise(hyperPod(["a"], billed));
    expect(savings(review)).toEqual(expected);
    expect(JSON.stringify(review.advice)).not.toContain("arn:");
  });

  it("has a training plan that ends, which is not priced at EC2's list price", async () => {
    const plan = { id: "ftp-1", instanceType: TYPE, instances: 1, fee: 2400, start: "2026-10-01", end: "2026-10-11" };
    const { advice } = await advise(hyperPod(["a"], 1, { capacityBlocks: [plan] }, 0));
    const ending = advice.find(({ kind }) => kind === "block-ending");
    expect(ending).toMatchObject({ message: expect.stringContaining("Extend the training plan ftp-1"), snippet: null });
    expect(ending.evidence.join()).toContain("needed 1 node");
    expect(ending.evidence.join()).not.toMatch(/EC2|list price|block/i);
  });
});

describe("what could not be judged", () => {
  it("is all of a bill alone, but for its unused commitments", async () => {
    const fleet = new Fleet().bill("a", { hours: SPAN, cost: 30, tags: { user_team: "ml" } });
    for (const hour of SPAN) fleet.row({ hour, usageType: `USE2-UnusedBox:${G6E}`, resource: "cr-1", cost: 10 });
    const review = reviewOf(await settle(fleet));
    expect(await advise(fleet)).toMatchObject({
      isJudged: false,
      advice: [{ kind: "prepaid-idle", prepaid: "7440.00" }],
    });
    expect(printed(review)).toContain("75% of the month's cost was not judged, since its use is not known: $2,880.00");
    expect(printed(reviewForTeam(review, "ml"))).toMatch(/no pool could be judged .*100% of ml's cost was not judged/);
    const { page, team, store } = await published(fleet);
    expect(await page(team("ml"))).toContain("No hour was observed");
    const savings = await portalOf(store).ask("savings?team=ml");
    expect(savings).toMatchObject({
      through: null,
      notes: [expect.stringContaining("No hour was observed"), expect.stringContaining("ml's cost")],
    });
  });

  it("is told to the teams of a young pool, and to no others", async () => {
    const busy = { cards: 4, util: 90 };
    const fleet = fleetOf(["a"], { hours: SPAN }).pod("ads", "a", { ...busy, hours: SPAN });
    fleet
      .node("b", { type: G6E, cost: 10, pool: "new", hours: hours(90, 96) })
      .pod("ml", "b", { ...busy, hours: hours(90, 96) });
    const review = reviewOf(await settle(fleet));
    expect(printed(reviewForTeam(review, "ml"))).toMatch(
      /no change found in what could be judged .*no advice yet for prod\/new/,
    );
    expect(printed(reviewForTeam(review, "ads"))).toContain("nothing to change");
  });
});
