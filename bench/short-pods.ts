// Measures `watch` on one node with ever more short pods in an hour, as the first part of `npm run bench`.
// It exits with 1 if the time grows faster than the pods do.
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { FolderStore } from "../lib/adapters/local/folder-store.js";
import { inTemporaryFolder } from "../lib/adapters/local/temporary.js";
import { at } from "../lib/core/collections.js";
import { formatTime, HOUR, startOf } from "../lib/core/time.js";
import { EXPORT_KINDS, type ExportKind } from "../lib/domain/usage/records.js";
import { alignColumns } from "../lib/render/columns.js";
import { exportKey } from "../lib/store/export-keys.js";
import { measure } from "./measure.js";

const SIZES = [20_000, 40_000, 80_000, 160_000];
const HOUR_START = startOf("2026-10-01");
const NAMINGS = { "One name": () => "job", "A name each": (index: number) => `job-${index}` };

/** Each pod of one workload holds a card for a second, and leaves it idle. */
function recordsOf(count: number, nameOf: (index: number) => string): Record<ExportKind, object[]> {
  const stays = Array.from({ length: count }, (_, index) => {
    const start = HOUR_START + Math.floor((index * HOUR) / count);
    return { namespace: "ci", pod: nameOf(index), node: "n", start: formatTime(start), end: formatTime(start + 1) };
  });
  return {
    nodes: [{ node: "n", provider_id: "i-1", instance_type: "p5.48xlarge", capacity: { "nvidia.com/gpu": 8 } }],
    pods: stays.map((stay, uid) => ({ ...stay, uid, workload: "Job/ci", requests: { "nvidia.com/gpu": 1 } })),
    dcgm: stays.map((stay, index) => ({ ...stay, uuid: `GPU-${index % 8}`, gpu_util: 0 })),
    quotas: [],
  };
}

function secondsFor(records: Record<ExportKind, object[]>): Promise<number> {
  return inTemporaryFolder(async (root) => {
    const folder = new FolderStore(root);
    for (const kind of EXPORT_KINDS) {
      const text = records[kind].map((record) => `${JSON.stringify(record)}\n`).join("");
      await folder.put(`exports/${exportKey("prod", HOUR_START, kind)}`, gzipSync(text));
    }
    // With no start-up time, every pod's readings count.
    await folder.put("policy.yaml", "alerts: { idleGpu: { startup: 0m } }");
    const flags = ["exports", "store"].flatMap((name) => [`--${name}`, join(root, name)]);
    const when = ["--policy", join(root, "policy.yaml"), "--as-of", formatTime(HOUR_START + 2 * HOUR)];
    return (await measure(["dist/bin/gpuledger.js", "watch", ...flags, ...when])).seconds;
  });
}

const rows = [["Pods", ...SIZES.map(String)]];
for (const [naming, nameOf] of Object.entries(NAMINGS)) {
  const seconds: number[] = [];
  for (const size of SIZES) seconds.push(await secondsFor(recordsOf(size, nameOf)));
  rows.push([naming, ...seconds.map((each) => `${each.toFixed(1)} s`)]);
  const last = SIZES.length - 1;
  if (at(seconds, last) / at(seconds, 0) > (1.25 * at(SIZES, last)) / at(SIZES, 0)) process.exitCode = 1;
}
console.log(alignColumns(rows).join("\n"));
