// The keys of the clusters' exports.

import { type Day, formatTime, HOUR, type Instant, parseTime } from "../core/time.js";
import { EXPORT_KINDS, type ExportKind, type ExportName } from "../domain/usage/records.js";
import type { ObjectStore } from "./object-store.js";

export function clusterPrefix(cluster: string): string {
  return `cluster=${cluster}/`;
}

export function dayPrefix(cluster: string, day: Day): string {
  return `${clusterPrefix(cluster)}date=${day}/`;
}

export function exportKey(cluster: string, hour: Instant, kind: ExportKind): string {
  const time = formatTime(hour);
  return `${dayPrefix(cluster, time.slice(0, 10))}hour=${time.slice(11, 13)}/${kind}.jsonl.gz`;
}

/** The cluster that a top-level folder of the exports holds. */
export function clusterOfFolder(folder: string): string | undefined {
  return /^cluster=(.+)$/.exec(folder)?.[1];
}

const KEY = /^cluster=([^/]+)\/date=(\d{4}-\d\d-\d\d)\/hour=([01]?\d|2[0-3])\/(\w+)\.(jsonl|csv)(?:\.gz)?$/i;

/** Undefined for a file that is not an export. */
export function parseExportKey(key: string): ExportName | undefined {
  const [, cluster, day = "", hour, name, format] = KEY.exec(key) ?? [];
  const kind = EXPORT_KINDS.find((each) => each === name?.toLowerCase());
  const midnight = parseTime(day);
  if (cluster === undefined || kind === undefined || midnight === undefined) return undefined;
  return { cluster, hour: midnight + Number(hour) * HOUR, kind, isCsv: format?.toLowerCase() === "csv" };
}

/** The days for which a cluster has a folder of exports. */
export async function exportedDays(exports: ObjectStore, cluster: string): Promise<Day[]> {
  return (await exports.folders(clusterPrefix(cluster))).flatMap(
    (name) => /^date=(\d{4}-\d\d-\d\d)$/.exec(name)?.[1] ?? [],
  );
}
