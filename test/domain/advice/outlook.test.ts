import { describe, expect, it } from "vitest";
import { parse, parseAllDocuments } from "yaml";
import { startOf } from "../../../lib/core/time.js";
import { Fleet, G6E, hours } from "../../support/fleet.js";
import { MemoryStore } from "../../support/memory-store.js";
import { advise, adviseFrom, fleetOf, SAVINGS_PLAN, WEEK } from "./claims.js";

const DAY = hours(24);
const THIRTY_DAYS = hours(720);
const OPEN_BILL = { invoice: "" };
const afterHours = (count) => ({ asOf: startOf("2026-10") + count * 3600 });

describe("lower-quota", () => {
  function withQuota(gpus, span = WEEK) {
    const fleet = fleetOf(["a"], { hours: span })
      .pod("search", "a", { cards: 2, hours: span })
      .pod("search", "a", { pod: "burst", cards: 2, hours: span.slice(0, 42) });
    for (const hour of span) fleet.export("prod", hour, "quotas").push({ namespace: "search-ns", gpus });
    return fleet;
  }

  it("proposes the peak and a quarter, counts no saving, and is silent once that is applied", async () => {
    const { advice, quotas } = await advise(withQuota(16));
    // 4 GPUs for 42 hours and 2 for 126
    expect(quotas).toMatchObject([{ team: "search", quotaGpus: 16, peakGpus: 4, meanGpus: 2.5, hoursAtQuota: 0 }]);
    expect(advice).toMatchObject([{ kind: "lower-quota", team: "search", monthlySaving: "0.00" }]);
    expect(parse(advice[0].snippet.text)).toMatchObject({
      kind: "ResourceQuota",
      metadata: { namespace: "search-ns" },
      spec: { hard: { "requests.nvidia.com/gpu": "5" } },
    });
    expect((await advise(withQuota(5))).advice).toEqual([]);
  });

  it("counts the hours in which a team was at its limit", async () => {
    const { advice, quotas } = await advise(withQuota(4, hours(48)));
    expect(advice).toEqual([]);
    expect(quotas[0].hoursAtQuota).toBe(42);
  });
});

describe("readiness for chargeback", () => {
  const owned = (month) =>
    new Fleet({}, month).node("a", { type: G6E, cost: 10, hours: DAY }).pod("search", "a", { cards: 4, hours: DAY });

  it("takes two whole months of showback", async () => {
    const [store, september, october] = [new MemoryStore(), owned("2026-09"), owned("2026-10")];
    expect((await adviseFrom(store, september)).readiness.chargeback).toMatchObject({
      ready: false,
      showbackMonths: 1,
    });
    expect((await adviseFrom(store, october, afterHours(48))).readiness.chargeback).toMatchObject({ ready: false });
    expect((await adviseFrom(store, october)).readiness.chargeback).toMatchObject({ ready: true, showbackMonths: 2 });
  });

  const unlabelled = (policy = {}) =>
    fleetOf(["a"], { hours: DAY }, policy)
      .pod("search", "a", { cards: 3, hours: DAY })
      .pod("stray", "a", { labels: {}, workload: "Job/nobody", hours: DAY });

  it("lists the workloads with no owner, with an admission policy that stops new ones", async () => {
    const { advice, readiness } = await advise(unlabelled());
    expect(readiness.chargeback.message).toContain("75% of GPU-hours have an owner, and it takes over 95%");
    expect(advice).toMatchObject([
      { kind: "label-workloads", team: null, workloads: [{ namespace: "stray-ns", workload: "Job/nobody" }] },
    ]);
    expect(advice[0].evidence).toContain("Job/nobody in stray-ns held 24 GPU-hours, costing $60.00.");
    const [policy, binding] = parseAllDocuments(advice[0].snippet.text).map((document) => document.toJS());
    expect(policy.spec.validations[0].expression).toContain('object.metadata.?labels[?"team"].orValue("") != ""');
    expect(binding.spec).toEqual({ policyName: policy.metadata.name, validationActions: ["Deny"] });
  });

  it("asks for no label where a rule names the owner", async () => {
    const { advice, readiness } = await advise(unlabelled({ owners: [{ namespace: "stray-*", team: "ads" }] }));
    expect(advice).toEqual([]);
    expect(readiness.chargeback.ownerCoverage).toBe(1);
  });
});

