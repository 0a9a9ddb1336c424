import { describe, expect, test } from "vitest";
import { toDollars } from "../../../lib/core/money.js";
import { ACCOUNT, asPrinted, charges, Fleet, finding, GPU, hours, instanceId, P5 } from "../../support/fleet.js";
import { explanationOf, settle, statementOf } from "../../support/rules.js";

const OTHER = "210987654321";
const TAGGED = { aws_eks_cluster_name: "prod" };
const codes = (statement) => statement.findings.map(({ code }) => code);
/** Makes hours observed in which the cluster lists no GPU node. */
const observed = (fleet, some) => fleet.list("cpu", { type: "m5.large", capacity: {}, hours: some });

/** Each step of the costliest line in an hour, as `name: terms = result`. */
async function working(fleet, team, kind, hour) {
  const selection = { kind, hour: fleet.instant(hour) };
  const [line] = asPrinted(explanationOf(await settle(fleet), { team, selection })).lines;
  return line.steps.map(({ name, terms, result }) => {
    return `${name}: ${terms.map(({ op, value }) => `${op}${value}`).join("")} = ${result.value}`;
  });
}

describe("a daily report", () => {
  /** At $80 an hour. */
  const billed = (amount, more = {}, policy = {}) =>
    new Fleet(policy).bill("n", { span: 24, amount, cost: 80 * amount, ...more });

  test("is laid over the time for which the node was listed, to the second", async () => {
    const fleet = billed(2.5)
      .list("n", { hours: [9, 10, 11], from: 9.5 })
      .pod("a", "n", { cards: 8, hours: [9], from: 9.5 });
    const statement = await statementOf(fleet);
    expect(charges(statement)).toEqual({ a: { gpu: 40 }, platform: { idle: 160 } });
    expect(finding(statement, "coarse-bill")).toMatchObject({
      blocksClose: false,
      message: expect.stringMatching(/^The report is daily.*The total is exact\.$/),
      action: expect.stringContaining("hourly granularity"),
    });
    expect(await working(fleet, "a", "gpu", 9)).toContain("Of the day: +200/2.5*0.5 = 40");
  });

  test("gives all of a day's hours one rate, however its rows divide the day", async () => {
    const fleet = new Fleet()
      .bill("n", { span: 18, amount: 18, cost: 1800 })
      .bill("n", { hours: [18], span: 6, amount: 6, cost: 120, usageType: `USE2-SpotUsage:${P5}` })
      .list("n", { hours: hours(24) })
      .pod("a", "n", { cards: 8, hours: [23] });
    expect(charges(await statementOf(fleet))).toEqual({ a: { gpu: 80 }, platform: { idle: 1840 } });
  });

  test("calls unlisted time unobserved as far as the exports have gaps, and the rest idle", async () => {
    const fleet = observed(billed(15), hours(3, 24)).list("n", { hours: hours(10, 20) });
    const { statement, lines } = await settle(fleet);
    expect(asPrinted(statement.costs)).toEqual({ idle: "960.00", unobserved: "240.00" });
    const booting = lines.filter(({ detail }) => detail === "billed while the cluster did not list it");
    expect(booting.map(({ hour, cost }) => [hour, toDollars(cost)])).toEqual([
      [fleet.instant(9), 80],
      [fleet.instant(20), 80],
    ]);
  });

  test("is never exceeded by a node that is listed for longer, and says so", async () => {
    const statement = await statementOf(
      billed(12)
        .list("n", { hours: hours(24) })
        .pod("a", "n", { cards: 8, hours: hours(6) }),
    );
    expect(charges(statement)).toEqual({ a: { gpu: 240 }, platform: { idle: 720 } });
    expect(finding(statement, "short-bill").message).toContain("12 more node-hours than the bill has, worth $960.00");
  });

  test("leaves an instance that no cluster lists to its tags", async () => {
    const fleet = billed(18, { tags: { user_team: "lab" } }).bill("m", {
      span: 24,
      amount: 6,
      cost: 480,
      tags: TAGGED,
    });
    expect(charges(await statementOf(fleet))).toEqual({ lab: { outside: 1440 }, platform: { unobserved: 480 } });
  });

  test("keeps a Capacity Block's hours within its term", async () => {
    const block = {
      id: "cr-1",
      instanceType: P5,
      instances: 1,
      start: "2026-10-01T12:00Z",
      end: "2026-10-02",
      fee: 600,
    };
    const statement = await statementOf(billed(12, { cost: 0 }, { capacityBlocks: [block] }));
    expect(charges(statement)).toEqual({ platform: { outside: 600 } });
    expect(codes(statement)).not.toContain("unpriced-hours");
  });

  test("gives a node's transfer to those who held it, in whichever hours", async () => {
    const fleet = billed(3)
      .row({ span: 24, usageType: "USE2-DataTransfer-Out-Bytes", resource: instanceId("n"), cost: 9 })
      .list("n", { hours: [5, 6, 7] })
      .pod("a", "n", { cards: 8, hours: [5, 6] })
      .pod("b", "n", { cards: 8, hours: [7] });
    expect(charges(await statementOf(fleet))).toEqual({ a: { gpu: 160, transfer: 6 }, b: { gpu: 80, transfer: 3 } });
  });

  test("that is not final reaches to the end of its last row", async () => {
    const fleet = billed(10, { span: 10, invoice: "" }).list("n", { hours: hours(14) });
    const statement = await statementOf(fleet);
    expect(statement).toMatchObject({ total: "800.00", billedThrough: fleet.time(10), pending: { gpuHours: 24 } });
  });
});

