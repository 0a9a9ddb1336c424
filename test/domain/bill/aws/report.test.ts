import { rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test, vi } from "vitest";
import { amountOf, formatCents, sumBy } from "../../../../lib/core/money.js";
import { statementJson } from "../../../../lib/store/schemas/statement.js";
import { ACCOUNT, charges, Fleet, finding, G6E, hours, instanceId, linesOf, P5 } from "../../../support/fleet.js";
import { MemoryStore } from "../../../support/memory-store.js";
import { queried, sharedReport } from "../../../support/shared-report.js";
import { wholeRun } from "../../../support/whole-run.js";

// Tests that run together share their queries.
vi.setConfig({ maxConcurrency: 100 });

const SP = "savings_plan_savings_plan_effective_cost";
const NET_SP = "savings_plan_net_savings_plan_effective_cost";
const steps = (list) => Object.fromEntries(list.map(({ name, amount }) => [name, Number(amount)]));
/** One node that team `a` holds whole, billed by the given rows. */
const held = (...rows) => {
  const fleet = new Fleet().list("n").pod("a", "n", { cards: 8 });
  for (const row of rows) fleet.bill("n", row);
  return fleet;
};

describe.concurrent("net amortized cost", () => {
  test.each([
    ["on demand, gross", [{ cost: 55.04 }], 55.04],
    ["on demand, net", [{ cost: 55.04, net: 50 }], 50],
    [
      "net falls back to gross row by row",
      [
        { amount: 0.5, cost: 20, net: 18 },
        { amount: 0.5, cost: 20 },
      ],
      38,
    ],
    ["Spot, typed by its usage type", [{ cost: 21, usageType: `SpotUsage:${P5}` }], 21],
    ["dedicated", [{ cost: 60, usageType: `EUC1-DedicatedUsage:${P5}` }], 60],
    ["reserved", [{ lineType: "DiscountedUsage", net: 0, reservation_effective_cost: 30 }], 30],
    [
      "reserved, net",
      [{ lineType: "DiscountedUsage", reservation_effective_cost: 30, reservation_net_effective_cost: 27 }],
      27,
    ],
    [
      "a Savings Plan that runs out within the hour",
      [
        { lineType: "SavingsPlanCoveredUsage", amount: 0.75, cost: 42, [SP]: 30, [NET_SP]: 27 },
        { lineType: "SavingsPlanNegation", amount: -0.75, cost: -42 },
        { amount: 0.25, cost: 14 },
      ],
      41,
    ],
    [
      "a discount row beside net values is not taken twice",
      [
        { cost: 50, net: 45 },
        { lineType: "EdpDiscount", cost: -5 },
      ],
      45,
    ],
    [
      "a discount row is taken where there are no net values",
      [{ cost: 50 }, { lineType: "PrivateRateDiscount", cost: -5 }],
      45,
    ],
    [
      "rows that only share the instance's id or type",
      [
        { cost: 50 },
        { usageType: `USE2-EBSOptimized:${P5}` },
        { cost: 9, split_line_item_parent_resource_id: instanceId("n") },
        { cost: 0.27, product: "ElasticMapReduce" },
        { cost: 8, product: "abc123", usageType: `USE2-SoftwareUsage:${P5}` },
        { cost: 4, lineType: "Tax" },
      ],
      50,
    ],
  ])("%s", async (_, rows, gpu) => {
    const statement = await queried(held(...rows));
    expect(charges(statement)).toEqual({ a: { gpu } });
    expect(statement.teams[0].gpuHours).toBe(8);
  });

  test("a discount row is spread by cost over its own account and usage type, across days", async () => {
    const statement = await queried(
      new Fleet()
        .node("one", { cost: 30, hours: [0] })
        .node("two", { cost: 10, hours: [50] })
        .node("theirs", { cost: 10, row: { account: "999999999999" } })
        .node("g6e", { cost: 10, type: G6E })
        .bill("", { lineType: "EdpDiscount", cost: -4, span: 744, resource: "" })
        .pod("a", "one", { cards: 8 })
        .pod("b", "two", { cards: 8, hours: [50] }),
    );
    expect(charges(statement)).toEqual({ a: { gpu: 27 }, b: { gpu: 9 }, platform: { idle: 20 } });
    expect(statement.accounts).toEqual([
      { account: ACCOUNT, total: "46.00" },
      { account: "999999999999", total: "10.00" },
    ]);
  });

  test("credits, refunds and a discount with nothing to lower are credit, and move no rate", async () => {
    const statement = await queried(
      held(
        { cost: 40 },
        { lineType: "Credit", cost: -3, resource: "" },
        { lineType: "Refund", cost: -2, resource: "", billType: "Refund", invoice: "" },
        { lineType: "EdpDiscount", cost: -1, type: G6E, resource: "" },
        { lineType: "Credit", cost: -100, type: "m7i.large", resource: "" },
      ),
    );
    expect(charges(statement)).toEqual({ a: { gpu: 40 }, platform: { credit: -6 } });
    expect(statement.pools[0].ratePerGpuHour).toBe(5);
    expect(statement.findings).toEqual([]);
  });

  test("unused commitments of GPU types are counted net, and others are not", async () => {
    const plan = { lineType: "SavingsPlanRecurringFee", product: "ComputeSavingsPlans", cost: 40 };
    const commitment = { savings_plan_total_commitment_to_date: 40, savings_plan_used_commitment: 30 };
    const reserved = { lineType: "RIFee", span: 744, cost: 700, reservation_unused_recurring_fee: 100 };
    const statement = await queried(
      held({ cost: 1 })
        .row({ usageType: `USE2-UnusedBox:${P5}`, amount: 2, cost: 110, net: 99, resource: "arn:aws:ec2:::cr/cr-1" })
        .row({ usageType: `USE2-Reservation:${P5}`, amount: 3 })
        .row({ ...reserved, usageType: `HeavyUsage:${G6E}`, reservation_net_unused_recurring_fee: 90 })
        .row({ ...reserved, usageType: "HeavyUsage:m7i.large" })
        .row({ lineType: "Fee", usageType: `HeavyUsage:${G6E}`, cost: 5000, reservationArn: "arn:ri" })
        .row({
          ...plan,
          ...commitment,
          usageType: "USE2-EC2SP:p5.1yrNoUpfront",
          savings_plan_recurring_commitment_for_billing_period: 40,
          savings_plan_net_recurring_commitment_for_billing_period: 36,
        })
        .row({ ...plan, ...commitment, usageType: "ComputeSP:1yrNoUpfront" }),
    );
    // 99 + 90 + 10 × 0.9
    expect(charges(statement)).toEqual({ a: { gpu: 1 }, platform: { unused: 198 } });
    expect(Object.values(steps(statement.bridge.leftOut))).toEqual([10]);
  });

  test("a Dedicated Host and usage of another month are on the statement", async () => {
    const fleet = held({ cost: 1 }).row({ usageType: "USE2-HostUsage:g5", resource: "h-1", cost: 17 });
    fleet.bill("n", { hours: [-5], cost: 3, bill_billing_period_start_date: fleet.time(0) });
    expect(charges(await queried(fleet))).toEqual({ a: { gpu: 1 }, platform: { outside: 17, unobserved: 3 } });
  });

  test("only the policy's accounts count", async () => {
    const fleet = held({ cost: 8 }).bill("theirs", { cost: 100, account: "000011112222", invoice: "" });
    fleet.policy = `accounts: [${ACCOUNT}]`;
    expect(await queried(fleet)).toMatchObject({ total: "8.00", findings: [] });
  });

  test("a covered hour whose effective cost is missing is not passed off as free", async () => {
    const statement = await queried(held({ lineType: "SavingsPlanCoveredUsage", cost: 55 }));
    expect(finding(statement, "unpriced-hours").blocksClose).toBe(true);
  });

  test("the bridge goes from list price to each invoice, and on to the total", async () => {
    const fleet = new Fleet()
      .node("demand", { cost: 50, row: { net: 45, list: 50 } })
      .node("spot", { cost: 20, row: { usageType: `USE2-SpotUsage:${P5}` } })
      .node("plan", { cost: 50, row: { lineType: "SavingsPlanCoveredUsage", list: 50, [SP]: 30 } })
      .bill("plan", { lineType: "SavingsPlanNegation", cost: -50, resource: "" })
      .row({
        lineType: "Fee",
        billType: "Purchase",
        invoice: "777",
        usageType: `USE2-CapacityBlockFee:${P5}`,
        cost: 900,
      });
    const { store, run } = await wholeRun(fleet, { report: sharedReport(fleet) });
    const { bridge, total } = statementJson(run.statement);
    // The Spot row has no public price, so the catalog's $55.04 stands in.
    expect(bridge).toMatchObject({ list: "155.04", invoiced: "965.00" });
    expect(Object.values(steps(bridge.toInvoiced))).toEqual([-5, -35.04, -50, 900]);
    expect(bridge.invoices).toEqual([
      { id: "555000111", amount: "65.00" },
      { id: "777", amount: "900.00" },
    ]);
    expect(Object.values(steps(bridge.toTotal))).toEqual([30, -900]);
    expect(total).toBe("95.00");
    const lines = await linesOf(store, run);
    expect(sumBy(lines, (line) => line.listCost)).toBe(amountOf("155.04"));
    expect(formatCents(sumBy(lines, (line) => line.billedCost))).toBe("65.00");
  });
});

