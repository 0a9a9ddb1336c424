import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { gzipSync } from "node:zlib";
import { stringify } from "csv-stringify/sync";
import { covers } from "../../collector/intervals.js";
import { daysOf, HOUR, hoursOfDay, type Month, monthInterval } from "../../core/time.js";
import { EXPORT_KINDS } from "../../domain/usage/records.js";
import { exportKey } from "../../store/export-keys.js";
import { blockFeeRow, costExplorerResponse, type ReportRow, reportRows, revised } from "./bill.js";
import { exportRecords } from "./exports.js";
import { EARLIER_MONTHS, EXPORT_GAP, fleetAt, MONTH, RESTATED } from "./fleet.js";
import { hostedModelRows } from "./hosted-models.js";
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

/** The report as AWS first issued it, before it revised a closed month. */
export function firstReportOf({ cur }: DemoInputs): string {
  return `${cur}-before-revision`;
}

/** Writes a synthetic quarter as the files that AWS and the clusters would. It is the same every time. */
export function writeDemoInputs(inputs: DemoInputs): void {
  const { cur, exports, policy, units, costExplorer } = inputs;
  const random = seededRandom(2026);
  const report = (folder: string, month: Month, rows: ReportRow[]): string =>
    writeFile(
      join(folder, `data/BILLING_PERIOD=${month}/gpu-00001.csv.gz`),
      gzipSync(stringify(rows, { header: true })),
    );
  for (const month of [MONTH, ...EARLIER_MONTHS]) {
    const rows = writeMonth(exports, month, random);
    if (month === MONTH) writeFile(costExplorer, JSON.stringify(costExplorerResponse(rows), null, 2));
    if (month === RESTATED) report(firstReportOf(inputs), month, [blockFeeRow(), ...rows]);
    report(cur, month, month === RESTATED ? [blockFeeRow(), ...rows.map(revised)] : rows);
  }
  writeFile(policy, DEMO_POLICY);
  writeFile(units, unitsCsv(random));
}

/** Writes a month's exports, and returns the rows of its bill. */
function writeMonth(exports: string, month: Month, random: () => number): ReportRow[] {
  const rows: ReportRow[] = [];
  const { start, end } = monthInterval(month);
  const clusters = month === MONTH ? CLUSTERS : (["serving"] as const);
  let next = fleetAt(start);
  for (let hour = start; hour < end; hour += HOUR) {
    const fleet = next;
    next = fleetAt(hour + HOUR);
    if (fleet.nodes.length === 0) continue;
    rows.push(...reportRows(hour, fleet.nodes, random), ...hostedModelRows(fleet));
    for (const cluster of clusters) {
      if (cluster === "serving" && covers(EXPORT_GAP, hour)) continue;
      const records = exportRecords(cluster, fleet, next.pods, random);
      for (const kind of EXPORT_KINDS)
        writeFile(join(exports, exportKey(cluster, hour, kind)), gzipLines(records[kind]));
    }
  }
  return rows;
}

function unitsCsv(random: () => number): string {
  const rows = [...EARLIER_MONTHS, MONTH].flatMap(daysOf).flatMap((date) => {
    const hoursServed = hoursOfDay(date).filter((hour) => fleetAt(hour).nodes.length > 0).length;
    const about = (perDay: number): number => Math.round(perDay * (hoursServed / 24) * (0.85 + 0.3 * random()));
    return [
      { date, product: "search-api", team: "search", metric: "requests", quantity: about(1.4e6) },
      { date, product: "chat", team: "assistant", metric: "tokens", quantity: about(3.6e8) },
    ];
  });
  return stringify(rows, { header: true });
}
