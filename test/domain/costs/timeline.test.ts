import { expect, test } from "vitest";
import { toDollars } from "../../../lib/core/money.js";
import { monthPeriod } from "../../../lib/domain/costs/period.js";
import { timelineOf, timelineQueries } from "../../../lib/domain/costs/timeline.js";
import { openSummaries, withTables } from "../../../lib/pipeline/costs/read.js";
import { Fleet } from "../../support/fleet.js";
import { OCT } from "../../support/two-nodes.js";
import { wholeRun } from "../../support/whole-run.js";

test("the chart has the period's seven costliest workloads on each day, and all others as one", async () => {
  const fleet = new Fleet();
  // Workload n costs $n in the first hour of each day on which it runs.
  for (let n = 1; n <= 10; n++) {
    const hours = n === 3 ? [0, 24, 48] : [0];
    fleet.node(`n${n}`, { cost: n, hours }).pod("search", `n${n}`, { cards: 8, hours, workload: `Job/w${n}` });
  }
  const { store } = await wholeRun(fleet);
  const queries = timelineQueries({ period: monthPeriod(OCT), by: ["workload"] });
  const { series, others, steps } = timelineOf(await withTables(await openSummaries([store]), queries), queries);
  expect(series).toEqual([10, 3, 9, 8, 7, 6, 5].map((n) => `Job/w${n}`));
  expect(others).toBe(3);
  expect(steps.slice(0, 2).map(({ total, costs }) => [total, ...costs].map(toDollars))).toEqual([
    [55, 10, 3, 9, 8, 7, 6, 5, 4 + 2 + 1],
    [3, 0, 3, 0, 0, 0, 0, 0, 0],
  ]);
});
