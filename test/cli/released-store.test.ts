import { cpSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "csv-parse/sync";
import { describe, expect, test } from "vitest";
import { command } from "../support/command.js";
import { scratchFolder } from "../support/fleet.js";
import { skipPdfLayout } from "../support/pdfs.js";

describe("a store that 0.1.0 wrote", () => {
  function opened() {
    const root = scratchFolder();
    cpSync("test/fixtures/0.1.0", root, { recursive: true });
    const flags = (...names) =>
      names.flatMap((name) => [`--${name}`, join(root, name === "policy" ? "policy.yaml" : name)]);
    return async (name, names, ...more) => {
      const { stdout, stderr, status } = await command(name, ...flags("store", ...names), ...more, "--json");
      expect([status, stderr]).toEqual([0, ""]);
      return JSON.parse(stdout);
    };
  }

  test("verifies, explains, advises and makes its documents", async () => {
    skipPdfLayout();
    const run = opened();
    expect(await run("verify", [], "--month", "2026-10")).toMatchObject({
      ok: true,
      status: "closed",
      total: "80.00",
      restated: true,
    });
    expect(
      await run("explain", [], "--month", "2026-10", "--team", "search", "--hour", "2026-10-31T23:00Z"),
    ).toMatchObject({
      team: "search",
    });
    expect((await run("advise", [], "--month", "2026-11")).advice).toEqual([]);
    expect(await run("report", [], "--month", "2026-11")).toMatchObject({ complete: true });
  });

  test("gives its costs from its ledger, and the same from the summaries that it then gets", async () => {
    skipPdfLayout();
    const run = opened();
    const ask = async () => (await run("costs", [], "--period", "2026-10", "--by", "day,team,workload")).rows;
    const rows = await ask();
    expect(rows.map(({ team, cost }) => [team, cost])).toEqual([
      ["search", "60.00"],
      ["platform", "20.00"],
    ]);
    await run("report", [], "--month", "2026-10");
    expect(await ask()).toEqual(rows);
  });

  test("goes on: its restatement is carried once, its mail is not sent again, and its alert stays open", async () => {
    const run = opened();
    const november = await run("reconcile", ["cur", "exports", "policy"], "--month", "2026-11");
    expect(november.costs).toEqual({ gpu: "30.00", idle: "10.00", adjustment: "16.00" });
    expect((await run("close", [], "--month", "2026-10")).total).toBe("80.00");
    expect(await run("watch", ["exports", "policy"], "--as-of", "2026-11-01T01:40Z")).toMatchObject({
      alerts: [],
      open: 1,
    });
  });

  test("has an alert that can be listed and snoozed, and costs with no user or outcome", async () => {
    const [run, asOf] = [opened(), ["--as-of", "2026-11-01T01:40Z"]];
    const [{ id }] = (await run("status", [], ...asOf)).alerts;
    await run("snooze", [], id, "--for", "1d", "--reason", "known", ...asOf);
    expect((await run("status", [], ...asOf)).alerts).toMatchObject([{ id, snoozedUntil: "2026-11-02T01:40:00Z" }]);
    expect((await run("costs", [], "--period", "2026-10", "--by", "user,queue,outcome")).rows).toMatchObject([
      { user: null, queue: null, outcome: null, cost: "80.00" },
    ]);
  });
});

test("a close that 0.1.0 froze and could not finish, over a line break and half a surrogate pair, finishes", async () => {
  skipPdfLayout();
  const store = scratchFolder();
  cpSync("test/fixtures/0.1.0-unfinished-close", store, { recursive: true });
  const flags = ["--month", "2026-10", "--store", store, "--json"];
  expect(JSON.parse((await command("close", ...flags)).stdout).total).toBe("80.00");
  expect(JSON.parse((await command("verify", ...flags)).stdout).problems).toEqual([]);
  expect(readdirSync(join(store, "outbox"))).toHaveLength(1);
  const { teams } = JSON.parse((await command("report", ...flags)).stdout);
  const lines = teams.map(({ csv }) => parse(readFileSync(join(store, csv[0])), { bom: true, columns: true }).length);
  expect(lines).toEqual([1, 1, 1]);
});
