import { beforeAll, beforeEach, expect, test } from "vitest";
import { charges } from "../../support/fleet.js";
import { skipPdfLayout } from "../../support/pdfs.js";
import { expectRecoveryFromCrash, expectRecoveryFromStorms, withNoFault } from "./simulation.js";
import { expectSnoozesToHold } from "./snoozes.js";

let clean;
beforeAll(async () => {
  skipPdfLayout();
  clean = await withNoFault();
});
beforeEach(skipPdfLayout);

test("with no fault, October closes at 3 × $40 and November carries 3 × $8", () => {
  expect(clean.october.status).toBe("closed");
  expect(charges(clean.october)).toEqual({ search: { gpu: 60 }, ads: { gpu: 30 }, platform: { idle: 30 } });
  expect(clean.november.costs).toEqual({ gpu: "30.00", idle: "10.00", adjustment: "24.00" });
});

test.each([
  ["crash", 0.25],
  ["crash-after", 0.5],
  ["crash-after", 0.9],
])("a run that ends for good in a %s at %d of its writes is made up by the next", (fate, share) =>
  expectRecoveryFromCrash(clean, fate, Math.round(share * clean.writes)),
);

test("so are runs in a storm of faults", () => expectRecoveryFromStorms(clean, 1));

test("snoozes hold in a storm of faults", () => expectSnoozesToHold(2));
