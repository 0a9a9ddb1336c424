import { describe, expect, it } from "vitest";
import { G6E, hours } from "../../support/fleet.js";
import { advise, fleetOf, isOfficeHour, SAVINGS_PLAN, savings, WEEK } from "./claims.js";

const busy = (cards, more = {}) => ({ cards, hours: WEEK, util: 85, ...more });
const kinds = ({ advice }) => advice.map(({ kind }) => kind);

describe("a pool with a queue", () => {
  /** Two nodes hold all the pods, and a third stands empty. */
  const waited = (seconds, options = {}, policy = {}) =>
    fleetOf(["a", "b", "c"], options, policy)
      .pod("search", "a", busy(4))
      .pod("ads", "b", busy(3))
      .pod("ads", "b", busy(1, { pod: "late", hours: [50], waited_seconds: seconds }));

  it("is not shrunk under any kind, and the gaps say why", async () => {
    expect(await advise(waited(7200))).toMatchObject({
      advice: [],
      gaps: [
        "There is no advice to take nodes out of prod/main, though its empty ones cost $7,440.00 a month: " +
          "1 pod queued for it (for up to 2 hours, last on 2026-10-03).",
      ],
    });
  });

  it("is not one whose pods waited for a node to boot", async () => {
    expect(savings(await advise(waited(8 * 60)))).toEqual([["shrink-pool", 7440]]);
    expect(kinds(await advise(waited(40 * 60, {}, { advice: { queuedAfter: "1h" } })))).toEqual(["shrink-pool"]);
  });

  it("does not hold back another pool", async () => {
    const review = await advise(waited(7200).node("d", { type: G6E, cost: 10, hours: WEEK, pool: "other" }));
    expect(review.advice).toMatchObject([{ kind: "shrink-pool", pool: "other" }]);
  });

  it("is not told to renew less", async () => {
    const { advice } = await advise(waited(7200, { row: SAVINGS_PLAN }));
    expect(advice).toMatchObject([
      { message: "Move work onto prod/main, where on average 1 prepaid node stood empty." },
    ]);
  });

  it("keeps its nodes on a schedule from the hour in which pods begin to wait", async () => {
    const fleet = fleetOf(["a", "b"])
      .pod("search", "a", busy(4))
      .pod("ads", "b", busy(3, { hours: WEEK.filter(isOfficeHour) }))
      .pod("ads", "b", busy(1, { pod: "early", hours: [8], waited_seconds: 7200 }));
    const { advice } = await advise(fleet);
    expect(advice).toMatchObject([{ message: expect.stringContaining("from 06:00 to 18:00 UTC Monday to Friday") }]);
  });

  it("saves nothing by stopping an idle pod in the hours of waiting", async () => {
    const fleet = fleetOf(["a", "b"])
      .pod("search", "a", busy(3))
      .pod("search", "a", busy(1, { pod: "late", hours: [82], waited_seconds: 82 * 3600 }))
      .pod("ads", "b", busy(4, { util: 0 }));
    // From hour 84, the node having lingered for one: 84 × $10 × 744 ÷ 168
    expect(savings(await advise(fleet))).toEqual([["idle-node", 3720]]);
  });

  function atQuota(workload, fullHours) {
    const fleet = fleetOf(["a", "b"])
      .pod("ml", "a", busy(2, { workload }))
      .pod("ml", "a", busy(2, { workload, pod: "more", hours: hours(fullHours) }));
    for (const hour of WEEK) fleet.export("prod", hour, "quotas").push({ namespace: "ml-ns", gpus: 4 });
    return advise(fleet);
  }

  it("is also one whose jobs were often at their quota", async () => {
    expect(await atQuota("Job/sweep", 40)).toMatchObject({
      advice: [],
      gaps: [expect.stringContaining("ml-ns was at its quota for 40 hours")],
    });
  });

  it.each([
    ["a job touched its quota", "Job/sweep", 3],
    ["a service fills its quota", "Deployment/api", 168],
  ])("is not one where %s", async (_, workload, fullHours) => {
    expect(kinds(await atQuota(workload, fullHours))).toEqual(["shrink-pool"]);
  });
});

describe("cards out of service", () => {
  const broken = (cards, options = {}) =>
    fleetOf(["a"], options).node("b", { type: G6E, cost: 10, hours: WEEK, unavailable_gpus: cards, ...options });

  it.each([
    ["on demand", {}],
    ["prepaid", { row: SAVINGS_PLAN }],
  ])("do not make a node that is %s spare", async (_, options) => {
    expect((await advise(broken(4, options).pod("search", "a", busy(4)))).advice).toEqual([]);
  });

  it("are no room to pack pods into", async () => {
    const fleet = broken(2).pod("search", "a", busy(2)).pod("ads", "b", busy(2));
    expect((await advise(fleet)).advice).toEqual([]);
  });

  it("do not hide a healthy node that is empty", async () => {
    const review = await advise(broken(4).pod("search", "a", busy(4)).node("c", { type: G6E, cost: 10, hours: WEEK }));
    expect(savings(review)).toEqual([["shrink-pool", 7440]]);
    expect(review.advice[0].evidence).toContain(
      "Cards were out of service for 672 GPU-hours, which is not counted as spare.",
    );
  });
});
