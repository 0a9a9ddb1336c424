import { expect, test } from "vitest";
import { fromDollars, roundToCents, toDollars } from "../../../lib/core/money.js";
import { DAY, startOf } from "../../../lib/core/time.js";
import { blockCosts } from "../../../lib/domain/costs/blocks-to-come.js";

const day = (count) => startOf("2026-10") + count * DAY;
const catalog = { p5: { listPrice: 50 } };
const term = (from, until, fee) => ({
  id: "cr",
  instanceType: "p5",
  instances: 1,
  start: day(from),
  end: day(until),
  fee,
});

// The ninth day is the bill's latest, and ten more are to come.
test.each([
  ["its fee's share", [term(0, 10, fromDollars(1000))], 100, [100]],
  ["what AWS amortizes, with no fee known", [term(0, 11, null)], 720, [1440]],
  ["the same, beside one with a fee", [term(0, 10, fromDollars(1000)), term(0, 11, null)], 820, [100, 1440]],
  ["list price, with no fee and nothing amortized", [term(12, 13, null)], 0, [1200]],
  ["its latest day again, with no term known", [], 720, [7200]],
  ["nothing once it has ended", [term(0, 8.5, fromDollars(850))], 50, []],
])("a block costs %s", (_, terms, dollars, expected) => {
  const latest = { start: day(8), end: day(9), cost: fromDollars(dollars) };
  const costs = blockCosts({ terms, catalog, latest }, { start: day(9), end: day(19) });
  expect(costs.map(({ cost }) => toDollars(roundToCents(cost)))).toEqual(expected);
});
