import { formatNumber } from "../../core/words.js";
import type { WorkloadName } from "./advice.js";

export function figure(quantity: number): string {
  return formatNumber(quantity, quantity < 100 ? 1 : 0);
}

/** `1 node`, `2 nodes` */
export function counted(quantity: number, noun: string): string {
  return `${figure(quantity)} ${noun}${figure(quantity) === "1" ? "" : "s"}`;
}

export function percent(share: number): string {
  return `${figure(share * 100)}%`;
}

/** `30 hours`, `12.5 days` */
export function lasting(hours: number): string {
  return hours < 48 ? counted(hours, "hour") : counted(hours / 24, "day");
}

/** `a, b, c and 4 more` */
export function listed(names: readonly string[], most = 3): string {
  const shown = names.length > most ? [...names.slice(0, most), `${names.length - most} more`] : names;
  return shown.length < 2 ? shown.join("") : `${shown.slice(0, -1).join(", ")} and ${shown.at(-1)}`;
}

export function nameOf({ namespace, workload }: WorkloadName): string {
  return `${workload} in ${namespace}`;
}
