import { beforeEach, describe, expect, test } from "vitest";
import { entry } from "../../../lib/core/collections.js";
import { skipPdfLayout } from "../../support/pdfs.js";
import { DISPUTE_CASES, expectDisputesToHold } from "./disputes.js";
import { expectHubRunsToAgree, expectHubToFollowMembers, HUB_CASES } from "./hub.js";
import { expectSnoozesToHold, SNOOZE_CASES } from "./snoozes.js";
import { seeds } from "./storm.js";

beforeEach(skipPdfLayout);

describe.each([
  ["overlapping runs of a hub send each deployment's month once", expectHubRunsToAgree, HUB_CASES, 22],
  ["one decision of a dispute stands, and is booked once", expectDisputesToHold, DISPUTE_CASES, 10],
  ["no snooze is lost, and a snoozed alert sends no mail", expectSnoozesToHold, SNOOZE_CASES, 30],
])("%s", (_, simulate, cases, count) => {
  const outcomes = new Map();
  const casesOf = (seed) => entry(outcomes, seed, () => simulate(seed));

  test.each(seeds(count))("seed %i", (seed) => casesOf(seed));

  test("and the seeds reach every case that is meant to be tried", async () => {
    const reached = [];
    for (let seed = 1; seed <= count; seed++) reached.push(...(await casesOf(seed)));
    expect(new Set(reached)).toEqual(new Set(cases));
  });
});

test.each(seeds(3))("a hub follows members that close and restate under faults, seed %i", (seed) =>
  expectHubToFollowMembers(seed),
);
