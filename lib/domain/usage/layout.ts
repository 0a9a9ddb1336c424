import { type Day, formatTime, HOUR, type Instant, parseTime } from "../../core/time.js";

export const EXPORT_KINDS = ["nodes", "pods", "dcgm", "quotas"] as const;
export type ExportKind = (typeof EXPORT_KINDS)[number];

export interface ExportName {
  readonly cluster: string;
  readonly hour: Instant;
  readonly kind: ExportKind;
  readonly isCsv: boolean;
}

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
