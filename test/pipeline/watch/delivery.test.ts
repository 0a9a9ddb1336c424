import { expect, test } from "vitest";
import { hours } from "../../support/fleet.js";
import { ROOMY, states, WatchedFleet } from "../../support/watching.js";
import { notebook } from "./notebook.js";

const IDLE = { util: 0, dcgm: ROOMY };

const audiences = (messages) => messages.map(({ audience }) => audience.team ?? audience.kind);

test("an alert opens once, reminds after a day and then weekly, and resolves with no mail", async () => {
  const fleet = notebook(200, {}, 199);
  const story = [];
  for (const hour of [2, 3, 25, 26, 27, 193, 194, 195, 200]) {
    const changes = states(await fleet.at(hour));
    if (changes.length > 0) story.push([hour, ...changes, ...audiences(fleet.digests())]);
  }
  expect(story).toEqual([
    [2, "opened", "search"],
    [26, "reminder", "search"],
    [194, "reminder", "search"],
    [200, "resolved"],
  ]);
});

test("a GPU that flaps within a day of its mail sends no second one", async () => {
  const fleet = new WatchedFleet().owned("n1", { hours: hours(4) });
  fleet.pod("search", "n1", { cards: 8, hours: hours(4), dcgm: ROOMY, util: (hour) => (hour === 2 ? 90 : 0) });
  for (const hour of [2, 3, 4]) await fleet.at(hour);
  expect(fleet.digests()).toHaveLength(1);
});

test("a first run sends only what holds now, and a later one reads only new hours", async () => {
  const fleet = notebook(60, {}, 30);
  expect(await fleet.at(50)).toEqual([]);
  const read = [];
  const get = fleet.exports.get.bind(fleet.exports);
  fleet.exports.get = (key) => {
    read.push(key.replace(/\/[^/]+$/, ""));
    return get(key);
  };
  await fleet.at(51);
  expect(new Set(read)).toEqual(new Set(["cluster=prod/date=2026-10-03/hour=02"]));
});

test("backfilled old hours raise nothing", async () => {
  const fleet = new WatchedFleet().owned("n1", { hours: hours(40, 50) });
  await fleet.pod("ads", "n1", { cards: 8, hours: hours(40, 50), util: 90 }).at(48);
  fleet.owned("n1", { hours: hours(40) }).pod("search", "n1", { hours: hours(40), ...IDLE });
  expect(await fleet.at(49)).toEqual([]);
});

test("a run that runs out of time judges nothing, and the next goes on from there", async () => {
  const fleet = notebook(10);
  let asked = 0;
  expect(await fleet.watch(10, { outOfTime: () => ++asked === 4 })).toMatchObject({ outcome: "reading", changes: [] });
  expect(await fleet.at(10)).toEqual(await notebook(10).at(10));
});

test("a recipient gets one digest, costliest first, and platform stands in for a team with no address", async () => {
  const fleet = new WatchedFleet().owned("n1", { hours: hours(2) });
  fleet.pod("search", "n1", { pod: "small", hours: hours(2), ...IDLE });
  fleet.pod("search", "n1", { pod: "large", cards: 4, hours: hours(2), ...IDLE });
  await fleet.pod("nameless", "n1", { cards: 3, hours: hours(2), ...IDLE }).at(2);
  const mails = fleet.digests();
  expect(audiences(mails).sort()).toEqual(["platform", "search"]);
  const to = (name) => mails[audiences(mails).indexOf(name)];
  expect(to("search").body).toMatch(/1\. Pod\/large .*2\. Pod\/small /s);
  expect(to("search").attributes).toEqual({ kind: ["idle-gpu"], team: ["search"], cluster: ["prod"] });
  expect(to("platform").body).toContain("For team nameless, which has no email");
});

test.each([
  [{ team: "Search" }, true],
  [{ pool: "ma*" }, true],
  [{ namespace: "search-*" }, true],
  [{ workload: "nb" }, true],
  [{ workload: "StatefulSet/nb", kind: "budget" }, false],
  [{ team: "ads" }, false],
])("the mute %j holds until its date: %s", async (mute, holds) => {
  const fleet = notebook(6, { alerts: { mute: [{ ...mute, until: "2026-10-01T05:00Z" }] } });
  expect([states(await fleet.at(4)), states(await fleet.at(5))]).toEqual(holds ? [[], ["opened"]] : [["opened"], []]);
});

test("runs at the same time send one mail, and a failed send is made up by the next run", async () => {
  const fleet = notebook(3);
  await Promise.all([fleet.at(2), fleet.at(2), fleet.at(2)]);
  expect(fleet.digests()).toHaveLength(1);

  const failing = notebook(3);
  const { notifier } = failing;
  failing.notifier = { send: () => Promise.reject(new Error("Throttled")) };
  await expect(failing.at(2)).rejects.toThrow("waits for the next run");
  failing.notifier = notifier;
  await failing.at(3);
  expect(audiences(failing.digests())).toEqual(["search"]);
});

test("a name from a label can ping no channel, and runs nothing when its command is pasted", async () => {
  const fleet = new WatchedFleet({ alerts: { chat: { shared: true, teams: ["search"] } } }).owned("n1", {
    hours: hours(2),
  });
  const pod = { pod: "x; rm -rf ~", workload: "Job/<!channel> @here <at>all</at> [a](https://example.com)" };
  const [alert] = await fleet.pod("search", "n1", { cards: 8, hours: hours(2), ...IDLE, ...pod }).at(2);
  expect(alert.command).toBe("kubectl -n search-ns describe 'pod/x; rm -rf ~'");
  const chats = fleet.sent.filter(({ channel }) => channel === "chat");
  expect(chats.map(({ shared }) => shared).sort()).toEqual([false, true]);
  for (const { body } of chats) {
    const { version, source, content } = JSON.parse(body);
    expect([version, source]).toEqual(["1.0", "custom"]);
    expect(content.description).toContain("channel");
    expect(content.title + content.description).not.toMatch(/[<@]|:\/\//);
  }
});
