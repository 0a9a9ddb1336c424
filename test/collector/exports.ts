import { existsSync, mkdtempSync, readFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { formatTime, startOf } from "../../lib/core/time.js";
import { exportKey } from "../../lib/store/export-keys.js";

export const GPU = "nvidia.com/gpu";

/** A time on 5 October 2026, written `10:30` or `10:30:15`. */
export function at(clock: string): number {
  const [hours = 0, minutes = 0, seconds = 0] = clock.split(":").map(Number);
  return startOf("2026-10-05") + hours * 3600 + minutes * 60 + seconds;
}

export function iso(clock: string): string {
  return formatTime(at(clock));
}

/** `10:00-10:30`, with seconds only where there are some. */
export function span({ start, end }: { start: string | number; end: string | number }): string {
  const clock = (time: string | number) => (typeof time === "number" ? formatTime(time) : time).slice(11, 19);
  return [start, end].map((time) => clock(time).replace(/:00$/, "")).join("-");
}

export function scratch(): string {
  return mkdtempSync(join(tmpdir(), "gpuledger-collect-"));
}

/** The records of each file of an exported hour; undefined for a file that is not there. */
export function exported(folder: string, cluster: string, clock: string) {
  const read = (kind: Parameters<typeof exportKey>[2]) => {
    const path = join(folder, exportKey(cluster, at(clock), kind));
    if (!existsSync(path)) return undefined;
    const lines = gunzipSync(readFileSync(path)).toString().split("\n");
    return lines.filter(Boolean).map((line) => JSON.parse(line));
  };
  return { nodes: read("nodes"), pods: read("pods"), dcgm: read("dcgm"), quotas: read("quotas") };
}