describe.concurrent("Capacity Blocks", () => {
  const arn = (id) => `arn:aws:ec2:us-east-2:${ACCOUNT}:capacity-reservation/${id}`;
  const term = (fleet, id, from, until, more = {}) => ({
    id,
    instanceType: P5,
    instances: 1,
    start: fleet.time(from),
    end: fleet.time(until),
    ...more,
  });
  const fee = (id, hour, cost, more = {}) => ({
    hour,
    cost,
    lineType: "Fee",
    billType: "Purchase",
    usageType: `USE2-CapacityBlockFee:${P5}`,
    reservationArn: arn(id),
    ...more,
  });
  const running = (fleet, name, team, some, row = {}) =>
    fleet
      .node(name, { cost: 0, hours: some, row: { operation: "RunInstances:CB", ...row } })
      .pod(team, name, { cards: 8, hours: some });

  test("a term across two months costs its fee exactly once, half hours included", async () => {
    // $1,000 over 2 instances × 10 hours is $50 an instance-hour. October has 4.5 of the hours.
    const fleet = new Fleet().row(fee("cr-1", -900, 1000));
    fleet.policy = { capacityBlocks: [term(fleet, "cr-1", 739.5, 749.5, { instances: 2, team: "owner" })] };
    running(fleet, "n", "a", hours(740, 746));
    expect(charges(await queried(fleet))).toEqual({ a: { gpu: 200 }, owner: { unused: 250 } });
    expect(charges(await queried(fleet, { month: "2026-11" }))).toEqual({
      a: { gpu: 100 },
      owner: { unused: 450 },
    });
  });

  test("an extension has its own fee and rate", async () => {
    const fleet = new Fleet().row(fee("cr-1", -100, 20)).row(fee("cr-1", 1, 60));
    fleet.policy = { capacityBlocks: [term(fleet, "cr-1", 2, 4), term(fleet, "cr-1", 0, 2)] };
    running(fleet, "n", "early", [0, 1]);
    running(fleet, "n", "late", [2, 3]);
    expect(charges(await queried(fleet))).toEqual({ early: { gpu: 20 }, late: { gpu: 60 } });
  });

  test("hours follow their reservation id, and without one overlapping terms pool", async () => {
    const fleet = (byId) => {
      const each = new Fleet();
      each.policy = { capacityBlocks: [term(each, "cr-1", 0, 1, { fee: 10 }), term(each, "cr-2", 0, 1, { fee: 30 })] };
      const link = (id) => (byId ? { capacity_reservation_capacity_reservation_arn: arn(id) } : {});
      return running(running(each, "m", "a", [0], link("cr-1")), "n", "b", [0], link("cr-2"));
    };
    expect(charges(await queried(fleet(true)))).toEqual({ a: { gpu: 10 }, b: { gpu: 30 } });
    expect(charges(await queried(fleet(false)))).toEqual({ a: { gpu: 20 }, b: { gpu: 20 } });
  });

  test("a discount row lowers the fee of the month that it is in", async () => {
    const fleet = new Fleet()
      .row(fee("cr-1", -100, 100))
      .row(fee("", -100, -10, { lineType: "EdpDiscount", reservationArn: "" }));
    fleet.policy = { capacityBlocks: [term(fleet, "cr-1", 0, 1)] };
    expect(charges(await queried(running(fleet, "n", "a", [0])))).toEqual({ a: { gpu: 90 } });
  });

  test("AWS's amortized cost prices its rows, its unused rows are not counted again, and an OS charge is added", async () => {
    const fleet = new Fleet();
    fleet.policy = { capacityBlocks: [term(fleet, "cr-1", 0, 1, { instances: 2, fee: 100 })] };
    running(fleet, "n", "a", [0], { cost: 2, cost_analytics_effective_cost: 47 });
    fleet.row({ usageType: `USE2-UnusedBox:${P5}`, resource: arn("cr-1"), cost_analytics_effective_cost: 45 });
    expect(charges(await queried(fleet))).toEqual({ a: { gpu: 47 }, platform: { unused: 55 } });
  });

  test("with no terms, AWS's figure stands and says so", async () => {
    const statement = await queried(running(new Fleet(), "n", "a", [0], { reservation_effective_cost: 31 }));
    expect(charges(statement)).toEqual({ a: { gpu: 31 } });
    expect(statement.findings.map(({ code }) => code)).toEqual(["block-terms-unknown"]);
  });

  test.each([
    ["no term is known", () => []],
    ["the term's fee is nowhere", (fleet) => [term(fleet, "cr-1", 0, 2)]],
    ["they lie outside the term", (fleet) => [term(fleet, "cr-1", 0, 1, { instances: 2, fee: 5 })]],
    ["more instances run than the term has", (fleet) => [term(fleet, "cr-1", 0, 2, { fee: 5 })]],
  ])("$0 hours block the close when %s", async (_, terms) => {
    const fleet = running(running(new Fleet(), "m", "a", [0, 1]), "n", "a", [0]);
    fleet.policy = { capacityBlocks: terms(fleet) };
    expect(finding(await queried(fleet), "unpriced-hours").blocksClose).toBe(true);
  });

  test("hours that a provisional bill has not reached are not yet unused", async () => {
    const fleet = running(new Fleet(), "n", "a", [0, 1], { invoice: "" });
    fleet.policy = { capacityBlocks: [term(fleet, "cr-1", 0, 100, { fee: 1000 })] };
    expect(charges(await queried(fleet))).toEqual({ a: { gpu: 20 } });
  });

  test("a block that another account paid for is not booked here", async () => {
    const fleet = held({ cost: 8 }).row(fee("cr-1", -100, 500, { account: "999999999999" }));
    fleet.policy = { accounts: [ACCOUNT], capacityBlocks: [term(fleet, "cr-1", 0, 5)] };
    expect((await queried(fleet)).total).toBe("8.00");
  });

  test("terms from the host serve where the policy has none", async () => {
    const fleet = running(new Fleet().row(fee("cr-1", -100, 70)), "n", "a", [0]);
    const known = { ...term(fleet, "cr-1", 0, 1), start: fleet.instant(0), end: fleet.instant(1) };
    expect(charges(await queried(fleet, { termsFromEc2: [known] }))).toEqual({ a: { gpu: 70 } });
  });
});

