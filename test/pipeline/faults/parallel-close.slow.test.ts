// The simulation of the daily run again, with a month whose documents the state machine writes as parallel tasks.

import { beforeEach, expect, test } from "vitest";
import { skipPdfLayout } from "../../support/pdfs.js";
import { useSmallTasks } from "../../support/small-tasks.js";
import { expectRecoveryFromCrash, expectRecoveryFromStorms, withNoFault } from "./simulation.js";
import { seeds } from "./storm.js";

let clean;
beforeEach(async () => {
  skipPdfLayout();
  useSmallTasks({ rowsAPart: 4, plainBytes: 2500 });
  clean ??= await withNoFault();
});

test("the close has three tasks of pages, two of lines and five of tables", () => {
  expect(clean.documentTasks).toBe(10);
});

test.each(["crash", "crash-after"])(
  "the next run makes up for a %s at any write",
  { timeout: 300_000 },
  async (fate) => {
    for (let fatal = 1; fatal <= clean.writes; fatal++) await expectRecoveryFromCrash(clean, fate, fatal);
  },
);

test.each(seeds(30))("overlapping runs under faults end as if there were none, seed %i", (seed) =>
  expectRecoveryFromStorms(clean, seed),
);
