import { join } from "node:path";
import { beforeEach, expect, test } from "vitest";
import { notebook } from "../pipeline/watch/notebook.js";
import { command } from "../support/command.js";
import { scratchFolder } from "../support/fleet.js";

const NOW = ["--as-of", "2026-10-01T02:20Z"];
let [store, id] = [[], ""];

beforeEach(async () => {
  const { root } = notebook(2).write();
  store = ["--store", join(root, "store"), ...NOW];
  const inputs = ["--exports", join(root, "exports"), "--policy", join(root, "policy.yaml")];
  id = JSON.parse((await command("watch", ...store, ...inputs, "--json")).stdout).alerts[0].id;
});

test("status shows the pools and the alerts, and a snooze until it is cancelled", async () => {
  const { stdout } = await command("status", ...store);
  expect(stdout).toMatch(/\nprod\/main +2026-10-01 02:00 UTC +8 +8 +6 +2 +0 +0\n/);
  expect(stdout).toContain(`${id}  idle-gpu for search, $2,920 a month`);
  expect(stdout).toContain(`gpuledger snooze ID --for 7d --reason TEXT --store ${store[1]}`);
  expect((await command("snooze", id, ...store, "--for", "7d", "--reason", "demo\u001b[2J")).status).toBe(0);
  expect((await command("status", ...store)).stdout).toContain("Snoozed until 2026-10-08 02:20 UTC: demo\ufffd[2J");
  await command("snooze", id, ...store, "--cancel");
  expect((await command("status", ...store)).stdout).not.toContain("Snoozed");
});

test.each([
  [["--for", "7d"], "needs a time and a reason"],
  [["--for", "7d", "--reason", " "], "needs a time and a reason"],
  [["--for", "7", "--reason", "x"], "a duration such as"],
  [["--for", "365d", "--reason", "x"], "alerts.mute"],
])("snooze refuses %j", async (flags, cause) => {
  const { status, stderr } = await command("snooze", id, ...store, ...flags);
  expect([status, stderr]).toEqual([2, expect.stringContaining(cause)]);
});

test("snooze refuses an id that is not open", async () => {
  const { status, stderr } = await command("snooze", "0123", ...store, "--for", "1d", "--reason", "x");
  expect([status, stderr]).toEqual([2, expect.stringContaining("no alert with this id is open")]);
});

test("status of several stores names the one that was never watched", async () => {
  const unwatched = scratchFolder();
  const { stdout, stderr } = await command("status", ...store, "--store", unwatched, "--json");
  expect(JSON.parse(stdout).alerts).toMatchObject([{ id, store: store[1] }]);
  expect(stderr).toContain(`No watch has finished on ${unwatched}`);
});
