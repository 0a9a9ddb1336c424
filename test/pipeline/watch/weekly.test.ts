import { beforeAll, expect, test } from "vitest";
import { hours, P5 } from "../../support/fleet.js";
import { LOADED, ROOMY, WatchedFleet } from "../../support/watching.js";

/** Mondays are the 5th and the 12th. The week from the 12th is told on the 19th. */
const [BEFORE, WEEK, END] = [96, 264, 432];
const mails = {};

beforeAll(async () => {
  const block = {
    id: "cr-1",
    instanceType: "p4d.24xlarge",
    instances: 2,
    start: "2026-10-19",
    end: "2026-10-26",
    fee: 1,
  };
  const capacityBlocks = [
    block,
    { ...block, id: "cr-short", instances: 1, start: "2026-10-21", end: "2026-10-23" },
    { ...block, id: "cr-extended", instanceType: "p5e.48xlarge" },
    { ...block, id: "cr-extended", instanceType: "p5e.48xlarge", start: "2026-10-26", end: "2026-11-30" },
  ];
  const fleet = new WatchedFleet({ capacityBlocks, alerts: { idleCapacity: { enabled: false } } });
  const [always, busy] = [hours(BEFORE, END + 6), { util: 90, dcgm: LOADED }];
  fleet.owned("n1", { type: P5, hours: always, unavailable_gpus: 1 });
  fleet.pod("search", "n1", { ...busy, pod: "api", workload: "Deployment/api", hours: always });
  fleet.pod("search", "n1", { ...busy, pod: "old", workload: "Deployment/old", hours: hours(BEFORE, WEEK) });
  fleet.pod("search", "n1", { ...busy, pod: "tune", workload: "Job/tune", cards: 3, hours: hours(WEEK, END) });
  fleet.pod("ads", "n1", { util: 0, dcgm: ROOMY, cards: 2, workload: "Notebook/scratch", hours: always });
  await fleet.at(END - 1);
  await fleet.at(END + 6);
  for (const { id, body } of fleet.sent) mails[id.split("/").slice(2, 4).join("/")] = body;
});

test("a team's week says what changed", () => {
  // A GPU costs $336 a week.
  expect(mails["week/team:search"]).toContain("$1,344, after $672 the week before");
  expect(mails["week/team:search"]).toContain(
    "What changed from the week before:\n- +$1,008: Job/tune in search-ns (new)\n- -$336: Deployment/old in search-ns (gone)\n",
  );
  expect(mails["week/team:search"]).not.toContain("scratch");
  expect(mails["week/team:ads"]).toContain("No workload's cost changed much");
});

test("platform's digest has each pool, each team's held but idle GPUs, what is open and the blocks that end", () => {
  const digest = mails["fleet/platform"];
  expect(digest).toMatch(/prod\/main +1,344 +75% +13% +\$2,688 +\$672\n/);
  expect(digest).toMatch(/\nads +336 +0% +336 +\$672\nsearch +672 +90% +0 +\$0\.00\n/);
  expect(digest).toMatch(/Open now:\n- Notebook\/scratch .*\n- Node n1 /);
  expect(digest).toContain("- cr-1, 2 p4d.24xlarge instances, at 2026-10-26 00:00 UTC");
});

test("the digest names a block that is over before the next one, and none that has been extended", () => {
  expect(mails["fleet/platform"].match(/cr-\w+/g)).toEqual(["cr-1", "cr-short"]);
});

test("a week is not compared with one that the exports lack", async () => {
  const during = hours(WEEK - 24, END + 6);
  const fleet = new WatchedFleet().owned("n1", { hours: during }).pod("search", "n1", { cards: 8, hours: during });
  await fleet.at(END - 1);
  await fleet.at(END + 6);
  expect(fleet.sent.map(({ id }) => id.split("/")[2]).sort()).toEqual(["fleet", "week"]);
  for (const { body } of fleet.sent) expect(body).not.toContain("the week before");
  expect(fleet.sent.find(({ id }) => id.includes("/fleet/")).body).toMatch(/\nsearch +1,344 +– +– +–\n/);
});