describe("a report with no resource ids", () => {
  const pooled = (policy = {}) =>
    new Fleet(policy).list("n").list("m").pod("a", "n", { cards: 8 }).pod("b", "m", { cards: 4 });
  const rows = (fleet, ...all) => all.reduce((_, row) => fleet.bill("", { resource: "", ...row }), fleet);

  test("gives a type one rate, and what no node explains is outside", async () => {
    const fleet = rows(pooled(), { amount: 2, cost: 200 }, { amount: 1, cost: 40, usageType: `USE2-SpotUsage:${P5}` });
    const statement = await statementOf(fleet);
    expect(charges(statement)).toEqual({ a: { gpu: 80 }, b: { gpu: 40 }, platform: { idle: 40, outside: 80 } });
    expect(finding(statement, "coarse-bill").message).toMatch(/^The report has no resource ids/);
  });

  test("shows a node's share of the rows", async () => {
    expect(await working(rows(pooled(), { amount: 3, cost: 240 }), "a", "gpu", 0)).toEqual([
      "Share of the bill: +240/3*1 = 80",
      "Node-hour:  = 80",
      "Capacity: +8*1 = 8",
      "Rate: +80/8 = 10",
      "Charge: +8*10 = 80",
    ]);
  });

  test.each([
    ["a team's tag", { tags: { user_team: "lab" } }, {}, "lab"],
    ["another cluster's tag", { tags: { aws_eks_cluster_name: "dev" } }, {}, "platform"],
    ["another region", { usageType: `EUC1-BoxUsage:${P5}` }, {}, "platform"],
    ["an account whose hours fit worse", { account: OTHER }, {}, "platform"],
    [
      "an account that is not the cluster's",
      { account: OTHER, amount: 2 },
      { clusters: { prod: { account: ACCOUNT } } },
      "platform",
    ],
  ])("keeps rows with %s out of the nodes' rate", async (_, row, policy, payer) => {
    const { a, b, ...others } = charges(
      await statementOf(rows(pooled(policy), { cost: 30, ...row }, { amount: 2, cost: 160 })),
    );
    expect([a, b]).toEqual([{ gpu: 80 }, { gpu: 40 }]);
    expect(others[payer].outside ?? others[payer].unobserved).toBe(30);
  });

  test("calls a tagged cluster's time unobserved only where it has no export", async () => {
    const fleet = rows(pooled(), { hours: [0, 1], amount: 3, cost: 240, tags: TAGGED });
    expect(charges(await statementOf(fleet)).platform).toEqual({ idle: 40, outside: 80, unobserved: 240 });
  });

  test("that is daily prices every node in full, though its rows run for different parts of the day", async () => {
    const spot = { hours: [10], span: 14, amount: 14, cost: 1120, usageType: `USE2-SpotUsage:${P5}` };
    const fleet = new Fleet().list("n", { hours: hours(18) }).list("m", { hours: hours(10, 24) });
    rows(fleet.pod("a", "n", { cards: 8 }), { span: 18, amount: 18, cost: 1440 }, spot);
    expect(charges(await statementOf(fleet))).toEqual({ a: { gpu: 80 }, platform: { idle: 2480 } });
  });

  test("does not charge a node again that has rows of its own", async () => {
    const fleet = rows(new Fleet().node("n", { cost: 80 }).pod("a", "n", { cards: 8 }), { cost: 50 });
    const statement = await statementOf(fleet);
    expect(charges(statement)).toEqual({ a: { gpu: 80 }, platform: { outside: 50 } });
    expect(finding(statement, "coarse-bill").message).toMatch(/^1 of 2 rows/);
  });
});

