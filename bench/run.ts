// Measures `reconcile` on seeded months, beside two baselines: `npm run bench [-- FOLDER]`. A folder keeps the generated
// exports for the next run. It exits with 1 if a target is missed.
import { existsSync, readdirSync, renameSync, rmSync } from "node:fs";
import { availableParallelism, cpus } from "node:os";
import { join } from "node:path";
import { temporaryFolder } from "../lib/adapters/local/temporary.js";
import { invariant } from "../lib/core/errors.js";
import type { Statement } from "../lib/domain/statement/statement.js";
import { alignColumns } from "../lib/render/columns.js";
import { DAYS, MONTH, writeBill, writeExports } from "./fleet.js";
import { type Measured, measure } from "./measure.js";

const [kept] = process.argv.slice(2);
const root = kept ?? (await temporaryFolder());
const rows = [["GPUs", "Run", "Seconds", "CPU seconds", "Peak MB"]];

async function month(gpus: number) {
  const path = (name: string): string => join(root, String(gpus), name);
  const [exports, cur, store] = [path("exports"), path("cur"), path("store")];
  const record = async (name: string, run: Promise<Measured>): Promise<Measured> => {
    const { seconds, cpuSeconds, peakMb } = await run;
    rows.push([String(gpus), name, seconds.toFixed(1), cpuSeconds.toFixed(1), String(peakMb)]);
    console.error(rows.at(-1)?.join("  "));
    return run;
  };
  const flags = ["--month", MONTH, "--cur", cur, "--exports", exports, "--store", store, "--json"];
  const reconcile = (): Promise<Measured> => measure(["dist/bin/gpuledger.js", "reconcile", ...flags]);
  const cold = (): Promise<Measured> => {
    rmSync(store, { recursive: true, force: true });
    return reconcile();
  };
  const moveLastDay = (from: string, to: string): void => {
    for (const cluster of readdirSync(exports)) renameSync(join(exports, cluster, from), join(exports, cluster, to));
  };

  if (!existsSync(exports)) {
    writeExports(path("partial"), gpus, DAYS);
    renameSync(path("partial"), exports);
  }
  await writeBill(cur, gpus, { days: DAYS });
  const floor = await record("Floor", measure(["--import=tsx", "bench/floor.ts", exports]));
  const plain = await record("Plain DuckDB query", measure(["--import=tsx", "bench/plain-sql.ts", exports, cur]));
  const whole = await record("reconcile, cold", cold());
  requireAgreement(JSON.parse(whole.stdout), JSON.parse(plain.stdout));

  moveLastDay(`date=${MONTH}-${DAYS}`, "later");
  await writeBill(cur, gpus, { days: DAYS - 1 });
  await reconcile();
  moveLastDay("later", `date=${MONTH}-${DAYS}`);
  await writeBill(cur, gpus, { days: DAYS });
  const rerun = await record("reconcile, one new day", reconcile());

  const amongOthers = async (millions: number): Promise<Measured> => {
    await writeBill(cur, gpus, { days: DAYS, otherRows: millions * 1e6 });
    return record(`reconcile, cold, with ${millions} million other rows`, cold());
  };
  return { floor, whole, rerun, amongOthers };
}

function requireAgreement({ teams }: Statement, plain: readonly { team: string; cost: number }[]): void {
  invariant(plain.length === teams.length - 1, "the plain query has other teams");
  for (const { team, cost } of plain) {
    const charged = Number(teams.find(({ name }) => name === team)?.total);
    invariant(Math.abs(charged - cost) < 0.02, `the plain query gives ${team} ${cost}, not ${charged}`);
  }
}

try {
  const small = await month(1000);
  const crowded = await small.amongOthers(10);
  const large = await month(10_000);
  const targets: [string, number, number][] = [
    ["1,000 GPUs: seconds", small.whole.seconds, 60],
    ["1,000 GPUs: MB", small.whole.peakMb, 1000],
    ["10,000 GPUs: times the floor", large.whole.seconds / large.floor.seconds, 3],
    ["10,000 GPUs: times 1,000 GPUs", large.whole.seconds / small.whole.seconds, 11],
    ["10,000 GPUs: MB", large.whole.peakMb, 1500],
    ["One new day: share of the cold run", large.rerun.seconds / large.whole.seconds, 0.2],
    ["10 million other rows: times the memory", crowded.peakMb / small.whole.peakMb, 1.1],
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
