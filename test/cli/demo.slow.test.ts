import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { cli, put, scratchFolder } from "../support/fleet.js";

test("the demo catches its idle notebook, closes its month and gives advice, and keeps out of other folders", () => {
  const store = join(scratchFolder(), "demo");
  const { status, tieOut, costs, outcomes, products, owned, pools, teams, demo } = JSON.parse(
    cli("demo", "--store", store, "--json").stdout,
  );
  expect([status, tieOut.costExplorer.ok]).toEqual(["closed", true]);
  expect(Object.keys(costs)).toEqual(expect.arrayContaining(["gpu", "idle", "unused", "unobserved", "adjustment"]));
  // At $4.620608 a GPU-hour: one card broken for 20 hours, and a run on eight that failed after 38.
  expect([costs.unavailable, outcomes.failed]).toEqual(["92.41", "1404.66"]);
  // Two devices for 744 hours at $1.34375 less 8%. One pod holds a device, and the other one of two cores.
  expect(pools).toContainEqual(expect.objectContaining({ pool: "trainium", cost: "1839.54", idleShare: 0.25 }));
  // AWS's own model is 8% off, and Marketplace's is not.
  const prices = (team) =>
    teams.find((each) => each.name === team).models.map((row) => [row.model, row.tokenKind, row.costPerMillionTokens]);
  expect(prices("search")).toEqual([
    ["ExampleLite", "input", 0.736],
    ["ExampleLite", "output", 2.944],
    ["ExampleLite", "cache-read", 0.184],
  ]);
  expect(prices("assistant").sort()).toEqual([
    ["Example Large", "cache-read", 0.25],
    ["Example Large", "input", 2.5],
    ["Example Large", "output", 12],
  ]);
  // About (0.736 + 0.2 × 2.944 + 0.5 × 0.184) / 1.7, by the mix of tokens.
  expect(products[1]).toMatchObject({ hostedModel: "ExampleLite", hostedPrice: expect.closeTo(0.833, 2) });
  expect(demo.alerts.filter(({ kind }) => kind === "cost-anomaly").map(({ title }) => title)).toEqual([
    expect.stringMatching(/assistant's hosted models .* on 2026-10-08/),
  ]);
  const quarter = JSON.parse(cli("costs", "--store", store, "--period", "FY2027-Q3", "--by", "month", "--json").stdout);
  expect([quarter.provisional, quarter.rows.length]).toEqual([false, 3]);
  expect([products[0].unitCost > 0, owned.length > 0]).toEqual([true, true]);
  expect(demo.alerts).toContainEqual(
    expect.objectContaining({ kind: "idle-gpu", title: expect.stringMatching(/jupyter.* idle for 60 minutes/) }),
  );
  const open = JSON.parse(cli("status", "--store", store, "--json").stdout);
  expect(open.alerts.map(({ id }) => id)).toEqual(expect.arrayContaining(demo.alerts.map(({ id }) => id)));
  expect(open.pools).toContainEqual(expect.objectContaining({ pool: "h100", unavailable: 1 }));
  expect(readFileSync(demo.page.replace("finance", "platform"), "utf8")).toContain("a month");
  const other = scratchFolder();
  put(join(other, "books.csv"), "");
  expect([cli("demo", "--store", other).status, readdirSync(other)]).toEqual([2, ["books.csv"]]);
});
