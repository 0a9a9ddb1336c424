import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { gunzipSync, gzipSync } from "node:zlib";
import { expect, onTestFinished, test } from "vitest";
import { currentRun } from "../../lib/store/runs.js";
import { statementJson } from "../../lib/store/schemas/statement.js";
import { charges, cli, Fleet, hours, put, scratchFolder } from "../support/fleet.js";
import { twoDays } from "../support/two-days.js";

const filesUnder = (folder: string) =>
  readdirSync(folder, { recursive: true }).filter((path) => statSync(join(folder, path)).isFile());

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
  expect(statementJson((await currentRun(fleet.store, fleet.month)).run.statement).total).toBe("29760.00");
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

test.each(["SIGINT", "SIGTERM"])("%s ends a run in the middle of its work", async (signal) => {
  const fleet = new Fleet().node("n", { cost: 40, hours: hours(744) }).write();
  // It stands for a long stretch of work, during which no listener for the signal could run.
  const busy = `import fs from "node:fs"; import { syncBuiltinESMExports } from "node:module";
    const read = fs.readFileSync;
    fs.readFileSync = (path, ...rest) => {
      if (String(path).includes("hour=")) { fs.writeSync(1, "busy"); for (;;); }
      return read(path, ...rest);
    };
    syncBuiltinESMExports();`;
  const flags = [`--import=data:text/javascript,${encodeURIComponent(busy)}`, "dist/bin/gpuledger.js", "reconcile"];
  const env = { ...process.env, TMPDIR: scratchFolder() };
  const child = spawn(process.execPath, [...flags, ...fleet.flags()], { env });
  onTestFinished(() => void child.kill("SIGKILL"));
  await once(child.stdout, "data");
  child.kill(signal);
  expect(await once(child, "exit")).toEqual([null, signal]);
});

test("an export that a spreadsheet has padded to 16,384 columns is read in little memory", () => {
  const fleet = new Fleet().node("n", { cost: 80 }).write();
  const rows = ["namespace,pod,node,gpus", ...hours(2000).map((pod) => `ads,p${pod},n,0.004`)];
  rmSync(fleet.exportPath("prod", 0, "pods"));
  put(
    fleet.exportPath("prod", 0, "pods").replace("jsonl.gz", "csv"),
    rows.map((row) => `${row}${",".repeat(16_380)}\n`).join(""),
  );
  const flags = ["--max-old-space-size=200", "dist/bin/gpuledger.js", "reconcile", ...fleet.flags(), "--json"];
  expect(charges(JSON.parse(String(execFileSync(process.execPath, flags))))).toEqual({ ads: { gpu: 80 } });
});

test("exports that are large enough to be read on threads give the same statement", () => {
  const fleet = twoDays().write();
  for (const hour of hours(48)) {
    for (const kind of ["nodes", "pods"]) {
      const path = fleet.exportPath("prod", hour, kind);
      // Spaces that are stored uncompressed bring the 96 files to 6 MiB.
      const padded = String(gunzipSync(readFileSync(path))).replace("{", `{${" ".repeat(2 ** 16)}`);
      put(path, gzipSync(padded, { level: 0 }));
    }
  }
  expect(charges(JSON.parse(cli("reconcile", ...fleet.flags(), "--json").stdout))).toEqual({
    search: { gpu: 1440 },
    platform: { idle: 480 },
  });
});
