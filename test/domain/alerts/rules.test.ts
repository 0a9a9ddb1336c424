import { describe, expect, test } from "vitest";
import { fromDollars } from "../../../lib/core/money.js";
import { AlertedFleet, states, TEAMS } from "../../support/alerting.js";
import { hours, P5 } from "../../support/fleet.js";
import { WatchedFleet } from "../../support/watching.js";

const days = (from, until) => hours(from * 24, until * 24);

describe("cost-anomaly", () => {
  /** Search holds 2 GPUs on weekdays and 1 at weekends, from Thursday 1 October to the end of day `length`. */
  function weekly(length) {
    const fleet = new AlertedFleet().owned("n1", { hours: days(0, length) });
    for (let day = 0; day < length; day++) {
      const cards = [2, 3].includes(day % 7) ? 1 : 2;
      fleet.pod("search", "n1", { cards, hours: days(day, day + 1), workload: "Deployment/ranker" });
    }
    return fleet;
  }

  test("names the new workload behind a rise", async () => {
    const fleet = weekly(22).pod("search", "n1", {
      pod: "sweep",
      workload: "Job/sweep",
      cards: 5,
      hours: days(21, 22),
    });
    // 7 GPUs for 24 hours at $2, where 2 are usual.
    const [alert] = await fleet.at(22 * 24, "cost-anomaly");
    expect(alert).toMatchObject({ team: "search", workload: "Job/sweep" });
    expect(alert.title).toBe("Team search cost $336 on 2026-10-22, where $96.00 is usual for a Thursday");
    expect(alert.message).toContain("Job/sweep in search-ns (new, +$240, 100% of the rise)");
  });

  test.each([
    ["StatefulSet/sweep", 0],
    ["Notebook/sweep", 0],
    ["StatefulSet/other", 1],
  ])("under a mute for %s, a notebook's rise makes %i alerts", async (workload, count) => {
    const notebook = { pod: "sweep-0", workload: "Notebook/sweep", controller: "StatefulSet/sweep" };
    const fleet = weekly(9).pod("search", "n1", { ...notebook, cards: 5, hours: days(8, 9) });
    fleet.policy.alerts = { mute: [{ workload, until: "2026-12-01", reason: "Agreed" }] };
    expect(await fleet.at(9 * 24, "cost-anomaly")).toHaveLength(count);
  });

  test("knows that Monday is busier than Sunday", async () => {
    const fleet = weekly(19);
    fleet.policy.rateCards[0].gpuHour = 20;
    expect(await fleet.at(19 * 24, "cost-anomaly")).toEqual([]);
  });

  test("lets a doubling of under $100 pass", async () => {
    const fleet = weekly(22).pod("search", "n1", { pod: "sweep", cards: 2, hours: days(21, 22) });
    expect(await fleet.at(22 * 24, "cost-anomaly")).toEqual([]);
  });

  test("tells platform of a pool that has grown with nobody on it", async () => {
    const alerts = await weekly(22)
      .owned("n2", { hours: days(21, 22) })
      .at(22 * 24, "cost-anomaly");
    expect(alerts).toMatchObject([{ team: "platform", pool: "main", message: expect.stringContaining("nobody held") }]);
  });
});

test.each([
  [2, []],
  [3, ["platform", "finance"]],
])("rate-change after %i days on demand goes to %j", async (length, audiences) => {
  const fleet = new WatchedFleet({ finance: { email: "finance@example.com" } });
  const end = 4 + length;
  fleet.node("n1", { cost: 16, hours: days(0, 4), row: { usageType: `USE2-SpotUsage:${P5}` } });
  fleet.node("n1", { cost: 40, hours: days(4, end) }).pod("search", "n1", { cards: 8, hours: days(0, end) });
  await fleet.settleAt(end * 24);
  const alerts = await fleet.at(end * 24, "rate-change");
  const told = fleet.digests().filter(({ attributes }) => attributes.kind.includes("rate-change"));
  expect(told.map(({ audience }) => audience.kind).sort()).toEqual(audiences.toSorted());
  // $3 more on 8 GPUs for 72 hours.
  const expected = { costSoFar: "1728.00", message: expect.stringContaining("Spot fell back to on-demand") };
  expect(alerts).toMatchObject(length === 3 ? [expected] : []);
});

