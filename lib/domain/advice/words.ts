import { counted } from "../../core/words.js";
import type { WorkloadName } from "./advice.js";

/** `30 hours`, `12.5 days` */
export function lasting(hours: number): string {
  return hours < 48 ? counted(hours, "hour") : counted(hours / 24, "day");
}

export function nameOf({ namespace, workload }: WorkloadName): string {
  return `${workload} in ${namespace}`;
}
