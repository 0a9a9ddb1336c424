import { test } from "vitest";
import { checkDamagedInputs } from "./damaged-inputs.js";

test("with one input damaged, each team's charge stays the same or the run says that something is wrong", async () => {
  await checkDamagedInputs("usage", { seed: 1, numRuns: 12 });
}, 60_000);
