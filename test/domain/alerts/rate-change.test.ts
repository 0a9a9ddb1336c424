import { expect, test } from "vitest";
import { fromDollars, toDollars } from "../../../lib/core/money.js";
import { DAY, HOUR, startOf } from "../../../lib/core/time.js";
import { rateChange } from "../../../lib/domain/alerts/rules/rate-change.js";
import { parsePolicy } from "../../../lib/domain/policy/parse.js";

const START = startOf("2026-10-01");
const policy = parsePolicy("{}");
const bought =
  (instanceType, purchaseOption, usual) =>
  (gpus, price = usual) => ({
    ...{ cluster: "prod", pool: "main", instanceType, purchaseOption },
    ...{ gpuSeconds: gpus * 24 * HOUR, cost: fromDollars(gpus * 24 * price) },
  });
const [onDemand, spot] = [bought("p5", "on-demand", 5), bought("p5", "spot", 2)];
const [plan, block, small] = [
  bought("p5", "savings-plan", 3),
  bought("p5", "capacity-block", 4),
  bought("g5", "on-demand", 1),
];
const repeated = (count, ...rates) => Array(count).fill(rates);

/** The alerts once the bill has these days, of which the watch is given the last 21. */
function alertsAfter(days) {
  const rates = days.map((some, index) => some.map((rate) => ({ ...rate, day: START + index * DAY })));
  const now = START + days.length * DAY;
  return rateChange({ now, policy, bill: { through: now, rates: rates.slice(-21).flat() } }).firing;
}

test.each([
  ["more of a dearer type", [small(8), onDemand(2)], [small(2), onDemand(8)]],
  ["another type in its place", [small(8)], [onDemand(8)]],
  ["types that are bought in different ways", [small(8), plan(8)], [small(32), plan(4)]],
  ["growth beyond a Savings Plan", [plan(8)], [plan(8), onDemand(24)]],
  ["shrinking to a Savings Plan", [plan(8), onDemand(24)], [plan(8)]],
  ["Spot nodes that are no longer needed", [onDemand(8), spot(24)], [onDemand(8)]],
  ["a Capacity Block that ends with its work", [onDemand(8), block(64)], [onDemand(8)]],
])("%s is only a change of mix", (_, before, after) => {
  expect(alertsAfter([...repeated(7, ...before), ...repeated(3, ...after)])).toEqual([]);
});

// Each is 72 hours of the GPUs whose price changed.
test.each([
  ["A Savings Plan lapsed", [plan(8), onDemand(8)], [onDemand(16)], 8 * 2 * 72],
  ["A Savings Plan lapsed", [plan(8), small(8)], [onDemand(8), small(40)], 8 * 2 * 72],
  ["Spot fell back to on-demand: 50%", [spot(16)], [spot(8), onDemand(8)], 8 * 3 * 72],
  ["Spot fell back to on-demand: 100%", [spot(16)], [onDemand(8)], 8 * 3 * 72],
  ["The Spot price changed", [spot(8), small(1)], [spot(8, 3), small(40)], 8 * 1 * 72],
  ["from on-demand to a Savings Plan", [onDemand(8)], [plan(8)], -8 * 2 * 72],
])("%s is a change of price, whatever the mix does", (cause, before, after, dollars) => {
  expect(alertsAfter([...repeated(7, ...before), ...repeated(3, ...after)])).toMatchObject([
    { since: START + 7 * DAY, costSoFar: fromDollars(dollars), detail: expect.stringContaining(cause) },
  ]);
});

test("a lapsed Savings Plan holds through a weekend, when the pool is small", () => {
  const week = [...repeated(5, plan(8), onDemand(16)), ...repeated(2, plan(8))];
  const lapsed = [...repeated(5, onDemand(24)), ...repeated(2, onDemand(8))];
  expect(alertsAfter([...week, ...week])).toEqual([]);
  expect(alertsAfter([...week, ...lapsed])).toMatchObject([{ costSoFar: fromDollars(8 * 2 * 24 * 7) }]);
});

test("the cost so far covers every day since the change, until the new rate is simply the rate", () => {
  for (let days = 3; days < 25; days++) {
    const alerts = alertsAfter([...repeated(20, spot(8)), ...repeated(days, onDemand(8))]);
    const figures = alerts.map(({ since, costSoFar, monthlyCost }) => [
      since,
      ...[costSoFar, monthlyCost].map(toDollars),
    ]);
    expect(figures).toEqual(days > 10 ? [] : [[START + 20 * DAY, 576 * days, expect.closeTo(24 * 730)]]);
  }
});

test("a pool that runs every other day is not priced as if it ran all month", () => {
  const on = [onDemand(8)];
  // Three days at $576 more, over five days.
  const [alert] = alertsAfter([...repeated(5, spot(8)), on, [], on, [], on]);
  expect(toDollars(alert.monthlyCost)).toBeCloseTo((1728 / 120) * 730);
});

test("a second rise is news after the first has ceased to be", () => {
  const days = [...repeated(5, spot(8)), ...repeated(10, spot(8, 3)), ...repeated(3, onDemand(8))];
  expect(alertsAfter(days)).toMatchObject([{ since: START + 15 * DAY, costSoFar: fromDollars(8 * 2 * 72) }]);
});
