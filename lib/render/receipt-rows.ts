import { hoursFigure, hoursInWords } from "../core/devices.js";
import { formatUsd } from "../core/money.js";
import { capitalized, counted, formatNumber, formatPercent, formatRate, listed } from "../core/words.js";
import type { Receipt } from "../domain/explain/receipt.js";

const NOT_REPORTED = "Not reported";
const NAMES_SHOWN = 5;

/** A receipt in words, for the terminal and the portal alike. */
export function receiptRows(receipt: Receipt): [label: string, value: string][] {
  const { outcome, retries, utilization, instanceTypes, ratePerGpuHour: rate } = receipt;
  const names = (all: readonly string[]): string => listed(all, NAMES_SHOWN) || NOT_REPORTED;
  const time = (iso: string): string => iso.replace("T", " ").replace("Z", " UTC");
  const figure = (count: number): string => formatNumber(count, 2);
  const devices = hoursFigure({ gpuHours: receipt.gpus, neuronHours: receipt.neuronDevices }, figure);
  const isMixed = rate === null && receipt.neuronHours !== undefined;
  const pods = receipt.outcomes.map(
    (each) => `${formatNumber(each.pods)} ${each.outcome ?? "with no outcome"} (${formatUsd(each.amount)})`,
  );
  return [
    ["Team", names(receipt.teams)],
    ["User", names(receipt.users)],
    ["Queue", names(receipt.queues)],
    ["From", time(receipt.start)],
    ["Until", time(receipt.end)],
    [
      "GPUs",
      `${devices}${instanceTypes.length > 0 ? ` on ${names(instanceTypes)}` : ""}, on average over the ${counted(receipt.hours, "hour", figure)} that it ran`,
    ],
    ["Held", hoursInWords(receipt, figure) + (isMixed ? "" : ` at ${formatRate(rate)} each`)],
    ["Utilization", utilization === null ? "Not measured" : formatPercent(utilization)],
    ["Outcome", outcome ? capitalized(outcome) : "Still running, or not reported"],
    ["Retries", retries === null ? NOT_REPORTED : counted(retries, "pod", formatNumber)],
    ["Pods", pods.join(", ")],
    ["Total", formatUsd(receipt.total)],
  ];
}
