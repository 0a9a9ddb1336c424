import { spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { currentRun } from "../../lib/store/runs.js";
import { charges, cli, Fleet, hours, put, scratchFolder } from "../support/fleet.js";

const twoDays = (row = {}) =>
  new Fleet()
    .node("n", { cost: 40, hours: hours(48), row })
    .pod("search", "n", { cards: 6, hours: hours(48), util: 12 });
const filesUnder = (folder: string) =>
  readdirSync(folder, { recursive: true }).filter((path) => statSync(join(folder, path)).isFile());

test("reconcile prints the statement for a person, or as one JSON document", () => {
  const flags = twoDays().write().flags();
  const { stdout, stderr } = cli("reconcile", ...flags);
  expect(stdout).toMatch(/search +288 +12% +\$1,440\.00/);
  expect([stderr, stdout.includes("\u001b")]).toEqual(["", false]);
  expect(charges(JSON.parse(cli("reconcile", ...flags, "--json").stdout))).toEqual({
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
  ["a daily report", () => twoDays({ span: 24 }).write().flags(), /cur: .*not hourly/],
  ["no resource ids", () => twoDays({ resource: "" }).write().flags(), /cur: .*no resource ids/],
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
])("%s exits with 2, names the place, and writes nothing", (_, flagsOf, message) => {
  const flags = flagsOf(twoDays());
  const { status, stdout, stderr } = cli("reconcile", ...flags, "--json");
  expect(stderr).toMatch(message);
  expect(stderr).not.toMatch(/^\s+at /m);
  expect([status, stdout, existsSync(flags[flags.indexOf("--store") + 1])]).toEqual([2, "", false]);
});

describe("a rerun", () => {
  const ledgers = ({ days }) => days.map(({ ledger }) => ledger.key);

  test("works out only the day whose exports changed, and none when only the invoice id has", async () => {
    const fleet = twoDays({ invoice: "" }).write();
    const first = await fleet.run();
    put(fleet.exportPath("prod", 30, "pods"), "");
    const second = await fleet.run();
    expect(ledgers(second).map((key) => ledgers(first).includes(key))).toEqual([true, false]);
    expect(charges(second.statement).search).toEqual({ gpu: 1410 });
    for (const row of fleet.rows) row.bill_invoice_id = "INV-1";
    expect(ledgers(await fleet.writeBill().run())).toEqual(ledgers(second));
  });

  test("leaves the store no larger, however often it changes", async () => {
    const fleet = twoDays();
    const sizes = [];
    for (const _ of hours(4)) {
      await fleet.statement();
      sizes.push((await fleet.store.list("runs/")).length);
    }
    expect(sizes.slice(2)).toEqual([sizes[1], sizes[1]]);
  });
});

test("after kill -9 in the middle of a run, the next gives the statement and clears up", async () => {
  const fleet = new Fleet().node("n", { cost: 40, hours: hours(744) }).write();
  const [store, temporary] = [join(fleet.root, "store"), scratchFolder()];
  const start = () =>
    spawn(process.execPath, ["dist/bin/gpuledger.js", "reconcile", ...fleet.flags()], {
      env: { ...process.env, TMPDIR: temporary },
      stdio: "ignore",
    });
  const child = start();
  const exited = once(child, "exit");
  while (!existsSync(join(store, "runs")) && child.exitCode === null) await sleep(5);
  child.kill("SIGKILL");
  await exited;
  expect([await currentRun(fleet.store, fleet.month), readdirSync(temporary).length]).toEqual([undefined, 1]);

  expect(await once(start(), "exit")).toEqual([0, null]);
  expect((await currentRun(fleet.store, fleet.month)).run.statement.total).toBe("29760.00");
  expect(filesUnder(store).filter((path) => path.startsWith(".") || path.includes("/work/"))).toEqual([]);
  expect(readdirSync(temporary)).toEqual([]);
});

test("two reconciles at once both succeed, and leave one whole run", async () => {
  const fleet = twoDays().write();
  const run = () =>
    once(
      spawn(process.execPath, ["dist/bin/gpuledger.js", "reconcile", ...fleet.flags()], { stdio: "ignore" }),
      "exit",
    );
  expect((await Promise.all([run(), run()])).map(([code]) => code)).toEqual([0, 0]);
  expect(cli("verify", "--month", fleet.month, "--store", join(fleet.root, "store")).status).toBe(0);
});

test("the demo catches its idle notebook, closes its month and gives advice, and keeps out of other folders", () => {
  const store = join(scratchFolder(), "demo");
  const { status, tieOut, costs, products, owned, demo } = JSON.parse(cli("demo", "--store", store, "--json").stdout);
  expect([status, tieOut.costExplorer.ok]).toEqual(["closed", true]);
  expect(Object.keys(costs)).toEqual(expect.arrayContaining(["gpu", "idle", "unused", "unobserved"]));
  expect([products[0].unitCost > 0, owned.length > 0]).toEqual([true, true]);
  expect(demo.alerts).toContainEqual(
    expect.objectContaining({ kind: "idle-gpu", title: expect.stringMatching(/jupyter.* idle for 60 minutes/) }),
  );
  expect(readFileSync(demo.page.replace("finance", "platform"), "utf8")).toContain("a month");
  const other = scratchFolder();
  put(join(other, "books.csv"), "");
  expect([cli("demo", "--store", other).status, readdirSync(other)]).toEqual([2, ["books.csv"]]);
});

describe("a store that 0.1.0 wrote", () => {
  function opened() {
    const root = scratchFolder();
    cpSync("test/fixtures/0.1.0", root, { recursive: true });
    const flags = (...names) =>
      names.flatMap((name) => [`--${name}`, join(root, name === "policy" ? "policy.yaml" : name)]);
    return (command, names, ...more) => {
      const { stdout, stderr, status } = cli(command, ...flags("store", ...names), ...more, "--json");
      expect([status, stderr]).toEqual([0, ""]);
      return JSON.parse(stdout);
    };
  }

  test("verifies, explains, advises and makes its documents", () => {
    const run = opened();
    expect(run("verify", [], "--month", "2026-10")).toMatchObject({
      ok: true,
      status: "closed",
      total: "80.00",
      restated: true,
    });
    expect(run("explain", [], "--month", "2026-10", "--team", "search", "--hour", "2026-10-31T23:00Z")).toMatchObject({
      team: "search",
    });
    expect(run("advise", [], "--month", "2026-11").advice).toEqual([]);
    expect(run("report", [], "--month", "2026-11")).toMatchObject({ complete: true });
  });

  test("goes on: its restatement is carried once, its mail is not sent again, and its alert stays open", () => {
    const run = opened();
    const november = run("reconcile", ["cur", "exports", "policy"], "--month", "2026-11");
    expect(november.costs).toEqual({ gpu: "30.00", idle: "10.00", adjustment: "16.00" });
    expect(run("close", [], "--month", "2026-10").total).toBe("80.00");
    expect(run("watch", ["exports", "policy"], "--as-of", "2026-11-01T01:40Z")).toMatchObject({ alerts: [], open: 1 });
  });
});