describe.concurrent("the tie-out with Cost Explorer", () => {
  const group = (usageType, recordType, dollars) => ({ usageType, recordType, amount: amountOf(String(dollars)) });
  const tieOut = async (fleet, ...groups) => {
    const statement = await queried(fleet, { costExplorer: { costs: async () => groups } });
    return { ...statement.tieOut.costExplorer, blocks: finding(statement, "tie-out")?.blocksClose };
  };

  test.each([
    [500, 500.99, true],
    [500, 501.01, false],
    [5000, 5004.99, true],
    [5000, 4994.9, false],
  ])("a report of $%d against $%d agrees: %s", async (cost, theirs, ok) => {
    const result = await tieOut(held({ cost }), group(`USE2-BoxUsage:${P5}`, "Usage", theirs));
    expect(result).toMatchObject({ ok, difference: (theirs - cost).toFixed(2), blocks: ok ? undefined : true });
  });

  test("fees, credits and other services are set aside and listed", async () => {
    const result = await tieOut(
      held({ cost: 100 }, { cost: 7, product: "ElasticMapReduce" }),
      group(`USE2-BoxUsage:${P5}`, "Usage", 107),
      group(`USE2-BoxUsage:${P5}`, "Credit", -20),
      group(`USE2-CapacityBlockFee:${P5}`, "Upfront", 900),
      group("USE2-BoxUsage:m7i.large", "Usage", 50),
    );
    expect(result).toMatchObject({ ok: true, amount: "100.00", difference: "0.00" });
    expect(result.explained.map(({ amount }) => amount)).toEqual(["-20.00", "900.00", "7.00"]);
  });
});

describe.concurrent("a report that cannot give an honest statement", () => {
  test.each([
    ["is monthly", () => held({ cost: 8, span: 744 }), /monthly, not hourly or daily/],
    ["mixes currencies", () => held({ cost: 8 }, { cost: 8, currency: "EUR" }), /mixes currencies \(EUR, USD\)/],
    ["lacks the month", () => held({ cost: 8, hours: [-1, 800] }), /no rows for 2026-10. It holds 2026-09, 2026-11/],
    ["lacks the accounts", () => Object.assign(held({ cost: 8 }), { policy: "accounts: [42]" }), new RegExp(ACCOUNT)],
  ])("is refused with nothing written when it %s", async (_, make, message) => {
    const fleet = make();
    const store = new MemoryStore();
    await expect(queried(fleet, { store })).rejects.toMatchObject({
      message: expect.stringMatching(message),
      mend: expect.any(String),
    });
    expect(await store.list("")).toEqual([]);
  });

  test.sequential("is refused when the folder is empty", async () => {
    const fleet = held({ cost: 8 }).write();
    rmSync(join(fleet.root, "cur/report-00001.csv"));
    await expect(fleet.run()).rejects.toThrow(/holds no .csv/);
  });
});
