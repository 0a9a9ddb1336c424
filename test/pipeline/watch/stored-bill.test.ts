import { expect, test } from "vitest";
import { toDollars } from "../../../lib/core/money.js";
import { freeze } from "../../../lib/pipeline/close/freeze.js";
import { storedBill } from "../../../lib/pipeline/watch/bills.js";
import { LATER } from "../../support/fleet.js";
import { twoDays } from "../../support/two-days.js";
import { OCT } from "../../support/two-nodes.js";
import { wholeRun } from "../../support/whole-run.js";

test("the watch takes a closed month's rates from its revised bill, unless that has lost instances", async () => {
  const fleet = twoDays();
  const { store, run } = await wholeRun(fleet);
  await freeze(store, { month: OCT, asOf: LATER });
  const dailyCostsAfterReconcile = async () => {
    await wholeRun(fleet, { store });
    const { rates } = await (await storedBill(store, run.policy, LATER)).facts([]);
    return rates.map(({ cost }) => toDollars(cost));
  };
  for (const row of fleet.rows) row.line_item_unblended_cost = 30;
  expect(await dailyCostsAfterReconcile()).toEqual([720, 720]);
  for (const row of fleet.rows) row.line_item_resource_id = "i-0aaaaaaaaaaaaaaaa";
  expect(await dailyCostsAfterReconcile()).toEqual([960, 960]);
});
