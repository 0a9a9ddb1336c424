// The keys of the clusters' exports.

import { type Day, formatTime, HOUR, type Instant, parseTime } from "../core/time.js";
import { EXPORT_KINDS, type ExportKind, type ExportName } from "../domain/usage/records.js";
import { CannotOpen, type ObjectStore } from "./object-store.js";

export function clusterPrefix(cluster: string): string {
  return `cluster=${cluster}/`;
}

export function dayPrefix(cluster: string, day: Day): string {
  return `${clusterPrefix(cluster)}date=${day}/`;
}

export function hourPrefix(cluster: string, hour: Instant): string {
  const time = formatTime(hour);
  return `${dayPrefix(cluster, time.slice(0, 10))}hour=${time.slice(11, 13)}/`;
}

export function exportKey(cluster: string, hour: Instant, kind: ExportKind): string {
  return `${hourPrefix(cluster, hour)}${kind}.jsonl.gz`;
}

export function unitsKey(cluster: string, hour: Instant): string {
  return `${hourPrefix(cluster, hour)}units.csv.gz`;
}

/** The cluster whose collector wrote a units file, by the file's key or place. */
export function clusterOfUnits(place: string): string | undefined {
  return /cluster=([^/\\]+)[/\\]date=[\d-]+[/\\]hour=\d+[/\\]units\.csv(\.gz)?$/.exec(place)?.[1];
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

/** The days for which a cluster has a folder of exports, in order. One whose own folder cannot be opened has none. */
export async function exportedDays(exports: ObjectStore, cluster: string): Promise<Day[]> {
  const folders = await exports.folders(clusterPrefix(cluster)).catch((error: unknown) => {
    if (error instanceof CannotOpen) return [];
    throw error;
  });
  return folders.flatMap((name) => /^date=(\d{4}-\d\d-\d\d)$/.exec(name)?.[1] ?? []).filter(parseTime);
}
