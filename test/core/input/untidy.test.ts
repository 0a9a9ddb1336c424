import { gzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { decodeText } from "../../../lib/core/input/decode.js";
import { startOf } from "../../../lib/core/time.js";
import { parsePolicy } from "../../../lib/domain/policy/parse.js";
import { MAX_EXPORT_BYTES } from "../../../lib/domain/usage/parse.js";
import { PODS } from "../../../lib/domain/usage/records.js";

import { hour, POD, POD_CSV, POLICY, parse, UNITS, units } from "./samples.js";

const ANY_TEXT = {
  "a byte-order mark": (text) => `\ufeff${text}`,
  CRLF: (text) => text.replaceAll("\n", "\r\n"),
  "no last line ending": (text) => text.trimEnd(),
  "empty lines": (text) => `\n${text.replaceAll("\n", "\n\n")}`,
  "UTF-16": (text) => Buffer.from(`\ufeff${text}`, "utf16le"),
  "Windows-1252": (text) => Buffer.from(text, "latin1"),
};
const ANY_CSV = {
  ...ANY_TEXT,
  "semicolons and decimal commas": (text) => text.replaceAll(",", ";").replace(".5", ",5"),
  tabs: (text) => text.replaceAll(",", "\t"),
  "a header in capitals, with spaces": (text) =>
    text.replace(/.*/, (line) => line.toUpperCase().replaceAll(",", " , ")),
  "a title row": (text) => `GPU export, October\n\n${text}`,
  "a row of empty cells": (text) => `${text},,,,\n`,
  "quoted cells": (text) => text.replace(/[^,\n]+/g, '"$&"'),
  "dates with slashes": (text) => text.replace("2026-10-01", "2026/10/1"),
  "a month's name after the day": (text) => text.replace(/2026-10-01(T?)/, (_, time) => `1-Oct-2026${time && " "}`),
  "a month's name first": (text) => text.replace(/2026-10-01T?(.*Z)?/, '"October 1, 2026 $1"'),
};

describe("an untidy file reads as the clean one", () => {
  const pod = [{ pod: "é", gpus: 0.5, labels: { team: "a" }, start: hour, end: hour + 1800 }];
  test.each(Object.entries({ ...ANY_TEXT, gzip: gzipSync }))("JSON lines with %s", (_, change) => {
    expect(parse(change(POD))).toMatchObject(pod);
  });
  test.each(Object.entries(ANY_CSV))("CSV with %s", (_, change) => {
    expect(parse(change(POD_CSV), PODS, true)).toMatchObject(pod);
    expect(units(change(UNITS))).toEqual([{ product: "api", team: "é", metric: "requests", quantity: 1234.5 }]);
  });
  const ANY_YAML = {
    ...ANY_TEXT,
    CR: (text) => text.replaceAll("\n", "\r"),
    "no-break spaces": (text) => text.replace(/^ +|(?<=[:-]) /gm, (spaces) => "\u00a0".repeat(spaces.length)),
  };
  test.each(Object.entries(ANY_YAML))("a policy with %s", (_, change) => {
    const { teams, owners } = parsePolicy(decodeText(Buffer.from(change(POLICY))));
    expect([teams.search.budget, owners[0].until]).toEqual([100_000_000_000n, startOf("2026-10-15")]);
  });
  test("an account id gets its leading zeros back", () => {
    expect(parsePolicy("accounts: [012345678901, 12345678902]").accounts).toEqual(["012345678901", "012345678902"]);
  });
});

test.each([
  ["a cut-off line", `${POD}{"namespace":"ml"`, 2, "not one whole JSON object"],
  ["a cut-off gzip", gzipSync(POD).subarray(0, 30), 1, "cut off"],
  ["no node", '{"namespace":"a","pod":"b"}', 1, "node is missing"],
  ["a day-first date", POD.replace("2026-10-01", "01/10/2026"), 1, "year-first"],
  ["negative GPUs", POD.replace("0.5", "-1"), 1, "gpus is not a number"],
  ["a request that is no quantity", POD.replace('"gpus":0.5', '"requests":{"cpu":"lots"}'), 1, "requests.cpu"],
  ["a label over the limit", POD.replace('"a"', `"${"a".repeat(1025)}"`), 1, "over 1024 characters"],
  ["a line over the limit", POD + "x".repeat(2 ** 20 + 1), 2, "limit of 1 MiB"],
  ["too many lines", "\n".repeat(500_001), 500_001, "limit of 500,000 lines"],
  ["a gzip bomb", gzipSync(Buffer.alloc(MAX_EXPORT_BYTES + 1, 32), { level: 1 }), 1, "limit of 128 MiB"],
])("an export with %s is refused at its line", (_, content, line, problem) => {
  expect(() => parse(content)).toThrow(expect.objectContaining({ line, message: expect.stringContaining(problem) }));
});

test.each([
  [UNITS.replace("1234.5", '"1,234"'), 'units.csv, line 2: "1,234" could be a decimal or thousands'],
  [UNITS.replace("2026-10-01", "01/10/2026"), 'units.csv, line 2: "01/10/2026" is not a year-first time'],
  [UNITS.replace("quantity", "amount"), "units.csv, line 1: the header needs one column named quantity"],
  [UNITS.replace(",requests", ""), "units.csv, line 2: the row has 4 cells where the header has 5"],
])("a units file is refused with its cause: %#", (text, message) => {
  expect(() => units(text)).toThrow(message);
});

test.each([
  ["teams:\n  a: { budjet: 1 }", 'line 2: teams.a.budjet: unknown key.\nDid you mean "budget"?'],
  ["mode: charge", "line 1: mode: expected one of"],
  ["teams:\n\ta: {}", "line 2: this is not valid YAML"],
  ["mode: showback\nmode: chargeback", "line 2: this is not valid YAML"],
  ["teams: { a: {}, b: { aliases: [A] } }", '"a" already names the team a'],
  ["shared: [{ team: a, by: even, among: [b] }, { team: b, by: even, among: [a] }]", "this makes a cycle"],
  [`#${"x".repeat(4 * 2 ** 20)}`, "over 4 MiB"],
])("a policy is refused with its place: %#", (text, message) => {
  expect(() => parsePolicy(text)).toThrow(message);
});
