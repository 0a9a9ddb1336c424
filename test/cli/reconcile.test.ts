import { existsSync } from "node:fs";
import { expect, test } from "vitest";
import { command } from "../support/command.js";
import { charges, cli } from "../support/fleet.js";
import { twoDays } from "../support/two-days.js";

test("reconcile prints the statement for a person, or as one JSON document", async () => {
  const flags = twoDays().write().flags();
  const { stdout, stderr } = cli("reconcile", ...flags);
  expect(stdout).toMatch(/search +288 +12% +\$1,440\.00/);
  expect([stderr, stdout.includes("\u001b")]).toEqual(["", false]);
  expect(charges(JSON.parse((await command("reconcile", ...flags, "--json")).stdout))).toEqual({
    search: { gpu: 1440 },
    platform: { idle: 480 },
  });
});

test.each([
  [
    "a month that the bill lacks",
    (fleet) => fleet.write().flags("2026-08"),
    /cur: the bill has no rows for 2026-08\. It holds 2026-10/,
  ],
  ["a monthly report", () => twoDays({ span: 744 }).write().flags(), /cur: .*not hourly or daily/],
  ["mixed currencies", (fleet) => fleet.bill("m", { currency: "CNY" }).write().flags(), /cur: .*\(CNY, USD\)/],
  [
    "a misspelt policy key",
    (fleet) => Object.assign(fleet, { policy: "idel: {}" }).write().flags(),
    /policy\.yaml, line 1: .*\n.*"idle"/,
  ],
  [
    "a mistyped folder",
    (fleet) => [...fleet.write().flags(), "--exports", "nowhere"],
    /nowhere: there is no such folder/,
  ],
  ["a malformed month", (fleet) => fleet.write().flags("October"), /Write a month such as 2026-10/],
])("%s exits with 2, names the place, and writes nothing", async (_, flagsOf, message) => {
  const flags = flagsOf(twoDays());
  const { status, stdout, stderr } = await command("reconcile", ...flags, "--json");
  expect(stderr).toMatch(message);
  expect(stderr).not.toMatch(/^\s+at /m);
  expect([status, stdout, existsSync(flags[flags.indexOf("--store") + 1])]).toEqual([2, "", false]);
});

test("a mistake ends the process itself with 2, and with no stack trace", () => {
  const { status, stdout, stderr } = cli("reconcile", ...twoDays().flags(), "--json");
  expect([status, stdout]).toEqual([2, ""]);
  expect(stderr).toMatch(/^gpuledger: .*policy\.yaml: there is no such file/);
  expect(stderr).not.toMatch(/^\s+at /m);
});
