import { readFileSync } from "node:fs";
import { ACCOUNT, ResolvedStack } from "./synth.js";

/** Holds the template that version 0.1.0 made of the config and the policy beside it. */
export const RELEASED_FOLDER = "test/fixtures/0.1.0-stack";

export const released = new ResolvedStack({
  template: JSON.parse(readFileSync(`${RELEASED_FOLDER}/template.json`, "utf8")),
  environment: { account: ACCOUNT, region: "eu-west-1" },
});