describe("readiness for commitments", () => {
  it("names the on-demand nodes that run all the time, and not the prepaid or the passing one", async () => {
    const fleet = fleetOf(["a"], { hours: THIRTY_DAYS })
      .node("b", { type: G6E, cost: 10, hours: THIRTY_DAYS, row: SAVINGS_PLAN })
      .node("c", { type: G6E, cost: 10, hours: hours(288) })
      .pod("search", "a", { cards: 3, hours: THIRTY_DAYS })
      .pod("search", "b", { cards: 4, hours: THIRTY_DAYS })
      .pod("search", "c", { cards: 4, hours: hours(288) });
    const { commitment } = (await advise(fleet)).readiness;
    expect(commitment).toMatchObject({
      ready: true,
      days: 30,
      steadyBase: [{ instanceType: G6E, nodes: 1, gpus: 4, hourlyCost: "10.00" }],
    });
    // One idle card is $1,800, of $7,200 + $4,320 + $2,880.
    expect(commitment.waste).toBe(0.125);
  });

  it("counts held GPUs that do nothing as waste, and commits to none of them", async () => {
    const fleet = fleetOf(["a", "b"])
      .pod("search", "a", { cards: 4, hours: WEEK, util: 80 })
      .pod("ads", "b", { cards: 4, hours: WEEK, util: 0 });
    expect((await advise(fleet)).readiness.commitment).toMatchObject({
      ready: false,
      message:
        "Not ready for commitments: the ledger covers 7 days, and it takes 30; 50% of the cost is waste, and it takes under 15%.",
      steadyBase: [{ nodes: 1 }],
    });
  });

  it("does not count what a team has reserved as waste", async () => {
    const policy = { reservations: [{ team: "launch", cluster: "prod", gpus: 1 }] };
    const fleet = fleetOf(["a"], { hours: DAY }, policy).pod("search", "a", { cards: 2, hours: DAY });
    // Of four cards, two are held, one is reserved and one is idle.
    expect((await advise(fleet)).readiness.commitment.waste).toBe(0.25);
  });

  it("does not take hours with no exports for hours without waste", async () => {
    const fleet = fleetOf(["a"], { hours: DAY })
      .pod("search", "a", { cards: 4, hours: DAY })
      .bill("a", { type: G6E, cost: 10, hours: hours(24, 48) });
    expect((await advise(fleet)).readiness.commitment.message).toContain("the use of 50% of the cost is unknown");
  });
});

describe("the forecast", () => {
  const isWeekend = (hour) => [2, 3].includes(Math.floor(hour / 24) % 7);
  function running(span) {
    const weekdays = span.filter((hour) => !isWeekend(hour));
    return fleetOf(["a"], { hours: span, row: OPEN_BILL }).node("b", {
      type: G6E,
      cost: 10,
      hours: weekdays,
      row: OPEN_BILL,
    });
  }

  it("repeats the last week day by day, and goes by whole days only", async () => {
    const { forecast } = await advise(running(hours(168 + 6)), afterHours(180));
    // October 2026 has 22 weekdays at $480 and 9 weekend days at $240. The first week cost $2,880, and 24 days are left.
    expect(forecast).toEqual({
      total: "12720.00",
      low: "8640.00",
      high: "14400.00",
      soFar: "3000.00",
      through: "2026-10-08T00:00:00Z",
    });
  });

  it("does not repeat a credit", async () => {
    const fleet = fleetOf(["a"], { hours: hours(48), row: OPEN_BILL });
    fleet.row({ lineType: "Credit", usageType: `USE2-BoxUsage:${G6E}`, cost: -100, ...OPEN_BILL });
    expect((await advise(fleet, afterHours(50))).forecast.total).toBe("7340.00");
  });

  it("is not made from less than a day, or for a month whose bill is final", async () => {
    expect((await advise(running(hours(6)), afterHours(8))).forecast).toBeNull();
    expect((await advise(fleetOf(["a"], { hours: hours(48) }))).forecast).toBeNull();
  });
});

it("the trend has each pool's mean GPUs by week, and leaves a week without exports unknown", async () => {
  const [first, second, third] = [WEEK, hours(168, 336), hours(336, 504)];
  const fleet = fleetOf(["a"], { hours: [...first, ...third] })
    .bill("a", { type: G6E, cost: 10, hours: second })
    .pod("search", "a", { cards: 2, hours: first })
    .pod("search", "a", { cards: 3, hours: third });
  expect((await advise(fleet)).trends).toEqual([
    { cluster: "prod", pool: "main", weeklyGpus: [2, null, 3], gpusPerWeek: 0.5, change: 0.5 },
  ]);
});

it("cost is split by purpose, and training is priced by the run", async () => {
  const pod = (workload, purpose, more) => ({ pod: workload, workload, labels: { team: "ml", purpose }, ...more });
  const fleet = fleetOf(["a"], { hours: hours(48) })
    .pod("ml", "a", pod("PyTorchJob/big", undefined, { cards: 2, hours: hours(20, 30), util: 90 }))
    .pod("ml", "a", pod("CronJob/nightly", "training", { hours: [1, 2, 25, 26] }))
    .pod("ml", "a", pod("Deployment/api", "serving", { hours: hours(48) }))
    .pod("ml", "a", pod("Notebook/scratch", undefined, { hours: hours(40, 44) }))
    .pod("ml", "a", pod("Job/misc", undefined, { hours: hours(44, 48) }));
  const { purposes, trainingRuns } = await advise(fleet);
  // A GPU-hour costs $2.50.
  expect(purposes.map(({ purpose, cost }) => [purpose, cost])).toEqual([
    ["training", "60.00"],
    ["inference", "120.00"],
    ["experiments", "10.00"],
    ["unknown", "10.00"],
  ]);
  expect(trainingRuns).toMatchObject({
    count: 3,
    cost: "60.00",
    medianCost: "5.00",
    costliest: [
      { workload: "PyTorchJob/big", start: "2026-10-01T20:00:00Z", end: "2026-10-02T06:00:00Z", cost: "50.00" },
      { workload: "CronJob/nightly", runs: 2, costPerRun: "5.00", utilization: null },
    ],
  });
});
