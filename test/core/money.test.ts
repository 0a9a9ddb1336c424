import fc from "fast-check";
import { expect, test } from "vitest";
import {
  amountOf,
  formatCents,
  formatExact,
  formatUsd,
  parseMoney,
  perUnit,
  roundTogether,
  split,
  sum,
} from "../../lib/core/money.js";

test.each([
  ["12.5", 125_000_000_000n],
  ["1.0E-5", 100_000n],
  ["-0.00000000005", -1n],
  [".5", 5_000_000_000n],
  ["2e3", 20_000_000_000_000n],
  ["", undefined],
  ["1,5", undefined],
  ["NaN", undefined],
])("reads %j exactly", (text, amount) => {
  expect(parseMoney(text)).toBe(amount);
});

test.each([
  [100n, [1n, 1n, 1n], [34n, 33n, 33n]],
  [10n, [1n, 2n, 4n], [1n, 3n, 6n]],
  [-100n, [1n, 1n, 1n], [-34n, -33n, -33n]],
  [5n, [0n, 1n], [0n, 5n]],
])("splits %d by %s, spare units to the largest remainders", (amount, weights, shares) => {
  expect(split(amount, weights)).toEqual(shares);
});

test("shares add up, and each is within one unit of its exact part", () => {
  const weights = fc.array(fc.bigInt(0n, 10n ** 12n), { minLength: 1 }).filter((each) => sum(each) > 0n);
  const property = fc.property(fc.bigInt(-(10n ** 18n), 10n ** 18n), weights, (amount, each) => {
    const shares = split(amount, each);
    expect(sum(shares)).toBe(amount);
    for (const [index, share] of shares.entries()) {
      const error = share * sum(each) - amount * each[index];
      expect(error < sum(each) && -error < sum(each)).toBe(true);
    }
  });
  fc.assert(property, { seed: 1 });
});

test("rounding floors signed amounts and gives spare cents to the largest remainders", () => {
  // Floors are 1.00, 2.00 and -0.01; the remainders .4, .7 and .6 of a cent; the total 3.007 rounds to 3.01.
  expect(roundTogether(["1.004", "2.007", "-0.004"].map(amountOf)).map(formatCents)).toEqual(["1.00", "2.01", "0.00"]);
});

test("amounts print with their sign, separators and decimals", () => {
  expect(formatUsd(amountOf("-1234567.895"))).toBe("-$1,234,567.90");
  expect(formatCents(amountOf("-0.004"))).toBe("0.00");
  expect(formatExact(-5n)).toBe("-0.0000000005");
});

test.each([
  ["80", 8, "10.0000000000"],
  ["1", 0.25, "4.0000000000"],
  ["2", 3, "0.6666666667"],
  ["-2", 3, "-0.6666666667"],
  ["0", 0, "0.0000000000"],
])("%s for %d units is %s for each", (amount, quantity, price) => {
  expect(formatExact(perUnit(amountOf(amount), quantity))).toBe(price);
});
