import { describe, expect, test, vi } from "vitest";
import { ACCOUNT, charges, Fleet, finding, hours, P5 } from "../../../support/fleet.js";
import { queried } from "../../../support/shared-report.js";

// Tests that run together share their queries.
vi.setConfig({ maxConcurrency: 100 });

const PAYER = "999988887777";
const [HEAVY, PLAN, COMPUTE] = [`USE2-HeavyUsage:${P5}`, "USE2-EC2SP:p5.1yrNoUpfront", "ComputeSP:1yrNoUpfront"];
const BLOCK = { id: "cr-1", instanceType: P5, instances: 1, start: "2026-10-01", end: "2026-10-01T10:00Z" };
const steps = (list) => Object.fromEntries(list.map(({ name, amount }) => [name, Number(amount)]));

/** Team `a` holds a node whole in these hours, each billed by `row`. */
const held = (used, row, policy = {}) =>
  new Fleet(policy)
    .list("n", { hours: used })
    .pod("a", "n", { cards: 8, hours: used })
    .bill("n", { hours: used, ...row });

/** $30 an hour for `span` hours. */
const reserved = (used, span, fee = {}) =>
  held(used, { lineType: "DiscountedUsage", reservation_effective_cost: 30 }).row({
    ...{ lineType: "RIFee", usageType: HEAVY, span, amount: span, cost: 30 * span },
    ...{ reservation_unused_recurring_fee: 30 * (span - used.length), ...fee },
  });

const covered = (used) =>
  held(used, { lineType: "SavingsPlanCoveredUsage", cost: 55, savings_plan_savings_plan_effective_cost: 30 });

function withPlan(fleet, usageType, all, commitment, usedIn) {
  for (const hour of all) {
    fleet.row({
      ...{ hour, lineType: "SavingsPlanRecurringFee", usageType, cost: commitment },
      ...{ savings_plan_total_commitment_to_date: commitment, savings_plan_used_commitment: usedIn(hour) },
    });
  }
  return fleet;
}

const discount = (usageType, cost, more = {}) => ({ lineType: "EdpDiscount", usageType, cost, amount: 0, ...more });
const refund = (usageType, cost, more = {}) => ({ lineType: "Refund", billType: "Refund", usageType, cost, ...more });

function notFinal(fleet) {
  for (const row of fleet.rows) row.bill_invoice_id = "";
  return fleet;
}

/** The charges, once the bridge is seen to need no rounding and the invoices to add up. */
async function charged(fleet, options = {}) {
  const statement = await queried(fleet, options);
  const { toInvoiced, toTotal, invoices, invoiced } = statement.bridge;
  expect({ ...steps(toInvoiced), ...steps(toTotal) }.Rounding).toBeUndefined();
  expect(invoices.reduce((sum, { amount }) => sum + Number(amount), 0)).toBeCloseTo(Number(invoiced), 2);
  return charges(statement);
}

describe.concurrent("a bill that is not final counts unused time only to its last hour of usage", () => {
  const allUpfront = { cost: 0, reservation_unused_recurring_fee: 0 };
  test.each([
    ["a reservation", () => reserved(hours(8, 48), 744), 240],
    [
      "an all-upfront reservation",
      () =>
        reserved(hours(8, 48), 744, {
          ...allUpfront,
          reservation_unused_amortized_upfront_fee_for_billing_period: 21120,
        }),
      240,
    ],
    [
      "a Savings Plan",
      () => withPlan(covered(hours(8, 48)), PLAN, hours(80), 30, (hour) => (hour >= 8 && hour < 48 ? 30 : 0)),
      240,
    ],
    [
      "a reservation whose instance has stopped while other usage goes on",
      () => reserved(hours(8, 48), 744).row({ hour: 59, usageType: "Requests-Tier1", product: "AmazonS3", cost: 1 }),
      600,
    ],
    [
      "a reservation beside one that has expired",
      () =>
        reserved(hours(8, 48), 744).row({
          lineType: "RIFee",
          usageType: HEAVY,
          span: 2,
          amount: 2,
          cost: 60,
          reservation_unused_recurring_fee: 60,
        }),
      300,
    ],
  ])("for %s", async (_, fleet, unused) => {
    expect(await charged(notFinal(fleet()))).toEqual({ a: { gpu: 1200 }, platform: { unused } });
  });

  test("a final bill keeps all of it", async () => {
    expect(await charged(reserved(hours(8, 48), 744))).toEqual({ a: { gpu: 1200 }, platform: { unused: 21120 } });
  });

  test("with a discount on the fee", async () => {
    const fleet = notFinal(reserved(hours(8, 48), 744).row(discount(HEAVY, -2232)));
    expect(await charged(fleet)).toEqual({ a: { gpu: 1080 }, platform: { unused: 216 } });
  });

  test("for what is left out of a Compute Savings Plan", async () => {
    const fleet = notFinal(withPlan(covered([0, 1]), COMPUTE, hours(30), 40, (hour) => (hour < 2 ? 30 : 0)));
    expect((await queried(fleet)).bridge.leftOut.map(({ amount }) => amount)).toEqual(["20.00"]);
  });
});

