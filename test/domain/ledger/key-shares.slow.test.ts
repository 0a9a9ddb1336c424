import fc from "fast-check";
import { expect, test } from "vitest";
import { groupBy, total } from "../../../lib/core/collections.js";
import { sumBy, toDollars } from "../../../lib/core/money.js";
import { Notes } from "../../../lib/core/notes.js";
import { traceLine } from "../../../lib/domain/explain/line.js";
import { ACCOUNT, Fleet, GPU, hours, instanceId, P5 } from "../../support/fleet.js";
import { settle } from "../../support/rules.js";

const PRICE = 80;
const quarters = (most) => fc.integer({ min: 0, max: most * 4 }).map((count) => count / 4);

/** Times are hours of one day. A node is billed from before it is listed, if it boots. */
const node = fc.record({
  ...{ from: quarters(20), length: quarters(24), boots: fc.constantFrom(0, 0, 0.25, 2) },
  ...{ cards: fc.integer({ min: 1, max: 8 }), isSpot: fc.boolean() },
});
const world = fc.record({
  nodes: fc.array(node, { minLength: 1, maxLength: 4 }),
  gaps: fc.uniqueArray(fc.integer({ min: 0, max: 23 }), { maxLength: 3 }),
  key: fc.constantFrom("instance", "type", "hyperpod"),
  isDaily: fc.boolean(),
  policy: fc.constantFrom({}, { rate: "pool" }, { host: "aws" }),
});

const within = (hour, from, until) => Math.max(0, Math.min(until, hour + 1) - Math.max(from, hour));

function fleetOf({ nodes, gaps, key, isDaily, policy }) {
  const fleet = new Fleet({ ...policy, include: ["hyperpod"] });
  const observed = hours(24).filter((hour) => !gaps.includes(hour));
  fleet.list("cpu", { type: "m5.large", capacity: {}, hours: observed });
  const type = key === "hyperpod" ? `ml.${P5}` : P5;
  const expected = { billed: 0, listed: 0, held: 0 };
  const usage = nodes.flatMap(({ from, length, boots, cards, isSpot }, index) => {
    const [name, until] = [`n${index}`, Math.min(24, from + length + 0.25)];
    const listed = observed.filter((hour) => within(hour, from, until) > 0);
    const id = key === "hyperpod" ? { provider_id: `aws:///z/sagemaker/cluster/hyperpod-abc-${instanceId(name)}` } : {};
    fleet.list(name, { type, capacity: { [GPU]: 8 }, hours: listed, from, until, ...id });
    fleet.pod("a", name, { cards, hours: listed, from, until });
    const listedHours = total(listed, (hour) => within(hour, from, until));
    expected.listed += listedHours;
    expected.held += (listedHours * cards) / 8;
    const resource = { instance: instanceId(name), type: "", hyperpod: "arn:aws:sagemaker:us-east-2:1:cluster/abc" }[
      key
    ];
    const meter = key === "hyperpod" ? "Cluster" : isSpot ? "SpotUsage" : "BoxUsage";
    const billed = hours(24).map((hour) => ({ hour, amount: within(hour, from - boots, until) }));
    return billed.filter(({ amount }) => amount > 0).map((each) => ({ ...each, resource, meter }));
  });
  for (const rows of groupBy(usage, ({ hour, resource, meter }) =>
    [resource, meter, isDaily || hour].join(),
  ).values()) {
    const [{ resource, meter }, amount] = [rows[0], total(rows, (row) => row.amount)];
    const [first, last] = [Math.min(...rows.map(({ hour }) => hour)), Math.max(...rows.map(({ hour }) => hour))];
    expected.billed += amount;
    const row = { hour: first, span: last + 1 - first, resource, usageType: `USE2-${meter}:${type}`, account: ACCOUNT };
    fleet.row({ ...row, amount, cost: PRICE * amount });
  }
  return { fleet, expected };
}

const OPERATIONS = { "+": (a, b) => a + b, "-": (a, b) => a - b, "*": (a, b) => a * b, "/": (a, b) => a / b };

test("whatever its keys, a bill at one price charges each held hour that price, and every line's working adds up", () =>
  fc.assert(
    fc.asyncProperty(world, async (given) => {
      const { fleet, expected } = fleetOf(given);
      const { lines, policy, days } = await settle(fleet);
      const cost = (...kinds) => toDollars(sumBy(lines, (line) => (kinds.includes(line.kind) ? line.cost : 0n)));
      expect(cost("gpu", "host", "idle", "unobserved", "outside")).toBeCloseTo(PRICE * expected.billed, 5);
      if (!given.policy.host) expect(cost("gpu")).toBeCloseTo(PRICE * expected.held, 4);
      if (given.key === "type") expect(cost("outside")).toBeCloseTo(PRICE * (expected.billed - expected.listed), 4);
      if (given.gaps.length === 0) expect(cost("unobserved")).toBe(0);

      const [{ priced, summary }] = days;
      for (const [hour, ofHour] of groupBy(lines, (line) => line.hour)) {
        const facts = {
          policy,
          lines: ofHour,
          bill: priced.price(hour, new Notes()),
          related: [],
          terms: [],
          pools: summary.pools,
        };
        for (const line of ofHour) {
          const { steps, billRows } = traceLine(facts, line);
          expect(billRows.length).toBeGreaterThan(0);
          expect(steps.at(-1).result.value).toBeCloseTo(toDollars(line.cost), 6);
          for (const { terms, result } of steps.filter(({ terms }) => terms.length > 0)) {
            expect(terms.reduce((sum, { op, value }) => OPERATIONS[op](sum, value), 0)).toBeCloseTo(result.value, 4);
          }
        }
      }
    }),
    { numRuns: 400 },
  ));
