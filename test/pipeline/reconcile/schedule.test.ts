import { expect, test } from "vitest";
import { startOf } from "../../../lib/core/time.js";
import { parsePolicy } from "../../../lib/domain/policy/parse.js";
import { freeze } from "../../../lib/pipeline/close/freeze.js";
import { isCatchUpDay, isDueToClose, monthsToCheck, reasonToWait } from "../../../lib/pipeline/reconcile/schedule.js";
import { Fleet, LATER } from "../../support/fleet.js";
import { inMemory } from "../../support/memory-fleet.js";
import { MemoryStore } from "../../support/memory-store.js";
import { wholeRun } from "../../support/whole-run.js";

test.each([
  ["the first days of a month", "2026-11", "2026-11-03", ["2026-10"], undefined, "not yet billed"],
  ["the fourth day of a month", "2026-11", "2026-11-04", ["2026-10"], undefined, undefined],
  ["an existing table that holds nothing, even on the first", "2026-11", "2026-11-01", [], undefined, undefined],
  ["a gap between two months", "2026-10", "2026-11-01", ["2026-09", "2026-11"], "2026-09-01", undefined],
  ["a new export", "2026-11", "2026-11-19", [], "2026-11-17", "not yet delivered"],
  ["an export that has delivered nothing in three days", "2026-11", "2026-11-20", [], "2026-11-17", undefined],
  ["a month older than the export", "2026-10", "2026-11-25", ["2026-11"], "2026-11-01", "backfill"],
  ["a month older than an existing table", "2026-10", "2026-11-25", ["2026-11"], undefined, undefined],
])("a month missing from the bill: %s", (_, month, today, held, since, reason) => {
  const waiting = reasonToWait({ month, asOf: startOf(today), held, waitingSince: since && startOf(since) });
  expect(waiting).toEqual(reason && expect.stringContaining(reason));
});

test("daily runs make up for statement day during the three days after it", () => {
  const days = [4, 5, 6, 7, 8, 9].filter((day) => isCatchUpDay(startOf(`2026-11-0${day}`), 5));
  expect(days).toEqual([6, 7, 8]);
});

test("a month is due to close from statement day of the next, for as long as it takes", () => {
  const days = ["2026-10-05", "2026-11-04", "2026-11-05", "2026-12-01"];
  expect(days.map((day) => isDueToClose("2026-10", startOf(day), 5))).toEqual([false, false, true, true]);
});

test("a daily run takes this month, last month once there was work in it, and older months until they are closed and their exports expire", async () => {
  const world = inMemory(new Fleet().node("a", { cost: 80 }).pod("search", "a"));
  const ports = { store: world.store, exports: new MemoryStore(world.exportFiles()) };
  const on = (day: string, policy = "", keptSince = "2026-09") =>
    monthsToCheck(ports, parsePolicy(policy), startOf(day), startOf(keptSince));
  expect(await on("2026-10-17")).toEqual(["2026-10"]);
  expect(await on("2026-10-17", "startDate: 2026-09-20")).toEqual(["2026-09", "2026-10"]);
  expect(await on("2026-11-01")).toEqual(["2026-10", "2026-11"]);
  expect(await on("2026-11-01", "startDate: 2026-11-01")).toEqual(["2026-11"]);
  await wholeRun(world, { store: world.store });
  expect(await on("2027-02-01")).toEqual(["2026-10", "2027-02"]);
  expect(await on("2027-02-01", "", "2026-10")).toEqual(["2026-10", "2027-02"]);
  await freeze(world.store, { month: "2026-10", asOf: LATER });
  expect(await on("2027-02-01")).toEqual(["2026-10", "2027-02"]);
  expect(await on("2027-02-01", "", "2026-10")).toEqual(["2027-02"]);
});
