import { expect, test } from "vitest";
import { otherMonthsOf } from "../../../lib/pipeline/reconcile/other-months.js";
import { restatementKey } from "../../../lib/store/layout.js";
import { manifestOf, putRun, restatedRun } from "../../../lib/store/runs.js";
import { RUN } from "../../../lib/store/schemas/run.js";
import { Fleet, finding, hours, instanceId } from "../../support/fleet.js";
import { inMemory } from "../../support/memory-fleet.js";
import { adjustments, closedStatement, DEC, frozen, NOV, OCT, reconciled } from "../../support/two-nodes.js";

const HOURS = [...hours(10), 744, 1464];

/** In October search pays $200 in prod and $5 for a volume, and ads pays $200 in eu. */
async function closedOctober(policy = {}) {
  const fleet = inMemory(new Fleet(policy))
    .node("one", { cost: 20, hours: HOURS })
    .node("two", { cost: 20, hours: HOURS, cluster: "eu" })
    .pod("search", "one", { cards: 8, hours: HOURS, util: 50 })
    .pod("ads", "two", { cards: 8, hours: HOURS, cluster: "eu", util: 50 })
    .row({ usageType: "EBS:VolumeUsage.gp3", resource: "vol-1", cost: 5, tags: VOLUME_TAGS });
  fleet.units = ["search", "ads"].map((team) => ["2026-10-01", "api", team, "requests", 10]);
  await frozen(fleet, OCT);
  return fleet;
}

const VOLUME_TAGS = { user_team: "search", user_kubernetes_cluster: "prod" };
const inOctober = (row) => row.line_item_usage_start_date.startsWith(OCT);

function dropRows(fleet, isDropped) {
  fleet.rows = fleet.rows.filter((row) => !(inOctober(row) && isDropped(row)));
}

function dropFiles(fleet, pattern) {
  for (const key of fleet.files.keys()) if (pattern.test(key)) fleet.files.delete(key);
}

const withoutEu = (fleet) => dropFiles(fleet, /cluster=eu\/date=2026-10/);

test.each([
  ["one cluster's exports", withoutEu, "the exports lack 10 hours of eu"],
  ["one pods file", (fleet) => dropFiles(fleet, /cluster=eu\/date=2026-10-01\/hour=03\/pods/), "lack 1 hour of eu"],
  [
    "an instance's rows",
    (fleet) => dropRows(fleet, (row) => row.line_item_resource_id === instanceId("two")),
    `the bill lacks 10 hours of ${instanceId("two")}`,
  ],
  [
    "the report's resource ids",
    (fleet) => {
      dropRows(fleet, (row) => row.line_item_resource_id === instanceId("two"));
      fleet.bill("two", { resource: "", cost: 10, hours: hours(10) });
    },
    "the report is daily or lacks resource ids",
  ],
  [
    "the last hours of every instance",
    (fleet) => dropRows(fleet, (row) => row.line_item_usage_start_date >= "2026-10-01T08"),
    "the bill lacks 4 hours of",
  ],
  [
    "the volumes' rows",
    (fleet) => dropRows(fleet, (row) => row.line_item_resource_id === "vol-1"),
    "no storage, transfer or cluster fees on 2026-10-01",
  ],
  [
    "its invoice",
    (fleet) => Object.assign(fleet.rows[0], { bill_invoice_id: "", line_item_unblended_cost: 1 }),
    "the bill is not final",
  ],
])("a closed month that is reconciled without %s carries nothing, and says why", async (_, damage, lack) => {
  const fleet = await closedOctober();
  damage(fleet);
  await reconciled(fleet, OCT);
  const november = await closedStatement(fleet, NOV);
  expect([november.total, november.restatements]).toEqual(["40.00", []]);
  expect(finding(november, "incomplete-restatement").message).toContain(lack);
});

test("nor does one that lacks a consumer's units", async () => {
  const fleet = await closedOctober({ shared: [{ team: "search", by: "requests" }], teams: {} });
  fleet.units = ["search", "ads"].map((team) => ["2026-11-01", "search", team, "requests", 10]);
  await frozen(fleet, NOV);
  fleet.units.pop();
  await reconciled(fleet, NOV);
  const december = await reconciled(fleet, DEC);
  expect(adjustments(december)).toEqual({});
  expect(finding(december, "incomplete-restatement").message).toContain("the units files lack consumers of search");
});

test("nor one that lacks the readings by which teams were charged", async () => {
  const fleet = inMemory(new Fleet({ basis: "usage" }))
    .node("one", { cost: 80, hours: [0, 744] })
    .pod("search", "one", { cards: 4, hours: [0, 744], util: 90 })
    .pod("ads", "one", { cards: 4, hours: [0, 744], util: 10 });
  await frozen(fleet, OCT);
  dropFiles(fleet, /date=2026-10.*dcgm/);
  await reconciled(fleet, OCT);
  const november = await reconciled(fleet, NOV);
  expect(adjustments(november)).toEqual({});
  expect(finding(november, "incomplete-restatement").message).toContain("DCGM readings are missing on 2026-10-01");
});

test("whole inputs carry the change again", async () => {
  const fleet = await closedOctober();
  const files = new Map(fleet.files);
  withoutEu(fleet);
  await reconciled(fleet, OCT);
  fleet.files = files;
  fleet.rows[0].line_item_unblended_cost = 10;
  await reconciled(fleet, OCT);
  const november = await reconciled(fleet, NOV);
  expect([adjustments(november), november.findings]).toEqual([{ search: -10 }, []]);
});

test("the policy can accept it, once, and the cause does not blame AWS", async () => {
  const fleet = await closedOctober();
  withoutEu(fleet);
  await reconciled(fleet, OCT);
  fleet.policy = { acceptRestatements: [OCT] };
  const november = await closedStatement(fleet, NOV);
  expect(adjustments(november)).toEqual({ ads: -200, platform: 200 });
  expect(november.restatements[0].cause).toBe(
    "it was reconciled again from less than it closed with (the exports lack 10 hours of eu)",
  );
  fleet.policy = {};
  expect(await reconciled(fleet, DEC)).toMatchObject({ restatements: [], findings: [] });
});

test("a day with no exports left is refused, unless the policy accepts it", async () => {
  const fleet = await closedOctober();
  dropFiles(fleet, /date=2026-10/);
  await expect(reconciled(fleet, OCT)).rejects.toThrow("acceptRestatements: [2026-10]");
  fleet.policy = { acceptRestatements: [OCT] };
  await reconciled(fleet, OCT);
  expect(adjustments(await reconciled(fleet, NOV))).toMatchObject({ ads: -200 });
});

test("a restatement that was stored without what it lacks is checked all the same", async () => {
  const fleet = await closedOctober();
  withoutEu(fleet);
  await reconciled(fleet, OCT);
  const { store } = fleet;
  const { run } = await restatedRun(store, OCT);
  const ref = { month: OCT, generation: run.generation, token: "unchecked" };
  const unchecked = await putRun(store, ref, { ...run, lacking: undefined, transfers: [] });
  await store.put(restatementKey(OCT), manifestOf(unchecked, store));
  expect(RUN.toJson((await restatedRun(store, OCT)).run).lacking).toBeUndefined();
  expect(await otherMonthsOf(store, NOV, run.policy)).toMatchObject({ carries: [], withheld: [{ month: OCT }] });
});
