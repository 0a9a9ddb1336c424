import { gzipSync } from "node:zlib";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { parseExposition } from "../../../lib/collector/dcgm/exposition.js";
import { InputError } from "../../../lib/core/errors.js";
import { decodeText } from "../../../lib/core/input/decode.js";
import { BadLine } from "../../../lib/core/input/table.js";
import { BadValue, readNumber, readTime } from "../../../lib/core/input/values.js";
import { formatExact, parseMoney } from "../../../lib/core/money.js";
import { formatTime, parseTime, startOf } from "../../../lib/core/time.js";
import { costGroupsOf } from "../../../lib/domain/bill/aws/cost-explorer.js";
import { parsePolicy } from "../../../lib/domain/policy/parse.js";
import { unitsOf } from "../../../lib/domain/statement/units.js";
import { MAX_EXPORT_BYTES, parseExport } from "../../../lib/domain/usage/parse.js";
import { parseQuantity } from "../../../lib/domain/usage/quantity.js";
import { DCGM, NODES, PODS, QUOTAS } from "../../../lib/domain/usage/records.js";

const hour = startOf("2026-10");
const parse = (content, format = PODS, isCsv = false) =>
  parseExport(Buffer.from(content), { cluster: "c", hour, kind: "pods", isCsv }, format);
const units = (content) =>
  unitsOf([{ place: "units.csv", text: decodeText(Buffer.from(content)) }], "2026-10", (team) => team);

const POD = '{"namespace":"ml","pod":"é","node":"n","gpus":0.5,"labels":{"team":"a"},"end":"2026-10-01T00:30:00Z"}\n';
const POD_CSV = "namespace,pod,node,gpus,label_team,end\nml,é,n,0.5,a,2026-10-01T00:30:00Z\n";
const UNITS = "date,product,team,metric,quantity\n2026-10-01,api,é,requests,1234.5\n";
const POLICY =
  "teams:\n  search: { budget: 10, costCenter: CC-1 }\nowners:\n  - { namespace: a*, team: search, until: 2026-10-15 }\n";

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

describe("fuzzing", () => {
  const pieces = fc.oneof(
    fc.string({ unit: "binary", maxLength: 3 }),
    fc.constantFrom(
      '"',
      ",",
      ";",
      "\n",
      "\r",
      "{",
      "}",
      "[]",
      "null",
      "1e999",
      "-",
      ": ",
      "&a ",
      "*a",
      "\\",
      "__proto__",
      "constructor",
    ),
  );
  /** A good text with a few pieces cut out and put in. */
  const damaged = (text: string) =>
    fc
      .array(fc.tuple(fc.nat(text.length), fc.nat(6), pieces), { minLength: 1, maxLength: 4 })
      .map((edits) => edits.reduce((each, [at, cut, piece]) => each.slice(0, at) + piece + each.slice(at + cut), text));
  const record = fc.dictionary(
    fc.constantFrom(...[NODES, PODS, DCGM].flatMap(({ fields }) => fields), "start", "end"),
    fc.jsonValue({ maxDepth: 2 }),
  );
  const exported = (format) => (text) => {
    const numbers = parse(text, format)
      .flatMap(Object.values)
      .filter((value) => typeof value === "number");
    expect(numbers.filter((value) => !(value >= 0 && value < Infinity))).toEqual([]);
  };
  const records = record.map((fields) => JSON.stringify({ namespace: "a", pod: "b", node: "n", ...fields }));

  test.each([
    ["JSON lines", damaged(POD), exported(PODS), BadLine],
    ...[NODES, PODS, DCGM, QUOTAS].map((format) => [
      `records with ${format.fields[1]}`,
      records,
      exported(format),
      BadLine,
    ]),
    ["CSV exports", damaged(POD_CSV), (text) => parse(text, PODS, true), BadLine],
    ["bytes", fc.uint8Array().map((bytes) => [0x1f, ...bytes].slice(bytes.length % 2)), parse, BadLine],
    ["units", damaged(UNITS), units, InputError],
    ["policies", damaged(POLICY), (text) => parsePolicy(text), InputError],
    ["Cost Explorer's answers", fc.jsonValue(), (page) => costGroupsOf([page], "2026-10", "ce.json"), InputError],
    ["numbers", damaged("1,234.5"), (text) => expect(readNumber(text, undefined)).not.toBeNaN(), BadValue],
    ["times", damaged("2026-10-01T00:30:00+01:00"), (text) => expect(readTime(text)).not.toBeNaN(), BadValue],
    ["quantities", damaged("1.5Gi"), (text) => expect(parseQuantity(text) ?? 0).toBeGreaterThanOrEqual(0), BadValue],
    [
      "DCGM's metrics",
      damaged('DCGM_FI_DEV_GPU_UTIL{gpu="0",pod="a\\"b"} 7\n'),
      (text) => [...parseExposition(text, () => true)],
      BadValue,
    ],
  ])("%s are read, or refused by the reader's own error", (_, inputs, read, Refused) => {
    const outcome = (input) => {
      try {
        read(input);
      } catch (error) {
        expect(error).toBeInstanceOf(Refused);
      }
    };
    fc.assert(fc.property(inputs, outcome), { seed: 1, numRuns: 1500 });
  });

  test("amounts and times come back as they were written", () => {
    const property = fc.property(fc.bigInt(-(10n ** 18n), 10n ** 18n), fc.nat(2 ** 31 - 1), (amount, instant) => {
      expect([parseMoney(formatExact(amount)), parseTime(formatTime(instant))]).toEqual([amount, instant]);
    });
    fc.assert(property, { seed: 1, numRuns: 1500 });
  });
});
