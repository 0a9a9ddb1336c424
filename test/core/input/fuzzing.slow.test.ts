import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { parseExposition } from "../../../lib/collector/dcgm/exposition.js";
import { InputError } from "../../../lib/core/errors.js";
import { BadLine } from "../../../lib/core/input/table.js";
import { BadValue, readNumber, readTime } from "../../../lib/core/input/values.js";
import { formatExact, parseMoney } from "../../../lib/core/money.js";
import { formatTime, parseTime } from "../../../lib/core/time.js";
import { costGroupsOf } from "../../../lib/domain/bill/aws/cost-explorer.js";
import { parsePolicy } from "../../../lib/domain/policy/parse.js";
import { parseQuantity } from "../../../lib/domain/usage/quantity.js";
import { DCGM, NODES, PODS, QUOTAS } from "../../../lib/domain/usage/records.js";

import { POD, POD_CSV, POLICY, parse, UNITS, units } from "./samples.js";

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
