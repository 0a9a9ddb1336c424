// The properties that need DuckDB and the store.

import fc from "fast-check";
import { expect, test } from "vitest";
import { verify } from "../../../lib/pipeline/inspect/verify.js";
import { linesOf, put } from "../../support/fleet.js";
import { recordedBill } from "../../support/recorded-bill.js";
import { settle } from "../../support/rules.js";
import { wholeRun } from "../../support/whole-run.js";
import { amounts, expectToAddUp, fleetOf, fleets, policies, RUNS, shuffle } from "./generated.js";

test("a whole run adds up too, verifies, and gives the statement that the rules alone give", async () => {
  const property = fc.asyncProperty(fleets, policies, async (nodes, policy) => {
    const fleet = fleetOf(nodes, policy);
    const { store, run } = await wholeRun(fleet, { report: recordedBill(fleet.csv()) });
    expectToAddUp(fleet, run.statement, await linesOf(store, run));
    expect((await verify(store, fleet.month)).problems).toEqual([]);
    expect((await settle(fleet)).statement).toEqual(run.statement);
  });
  await fc.assert(property, { seed: 1, numRuns: 50 * RUNS });
});

test("the order and chunking of the bill's rows and of the exports' records change nothing", async () => {
  const property = fc.asyncProperty(fleets, policies, fc.infiniteStream(fc.nat()), async (nodes, policy, numbers) => {
    const fleet = fleetOf(nodes, policy);
    const { statement } = await settle(fleet);
    const [first, ...others] = shuffle(fleet, numbers);
    fleet.rows = [first];
    fleet.write();
    if (others.length > 0) put(`${fleet.root}/cur/report-00002.csv`, fleet.csv(others));
    expect(amounts((await fleet.run()).statement)).toEqual(amounts(statement));
  });
  await fc.assert(property, { seed: 2, numRuns: 15 * RUNS });
});
