import { describe, expect, test } from "vitest";
import { plus, toDollars } from "../../../lib/core/money.js";
import { costToCome } from "../../../lib/domain/costs/to-come.js";
import { AlertedFleet, tablesOf } from "../../support/alerting.js";
import { G6E, hours, P5 } from "../../support/fleet.js";
import { reviewOf, settle } from "../../support/rules.js";
import { WatchedFleet } from "../../support/watching.js";

/** The watch runs as 11 October begins, and the bill is a day behind. October has 744 hours. */
const [BILLED, NOW] = [216, 240];
const BUDGETS = { ml: { budget: 1 }, ads: { budget: 1 }, platform: { budget: 1 } };

/** $30 an instance-hour. */
function term(id, from, until, more = {}) {
  const time = (hour) => new AlertedFleet().time(hour);
  return { id, instanceType: P5, instances: 1, start: time(from), end: time(until), fee: 30 * (until - from), ...more };
}

/** A node that `team` holds from one hour to another, as far as the exports and the bill have come. */
function run(fleet, name, team, [from, until], { cost = 0, cards = 8, billed = BILLED, ...node } = {}) {
  const seen = hours(from, Math.min(until, NOW));
  return fleet
    .bill(name, { type: node.type, cost, hours: seen.filter((hour) => hour < billed), invoice: "" })
    .list(name, { pool: name, hours: seen, ...node })
    .pod(team, name, { cards, hours: seen });
}

/** The team ml also has a small node all month, for $3,720. */
function fleetWith(capacityBlocks, policy = {}, Kind = AlertedFleet) {
  const fleet = new Kind({ teams: BUDGETS, rateCards: [], capacityBlocks, ...policy });
  return run(fleet, "small", "ml", [0, NOW], { type: G6E, cost: 5, cards: 4 });
}

async function alerted(fleet) {
  const alerts = await fleet.at(NOW, "budget");
  return Object.fromEntries(alerts.map(({ team, monthlyCost }) => [team, Number(monthlyCost)]));
}

const CASES = {
  "a block that ends tomorrow": [
    () => run(fleetWith([term("cr-1", 0, 264)]), "b", "ml", [0, 264]),
    { ml: 3720 + 264 * 30 },
  ],
  "a block that ended in the last week": [
    () => run(fleetWith([term("cr-1", 0, 156)]), "b", "ml", [0, 156]),
    { ml: 3720 + 156 * 30 },
  ],
  "a block that ended after the bill's last hour": [
    () => run(fleetWith([term("cr-1", 0, 228)]), "b", "ml", [0, 228]),
    { ml: 3720 + 228 * 30 },
  ],
  "a block that began two days ago and outlasts the month": [
    () => run(fleetWith([term("cr-1", 192, 900)]), "b", "ads", [192, 900]),
    { ml: 3720, ads: 552 * 30 },
  ],
  "a block that has been extended": [
    () => run(fleetWith([term("cr-1", 0, 264), term("cr-1", 264, 400)]), "b", "ads", [0, 400]),
    { ml: 3720, ads: 400 * 30 },
  ],
  "a team's block that has yet to begin": [
    () => fleetWith([term("cr-1", 480, 528, { team: "ads" })]),
    { ml: 3720, ads: 48 * 30 },
  ],
  "a block that is a quarter idle": [
    () => run(fleetWith([term("cr-1", 0, 264)]), "b", "ads", [0, 264], { cards: 6 }),
    { ml: 3720, ads: 264 * 22.5, platform: 264 * 7.5 },
  ],
  "a block with an instance that never runs": [
    () => run(fleetWith([term("cr-1", 0, 264, { instances: 2, fee: 264 * 60 })]), "b", "ads", [0, 264]),
    { ml: 3720, ads: 264 * 30, platform: 264 * 30 },
  ],
  "a block whose idle GPUs are spread": [
    () => run(fleetWith([term("cr-1", 0, 264)], { idle: { weights: { ml: 1 } } }), "b", "ads", [0, 264], { cards: 6 }),
    { ml: 3720 + 264 * 7.5, ads: 264 * 22.5 },
  ],
  "a block in one pool with another team's on-demand node": [
    () =>
      run(run(fleetWith([term("cr-1", 0, 264)]), "b", "ml", [0, 264]), "d", "ads", [0, NOW], { pool: "b", cost: 50 }),
    { ml: 3720 + 264 * 30, ads: 744 * 50 },
  ],
  "one team's block after another's": [
    () => {
      const fleet = fleetWith([term("cr-1", 0, 144), term("cr-2", 144, 400)]);
      return run(run(fleet, "b", "ml", [0, 144]), "c", "ads", [144, 400]);
    },
    { ml: 3720 + 144 * 30, ads: 256 * 30 },
  ],
  "two teams' blocks that end apart": [
    () => {
      const fleet = fleetWith([term("cr-1", 0, 264, { team: "ml" }), term("cr-2", 0, 600, { team: "ads" })]);
      return run(run(fleet, "b", "ml", [0, 264]), "c", "ads", [0, 600]);
    },
    { ml: 3720 + 264 * 30, ads: 600 * 30 },
  ],
  "a fixed cost": [() => fleetWith([], { fixedCosts: [{ name: "Support", monthly: 1000 }] }), { ml: 3720 + 1000 }],
  "an instance outside that was stopped over a week ago": [
    () => fleetWith([]).bill("lost", { cost: 50, hours: hours(24), invoice: "" }),
    { ml: 3720, platform: 24 * 50 },
  ],
};

