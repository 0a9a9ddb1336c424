import { expect, test } from "vitest";
import { readStatus, snoozeAlert } from "../../../lib/pipeline/watch/status.js";
import { statusJson } from "../../../lib/render/alert-status.js";
import { asPrinted, hours } from "../../support/fleet.js";
import { LOADED, ROOMY, states, WatchedFleet } from "../../support/watching.js";
import { notebook } from "./notebook.js";

const statusAt = async (fleet, hour) => asPrinted(statusJson(await readStatus([fleet.store], fleet.instant(hour))));
const snooze = (fleet, id, from, until) =>
  snoozeAlert(fleet.store, { id, until: fleet.instant(until), reason: "demo" }, fleet.instant(from));

test("status has every open alert by cost, in the watch's shape, and each pool's latest hour", async () => {
  const during = { hours: hours(3) };
  const fleet = new WatchedFleet({
    reservations: [{ team: "ads", cluster: "prod", pool: "main", gpus: 1, headroom: true }],
  })
    .owned("n1", during)
    .owned("n2", { ...during, unavailable_gpus: 3 })
    .pod("search", "n1", { ...during, cards: 2, util: 0, dcgm: ROOMY })
    .pod("ads", "n1", { ...during, cards: 6, util: 90, dcgm: LOADED })
    .pod("ads", "n2", { ...during, cards: 2 })
    .owned("n3", { ...during, pool: "unread" })
    .pod("ads", "n3", { ...during, cards: 8 })
    .owned("n4", { ...during, pool: "odd" })
    .pod("ads", "n4", { ...during, requests: { "volcano.sh/vgpu-number": 1 } });
  const opened = await fleet.at(3);
  const { alerts, pools } = await statusAt(fleet, 3);
  expect(opened.map(({ kind }) => kind)).toEqual(["unavailable-gpus", "idle-gpu"]);
  expect(alerts).toMatchObject(opened.map((alert) => ({ ...alert, snoozedUntil: null })));
  expect(pools).toMatchObject([
    {
      pool: "main",
      hour: "2026-10-01T02:00:00Z",
      gpus: 16,
      held: 10,
      busy: 6,
      heldIdle: 2,
      idle: 2,
      reserved: 1,
      unavailable: 3,
    },
    { pool: "odd", gpus: 8, held: 0, idle: 0, unobserved: 8 },
    { pool: "unread", gpus: 8, held: 8, busy: null, heldIdle: null, idle: 0 },
  ]);
});

test("status leaves out what has resolved, and says when the watch has stopped or never ran", async () => {
  const fleet = notebook(4, {}, 3);
  expect((await statusAt(fleet, 1)).stores).toMatchObject([{ watchedAt: null, stale: true }]);
  await fleet.at(2);
  await fleet.at(4);
  expect(await statusAt(fleet, 4)).toMatchObject({ alerts: [], stores: [{ stale: false }] });
  expect((await statusAt(fleet, 7)).stores).toMatchObject([{ watchedAt: "2026-10-01T04:00:00Z", stale: true }]);
});

test("a snoozed alert sends nothing, keeps its cost up to date, and reminds when the snooze ends", async () => {
  const fleet = notebook(40);
  const [{ id }] = await fleet.at(2);
  fleet.digests();
  await snooze(fleet, id, 2, 40);
  expect([await fleet.at(30), fleet.digests()]).toEqual([[], []]);
  // 2 GPUs × $2 for 29¾ hours.
  expect((await statusAt(fleet, 30)).alerts).toMatchObject([
    { costSoFar: "119.00", snoozedUntil: "2026-10-02T16:00:00Z", snoozeReason: "demo" },
  ]);
  expect(states(await fleet.at(40))).toEqual(["reminder"]);
  expect(fleet.digests()[0].body).toContain(`Id: ${id}`);
  expect((await statusAt(fleet, 40)).alerts).toMatchObject([{ snoozedUntil: null }]);
});

test("a snooze holds when its alert resolves and comes back, even beside other news", async () => {
  const fleet = new WatchedFleet().owned("n1", { hours: hours(40) });
  const idle = { cards: 4, hours: hours(40), dcgm: ROOMY };
  fleet.pod("search", "n1", { ...idle, pod: "known", util: (hour) => (hour < 2 || hour > 37 ? 0 : 90) });
  fleet.pod("search", "n1", { ...idle, pod: "other", util: (hour) => (hour > 37 ? 0 : 90) });
  await snooze(fleet, (await fleet.at(2))[0].id, 2, 100);
  await fleet.at(30);
  fleet.digests();
  expect(states(await fleet.at(40))).toEqual(["opened", "opened"]);
  const [{ body }] = fleet.digests();
  expect([body.includes("Pod/other"), body.includes("Pod/known")]).toEqual([true, false]);
});

test("two people who snooze at once lose neither snooze", async () => {
  const fleet = notebook(2).owned("n2", { hours: hours(2) });
  const opened = await fleet.at(2);
  await Promise.all(opened.map(({ id }) => snooze(fleet, id, 2, 24)));
  expect((await statusAt(fleet, 2)).alerts.map(({ snoozeReason }) => snoozeReason)).toEqual(["demo", "demo"]);
});

test("an alert that the policy mutes once it is open says so", async () => {
  const fleet = notebook(3);
  await fleet.at(2);
  fleet.policy.alerts = { mute: [{ team: "search", until: "2026-11-01" }] };
  await fleet.at(3);
  expect((await statusAt(fleet, 3)).alerts).toMatchObject([{ mutedUntil: "2026-11-01T00:00:00Z" }]);
});
