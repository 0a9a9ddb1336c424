import { describe, expect, test } from "vitest";
import { close } from "../../../lib/pipeline/close/close.js";
import { CostExplorerDenied } from "../../../lib/pipeline/ports.js";
import { statementJson } from "../../../lib/store/schemas/statement.js";
import { charges, hours, LATER } from "../../support/fleet.js";
import { inMemory } from "../../support/memory-fleet.js";
import { twoDays } from "../../support/two-days.js";
import { wholeRun } from "../../support/whole-run.js";

describe("a rerun", () => {
  const ledgers = ({ days }) => days.map(({ ledger }) => ledger.key);

  test("works out only the day whose exports changed, and none when only the invoice id has", async () => {
    const fleet = inMemory(twoDays({ invoice: "" }));
    const first = await fleet.run();
    fleet.export("prod", 30, "pods").length = 0;
    const second = await fleet.run();
    expect(ledgers(second).map((key) => ledgers(first).includes(key))).toEqual([true, false]);
    expect(charges(statementJson(second.statement)).search).toEqual({ gpu: 1410 });
    for (const row of fleet.rows) row.bill_invoice_id = "INV-1";
    expect(ledgers(await fleet.run())).toEqual(ledgers(second));
  });

  test.each([
    [{ minimumSaving: 5, headroom: 1, ignore: [{ reason: "Other words" }] }, true],
    [{ idleBelow: 9 }, false],
    [{ queuedAfter: "1m" }, false],
    [{ purposeLabel: "use" }, false],
    [{ notebooks: ["lab-*"] }, false],
  ])("under the advice settings %j, keeps its days: %s", async (advice, isKept) => {
    const fleet = inMemory(twoDays());
    const first = await fleet.run();
    fleet.policy = { advice };
    expect(ledgers(await fleet.run()).map((key) => ledgers(first).includes(key))).toEqual([isKept, isKept]);
  });

  test("leaves the store no larger, however often it changes", async () => {
    const fleet = inMemory(twoDays());
    const sizes = [];
    for (const _ of hours(4)) {
      await wholeRun(fleet, { store: fleet.store });
      sizes.push((await fleet.store.list("runs/")).length);
    }
    expect(sizes.slice(2)).toEqual([sizes[1], sizes[1]]);
  });
});

test("a denial by Cost Explorer blocks the close and nothing else, until a reconcile gets through", async () => {
  const fleet = inMemory(twoDays());
  const failing = (error) => ({ costExplorer: { costs: () => Promise.reject(error) } });
  const closing = () => close(fleet.store, { month: fleet.month, asOf: LATER });
  await expect(fleet.run(failing(new Error("Timed out")))).rejects.toThrow("Timed out");
  const denied = await fleet.run(failing(new CostExplorerDenied("User not enabled")));
  await expect(closing()).rejects.toThrow(/tie-out-denied: .*User not enabled\n.*costExplorer: false/);
  expect((await fleet.run()).statement.total).toBe(denied.statement.total);
  expect((await closing()).run.statement.status).toBe("closed");
});
