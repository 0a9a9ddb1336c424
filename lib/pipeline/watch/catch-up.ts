import { groupBy, total } from "../../core/collections.js";
import { printable } from "../../core/input/text.js";
import { DAY, dayOf, HOUR, hourStart, type Instant } from "../../core/time.js";
import {
  addExportedHour,
  type ClusterHistory,
  emptyHistory,
  HISTORY_DAYS,
} from "../../domain/alerts/history/cluster.js";
import type { FleetRules } from "../../domain/alerts/history/fleet-hour.js";
import { type ClusterHour, LATE_SECONDS } from "../../domain/usage/cluster-hour.js";
import { exportedDays } from "../../store/export-keys.js";
import { exportingClusters, listExports, readHours } from "../../store/exports.js";
import type { ObjectStore } from "../../store/object-store.js";

export interface Reading {
  readonly exports: ObjectStore;
  readonly rules: FleetRules;
  readonly now: Instant;
  /** Called after each hour, with the histories so far and the size of its files. False stops the reading. */
  goOn(settled: readonly ClusterHistory[], bytes: number): Promise<boolean>;
}

export interface CaughtUp {
  /** To be stored: each cluster up to its first hour that may yet arrive or change. */
  readonly settled: ClusterHistory[];
  /** To be judged: each cluster with all that it has exported. Null if the reading was stopped. */
  readonly current: ClusterHistory[] | null;
}

/** Reads the hours that each cluster's history lacks, one at a time. It changes the histories that it is given. */
export async function catchUp(known: readonly ClusterHistory[], reading: Reading): Promise<CaughtUp> {
  const oldest = Math.max(hourStart(reading.now) - HISTORY_DAYS * DAY, reading.rules.policy.startDate ?? 0);
  // A cluster that has been silent for the whole of the history is retired.
  const histories = new Map(known.filter(({ read }) => read > oldest).map((each) => [each.name, each]));
  const tails = new Map<string, ClusterHistory>();
  for (const folder of await exportingClusters(reading.exports)) {
    const name = printable(folder);
    const history = histories.get(name) ?? emptyHistory(name);
    for await (const { exported, bytes } of newHours(reading, folder, Math.max(oldest, history.read))) {
      histories.set(name, history);
      if (!tails.has(name) && isAwaited(history, exported, reading.now)) tails.set(name, structuredClone(history));
      addExportedHour(tails.get(name) ?? history, exported, reading.rules);
      const settled = [...histories.values()];
      if (!(await reading.goOn(settled, bytes))) return { settled, current: null };
    }
  }
  const settled = [...histories.values()];
  return { settled, current: settled.map((history) => tails.get(history.name) ?? history) };
}

/** Whether this hour is not whole, or follows a missing one, and is recent enough for the rest to be on its way. */
function isAwaited({ read, hasReadings }: ClusterHistory, exported: ClusterHour, now: Instant): boolean {
  const { hour, observed, problems, readings } = exported;
  const lacksReadings = readings.rows.length === 0 && (hasReadings || read === 0);
  if (!observed || problems.length > 0 || lacksReadings) return now < hour + HOUR + LATE_SECONDS;
  return read > 0 && read < hour && now < hour + LATE_SECONDS;
}

async function* newHours(
  { exports, now }: Reading,
  folder: string,
  from: Instant,
): AsyncGenerator<{ exported: ClusterHour; bytes: number }> {
  const days = (await exportedDays(exports, folder)).filter((day) => dayOf(from) <= day && day <= dayOf(now));
  for (const day of days) {
    const listed = await listExports(exports, [folder], day);
    const files = listed.filter(({ hour, kind }) => hour >= from && hour + HOUR <= now && kind !== "quotas");
    const byHour = groupBy(files, (file) => file.hour);
    if (files.length === 0) continue;
    for await (const { hour, parse } of readHours(exports, day, files)) {
      for (const exported of parse()) yield { exported, bytes: total(byHour.get(hour) ?? [], (file) => file.size) };
    }
  }
}
