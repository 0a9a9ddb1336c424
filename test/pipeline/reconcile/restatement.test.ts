import { beforeAll, describe, expect, test } from "vitest";
import { freeze } from "../../../lib/pipeline/close/freeze.js";
import { statementJson } from "../../../lib/store/schemas/statement.js";
import { LATER } from "../../support/fleet.js";
import { inMemory } from "../../support/memory-fleet.js";
import { MemoryStore } from "../../support/memory-store.js";
import {
  adjustments,
  closedStatement,
  DEC,
  frozen,
  JAN,
  NOV,
  OCT,
  reconciled,
  reprice,
  twoNodes,
} from "../../support/two-nodes.js";

const october = new MemoryStore();
beforeAll(() => frozen(inMemory(twoNodes(), october), OCT));

/** October has closed with search at $150, platform at $50 and ads at $200. */
function closedOctober() {
  return inMemory(twoNodes(), october.copy());
}

async function revise(fleet, cost) {
  await reconciled(reprice(fleet, cost), OCT);
}

describe("what three months in a row carry for October", () => {
  // A dollar an hour on the node is $7.50 for search and $2.50 for platform; 2% of either is 40 cents an hour.
  test.each([
    ["a large revision is carried once", [18, 18, 18], [{ search: -15, platform: -5 }, {}, {}]],
    ["a small revision goes to platform once", [20.2, 20.2, 20.2], [{ platform: 2 }, {}, {}]],
    ["a move of exactly the tolerance is small", [20.4, 20.4, 20.4], [{ platform: 4 }, {}, {}]],
    [
      "each further large revision carries only its own part",
      [18, 14, 15],
      [
        { search: -15, platform: -5 },
        { search: -30, platform: -10 },
        { search: 7.5, platform: 2.5 },
      ],
    ],
    [
      "small revisions go to the teams once they pass the tolerance together",
      [20.2, 20.36, 20.6],
      [{ platform: 2 }, { platform: 1.6 }, { search: 4.5, platform: -2.1 }],
    ],
    [
      "a small revision after a large one is small",
      [18, 18.2, 18.2],
      [{ search: -15, platform: -5 }, { platform: 2 }, {}],
    ],
    [
      "a large revision that is reverted is given back to each team",
      [18, 20, 20],
      [{ search: -15, platform: -5 }, { search: 15, platform: 5 }, {}],
    ],
    [
      "a small revision that is reverted is given back to platform",
      [20.2, 20, 20],
      [{ platform: 2 }, { platform: -2 }, {}],
    ],
  ])("%s", async (_, costs, expected) => {
    const fleet = closedOctober();
    const carried = [];
    for (const [index, month] of [NOV, DEC, JAN].entries()) {
      await revise(fleet, costs[index]);
      const statement = await closedStatement(fleet, month);
      expect(Number(statement.total)).toBeCloseTo(40 + Number(statement.tieOut.adjustments));
      carried.push(adjustments(statement));
    }
    expect(carried).toEqual(expected);
  });
});

test("a revision that is reverted while the next month is open leaves nothing in it", async () => {
  const fleet = closedOctober();
  await revise(fleet, 18);
  expect((await reconciled(fleet, NOV)).total).toBe("20.00");
  await revise(fleet, 20);
  expect(await reconciled(fleet, NOV)).toMatchObject({ total: "40.00", restatements: [] });
});

test("the cause is shown, with what was carried before", async () => {
  const fleet = closedOctober();
  const causes = [];
  for (const [month, cost] of [
    [NOV, 18],
    [DEC, 14],
    [JAN, 20],
  ]) {
    await revise(fleet, cost);
    causes.push(...(await closedStatement(fleet, month)).restatements);
  }
  expect(causes).toEqual([
    { month: OCT, amount: "-20.00", cause: "AWS revised the bill from $400.00 to $380.00" },
    {
      month: OCT,
      amount: "-40.00",
      cause: "AWS revised the bill from $400.00 to $340.00; earlier months carried -$20.00",
    },
    {
      month: OCT,
      amount: "60.00",
      cause: "its figures are back to those that it closed with; earlier months carried -$60.00",
    },
  ]);
});

test("a late export moves cost between teams, with the same total", async () => {
  const fleet = closedOctober();
  await reconciled(fleet.pod("vision", "one", { cards: 2 }), OCT);
  const november = await reconciled(fleet, NOV);
  expect(adjustments(november)).toEqual({ vision: 5, platform: -5 });
  expect(november.restatements).toEqual([
    { month: OCT, amount: "0.00", cause: "the GPU-hours that teams held changed" },
  ]);
});