test.each([
  ["daily", (name) => ({ resource: instanceId(name) })],
  ["daily and without ids", () => ({ resource: "" })],
])("at one price, a report that is %s gives the hourly report's charges", async (_, idOf) => {
  const stays = { n: hours(30), m: hours(5, 9), k: hours(20, 41) };
  const fleetWith = (bill) => {
    const fleet = observed(new Fleet({ idle: { spread: "even" }, host: "aws" }), hours(48));
    for (const [index, [name, some]] of Object.entries(stays).entries()) {
      fleet.list(name, { hours: some }).pod(`team-${index}`, name, { cards: 3 + index, hours: some.slice(1) });
      bill(fleet, name, some);
    }
    return fleet;
  };
  const hourly = fleetWith((fleet, name, some) => fleet.bill(name, { hours: some, cost: 55.04 }));
  const daily = fleetWith((fleet, name, some) => {
    for (const day of [0, 24]) {
      const amount = some.filter((hour) => day <= hour && hour < day + 24).length;
      if (amount > 0) fleet.bill(name, { hours: [day], span: 24, amount, cost: 55.04 * amount, ...idOf(name) });
    }
  });
  sumRows(daily);
  expect(charges(await statementOf(daily))).toEqual(charges(await statementOf(hourly)));
});

/** The SQL adds up the rows of one key and period. */
function sumRows(fleet) {
  const groups = new Map();
  for (const row of fleet.rows) {
    const key = row.line_item_usage_start_date + row.line_item_resource_id;
    const before = groups.get(key);
    for (const name of before ? ["line_item_usage_amount", "line_item_unblended_cost"] : []) row[name] += before[name];
    groups.set(key, row);
  }
  fleet.rows = [...groups.values()];
}