describe.concurrent("a discount row", () => {
  test.each([
    [
      "on a reservation",
      () => reserved(hours(9), 10).row(discount(HEAVY, -60)),
      { a: { gpu: 216 }, platform: { unused: 24 } },
    ],
    [
      "on a reservation, in the payer's account",
      () => reserved(hours(9), 10).row(discount(HEAVY, -60, { account: PAYER })),
      { a: { gpu: 216 }, platform: { unused: 24 } },
    ],
    [
      "on a reservation with net values",
      () => reserved(hours(9), 10, { reservation_net_unused_recurring_fee: 24 }).row(discount(HEAVY, -60)),
      { a: { gpu: 270 }, platform: { unused: 24 } },
    ],
    [
      "on an instance Savings Plan",
      () => withPlan(covered([0]), PLAN, [0], 40, () => 30).row(discount(PLAN, -4)),
      { a: { gpu: 27 }, platform: { unused: 9 } },
    ],
    [
      "on a Compute Savings Plan that other instances use too",
      () => withPlan(covered([0]), COMPUTE, [0], 100, () => 90).row(discount(COMPUTE, -10)),
      { a: { gpu: 27 } },
    ],
    [
      "on one of two plans that cover an hour",
      () =>
        withPlan(
          withPlan(covered([0]), PLAN, [0], 10, () => 10),
          COMPUTE,
          [0],
          20,
          () => 20,
        ).row(discount(COMPUTE, -10)),
      { a: { gpu: 20 } },
    ],
    [
      "on a year's upfront fee",
      () =>
        reserved(hours(10), 10, { cost: 0 })
          .row({ lineType: "Fee", usageType: HEAVY, cost: 262800 })
          .row(discount(HEAVY, -26280)),
      { a: { gpu: 270 } },
    ],
    [
      "on on-demand hours, beside covered ones",
      () =>
        covered([0])
          .bill("m", { cost: 50, tags: { user_team: "b" } })
          .row(discount(`USE2-BoxUsage:${P5}`, -10)),
      { a: { gpu: 30 }, b: { outside: 40 } },
    ],
    [
      "in the payer's account",
      () => held([0, 1], { cost: 50 }).row(discount(`USE2-BoxUsage:${P5}`, -10, { account: PAYER })),
      { a: { gpu: 90 } },
    ],
    [
      "in the payer's account, beside net values",
      () => held([0, 1], { cost: 50, net: 45 }).row(discount(`USE2-BoxUsage:${P5}`, -10, { account: PAYER })),
      { a: { gpu: 90 } },
    ],
    [
      "in the payer's account, for two accounts of which one is covered",
      () =>
        held([0, 1], { cost: 50 }, { accounts: [ACCOUNT] })
          .bill("m", { cost: 300, account: "111111111111" })
          .row(discount(`USE2-BoxUsage:${P5}`, -40, { account: PAYER })),
      { a: { gpu: 90 } },
    ],
    [
      "in the payer's account, on a Capacity Block",
      () =>
        held(hours(10), { operation: "RunInstances:CB" }, { capacityBlocks: [BLOCK] })
          .row({ lineType: "Fee", usageType: `USE2-CapacityBlockFee:${P5}`, cost: 500 })
          .row(discount(`USE2-CapacityBlockFee:${P5}`, -50, { account: PAYER })),
      { a: { gpu: 450 } },
    ],
  ])("%s counts once, on what it discounts", async (_, fleet, expected) => {
    expect(await charged(fleet())).toEqual(expected);
  });
});

