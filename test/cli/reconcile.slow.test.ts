import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { currentRun } from "../../lib/store/runs.js";
import { statementJson } from "../../lib/store/schemas/statement.js";
import { cli, Fleet, hours, scratchFolder } from "../support/fleet.js";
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