describe("the alert, the journal and the pages forecast what the month will close at, with", () => {
  test.each(Object.entries(CASES))("%s", async (_, [make, expected]) => {
    const fleet = make();
    await fleet.settleAt(NOW);
    expect(await alerted(fleet)).toEqual(expected);

    const month = await settle(fleet, { asOf: fleet.instant(NOW) });
    const { total } = reviewOf(month).forecast;
    expect(toDollars(total)).toBe(Object.values(expected).reduce((a, b) => a + b));

    const { teams } = costToCome({ ...month, terms: month.bills[0].terms }, tablesOf(month), total);
    for (const [name, dollars] of Object.entries(expected)) {
      const soFar = month.statement.teams.find((team) => team.name === name)?.total ?? 0n;
      expect(toDollars(plus(soFar, teams.find(({ team }) => team === name)?.amount ?? 0n)), name).toBe(dollars);
    }
  });
});

test("a block that began after the bill's last hour goes to those who hold it", async () => {
  const fleet = run(fleetWith([term("cr-1", 220, 400)]), "b", "ads", [220, 400]);
  run(fleet, "d", "ml", [0, NOW], { cost: 50 });
  await fleet.settleAt(NOW);
  expect(await alerted(fleet)).toEqual({ ml: 3720 + 744 * 50, ads: 180 * 30 });
});

test("a pool that is new beside a full block is not in it", async () => {
  const fleet = run(fleetWith([term("cr-1", 0, 264)]), "b", "ml", [0, 264]);
  run(run(fleet, "earlier", "ads", [0, 1], { cost: 50 }), "new", "ads", [BILLED, NOW], { cost: 50 });
  await fleet.settleAt(NOW);
  // One hour, and then this Saturday and the three that are left.
  expect(await alerted(fleet)).toEqual({ ml: 3720 + 264 * 30, ads: (1 + 4 * 24) * 50 });
});

test("with no bill, a block in the policy costs its fee", async () => {
  const fleet = new AlertedFleet({ teams: BUDGETS, rateCards: [], capacityBlocks: [term("cr-1", 0, 264)] });
  expect(await alerted(run(fleet, "b", "ml", [0, 264]))).toEqual({ ml: 264 * 30 });
});

test("a whole watch keeps a team within a budget that a repeated block would pass, and its weekly mail agrees", async () => {
  const teams = { ml: { budget: 12_000, email: "ml@example.com" }, platform: { budget: 1 } };
  const fleet = run(fleetWith([term("cr-1", 0, 264)], { teams }, WatchedFleet), "b", "ml", [0, 264], { cards: 6 });
  await fleet.watch(24);
  await fleet.settleAt(NOW);
  expect(await alerted(fleet)).toEqual({ platform: 264 * 7.5 });
  // $3,720, and 264 hours at $22.50.
  expect(fleet.sent.map(({ body }) => body).join()).toContain("on course for $9,660, within its budget");
});
