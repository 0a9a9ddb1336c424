import { expect, test } from "vitest";
import * as words from "../../lib/core/words.js";

test.each([
  ["formatNumber", [1234.5678], "1,234.568"],
  ["formatNumber", [1234.5, 0], "1,235"],
  ["roughNumber", [0.428], "0.43"],
  ["roughNumber", [12.46], "12.5"],
  ["roughNumber", [1234.6], "1,235"],
  ["roughNumber", [-123.4], "-123"],
  ["exactNumber", [0.12346], "0.1235"],
  ["formatHours", [99.126], "99.13"],
  ["formatHours", [100.4], "100"],
  ["counted", [0, "node"], "0 nodes"],
  ["counted", [1, "node"], "1 node"],
  ["counted", [1.04, "node"], "1 node"],
  ["counted", [0.25, "GPU"], "0.25 GPUs"],
  ["counted", [1200, "GPU"], "1,200 GPUs"],
  ["counted", [1.04, "hour", words.exactNumber], "1.04 hours"],
  ["formatPercent", [0.426], "43%"],
  ["formatPercent", [0.426, 1], "42.6%"],
  ["formatPercent", [0.5, 1], "50%"],
  ["formatPercent", [0], "0%"],
  ["formatPercent", [0.004], "<1%"],
  ["formatPercent", [0.0004, 1], "<0.1%"],
  ["formatPercent", [null], "–"],
  ["signedPercent", [0.042], "+4.2%"],
  ["signedPercent", [-0.5], "-50.0%"],
  ["signedPercent", [0], "0.0%"],
  ["formatRate", [2.5], "$2.50"],
  ["formatRate", [3.43088], "$3.4309"],
  ["formatRate", [0.00012345], "$0.000123"],
  ["formatRate", [0], "$0.00"],
  ["formatRate", [null], "–"],
  ["listed", [[]], ""],
  ["listed", [["a"]], "a"],
  ["listed", [["a", "b"]], "a and b"],
  ["listed", [[..."abcd"]], "a, b, c and d"],
  ["listed", [[..."abcd"], 2], "a, b and 2 more"],
  ["listedBriefly", [[..."abc"]], "a, b and c"],
  ["listedBriefly", [[..."abcdefg"]], "a, b, c and 4 more"],
  ["capitalized", ["idle GPUs"], "Idle GPUs"],
  ["shortened", ["abcde", 5], "abcde"],
  ["shortened", ["abcdef", 5], "abcd…"],
  ["shortened", ["😀😀😀", 2], "😀…"],
])("%s of %j is %j", (name, values, text) => {
  expect({ ...words }[name](...values)).toBe(text);
});

test("a date is written in UTC, from milliseconds or from text", () => {
  const format = words.dateFormat({ month: "short", day: "numeric" });
  expect([format(Date.UTC(2026, 9, 31, 23, 59)), format("2026-11-01T01:00:00+05:30")]).toEqual(["Oct 31", "Oct 31"]);
});
