import { counted, listedBriefly } from "../../core/words.js";
import type { WorkloadName } from "./advice.js";

export { clockTime } from "../activity/schedule.js";

/** `30 hours`, `12.5 days` */
export function hoursOrDays(hours: number): string {
  return hours < 48 ? counted(hours, "hour") : counted(hours / 24, "day");
}

export function workloadTitle({ namespace, workload }: WorkloadName): string {
  return `${workload} in ${namespace}`;
}

/** `a, b and c`, each name once. */
export function listedOnce(names: readonly string[]): string {
  return listedBriefly([...new Set(names)]);
}