test.each([
  ["ten times its usual hour", 3, 10, 8, true],
  ["nine times", 3, 9, 8, false],
  ["ten times, for $20", 3, 10, 1, false],
  ["ten times, after two runs only", 2, 10, 8, false],
])("long-job: a run of %s", async (_, runs, length, cards, fires) => {
  const fleet = new AlertedFleet().owned("n1", { hours: hours(6 + length) });
  const run = (number, during) =>
    fleet.pod("search", "n1", { cards, pod: `train-${number}`, workload: `Job/train-${number}`, hours: during });
  for (let number = 0; number < runs; number++) run(number, [2 * number]);
  run(9, hours(6, 6 + length));
  const expected = { workload: "Job/train-9", costSoFar: "160.00", command: "kubectl -n search-ns logs pod/train-9" };
  expect(await fleet.at(6 + length, "long-job")).toMatchObject(fires ? [expected] : []);
});

test("budget opens when the forecast passes it, and again when the spend does", async () => {
  const fleet = new AlertedFleet({ teams: { search: { ...TEAMS.search, budget: 960 }, ads: { budget: 1500 } } });
  fleet.owned("n1", { hours: hours(70) }).owned("n2", { hours: hours(70) });
  fleet.pod("search", "n1", { cards: 8, hours: hours(70) }).pod("ads", "n2", { hours: hours(70) });
  // Search spends $16 an hour, and ads $2: $1,488 in October's 744.
  expect(await fleet.at(47, "budget")).toEqual([]);
  expect(await fleet.at(48, "budget")).toMatchObject([
    { team: "search", costSoFar: "768.00", monthlyCost: "11904.00" },
  ]);
  expect(await fleet.at(60, "budget")).toEqual([]);
  expect(await fleet.at(61, "budget")).toMatchObject([
    { state: "opened", title: expect.stringContaining("has spent") },
  ]);
});

test.each([168, 180])("budget's forecast at hour %i repeats last week by weekday", async (now) => {
  const fleet = new AlertedFleet({ teams: { search: { budget: 9000 } } }).owned("n1", { hours: days(0, 8) });
  for (const day of hours(8))
    fleet.pod("search", "n1", { cards: [2, 3].includes(day) ? 2 : 8, hours: days(day, day + 1) });
  // October has 22 weekdays at $384 and 9 weekend days at $96. The week's mean would give $9,353.14.
  expect(await fleet.at(now, "budget")).toMatchObject([{ monthlyCost: "9312.00" }]);
});

test("stale-exports opens after three silent hours, and resolves when the cluster is back", async () => {
  const fleet = new AlertedFleet().owned("n1", { hours: [0, 1, 9] });
  expect(await fleet.at(4, "stale-exports")).toEqual([]);
  expect(await fleet.at(5, "stale-exports")).toMatchObject([{ team: "platform", cluster: "prod", costSoFar: "48.00" }]);
  expect(states(await fleet.at(10, "stale-exports"))).toEqual(["resolved"]);
});

test("a deployment misses a cluster and a bill that have never arrived", async () => {
  const fleet = new WatchedFleet();
  const expected = { clusters: ["prod"], bill: true };
  expect(await fleet.at(0, undefined, { expected })).toEqual([]);
  expect(await fleet.at(3, undefined, { expected })).toMatchObject([{ kind: "stale-exports", cluster: "prod" }]);
  expect(await fleet.at(49, "stale-bill", { expected })).toMatchObject([{ state: "opened", team: "platform" }]);
});

test("stale-bill opens once the bill's last hour is over 48 hours old", async () => {
  const fleet = new AlertedFleet().node("n1", { cost: 40, row: { invoice: "" } }).list("n1", { hours: hours(1, 50) });
  await fleet.settleAt(2);
  expect(await fleet.at(49, "stale-bill")).toEqual([]);
  expect(states(await fleet.at(50, "stale-bill"))).toEqual(["opened"]);
});

test.each([
  ["a day ahead of a running month", "", 4800, false],
  ["three days ahead of it", "", 6720, true],
  ["$10 off a final bill", "INV-1", 3850, true],
])("tie-out: Cost Explorer %s", async (_, invoice, dollars, fires) => {
  // Four days at $960.
  const fleet = new AlertedFleet().node("n1", { cost: 40, hours: days(0, 4), row: { invoice } });
  const group = { usageType: `USE2-BoxUsage:${P5}`, recordType: "Usage", amount: fromDollars(dollars) };
  await fleet.settleAt(97, { costExplorer: [group] });
  expect(states(await fleet.at(97, "tie-out"))).toEqual(fires ? ["opened"] : []);
});
