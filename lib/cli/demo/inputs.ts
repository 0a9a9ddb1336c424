import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { gzipSync } from "node:zlib";
import { stringify } from "csv-stringify/sync";
import { covers } from "../../collector/intervals.js";
import { addMonths, daysOf, HOUR, type Month, monthInterval } from "../../core/time.js";
import { EXPORT_KINDS } from "../../domain/usage/records.js";
import { exportKey } from "../../store/export-keys.js";
import { blockFeeRow, costExplorerResponse, type ReportRow, reportRows } from "./bill.js";
import { exportRecords } from "./exports.js";
import { EXPORT_GAP, fleetAt, MONTH } from "./fleet.js";
import { DEMO_POLICY } from "./policy.js";
import { seededRandom } from "./random.js";
import { CLUSTERS } from "./scene.js";

/** The paths to give `reconcile`. */
export type DemoInputs = Readonly<ReturnType<typeof demoInputsIn>>;

export function writeFile(path: string, content: Uint8Array | string): string {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, content);
  return path;
}

function gzipLines(records: readonly object[]): Uint8Array {
  return gzipSync(records.map((record) => `${JSON.stringify(record)}\n`).join(""), { level: 1 });
}

export function demoInputsIn(folder: string) {
  return {
    cur: join(folder, "cur"),
    exports: join(folder, "exports"),
    policy: join(folder, "policy.yaml"),
    units: join(folder, "units.csv"),
    costExplorer: join(folder, "cost-explorer.json"),
  };
}

/** Writes a synthetic month as the files that AWS and the clusters would. It is the same every time. */
export function writeDemoInputs({ cur, exports, policy, units, costExplorer }: DemoInputs): void {
  const random = seededRandom(2026);
  const rows: ReportRow[] = [];
  const { start, end } = monthInterval(MONTH);
  for (let hour = start; hour < end; hour += HOUR) {
    const fleet = fleetAt(hour);
    rows.push(...reportRows(hour, fleet.nodes, random));
    for (const cluster of CLUSTERS) {
      if (cluster === "serving" && covers(EXPORT_GAP, hour)) continue;
      const records = exportRecords(hour, cluster, fleet, random);
      for (const kind of EXPORT_KINDS)
        writeFile(join(exports, exportKey(cluster, hour, kind)), gzipLines(records[kind]));
    }
  }
  const report = (month: Month, some: ReportRow[]): string =>
    writeFile(join(cur, `data/BILLING_PERIOD=${month}/gpu-00001.csv.gz`), gzipSync(stringify(some, { header: true })));
  report(addMonths(MONTH, -1), [blockFeeRow()]);
  report(MONTH, rows);
  writeFile(policy, DEMO_POLICY);
  writeFile(units, unitsCsv(random));
  writeFile(costExplorer, JSON.stringify(costExplorerResponse(rows), null, 2));
}

function unitsCsv(random: () => number): string {
  const about = (count: number): number => Math.round(count * (0.85 + 0.3 * random()));
  const rows = daysOf(MONTH).flatMap((date) => [
    { date, product: "search-api", team: "search", metric: "requests", quantity: about(1.4e6) },
    { date, product: "chat", team: "assistant", metric: "tokens", quantity: about(3.6e8) },
  ]);
  return stringify(rows, { header: true });
}
