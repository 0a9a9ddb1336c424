// Decides which pods were idle in an hour, and which workloads were light all day.

import { entry, keyOf, total, zip } from "../../core/collections.js";
import { HOUR, overlapSeconds } from "../../core/time.js";
import { GIB } from "../ledger/rules/host-share.js";
import type { Policy } from "../policy/schema.js";
import { type DeviceWindow, deviceWindows, isIdle, meanUtilization } from "../usage/busy.js";
import type { PodRecord } from "../usage/records.js";
import { addAt, type Footprint, hourlyZeros, type IdlePod, type WorkloadDay } from "./day-evidence.js";
import type { PodSlot } from "./pod-slots.js";
import { isService, RoleReader } from "./purpose.js";

/** A workload that keeps more of a card busy than this can neither share the card nor move to a slower one. */
export const LIGHT_UTILIZATION = 0.5;

/** What a pod did in an hour. */
interface Work {
  /** The mean of its busiest card's busiest signal, from 0 to 1. */
  readonly activity: number;
  readonly idle: boolean;
  readonly video: boolean;
}

/** Follows every workload through the day, and keeps the detail of those that advice might concern. */
export class FootprintRecorder {
  readonly #roles: RoleReader;
  readonly #idleBelow: number;
  readonly #lastHours = new Map<WorkloadDay, number>();
  readonly #idlePods = new Map<Footprint, Map<string, IdlePod>>();

  constructor(policy: Policy) {
    this.#roles = new RoleReader(policy);
    this.#idleBelow = policy.advice.idleBelow;
  }

  /** @param slots All those of one node. */
  add(hourOfDay: number, slots: readonly PodSlot[]): void {
    const work = slots.map((slot) => this.#workOf(slot));
    const allIdle = work.every((each) => each.idle);
    for (const [slot, { activity, idle, video }] of zip(slots, work)) {
      const { node, utilization } = slot.line;
      const footprint = this.#footprintOf(slot, hourOfDay);
      raisePeaks(footprint, slot, activity);
      if (video) footprint.video = true;
      if (footprint.load) addAt(footprint.load, hourOfDay, (activity * (slot.end - slot.start)) / HOUR);
      if (utilization === null || slot.size !== footprint.size || slot.end - slot.start < HOUR) {
        footprint.otherPods = true;
        continue;
      }
      addAt(footprint.pods, hourOfDay, 1);
      if (!idle) continue;
      addAt(footprint.idle, hourOfDay, 1);
      const idlePod = this.#idlePodOf(footprint, slot.pod);
      idlePod.hours |= 1 << hourOfDay;
      if (!allIdle) continue;
      idlePod.nodeHours |= 1 << hourOfDay;
      if (node && footprint.idleNodes.at(-1) !== node) footprint.idleNodes.push(node);
    }
  }

  /** Drops the footprints of busy workloads, which are most of a healthy fleet's. */
  finish(): void {
    for (const [footprint, pods] of this.#idlePods) footprint.idlePods = [...pods.values()];
    for (const workload of this.#lastHours.keys()) {
      const { footprint, use } = workload;
      if (!footprint) continue;
      const light = use.readSeconds > 0 && footprint.peakUtilization <= LIGHT_UTILIZATION && footprint.cards < 1.001;
      // One busy replica does not make a service busy.
      const lightService = footprint.load !== undefined && (meanUtilization(use) ?? 1) <= LIGHT_UTILIZATION;
      if (!light && !lightService && !footprint.idle.some((pods) => pods > 0)) workload.footprint = null;
      footprint.load &&= footprint.load.map((load) => Math.round(load * 1e4) / 1e4);
    }
  }

  #footprintOf({ workload, pod, size }: PodSlot, hourOfDay: number): Footprint {
    workload.role ??= this.#roles.of(workload.workload, pod);
    workload.footprint ??= emptyFootprint(size, isService(workload));
    const { footprint } = workload;
    if (this.#lastHours.get(workload) !== hourOfDay) {
      this.#lastHours.set(workload, hourOfDay);
      footprint.idleNodes.length = 0;
      footprint.otherPods = false;
    }
    return footprint;
  }

  #idlePodOf(footprint: Footprint, { pod, node }: PodRecord): IdlePod {
    const known = entry(this.#idlePods, footprint, () => new Map<string, IdlePod>());
    return entry(known, keyOf(pod, node), () => ({ pod, node, hours: 0, nodeHours: 0 }));
  }

  /** A pod that works on one card of eight has a low mean. So every one of its cards must have an idle reading. */
  #workOf(slot: PodSlot): Work {
    const { line, rows, cards } = slot;
    const { utilization } = line;
    if (utilization === null || utilization > Math.max(LIGHT_UTILIZATION, this.#idleBelow / 100))
      return { activity: utilization ?? 0, idle: false, video: false };
    const seconds = ({ row }: DeviceWindow): number => overlapSeconds(row, slot);
    const activities = [...deviceWindows(rows, line.sharing === "mig").values()].map(
      (windows) => total(windows, (each) => each.activity * seconds(each)) / total(windows, seconds),
    );
    const activity = Math.max(utilization, ...activities);
    return {
      activity,
      idle: activities.length >= Math.round(cards) && isIdle(activity, this.#idleBelow),
      video: rows.some((row) => row.encUtil || row.decUtil),
    };
  }
}

function raisePeaks(footprint: Footprint, { line, pod, cards, host }: PodSlot, activity: number): void {
  footprint.cards = Math.max(footprint.cards, cards);
  footprint.host = Math.max(footprint.host, host);
  footprint.vcpus = Math.max(footprint.vcpus, pod.requests.cpu ?? 0);
  footprint.memoryGib = Math.max(footprint.memoryGib, (pod.requests.memory ?? 0) / GIB);
  footprint.peakUtilization = Math.max(footprint.peakUtilization, activity);
  footprint.peakMemoryMib = Math.max(footprint.peakMemoryMib, line.memoryUsedMib ?? 0);
  footprint.deviceMemoryMib ??= line.memoryTotalMib;
}

function emptyFootprint(size: number, hasLoad: boolean): Footprint {
  return {
    size,
    cards: 0,
    host: 0,
    vcpus: 0,
    memoryGib: 0,
    peakUtilization: 0,
    load: hasLoad ? hourlyZeros() : undefined,
    peakMemoryMib: 0,
    deviceMemoryMib: null,
    otherPods: false,
    pods: hourlyZeros(),
    idle: hourlyZeros(),
    idleNodes: [],
  };
}
