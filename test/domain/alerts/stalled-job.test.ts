import { expect, test } from "vitest";
import { AlertedFleet, LOADED, ROOMY, states } from "../../support/alerting.js";
import { hours } from "../../support/fleet.js";

const hangsAt = (from) => (hour) => (hour < from ? 90 : 0);
const JOB = { cards: 4, workload: "PyTorchJob/pretrain", dcgm: LOADED, util: hangsAt(2), user: "user-a" };

/** A job of two pods that fill a node. */
const job = (length, both = {}, second = {}, policy = {}) =>
  new AlertedFleet(policy)
    .owned("n1", { hours: hours(length) })
    .pod("search", "n1", { ...JOB, hours: hours(length), pod: "rank-0", ...both })
    .pod("search", "n1", { ...JOB, hours: hours(length), pod: "rank-1", ...both, ...second });

test("a job that was at work is stalled after an hour, at the cost of that hour", async () => {
  const fleet = job(3);
  expect(await fleet.at(2)).toEqual([]);
  // 8 GPUs × $2 for one hour, and for 730.
  expect(await fleet.at(3)).toMatchObject([
    {
      kind: "stalled-job",
      team: "search",
      title: "PyTorchJob/pretrain in search-ns has stalled on 8 GPUs for 60 minutes",
      since: "2026-10-01T02:00:00Z",
      costSoFar: "16.00",
      monthlyCost: "11680.00",
      user: "user-a",
      stopCommand: expect.stringContaining("pytorchjobs.kubeflow.org/pretrain"),
    },
  ]);
});

test.each([
  ["never worked", { util: 0 }, {}],
  ["is a service", { workload: "Deployment/ranker" }, {}],
  ["has one pod at work", {}, { util: 90 }],
  ["has one pod with no readings", {}, { util: undefined }],
  ["is at 2%", { util: (hour) => (hour < 2 ? 90 : 2) }, {}],
  ["encodes video", { dcgm: { ...LOADED, enc_util: 60 } }, {}],
])("a workload that %s is not stalled", async (_, both, second) => {
  expect(await job(5, both, second).at(5, "stalled-job")).toEqual([]);
});

test.each([
  ["free", ROOMY, 3],
  ["full", LOADED, 30],
])("a stalled job with its memory %s is one alert, and not an idle one too", async (_, dcgm, hour) => {
  expect((await job(hour, { dcgm }).at(hour)).map(({ kind }) => kind)).toEqual(["stalled-job"]);
});

test("it stays open while readings are missing, and resolves when the job works again", async () => {
  const fleet = job(3).owned("n1", { hours: [3, 4] });
  for (const pod of ["rank-0", "rank-1"]) {
    fleet.pod("search", "n1", { ...JOB, pod, hours: [3], util: undefined });
    fleet.pod("search", "n1", { ...JOB, pod, hours: [4], util: 90 });
  }
  expect([states(await fleet.at(3)), states(await fleet.at(4)), states(await fleet.at(5))]).toEqual([
    ["opened"],
    [],
    ["resolved"],
  ]);
});

test("a mute that names the pods' controller holds for their job", async () => {
  const named = { workload: "TrainJob/tune", controller: "JobSet/tune" };
  const muting = (workload) => ({ alerts: { mute: [{ workload, until: "2027-01-01" }] } });
  expect(await job(3, named, {}, muting("JobSet/tune")).at(3)).toEqual([]);
  expect(states(await job(3, named, {}, muting("JobSet/other")).at(3))).toEqual(["opened"]);
});