describe("months in between", () => {
  test("only the earliest open month carries it", async () => {
    const fleet = closedOctober();
    await revise(fleet, 18);
    expect([(await reconciled(fleet, NOV)).total, (await reconciled(fleet, DEC)).total]).toEqual(["20.00", "40.00"]);
  });

  test("a close takes up a revision that came after the month was last reconciled", async () => {
    const fleet = closedOctober();
    await reconciled(fleet, NOV);
    await revise(fleet, 18);
    expect(statementJson((await freeze(fleet.store, { month: NOV, asOf: LATER })).run.statement).total).toBe("20.00");
  });

  test("a month that is filled in later takes it over from a later open one", async () => {
    const fleet = closedOctober();
    await revise(fleet, 18);
    expect((await reconciled(fleet, DEC)).total).toBe("20.00");
    expect((await closedStatement(fleet, NOV)).total).toBe("20.00");
    expect(statementJson((await freeze(fleet.store, { month: DEC, asOf: LATER })).run.statement).total).toBe("40.00");
  });

  test("a month that is filled in later leaves it to a later closed one", async () => {
    const fleet = closedOctober();
    await revise(fleet, 18);
    await reconciled(fleet, DEC);
    await freeze(fleet.store, { month: DEC, asOf: LATER, force: "November follows" });
    expect((await reconciled(fleet, NOV)).total).toBe("40.00");
  });

  test("rechecking the month that carried it carries nothing on", async () => {
    const fleet = closedOctober();
    await revise(fleet, 18);
    await frozen(fleet, NOV);
    await revise(fleet, 14);
    await reconciled(fleet, NOV);
    expect((await reconciled(fleet, DEC)).restatements).toMatchObject([{ month: OCT, amount: "-40.00" }]);
  });
});

describe("a new policy", () => {
  test("restates nothing by itself", async () => {
    const fleet = closedOctober();
    fleet.policy = { idle: { spread: "even" }, owners: [{ namespace: "*", team: "everyone" }] };
    await reconciled(fleet, OCT);
    expect((await reconciled(fleet, NOV)).restatements).toEqual([]);
  });

  test("names who absorbs a small revision", async () => {
    const fleet = closedOctober();
    fleet.policy = { idle: { to: "infra" } };
    await revise(fleet, 20.2);
    expect(adjustments(await reconciled(fleet, NOV))).toEqual({ infra: 2 });
  });

  test("books a renamed team's part under its new name, once", async () => {
    const fleet = closedOctober();
    await revise(fleet, 18);
    await frozen(fleet, NOV);
    fleet.policy = { teams: { discovery: { aliases: ["search"] } } };
    await revise(fleet, 14);
    expect(adjustments(await closedStatement(fleet, DEC))).toEqual({ discovery: -30, platform: -10 });
    expect(adjustments(await reconciled(fleet, JAN))).toEqual({});
  });

  test("with a lower tolerance does not reopen what platform has absorbed", async () => {
    const fleet = closedOctober();
    await revise(fleet, 20.2);
    await frozen(fleet, NOV);
    fleet.policy = { tolerance: 0 };
    expect(adjustments(await reconciled(fleet, DEC))).toEqual({});
  });
});

describe("corrections", () => {
  const correction = { from: "search", to: "platform", amount: 7, reason: "node fault" };

  test("one stands beside a restatement, and is not carried on when its month is rechecked", async () => {
    const fleet = closedOctober();
    fleet.policy = { corrections: [{ month: NOV, ...correction }] };
    await revise(fleet, 18);
    expect(adjustments(await closedStatement(fleet, NOV))).toEqual({ search: -22, platform: 2 });
    fleet.policy = {};
    await reconciled(fleet, NOV);
    expect(adjustments(await reconciled(fleet, DEC))).toEqual({});
  });

  test("one for a month that is already closed is a finding, and moves nothing", async () => {
    const fleet = closedOctober();
    fleet.policy = { corrections: [{ month: OCT, ...correction }] };
    await reconciled(fleet, OCT);
    const november = await reconciled(fleet, NOV);
    expect([adjustments(november), november.findings.map(({ code }) => code)]).toEqual([{}, ["late-correction"]]);
  });
});
