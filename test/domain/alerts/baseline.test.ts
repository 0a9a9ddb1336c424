import { expect, test } from "vitest";
import { readTrace, traceTrials } from "../../../bench/anomaly-trace.js";
import { seededRandom } from "../../../lib/cli/demo/random.js";
import { baselineOf, limitOf } from "../../../lib/domain/alerts/baseline.js";
import { AlertedFleet, states } from "../../support/alerting.js";
import { hours } from "../../support/fleet.js";

const DEFAULTS = { times: 1.4, deviations: 2.6 };
const limitAfter = (costs, settings = {}) => limitOf(baselineOf(costs), { ...DEFAULTS, ...settings });
const flat = (days, cost = 100) => Array(days).fill(cost);
/** Three weeks of a team that runs what comes. Its highest day is $500. */
const BURSTS = [400, 50, 0, 500, 100, 0, 30, 100, 450, 300, 0, 0, 200, 480, 20, 0, 60, 350, 40, 10, 0];

test("a bursty team must pass its highest day by 40%", () => {
  expect(limitAfter(BURSTS)).toBeCloseTo(700);
});

test("a steady team need only pass its usual by `times`", () => {
  expect(limitAfter(flat(28))).toBeCloseTo(140);
});

test.each([
  ["a quiet day a week ago", [0, ...flat(6)], [100]],
  ["a quiet week", flat(7, 5), flat(14)],
])("%s does not make the old level an anomaly", (_, latest, earlier) => {
  expect(limitAfter([...earlier, ...latest])).toBeGreaterThanOrEqual(100);
});

test("one spike, even across midnight, counts for twice the highest of the other days", () => {
  expect(limitAfter([...flat(15), 700, 1000, ...flat(10)])).toBeCloseTo(200);
  // 2 × $500, and the bursty team's 40%.
  expect(limitAfter([...BURSTS.slice(0, 11), 9000, ...BURSTS.slice(12)])).toBeCloseTo(1400);
});

test("a level that was reached twice is no news", () => {
  expect(limitAfter([...flat(5), 1000, ...flat(9), 1000, ...flat(10)])).toBeGreaterThanOrEqual(1000);
});

test("a team that has run once may run as much again", () => {
  expect(limitAfter([500, ...flat(12, 0)])).toBeCloseTo(700);
});

test("a team in its first week is judged from its fourth day, and only for nearly three times its highest", () => {
  expect(baselineOf([50, 100])).toBeUndefined();
  expect(limitAfter([50, 100, 80])).toBeCloseTo(280);
});

test("`times` and `deviations` still raise the limit of a bursty team", () => {
  expect(limitAfter(BURSTS, { times: 1000 })).toBeGreaterThan(1500);
  expect(limitAfter(BURSTS, { deviations: 20 })).toBeGreaterThan(1500);
});

test("whatever the history, three times its highest day is an anomaly", () => {
  const random = seededRandom(7);
  for (let trial = 0; trial < 500; trial++) {
    const [growth, wildness, empty] = [1 + random() / 2, random() * 8, random()];
    const costs = hours(3 + (trial % 32)).map((day) =>
      day > 0 && random() < empty ? 0 : growth ** day * Math.exp(wildness * random()),
    );
    expect(limitAfter(costs)).toBeLessThan(3 * Math.max(...costs));
  }
});

/** What changes each morning after two weeks on one GPU at $480 a day, as the team holds these numbers of them. */
async function changesOver(cards) {
  const all = [...flat(14, 1), ...cards];
  const fleet = new AlertedFleet({ rateCards: [{ gpuHour: 20 }] }).owned("n1", { hours: hours(all.length * 24) });
  for (const [day, count] of all.entries()) {
    fleet.pod("search", "n1", { cards: count, hours: hours(day * 24, day * 24 + 24) });
  }
  const changes = [];
  for (const day of hours(15, all.length + 1)) changes.push(states(await fleet.at(day * 24, "cost-anomaly")).join());
  return changes;
}

test.each([
  ["that ends is resolved", [4, 1], ["opened", "resolved"]],
  ["that goes on reminds, and is the usual after four days", flat(5, 4), ["opened", "reminder", "", "", "resolved"]],
  ["that doubles again is told again", [2, 2, 2, 8], ["opened", "", "", "opened"]],
])("a spike %s", async (_, cards, expected) => {
  expect(await changesOver(cards)).toEqual(expected);
});

test("the benchmark reads a trace with gaps, as a spreadsheet saves it", () => {
  const trace = readTrace(Buffer.from("\ufeffa;Hour;b\r\n1,5;0;2\r\n;2;4\r\n"));
  expect(Object.fromEntries(trace)).toEqual({ a: [1.5, null, null], b: [2, null, 4] });
  expect(() => readTrace(Buffer.from("hour,a\n0,1\n0,2\n"))).toThrow("no other row has");
});

test("the benchmark judges a trace's days after the first week, and a planted day leaves no mark", () => {
  const gpus = [...flat(8, 10), 20].flatMap((count) => flat(24, count));
  expect(traceTrials(gpus, 4)).toEqual([
    { fired: false, caught: true },
    { fired: true, caught: true },
  ]);
});
