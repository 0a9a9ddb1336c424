import { describe, expect, test } from "vitest";
import { statementJson } from "../../../../lib/store/schemas/statement.js";
import { charges, Fleet, finding, hours } from "../../../support/fleet.js";
import { MemoryStore } from "../../../support/memory-store.js";
import { statementOf } from "../../../support/rules.js";
import { wholeRun } from "../../../support/whole-run.js";

const team = (statement, name) => statement.teams.find((each) => each.name === name);

describe("idle policies", () => {
  // prod has $30 idle beside holdings of $40 and $10; lab is wholly idle at $8.
  const fleet = (idle) =>
    new Fleet({ idle })
      .node("n", { cost: 80 })
      .node("m", { cost: 8, cluster: "lab" })
      .pod("a", "n", { cards: 4 })
      .pod("b", "n");

  test.each([
    [{ to: "Infra" }, { a: { gpu: 40 }, b: { gpu: 10 }, infra: { idle: 38 } }],
    [{ spread: "proportional" }, { a: { gpu: 40, idle: 24 }, b: { gpu: 10, idle: 6 }, platform: { idle: 8 } }],
    [{ spread: "even" }, { a: { gpu: 40, idle: 15 }, b: { gpu: 10, idle: 15 }, platform: { idle: 8 } }],
    [{ weights: { b: 1, c: 3 } }, { a: { gpu: 40 }, b: { gpu: 10, idle: 9.5 }, c: { idle: 28.5 } }],
  ])("%j", async (idle, expected) => {
    expect(charges(await statementOf(fleet(idle)))).toEqual(expected);
  });
});

