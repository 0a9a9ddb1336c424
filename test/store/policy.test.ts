import { readFileSync } from "node:fs";
import { afterEach, expect, test, vi } from "vitest";
import * as z from "zod";
import { withDefaults } from "../../lib/core/input/settings.js";
import { parsePolicy } from "../../lib/domain/policy/parse.js";
import { policyJsonSchema, policySchema, settingsOf } from "../../lib/domain/policy/schema.js";
import { storedPolicy, withFirstDefaults } from "../../lib/store/schemas/policy.js";
import { RUN } from "../../lib/store/schemas/run.js";

const stored = (policy) => JSON.parse(JSON.stringify(z.encode(storedPolicy, policy)));

/** As 0.1.0 stored a policy: its text, and none of its values. */
const storedAsText = (source) => ({ source, catalog: {} });

/** Stands for a later release in which two defaults are different. */
function changeDefaults() {
  vi.spyOn(policySchema.shape.tolerance.def, "defaultValue", "get").mockReturnValue(0.5);
  vi.spyOn(policySchema.shape.rateCards.unwrap().element.shape.pue.def, "defaultValue", "get").mockReturnValue(2);
}
afterEach(() => vi.restoreAllMocks());

const SOURCE = "rateCards: [{ kwh: 0.1 }]";
const defaultsIn = ({ tolerance, rateCards }) => [tolerance, rateCards[0].pue];

test.each([
  ["the defaults", ""],
  ["the example", readFileSync("examples/policy.yaml", "utf8")],
  [
    "empty values and ids with leading zeros",
    "teams:\n  Search:\n  ads: { costCenter: 0042, aliases: [Adverts] }\nidle:\nhost: { cpu: 0.1 }",
  ],
])("a stored policy is read as it was parsed: %s", (_, source) => {
  const policy = parsePolicy(source);
  expect(storedPolicy.parse(stored(policy))).toEqual(policy);
  expect(settingsOf(storedPolicy.parse(storedAsText(source)))).toEqual(settingsOf(policy));
});

test("a month that stored only its policy's text keeps the defaults that it closed with", () => {
  changeDefaults();
  expect(defaultsIn(parsePolicy(SOURCE))).toEqual([0.5, 2]);
  expect(defaultsIn(storedPolicy.parse(storedAsText(SOURCE)))).toEqual([0.02, 1]);
});

test("a month keeps the values that it was stored with, whatever the defaults become", () => {
  changeDefaults();
  const frozen = stored(parsePolicy(SOURCE));
  vi.restoreAllMocks();
  expect(defaultsIn(parsePolicy(SOURCE))).toEqual([0.02, 1]);
  expect(defaultsIn(storedPolicy.parse(frozen))).toEqual([0.5, 2]);
});

test("every default of the policy has its first value on record", () => {
  /** One entry in every list and map, and every optional part present, with nothing in any of them. */
  const skeleton = (schema) => {
    const { properties, items, additionalProperties: entry } = schema.anyOf?.find((each) => each.properties) ?? schema;
    if (items?.properties) return [skeleton(items)];
    if (!properties) return entry?.properties ? { any: skeleton(entry) } : undefined;
    return Object.fromEntries(Object.entries(properties).map(([key, inner]) => [key, skeleton(inner)]));
  };
  const paths = (value, path = "") =>
    typeof value === "object"
      ? Object.entries(value).flatMap(([key, inner]) => paths(inner, `${path}/${key}`))
      : value === undefined
        ? []
        : [path];
  for (const written of [{}, skeleton(policyJsonSchema())]) {
    const today = paths(withDefaults(policySchema, written));
    expect(today.length).toBeGreaterThan(50);
    expect(paths(withFirstDefaults(written))).toEqual(expect.arrayContaining(today));
  }
});

test("values that are no policy are refused", () => {
  expect(storedPolicy.safeParse({ source: "", catalog: {}, values: { basis: 3 } }).error.message).toContain("basis");
});

test("a closed run that holds its policy's values opens by them, and not by its text", () => {
  const { policy, statement } = RUN.decode(readFileSync("test/fixtures/policy-values/run.json.gz"), "the fixture");
  expect(statement.status).toBe("closed");
  const withoutText = storedPolicy.parse({ ...stored(policy), source: "" });
  expect(settingsOf(withoutText)).toMatchObject({ mode: "chargeback", tolerance: 0.02, basis: "requests" });
});
