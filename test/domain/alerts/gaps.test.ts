// An alert's duration, its cost so far and its rate must agree, also where the exports have a gap.

import { expect, test } from "vitest";
import { AlertedFleet, LOADED, ROOMY } from "../../support/alerting.js";
import { hours } from "../../support/fleet.js";

/** Four hours, a gap of six, and two more. A GPU-hour costs $2. */
const SEEN = [...hours(4), ...hours(10, 12)];
const node = (fields = {}, policy = {}) => new AlertedFleet(policy).owned("n1", { hours: SEEN, ...fields });
const note = (seen, span) => `The exports cover ${seen} of the ${span} since it began`;

test("idle-gpu counts the hours that were read, less the pod's start", async () => {
  const fleet = node().pod("search", "n1", { cards: 8, hours: SEEN, util: 0, dcgm: ROOMY, workload: "Deployment/a" });
  // 8 GPUs × $2 × 5.75 hours.
  expect(await fleet.at(12, "idle-gpu")).toMatchObject([
    {
      title: "Deployment/a in search-ns has left 8 GPUs idle for 5 hours",
      since: "2026-10-01T00:15:00Z",
      costSoFar: "92.00",
      message: expect.stringContaining(note("5 hours", "11 hours")),
    },
  ]);
});

test.each([
  ["a large share", {}, "has been over 25% for 6 hours"],
  ["empty nodes", { above: 1, emptyNodesMonthlyCost: 1000 }, "that many empty for 6 hours"],
])("idle-capacity counts the hours that were exported, for %s", async (_, idleCapacity, duration) => {
  const [{ costSoFar, message }] = await node({}, { alerts: { idleCapacity } }).at(12, "idle-capacity");
  expect(costSoFar).toBe("96.00");
  expect(message).toContain(duration);
  expect(message).toContain(note("6 hours", "12 hours"));
});

test("a job of two pods is the same run after the gap, and is stalled for the hours that were read", async () => {
  // A gap of over three hours might hide work, and would start the stall's clock again.
  const seen = [...hours(4), 7, 8];
  const fleet = node({ hours: seen });
  const job = { cards: 4, hours: seen, workload: "Job/a", dcgm: LOADED, util: (hour) => (hour < 1 ? 90 : 0) };
  for (const pod of ["rank-0", "rank-1"]) fleet.pod("search", "n1", { ...job, pod });
  expect(await fleet.at(9, "stalled-job")).toMatchObject([
    {
      title: "Job/a in search-ns has stalled on 8 GPUs for 5 hours",
      costSoFar: "80.00",
      message: expect.stringContaining(note("5 hours", "8 hours")),
    },
  ]);
});

test("long-job gives the whole run's length, and says how much of it the cost is for", async () => {
  const fleet = node({}, { alerts: { longJob: { runs: 1, minCost: 1 } } })
    .pod("search", "n1", { cards: 8, workload: "Job/a-1", pod: "first", until: 0.5 })
    .pod("search", "n1", { cards: 8, workload: "Job/a-2", hours: SEEN.slice(1) });
  expect(await fleet.at(12, "long-job")).toMatchObject([
    {
      title: "Job/a-2 in search-ns has run for 11 hours, where 30 minutes is usual",
      costSoFar: "80.00",
      message: expect.stringContaining(note("5 hours", "11 hours")),
    },
  ]);
});

test("unavailable-gpus counts the hours that were exported", async () => {
  expect(await node({ unavailable_gpus: 2 }).at(12, "unavailable-gpus")).toMatchObject([
    {
      title: "Node n1 in prod has had 2 of its 8 GPUs out of service for 6 hours",
      costSoFar: "24.00",
      message: expect.stringContaining(note("6 hours", "12 hours")),
    },
  ]);
});

test("a card that has just failed is not said to be out for as long as the first, and no gap is no remark", async () => {
  const fleet = new AlertedFleet()
    .owned("n1", { hours: hours(4), unavailable_gpus: 1 })
    .owned("n1", { hours: [4], unavailable_gpus: 3 });
  // 4 + 3 GPU-hours.
  expect(await fleet.at(5, "unavailable-gpus")).toMatchObject([
    {
      title: "Node n1 in prod has 3 of its 8 GPUs out of service, and has had at least one out for 5 hours",
      costSoFar: "14.00",
      message: expect.not.stringContaining("The exports cover"),
    },
  ]);
});
