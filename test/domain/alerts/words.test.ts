import { expect, test } from "vitest";
import { fromDollars } from "../../../lib/core/money.js";
import { roughUsd } from "../../../lib/domain/alerts/words.js";

test.each([
  [99.994, "$99.99"],
  [99.996, "$100"],
  [1234.5, "$1,235"],
  [-99, "-$99.00"],
  [-1234.4, "-$1,234"],
])("an estimate of %d dollars reads %s", (dollars, text) => {
  expect(roughUsd(fromDollars(dollars))).toBe(text);
});