describe("HyperPod", () => {
  const ML = `ml.${P5}`;
  const INCLUDED = { include: ["hyperpod"] };
  const CARD = { rateCards: [{ gpuHour: 5 }] };
  const node = (fleet, name, some, id = "abc") =>
    fleet.list(name, {
      ...{ type: ML, hours: some, capacity: { [GPU]: 8 } },
      provider_id: `aws:///use2-az1/sagemaker/cluster/hyperpod-${id}-${instanceId(name)}`,
    });
  const billed = (fleet, some, amount, more = {}) =>
    fleet.bill("", {
      ...{ hours: some, amount, cost: 80 * amount, usageType: `USE2-Cluster:${ML}` },
      ...{ resource: `arn:aws:sagemaker:us-east-2:${ACCOUNT}:cluster/abc`, ...more },
    });

  test("time that no node explains is idle, or unobserved in an hour with no export", async () => {
    const fleet = billed(node(new Fleet(INCLUDED), "n", [0]), [0, 1], 2.5).pod("a", "n", { cards: 4 });
    const statement = await statementOf(fleet);
    expect(charges(statement)).toEqual({ a: { gpu: 40 }, platform: { idle: 160, unobserved: 200 } });
    expect(statement.pools).toMatchObject([{ pool: "main", capacityGpuHours: 20, ratePerGpuHour: 10 }]);
    expect(codes(statement)).not.toContain("coarse-bill");
    expect(await working(fleet, "platform", "idle", 0)).toContain("Share of the bill: +200/2.5*1.5 = 120");
  });

  test("a cluster that no export lists goes by its tag", async () => {
    const fleet = billed(new Fleet(INCLUDED), [0], 2, { tags: { user_team: "lab" } });
    expect(charges(await statementOf(fleet))).toEqual({ lab: { outside: 160 } });
  });

  test("rows that name no cluster price any of its nodes", async () => {
    const fleet = billed(node(new Fleet(INCLUDED), "n", [0]), [0], 1, { resource: "" })
      .list("ec2")
      .pod("a", "n", { cards: 8 });
    expect(charges(await statementOf(fleet))).toEqual({ a: { gpu: 80 } });
  });

  test("a rate card prices none of its hours too: not the listed, the unobserved or the unbilled", async () => {
    const fleet = billed(node(new Fleet({ ...INCLUDED, ...CARD }), "n", [0, 2, ...hours(40, 44)]), [0, 1, 2], 1);
    const statement = await statementOf(fleet);
    expect(statement.tieOut).toMatchObject({ billed: "240.00", rateCards: "0.00" });
    expect(finding(statement, "unbilled-node").message).toMatch(/^4 node-hours/);
  });

  test("a rate card still prices a cluster that the bill lacks", async () => {
    const fleet = billed(node(node(new Fleet({ ...INCLUDED, ...CARD }), "n", [0]), "m", [0], "xyz"), [0], 1);
    expect((await statementOf(fleet)).tieOut).toMatchObject({ billed: "80.00", rateCards: "40.00" });
  });

  describe("in a training plan of two blocks", () => {
    const block = (start, end) => ({
      id: "plan",
      instanceType: ML,
      instances: 2,
      start: `2026-10-01T${start}:00Z`,
      end: `2026-10-01T${end}:00Z`,
    });
    /** Six instance-hours at $50. */
    const planned = () => {
      const capacityBlocks = [{ ...block("00", "02"), fee: 300 }, block("05", "06")];
      const fleet = new Fleet({ ...INCLUDED, ...CARD, capacityBlocks }).node("ec2", {
        cost: 8,
        hours: [0],
        cluster: "other",
      });
      return node(fleet, "n", [0, 1]).pod("a", "n", { cards: 8, hours: [0, 1] });
    };

    test("takes the fee's part by its $0 rows", async () => {
      const statement = await statementOf(billed(planned(), [0, 1], 1, { cost: 0 }));
      expect(charges(statement)).toEqual({ a: { gpu: 100 }, platform: { idle: 8, unused: 200 } });
    });

    test("takes it with no rows too, and then an hour with no export is not known to be unused", async () => {
      const statement = await statementOf(planned());
      expect(charges(statement)).toEqual({ a: { gpu: 100 }, platform: { idle: 8, unused: 100, unobserved: 100 } });
      expect(await working(planned(), "a", "gpu", 1)).toContain("Training plan: +200/2/2 = 50");
    });
  });
});

describe("Trainium", () => {
  const trainium = (capacity, policy = { include: ["neuron"] }) =>
    new Fleet(policy)
      .node("n", { type: "trn1.32xlarge", cost: 32, capacity })
      .pod("a", "n", { requests: { "aws.amazon.com/neuron": 4 } })
      .pod("b", "n", { requests: { aws_amazon_com_neuroncore: 6 } });

  test.each([
    ["all its devices", 16],
    ["a device fewer", 15],
  ])("devices and cores are one capacity on a node that has found %s", async (_, devices) => {
    const fleet = trainium({ "aws.amazon.com/neuron": devices, aws_amazon_com_neuroncore: 2 * devices });
    expect(charges(await statementOf(fleet))).toEqual({ a: { gpu: 8 }, b: { gpu: 6 }, platform: { idle: 18 } });
  });
});
