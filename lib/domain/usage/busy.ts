// Decides what it means for a device to be idle, and how utilization is added up. Only the thresholds vary by use.

import { groupBy, keyOf, ratio } from "../../core/collections.js";
import type { DcgmRecord } from "./records.js";

/** That of the busiest engine, from 0 to 1. `gpu_util` misses video work, and under MIG is absent or a false zero. */
export function utilizationOf(row: DcgmRecord, underMig: boolean): number | null {
  const compute = underMig || row.migId !== null ? row.grEngineActive : row.gpuUtil === null ? null : row.gpuUtil / 100;
  const video = Math.max(row.encUtil ?? 0, row.decUtil ?? 0) / 100;
  // Quiet video engines say nothing of the rest of the card.
  return video > 0 ? Math.max(compute ?? 0, video) : compute;
}

/** A device in one window, with its busiest signal. It is idle only if that is low: all signals must agree. */
export interface DeviceWindow {
  readonly row: DcgmRecord;
  /** From 0 to 1. */
  readonly activity: number;
}

/** The windows of each device. A row with no signal is left out, since it shows neither work nor idleness. */
export function deviceWindows(
  rows: readonly DcgmRecord[],
  underMig: boolean,
): Map<string, [DeviceWindow, ...DeviceWindow[]]> {
  const windows = rows.map((row) => {
    const activity = Math.max(utilizationOf(row, underMig) ?? -1, row.grEngineActive ?? -1, row.smActive ?? -1);
    return { row, activity };
  });
  const deviceOf = ({ row }: DeviceWindow): string =>
    row.migId === null ? (row.uuid ?? "") : keyOf(row.uuid, row.migId);
  return groupBy(
    windows.filter(({ activity }) => activity >= 0),
    deviceOf,
  );
}

export function isIdle(activity: number, belowPercent: number): boolean {
  return activity < belowPercent / 100;
}

/** Card time held, the part of it that has a reading, and that part × its utilization. */
export interface BusyTime {
  gpuSeconds: number;
  readSeconds: number;
  usedSeconds: number;
}

export function noBusyTime(): BusyTime {
  return { gpuSeconds: 0, readSeconds: 0, usedSeconds: 0 };
}

export function addHolding(time: BusyTime, gpuSeconds: number, utilization: number | null): void {
  time.gpuSeconds += gpuSeconds;
  if (utilization === null) return;
  time.readSeconds += gpuSeconds;
  time.usedSeconds += gpuSeconds * utilization;
}

export function addBusyTime(time: BusyTime, more: BusyTime): BusyTime {
  time.gpuSeconds += more.gpuSeconds;
  time.readSeconds += more.readSeconds;
  time.usedSeconds += more.usedSeconds;
  return time;
}

/** Weighted by card time, from 0 to 1; null where there is no reading. */
export function meanUtilization({ usedSeconds, readSeconds }: BusyTime): number | null {
  return ratio(usedSeconds, readSeconds);
}
