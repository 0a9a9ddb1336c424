import { beforeAll, beforeEach, expect, test } from "vitest";
import { skipPdfLayout } from "../../support/pdfs.js";
import { expectRecoveryFromCrash, expectRecoveryFromStorms, withNoFault } from "./simulation.js";
import { seeds } from "./storm.js";

let clean;
beforeAll(async () => {
  skipPdfLayout();
  clean = await withNoFault();
});
beforeEach(skipPdfLayout);

test.each(["crash", "crash-after"])(
  "a run that ends for good in a %s of each write in turn is made up by the next",
  async (fate) => {
    expect(clean.writes).toBeGreaterThan(80);
    for (let fatal = 1; fatal <= clean.writes; fatal++) await expectRecoveryFromCrash(clean, fate, fatal);
  },
);

test.each(seeds(200))("seed %i", (seed) => expectRecoveryFromStorms(clean, seed));