describe.concurrent("a refund of what is amortized lowers that purchase", () => {
  const FEE = `USE2-CapacityBlockFee:${P5}`;
  const bought = (hour = 0, more = {}) => ({
    hour,
    lineType: "Fee",
    billType: "Purchase",
    usageType: FEE,
    cost: 500,
    ...more,
  });
  const inBlock = (used, block = BLOCK) => held(used, { operation: "RunInstances:CB" }, { capacityBlocks: [block] });

  test.each([
    ["a returned Savings Plan", { lineType: "SavingsPlanUpfrontFee", usageType: PLAN, cost: 262800 }],
    ["a returned reservation", { lineType: "Fee", usageType: HEAVY, cost: 262800 }],
    ["a plan of an earlier month", { hour: -5, lineType: "SavingsPlanUpfrontFee", usageType: PLAN, cost: 262800 }],
    ["a block that never ran", bought()],
    ["a block of an earlier month that never ran", bought(-5)],
  ])("%s is no credit", async (_, purchase) => {
    const fleet = held([0], { cost: 55 })
      .row(purchase)
      .row(refund(purchase.usageType, -purchase.cost, { hour: 5 }));
    expect(await charged(fleet)).toEqual({ a: { gpu: 55 } });
    expect((await queried(fleet)).findings).toMatchObject([{ code: "lowered-purchase", blocksClose: false }]);
  });

  test("so does a credit that is billed as a refund", async () => {
    const fleet = held([0], { cost: 55 })
      .row(bought())
      .row(refund(FEE, -500, { lineType: "Credit" }));
    expect(await charged(fleet)).toEqual({ a: { gpu: 55 } });
  });

  test("a returned plan leaves the hours of another alone", async () => {
    const fleet = withPlan(covered([0]), PLAN, [0], 30, () => 30)
      .row({ lineType: "SavingsPlanUpfrontFee", usageType: PLAN, cost: 262800 })
      .row(refund(PLAN, -262800));
    expect(await charged(fleet)).toEqual({ a: { gpu: 30 } });
  });

  test("part of a month's recurring fee lowers its hours", async () => {
    expect(await charged(reserved(hours(9), 10).row(refund(HEAVY, -60)))).toEqual({
      a: { gpu: 216 },
      platform: { unused: 24 },
    });
  });

  test.each([0, -5])("part of a block bought at hour %i lowers its hours", async (hour) => {
    const fleet = inBlock(hours(5))
      .row(bought(hour))
      .row(refund(FEE, -100, { hour: 20 }));
    expect(await charged(fleet)).toEqual({ a: { gpu: 200 }, platform: { unused: 200 } });
  });

  test("a block that is bought again is priced by the fee that stands", async () => {
    const fleet = inBlock(hours(10))
      .row(bought(-9, { cost: 900 }))
      .row(refund(FEE, -900, { hour: -8 }))
      .row(bought(-7));
    expect(await charged(fleet)).toEqual({ a: { gpu: 500 } });
  });

  test("what it repays of hours that an earlier month counted is a credit", async () => {
    const block = { ...BLOCK, start: "2026-09-30T18:00Z", end: "2026-10-01T04:00Z" };
    const fleet = inBlock(hours(-6, 4), block)
      .row(bought(-9))
      .row(refund(FEE, -100, { hour: 20 }));
    expect(await charged(fleet, { month: "2026-09" })).toEqual({ a: { gpu: 300 } });
    expect(await charged(fleet)).toEqual({ a: { gpu: 160 }, platform: { credit: -60 } });
  });
});

describe.concurrent("a block whose fee is not in the bill", () => {
  const amortized = (used) =>
    held(used, { operation: "RunInstances:CB", cost_analytics_effective_cost: 50 }, { capacityBlocks: [BLOCK] });

  test("stands at AWS's amortized cost when that fills its term", async () => {
    const statement = await queried(amortized(hours(10)));
    expect([statement.total, finding(statement, "unpriced-hours")]).toEqual(["500.00", undefined]);
  });

  test("blocks the close when it falls short", async () => {
    expect(finding(await queried(amortized(hours(6))), "unpriced-hours")).toMatchObject({
      blocksClose: true,
      message: "The bill has no fee for the Capacity Block cr-1. 4 instance-hours of its term have no cost.",
    });
  });
});

test("other accelerators are listed as left out, at their net amortized cost", async () => {
  const service = (product, usageType, cost, more = {}) => ({ product, usageType: `USE2-${usageType}`, cost, ...more });
  const plan = { lineType: "SavingsPlanCoveredUsage", savings_plan_savings_plan_effective_cost: 40 };
  const fleet = held([0], { cost: 55 });
  for (const row of [
    service("AmazonEC2", "BoxUsage:trn1.32xlarge", 21.5, { resource: "i-1" }),
    service("AmazonEC2", "SpotUsage:inf2.xlarge", 0.5, { resource: "i-2" }),
    service("AmazonEC2", "EBSOptimized:trn1.32xlarge", 7),
    service("AmazonSageMaker", "Cluster:ml.trn1.32xlarge", 66, plan),
    service("AmazonSageMaker", "Cluster:ml.trn1.32xlarge", -66, { lineType: "SavingsPlanNegation" }),
    service("AmazonSageMaker", "Train:ml.p4d.24xlarge", 25),
    service("AmazonSageMaker", "Studio:JupyterLab-ml.g5.xlarge", 2),
    service("AmazonSageMaker", "Host:ml.m5.large", 1),
    service("AmazonBedrock", "NovaPro-input-tokens", 12, { net: 10 }),
    service("AmazonBedrock", "NovaPro-input-tokens", -2, { lineType: "EdpDiscount" }),
    service("4hx9k2", "MP:USE2_InputTokenCount-Units", 3),
  ]) {
    fleet.row(row);
  }
  const statement = await queried(fleet);
  expect(statement.total).toBe("55.00");
  expect(steps(statement.bridge.leftOut)).toEqual({
    "Trainium and Inferentia instances": 22,
    "SageMaker HyperPod": 40,
    "SageMaker jobs, endpoints and notebooks on accelerators": 27,
    Bedrock: 13,
  });
  expect(finding(statement, "left-out").message).toContain("$22.00 for Trainium and Inferentia instances");
});