describe("month-level rules", () => {
  // $10 a GPU-hour: gateway holds $40, a $30 and b $10.
  const fleet = (policy, ...units) => {
    const each = new Fleet(policy).node("n", { cost: 80 }).pod("gateway", "n", { cards: 4 }).pod("b", "n");
    each
      .pod("a", "n", { cards: 2, pod: "api", workload: "Deployment/api" })
      .pod("a", "n", { pod: "batch", workload: "Job/batch" });
    each.units = units;
    return each;
  };
  const totals = (statement) => Object.fromEntries(statement.teams.map(({ name, total }) => [name, Number(total)]));
  const tokens = (product, consumer, quantity, date = "2026-10-05") => [date, product, consumer, "tokens", quantity];

  test.each([
    [
      "a fixed cost in proportion",
      { fixedCosts: [{ name: "licence", monthly: 8 }] },
      [],
      { gateway: 44, a: 33, b: 11 },
    ],
    [
      "a fixed cost evenly",
      { fixedCosts: [{ name: "licence", monthly: 6, spread: "even" }] },
      [],
      { gateway: 42, a: 32, b: 12 },
    ],
    [
      "a fixed cost by weights, for ten of 31 days",
      { fixedCosts: [{ name: "licence", monthly: 31, weights: { b: 1, c: 4 }, from: "2026-10-22" }] },
      [],
      { gateway: 40, a: 30, b: 12, c: 8 },
    ],
    ["an endpoint shared evenly", { shared: [{ team: "gateway", by: "even" }] }, [], { gateway: 0, a: 50, b: 30 }],
    [
      "an endpoint shared in proportion",
      { shared: [{ team: "gateway", by: "proportional" }] },
      [],
      { gateway: 0, a: 60, b: 20 },
    ],
    [
      "an endpoint shared by this month's tokens",
      { shared: [{ team: "gateway", by: "tokens" }], teams: { b: { aliases: ["bee"] } } },
      [
        tokens("Gateway", "a", 1),
        tokens("gateway", "Bee", 2),
        tokens("gateway", "b", 1),
        tokens("gateway", "a", 99, "2026-11-01"),
      ],
      { gateway: 0, a: 40, b: 40 },
    ],
    [
      "a chain of endpoints, in order",
      {
        shared: [
          { team: "gateway", by: "tokens" },
          { team: "a", by: "tokens" },
        ],
      },
      [tokens("gateway", "a", 1), tokens("a", "c", 1)],
      { gateway: 0, a: 0, b: 10, c: 70 },
    ],
    [
      "a correction, which sharing leaves alone",
      {
        shared: [{ team: "gateway", by: "even" }],
        corrections: [
          { month: "2026-10", from: "a", to: "gateway", amount: 5, reason: "node fault" },
          { month: "2026-11", from: "a", to: "b", amount: 1, reason: "later" },
        ],
      },
      [],
      { gateway: 5, a: 45, b: 30 },
    ],
  ])("%s", async (_, policy, units, expected) => {
    expect(totals(await statementOf(fleet(policy, ...units)))).toEqual(expected);
  });

  test("with no units a shared cost stays, with a finding", async () => {
    const statement = await statementOf(fleet({ shared: [{ team: "gateway", by: "tokens" }] }));
    expect(totals(statement).gateway).toBe(40);
    expect(finding(statement, "missing-units").message).toContain("gateway");
  });

  test("units of a misspelt product are not counted, with a finding that leaves other products alone", async () => {
    const rows = [tokens("gateway", "a", 1), tokens("gatewy", "b", 1), tokens("billing-api", "b", 1)];
    const statement = await statementOf(fleet({ shared: [{ team: "gateway", by: "tokens" }] }, ...rows));
    expect(totals(statement).gateway).toBe(0);
    expect(finding(statement, "misspelt-units").message).toContain('of "gatewy" (like "gateway") are not');
  });

  test("a cycle through the units is refused before anything is written", async () => {
    const shared = ["a", "b"].map((name) => ({ team: name, by: "tokens" }));
    const each = fleet({ shared }, tokens("a", "b", 1), tokens("b", "a", 1));
    const store = new MemoryStore();
    await expect(wholeRun(each, { store })).rejects.toThrow(/cycle: a → b → a/);
    expect(await store.list("")).toEqual([]);
  });

  test("products that share a team take their workloads' part of its whole cost, with a trend", async () => {
    const product = (name, workloads) => ({ name, team: "a", metric: "tokens", per: 1000, workloads, hostedPrice: 2 });
    const each = fleet(
      {
        products: [product("api", ["Deployment/*"]), product("batch", ["batch"])],
        fixedCosts: [{ name: "x", monthly: 8 }],
      },
      tokens("api", "", 11_000),
      tokens("api", "", 1000, "2026-11-01"),
    );
    each.node("n", { cost: 8, hours: [744] }).pod("a", "n", { cards: 8, hours: [744], workload: "Deployment/api" });
    const store = new MemoryStore();
    const productsOf = async (month) => statementJson((await wholeRun(each, { store, month })).run.statement).products;
    expect(await productsOf("2026-10")).toMatchObject([
      { name: "api", cost: "22.00", unitCost: 2, hostedPrice: 2 },
      { name: "batch", cost: "11.00", unitCost: null },
    ]);
    const [november] = await productsOf("2026-11");
    expect(november).toMatchObject({ unitCost: 16, trend: [{ month: "2026-10", unitCost: 2 }] });
  });

  test("the allowance takes each team's first labelled GPU-hours, at what they cost", async () => {
    const allowance = { labels: { purpose: "experiment" }, gpuHours: 3, to: "innovation", teams: { b: 0 } };
    const trial = (name) => ({ cards: 2, hours: [0, 30], labels: { team: name, purpose: "experiment" } });
    const statement = await statementOf(
      new Fleet({ allowance })
        .node("n", { cost: 8, hours: [0] })
        .node("n", { cost: 80, hours: [30] })
        .pod("a", "n", trial("a"))
        .pod("b", "n", trial("b"))
        .pod("a", "n", { pod: "prod", cards: 4, hours: [0, 30] }),
    );
    // Two GPU-hours at $1, then one at $10.
    expect(charges(statement)).toEqual({
      a: { gpu: 66, allowance: -12 },
      b: { gpu: 22 },
      innovation: { allowance: 12 },
    });
  });

  test("a cost center that changes within the month takes the cost of its own days", async () => {
    const costCenter = [{ id: "OLD", until: "2026-10-02" }, { id: 7001 }];
    const statement = await statementOf(
      new Fleet({ teams: { a: { costCenter } }, idle: { spread: "even" } })
        .node("n", { cost: 8, hours: hours(23, 27) })
        .pod("a", "n", { cards: 4, hours: hours(23, 27) }),
    );
    expect(team(statement, "a").costCenters).toEqual([
      { id: "OLD", total: "8.00" },
      { id: "7001", total: "24.00" },
    ]);
  });
});

test("spare cents go to the same team on every run", async () => {
  const fleet = new Fleet().node("n", { cost: 1 });
  for (const team of ["c", "a", "b"]) fleet.pod(team, "n", { cards: 8 });
  expect(charges(await statementOf(fleet))).toEqual({ a: { gpu: 0.34 }, b: { gpu: 0.33 }, c: { gpu: 0.33 } });
});
