// A large fleet's stages go other ways to save memory, and must come to the same results.

import { expect, test } from "vitest";
import { SUMMARY_LIMITS, summarize } from "../../../lib/pipeline/costs/summarize.js";
import { DAY_LIMITS } from "../../../lib/pipeline/reconcile/days.js";
import { dollarsBy } from "../../support/costs.js";
import { Fleet, hours } from "../../support/fleet.js";
import { useLimits } from "../../support/small-tasks.js";
import { OCT } from "../../support/two-nodes.js";
import { wholeRun } from "../../support/whole-run.js";

/** On a node at $80 an hour, a pod of search fails after three days, and one of ads is there on the first alone. */
function fleet() {
  const pod = { cards: 4, util: 30, user: "user-1", queue: "batch", workload: "Job/train" };
  return new Fleet()
    .node("n", { cost: 80, hours: hours(72) })
    .pod("search", "n", { ...pod, hours: hours(71) })
    .pod("search", "n", { ...pod, hours: [71], outcome: "failed" })
    .pod("ads", "n", { cards: 1, hours: hours(5) });
}

test("a day's costs are the same when they are added up from its ledger", async () => {
  const costsOf = async () => (await wholeRun(fleet())).run.days.map(({ costs }) => costs.sha256);
  const usual = await costsOf();
  useLimits(DAY_LIMITS, { costRows: 1 });
  expect(await costsOf()).toEqual(usual);
});

test("a pod's outcome counts for all its days when they are summarized a day at a time", async () => {
  const { store, run } = await wholeRun(fleet());
  const { summary } = await summarize(store, run);
  useLimits(SUMMARY_LIMITS, { linesABatch: 1 });
  expect((await summarize(store, run)).summary).toEqual(summary);
  expect(await dollarsBy(store, OCT, "day", { where: ["outcome=failed"] })).toEqual({
    "2026-10-01": 960,
    "2026-10-02": 960,
    "2026-10-03": 960,
  });
});
