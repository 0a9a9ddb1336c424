// Decides which pods were idle in an hour, and which workloads were light all day.

import { total } from "../../core/collections.js";
import { HOUR, overlapSeconds } from "../../core/time.js";
import { GIB } from "../ledger/rules/host-share.js";
import type { Policy } from "../policy/schema.js";
import { type DeviceWindow, deviceWindows, isIdle } from "../usage/busy.js";
import type { Readings } from "../usage/readings.js";
import { addAt, type Footprint, hourlyZeros, type WorkloadDay } from "./day-evidence.js";
import type { PodSlot } from "./pod-slots.js";
import { roleReader } from "./purpose.js";

/** A workload that keeps more of a card busy than this can neither share the card nor move to a slower one. */
const LIGHT_UTILIZATION = 0.5;

/** Follows every workload through the day, and keeps the detail of those that advice might concern. */
export class FootprintRecorder {
  readonly #roleOf;
  readonly #idleBelow: number;
  readonly #lastHours = new Map<WorkloadDay, number>();

  constructor(policy: Policy) {
    this.#roleOf = roleReader(policy);
    this.#idleBelow = policy.advice.idleBelow;
  }

  /** @param slots All those of one node. */
  add(hourOfDay: number, slots: readonly PodSlot[], readings: Readings): void {
    const idle = slots.map((slot) => this.#isIdle(slot, readings));
    const allIdle = !idle.includes(false);
    for (const [index, slot] of slots.entries()) {
      const { node, utilization } = slot.line;
      const footprint = this.#footprintOf(slot, hourOfDay);
      raisePeaks(footprint, slot);
      if (utilization === null || slot.size !== footprint.size || slot.end - slot.start < HOUR) {
        footprint.otherPods = true;
        continue;
      }
      addAt(footprint.pods, hourOfDay, 1);
      if (idle[index]) addAt(footprint.idle, hourOfDay, 1);
      if (allIdle && node && footprint.idleNodes.at(-1) !== node) footprint.idleNodes.push(node);
    }
  }

  /** Drops the footprints of busy workloads, which are most of a healthy fleet's. */
  finish(): void {
    for (const workload of this.#lastHours.keys()) {
      const { footprint, use } = workload;
      if (!footprint) continue;
      const light = use.readSeconds > 0 && footprint.peakUtilization <= LIGHT_UTILIZATION && footprint.cards < 1.001;
      if (!light && !footprint.idle.some((pods) => pods > 0)) workload.footprint = null;
    }
  }

  #footprintOf({ workload, pod, size }: PodSlot, hourOfDay: number): Footprint {
    workload.role ??= this.#roleOf(workload.workload, pod);
    workload.footprint ??= emptyFootprint(size);
    const { footprint } = workload;
    if (this.#lastHours.get(workload) !== hourOfDay) {
      this.#lastHours.set(workload, hourOfDay);
      footprint.idleNodes.length = 0;
      footprint.otherPods = false;
    }
    return footprint;
  }

  /** A pod that works on one card of eight has a low mean. So every one of its cards must have an idle reading. */
  #isIdle({ line, pod, end, cards }: PodSlot, readings: Readings): boolean {
    if (line.utilization === null || !isIdle(line.utilization, this.#idleBelow)) return false;
    const stay = { ...pod, end };
    const seconds = ({ row }: DeviceWindow): number => overlapSeconds(row, stay);
    const activities = [...deviceWindows(readings.rowsOf(stay), line.sharing === "mig").values()].map(
      (windows) => total(windows, (each) => each.activity * seconds(each)) / total(windows, seconds),
    );
    return activities.length >= Math.round(cards) && activities.every((each) => isIdle(each, this.#idleBelow));
  }
}

function raisePeaks(footprint: Footprint, { line, pod, cards, host }: PodSlot): void {
  footprint.cards = Math.max(footprint.cards, cards);
  footprint.host = Math.max(footprint.host, host);
  footprint.vcpus = Math.max(footprint.vcpus, pod.requests.cpu ?? 0);
  footprint.memoryGib = Math.max(footprint.memoryGib, (pod.requests.memory ?? 0) / GIB);
  footprint.peakUtilization = Math.max(footprint.peakUtilization, line.utilization ?? 0);
  footprint.peakMemoryMib = Math.max(footprint.peakMemoryMib, line.memoryUsedMib ?? 0);
  footprint.deviceMemoryMib ??= line.memoryTotalMib;
}

function emptyFootprint(size: number): Footprint {
  return {
    size,
    cards: 0,
    host: 0,
    vcpus: 0,
    memoryGib: 0,
    peakUtilization: 0,
    peakMemoryMib: 0,
    deviceMemoryMib: null,
    otherPods: false,
    pods: hourlyZeros(),
    idle: hourlyZeros(),
    idleNodes: [],
  };
}
