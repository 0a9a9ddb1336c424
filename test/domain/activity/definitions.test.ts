import { describe, expect, test } from "vitest";
import { formatCents, fromDollars } from "../../../lib/core/money.js";
import { projectedCost } from "../../../lib/domain/activity/forecast.js";
import { wasteOf } from "../../../lib/domain/activity/waste.js";

describe("the projected cost", () => {
  const day = (dollars, hours = 24) => ({ cost: fromDollars(dollars), hours });
  // $700 in all.
  const week = [10, 20, 40, 80, 160, 320, 70].map((dollars) => day(dollars));

  test.each([
    ["of no hours is nothing", week, 0, "0.00"],
    ["of three days is that of the same days last week", week, 72, "70.00"],
    ["of a whole week is last week's", week, 168, "700.00"],
    ["of nine days goes round the week again", week, 216, "730.00"],
    ["of a part of a day is that part of the same day", week, 54, "40.00"],
    ["after two days is their mean hour's", [day(24), day(72)], 30, "60.00"],
    ["after a day and a part counts only the known hours", [day(0, 0), day(12, 6), day(48)], 10, "20.00"],
    ["after a week that lacks an hour is the mean hour's", [...Array(6).fill(day(0)), day(334, 23)], 24, "48.00"],
    ["with nothing to go by is nothing", [], 24, "0.00"],
  ])("%s", (_, past, hoursToCome, cost) => {
    expect(formatCents(projectedCost(past, hoursToCome))).toBe(cost);
  });
});

test.each([
  [{ idle: 1, unused: 2, reserved: 4, gpu: 8, host: 16, unobserved: 32, outside: 64 }, "3.00"],
  [{ reserved: 4 }, "0.00"],
])("waste is what is idle or unused, and not what is reserved: of %j, %s", (costs, waste) => {
  expect(formatCents(wasteOf((kind) => costs[kind] && fromDollars(costs[kind])))).toBe(waste);
});
