// Decides how much of its node a pod takes up.

import { total } from "../../core/collections.js";
import type { Interval } from "../../core/time.js";
import type { Held } from "../ledger/hour-ledger.js";
import type { LedgerLine } from "../ledger/line.js";
import { gpuResource } from "../usage/devices.js";
import type { ListedNode, Stay } from "../usage/nodes.js";
import type { PodRecord } from "../usage/records.js";
import { PARTS_OF_A_NODE, type WorkloadDay } from "./day-evidence.js";

/** A size that does not come from a count of devices is rounded up to this, so that a pool has few distinct sizes. */
const SIZE_STEP = PARTS_OF_A_NODE / 96;

/** A `gpu` line, and the workload that it was added to. */
export interface HeldLine extends Omit<Held, "pod"> {
  readonly workload: WorkloadDay;
}

/** The room that a pod takes on its node. */
export interface PodSlot extends Omit<HeldLine, "placement">, Interval {
  readonly pod: PodRecord;
  readonly cards: number;
  /** What a quota on whole or shared GPUs counts. */
  readonly quotaGpus: number;
  /** The largest share that it takes of any of the node's resources, as the scheduler sees it. */
  readonly size: number;
  readonly host: number;
}

/** A node's lines come in the order of its stays, so one pass pairs them. */
export function slotsOn({ stays }: ListedNode, nodeCards: number, held: readonly HeldLine[]): PodSlot[] {
  const slots: PodSlot[] = [];
  let first = 0;
  for (const each of held) {
    while (first < stays.length && !isStayOf(stays[first], each.line)) first++;
    const stay = stays[first];
    if (!stay) break;
    let last = first;
    while (isStayOf(stays[last + 1], each.line)) last++;
    slots.push(slotOf(each, stay, stays[last]?.pod.end ?? stay.pod.end, nodeCards));
  }
  return slots;
}

function isStayOf(stay: Stay | undefined, line: LedgerLine): boolean {
  return stay?.pod.pod === line.pod && stay.pod.uid === line.podUid && stay.pod.namespace === line.namespace;
}

function slotOf({ line, rows, workload }: HeldLine, { pod, record }: Stay, end: number, nodeCards: number): PodSlot {
  const cards = line.gpuSeconds / (end - pod.start);
  let [devices, host, requested] = [0, 0, 0];
  for (const name in pod.requests) {
    const [asked, offered] = [pod.requests[name] ?? 0, record.capacity[name]];
    const share = offered ? asked / offered : 0;
    if (name === "cpu" || name === "memory") {
      host = Math.max(host, share);
      continue;
    }
    const resource = gpuResource(name);
    if (resource) devices = Math.max(devices, share);
    if (resource?.slices === null) requested += asked;
  }
  const exact = inParts(devices);
  const other = inParts(Math.max(host, cards / nodeCards));
  const size = Math.min(PARTS_OF_A_NODE, other > exact ? roundUp(other, SIZE_STEP) : exact);
  const quotaGpus = pod.gpus === null ? requested : Math.max(requested, cards);
  return { line, rows, workload, pod, start: pod.start, end, cards, quotaGpus, size, host: inParts(host) };
}

function inParts(shareOfNode: number): number {
  return roundUp(shareOfNode * PARTS_OF_A_NODE, 1);
}

function roundUp(quantity: number, step: number): number {
  return Math.max(0, Math.ceil(quantity / step - 1e-6)) * step;
}

/** The stays that overlap at the instant when their sizes add up to most. Two jobs in a row need only one card. */
export function atBusiest<T extends Interval>(stays: readonly T[], sizeOf: (stay: T) => number): readonly T[] {
  const latestStart = stays.reduce((latest, { start }) => Math.max(latest, start), 0);
  if (stays.every(({ end }) => end > latestStart)) return stays;
  const changes = stays.flatMap((stay) => [
    { instant: stay.start, change: sizeOf(stay) },
    { instant: stay.end, change: -sizeOf(stay) },
  ]);
  let [held, most, busiest] = [0, 0, 0];
  for (const { instant, change } of changes.sort((a, b) => a.instant - b.instant || a.change - b.change)) {
    held += change;
    if (held > most) [most, busiest] = [held, instant];
  }
  return stays.filter(({ start, end }) => start <= busiest && busiest < end);
}

export function peakQuotaGpus(slots: readonly PodSlot[]): number {
  const gpus = (slot: PodSlot): number => slot.quotaGpus;
  return total(atBusiest(slots, gpus), gpus);
}
