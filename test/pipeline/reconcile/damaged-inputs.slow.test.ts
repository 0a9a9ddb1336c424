import { test } from "vitest";
import { checkDamagedInputs } from "./damaged-inputs.js";

test.each(["requests", "usage"])(
  "by %s, with one input damaged, each team's charge stays the same or the run says that something is wrong",
  (basis) => checkDamagedInputs(basis, { seed: 2, numRuns: Number(process.env.DAMAGES ?? 100) }),
  1_800_000,
);
