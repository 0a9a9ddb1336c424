// Measures `reconcile` and `close` on seeded months, beside two baselines: `npm run bench [-- FOLDER]`. A folder keeps
// the generated exports for the next run. It exits with 1 if a target is missed.

import { existsSync, readdirSync, renameSync, rmSync } from "node:fs";
import { availableParallelism, cpus } from "node:os";
import { join } from "node:path";
import { temporaryFolder } from "../lib/adapters/local/temporary.js";
import { writeFile } from "../lib/cli/demo/inputs.js";
import { invariant } from "../lib/core/errors.js";
import type { Statement } from "../lib/domain/statement/statement.js";
import { alignColumns } from "../lib/render/columns.js";
import { DAYS, fleetPolicy, MONTH, writeBill, writeExports } from "./fleet.js";
import { type Measured, measure } from "./measure.js";

const [kept] = process.argv.slice(2);
const root = kept ?? (await temporaryFolder());
const rows = [["Fleet", "Run", "Seconds", "CPU seconds", "Peak MB"]];

/** Writes a fleet's inputs, and gives the ways to run on them. */
async function monthOf(name: string, gpus: number, teams: number) {
  const path = (file: string): string => join(root, `${gpus}-${teams}`, file);
  const [exports, cur, store] = [path("exports"), path("cur"), path("store")];
  if (!existsSync(exports)) {
    writeExports(path("partial"), gpus, DAYS, teams);
    renameSync(path("partial"), exports);
  }
  await writeBill(cur, gpus, { days: DAYS });
  rmSync(store, { recursive: true, force: true });
  const inputs = ["--cur", cur, "--exports", exports, "--policy", writeFile(path("policy.yaml"), fleetPolicy(teams))];
  const command = (...args: string[]): Promise<Measured> =>
    measure(["dist/bin/gpuledger.js", ...args, "--month", MONTH, "--store", store, "--as-of", "2026-11-20", "--json"]);
  return {
    ...{ exports, cur, store },
    reconcile: () => command("reconcile", ...inputs),
    close: () => command("close", "--force", "It is a benchmark."),
    async record(run: string, running: Promise<Measured>): Promise<Measured> {
      const { seconds, cpuSeconds, peakMb } = await running;
      rows.push([name, run, seconds.toFixed(1), cpuSeconds.toFixed(1), String(peakMb)]);
      console.error(rows.at(-1)?.join("  "));
      return running;
    },
  };
}

type Target = [name: string, measured: number, atMost: number];

async function againstFloor(gpus: number): Promise<Target[]> {
  const name = `${gpus} GPUs`;
  const { exports, cur, reconcile, close, record } = await monthOf(name, gpus, 50);
  const moveLastDay = (from: string, to: string): void => {
    for (const cluster of readdirSync(exports)) renameSync(join(exports, cluster, from), join(exports, cluster, to));
  };
  const floor = await record("Floor", measure(["--import=tsx", "bench/floor.ts", exports]));
  const plain = await record("Plain DuckDB query", measure(["--import=tsx", "bench/plain-sql.ts", exports, cur]));
  const cold = await record("reconcile, cold", reconcile());
  requireAgreement(JSON.parse(cold.stdout), JSON.parse(plain.stdout));
  const again = await record("reconcile, nothing new", reconcile());

  moveLastDay(`date=${MONTH}-${DAYS}`, "later");
  await writeBill(cur, gpus, { days: DAYS - 1 });
  await reconcile();
  moveLastDay("later", `date=${MONTH}-${DAYS}`);
  await writeBill(cur, gpus, { days: DAYS });
  const newDay = await record("reconcile, one new day", reconcile());
  const closed = await record("close", close());
  return [
    [`${name}: a cold month, times the floor`, cold.seconds / floor.seconds, 2],
    [`${name}: a cold month, MB`, cold.peakMb, 1000],
    [`${name}: nothing new, times the floor`, again.seconds / floor.seconds, 0.4],
    [`${name}: one new day, times the floor`, newDay.seconds / floor.seconds, 0.5],
    [`${name}: a close, times the floor`, closed.seconds / floor.seconds, 2],
  ];
}

/** Rows of other services must cost the bill's queries no memory. */
async function amongOtherRows(): Promise<Target> {
  const { cur, store, reconcile, record } = await monthOf("1000 GPUs", 1000, 50);
  const alone = await record("reconcile, cold", reconcile());
  rmSync(store, { recursive: true });
  await writeBill(cur, 1000, { days: DAYS, otherRows: 10e6 });
  const crowded = await record("reconcile, cold, with 10 million other rows", reconcile());
  return ["10 million other rows: times the memory", crowded.peakMb / alone.peakMb, 1.1];
}

async function secondsToClose(teams: number): Promise<number> {
  const { reconcile, close, record } = await monthOf(`${teams} teams`, 1000, teams);
  await reconcile();
  return (await record("close", close())).seconds;
}

function requireAgreement({ teams }: Statement, plain: readonly { team: string; cost: number }[]): void {
  invariant(plain.length === teams.length - 1, "the plain query has other teams");
  for (const { team, cost } of plain) {
    const charged = Number(teams.find(({ name }) => name === team)?.total);
    invariant(Math.abs(charged - cost) < 0.02, `the plain query gives ${team} ${cost}, not ${charged}`);
  }
}

try {
  const targets: Target[] = [
    ...(await againstFloor(4000)),
    ...(await againstFloor(10_000)),
    await amongOtherRows(),
    ["A close with 2,000 teams: times that with 200", (await secondsToClose(2000)) / (await secondsToClose(200)), 11],
  ];
  const verdicts = targets.map(([name, value, most]) => [
    name,
    value.toFixed(2),
    String(most),
    value <= most ? "met" : "MISSED",
  ]);
  console.log(`Node ${process.version}, ${availableParallelism()} × ${cpus()[0]?.model}\n`);
  console.log(
    [...alignColumns(rows), "", ...alignColumns([["Target", "Measured", "At most", ""], ...verdicts])].join("\n"),
  );
  if (targets.some(([, value, most]) => value > most)) process.exitCode = 1;
} finally {
  if (!kept) rmSync(root, { recursive: true });
}
