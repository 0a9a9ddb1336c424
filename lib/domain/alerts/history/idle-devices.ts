// Decides since when each held device has been idle, across gaps in the readings and restarts of its pod.

import TinyQueue from "tinyqueue";
import { entry, keyOf } from "../../../core/collections.js";
import { HOUR, type Instant, type Interval, MINUTE, overlapSeconds } from "../../../core/time.js";
import type { AlertSettings } from "../../policy/alerts.js";
import { type DeviceWindow, deviceWindows, isIdle } from "../../usage/busy.js";
import type { PodRecord } from "../../usage/records.js";
import { podKey, workloadOf } from "../../usage/workload.js";
import { type FleetHour, type Submission, submissionOf, type TeamHolding } from "./fleet-hour.js";
import { addTime, type GpuTime, type NodeClassKey } from "./node-class.js";

type Settings = AlertSettings["idleGpu"];

/** The card-seconds in which each holding with a reading was at work, and idle. A new pod's quiet start is neither. */
export type MeasuredUse = ReadonlyMap<TeamHolding, { readonly busy: number; readonly idle: number }>;

/** Time in which a device was measured as idle, with no reading in between that says otherwise. */
export interface IdlePeriod {
  readonly since: Instant;
  until: Instant;
  seconds: number;
  /** Seconds × utilization. */
  used: number;
  readonly time: GpuTime;
}

/** A held device that was idle when last read. When its pod is replaced, the new pod's device takes it over. */
export interface IdleDevice extends Submission {
  readonly namespace: string;
  readonly workload: string;
  team: string;
  pod: string;
  podKey: string;
  device: string;
  shape: NodeClassKey;
  cards: number;
  /** How long its pod was seen for. */
  heldUntil: Instant;
  /** Time with little work and much free memory. */
  empty: IdlePeriod | null;
  /** Time with next to no work, whatever the memory. */
  loaded: IdlePeriod | null;
}

export interface IdleDevices {
  devices: IdleDevice[];
  /** When each pod of the latest hour began, as far as is known. */
  starts: Record<string, Instant>;
}

/** A workload that is away for longer has not restarted, but ended. */
const RESTART_SECONDS = HOUR;

/** A window may close a little before the hour does. */
const READING_SLACK = 10 * MINUTE;

export type IdleReading = { readonly device: IdleDevice; readonly period: IdlePeriod };

/** Whether the device was still held, and read as idle, at the end of the latest hour. */
export function isCurrent({ device, period }: IdleReading, through: Instant): boolean {
  return device.heldUntil >= through - MINUTE && period.until >= through - READING_SLACK && period.until <= through;
}

/** The period that has lasted long enough to count, or the longer of two. */
export function provenIdlePeriod({ empty, loaded }: IdleDevice, settings: Settings): IdlePeriod | undefined {
  const first = empty && empty.seconds >= settings.for ? empty : undefined;
  const second = loaded && loaded.seconds >= settings.loaded.for ? loaded : undefined;
  return first && second && second.since < first.since ? second : (first ?? second);
}

/** Follows each held device through one more hour. */
export function followDevices(state: IdleDevices, fleet: FleetHour, settings: Settings): MeasuredUse {
  const ends = new Map<string, Instant>();
  const starts: IdleDevices["starts"] = {};
  const inOrder = fleet.held.toSorted((a, b) => a.pod.start - b.pod.start);
  for (const { pod } of inOrder) {
    const key = podKey(pod);
    starts[key] ??= (pod.start < fleet.hour + MINUTE ? state.starts[key] : undefined) ?? pod.start;
    ends.set(key, Math.max(ends.get(key) ?? 0, pod.end));
  }
  for (const device of state.devices) device.heldUntil = ends.get(device.podKey) ?? device.heldUntil;

  const followed = new FollowedDevices(state.devices);
  const use = new Map<TeamHolding, { busy: number; idle: number }>();
  for (const held of inOrder) {
    const key = podKey(held.pod);
    const ready = (starts[key] ?? 0) + settings.startup;
    const byDevice = deviceWindows(fleet.readings.rowsOf(held.pod), held.sharing === "mig");
    for (const [name, windows] of byDevice) {
      const device = followed.deviceOf(held, name, ready);
      device.heldUntil = ends.get(key) ?? held.pod.end;
      device.cards = cardsOf(held, byDevice.size);
      const measured = entry(use, held, () => ({ busy: 0, idle: 0 }));
      for (const window of windows) {
        const tests = idleTests(window, settings);
        const seconds = addWindow(
          device,
          window,
          tests,
          { start: Math.max(held.pod.start, ready), end: held.pod.end },
          settings,
        );
        if (tests.empty || tests.loaded) measured.idle += seconds * device.cards;
        else measured.busy += overlapSeconds(window.row, held.pod) * device.cards;
      }
      followed.offer(device);
    }
  }
  state.starts = starts;
  state.devices = followed.idleAndHeldAfter(fleet.hour + HOUR - RESTART_SECONDS);
  return use;
}

type Offer = Pick<IdleDevice, "podKey" | "heldUntil"> & { readonly device: IdleDevice; readonly order: number };

/** The devices being followed, by pod and by workload. */
class FollowedDevices {
  readonly #byPod = new Map<string, IdleDevice>();
  /** Each workload's idle devices as they were when offered, the first to be let go first. */
  readonly #offers = new Map<string, TinyQueue<Offer>>();
  #offerCount = 0;

  constructor(devices: readonly IdleDevice[]) {
    for (const device of devices) {
      this.#byPod.set(keyOf(device.podKey, device.device), device);
      this.offer(device);
    }
  }

  /** Lets a later pod of the same workload take the device over, if it is idle. */
  offer(device: IdleDevice): void {
    if (!device.empty && !device.loaded) return;
    const { namespace, workload, podKey, heldUntil } = device;
    const make = () => new TinyQueue<Offer>([], (a, b) => a.heldUntil - b.heldUntil || a.order - b.order);
    entry(this.#offers, keyOf(namespace, workload), make).push({
      device,
      podKey,
      heldUntil,
      order: this.#offerCount++,
    });
  }

  /** In a rolling update the old pod leaves only once the new one is ready. */
  #takeOver(pod: PodRecord, ready: Instant): IdleDevice | undefined {
    const offers = this.#offers.get(keyOf(pod.namespace, workloadOf(pod)));
    for (
      let offer = offers?.peek();
      offer && offer.heldUntil <= ready && offer.heldUntil < pod.end;
      offer = offers?.peek()
    ) {
      offers?.pop();
      const { device } = offer;
      if (device.podKey === offer.podKey && (device.empty || device.loaded)) return device;
    }
    return undefined;
  }

  idleAndHeldAfter(time: Instant): IdleDevice[] {
    return [...this.#byPod.values()].filter(({ empty, loaded, heldUntil }) => (empty || loaded) && heldUntil > time);
  }

  deviceOf({ pod, team, shape }: TeamHolding, name: string, ready: Instant): IdleDevice {
    // The spread must not come first: Node 20 is many times slower at adding keys to an object that begins with one.
    const here = { team, shape, pod: pod.pod, podKey: podKey(pod), device: name, ...submissionOf(pod) };
    const key = keyOf(here.podKey, name);
    const known = this.#byPod.get(key);
    if (known) return Object.assign(known, here);

    const [namespace, workload] = [pod.namespace, workloadOf(pod)];
    const before = this.#takeOver(pod, ready);
    if (before) {
      this.#byPod.delete(keyOf(before.podKey, before.device));
      // The restart is neither idle time nor a gap in the readings.
      for (const period of [before.empty, before.loaded])
        if (period) period.until += Math.max(0, ready - before.heldUntil);
    }
    const device = before
      ? Object.assign(before, here)
      : { namespace, workload, ...here, cards: 0, heldUntil: pod.end, empty: null, loaded: null };
    this.#byPod.set(key, device);
    return device;
  }
}

/** One device's part of a holding. Several slots of a time-sliced pod may lie on one card. */
function cardsOf({ pod, gpuSeconds, devices, sharing }: TeamHolding, devicesRead: number): number {
  const cards = gpuSeconds / (pod.end - pod.start);
  return cards / Math.max(devicesRead, sharing === "time-sliced" ? Math.ceil(cards - 1e-9) : devices);
}

type IdleTests = Readonly<Record<"empty" | "loaded", boolean>>;

function idleTests(
  { row: { fbUsedMib: used, fbFreeMib: free }, activity }: DeviceWindow,
  settings: Settings,
): IdleTests {
  const hasFreeMemory = used !== null && free !== null && free > settings.memoryFree * (used + free);
  return { empty: hasFreeMemory && isIdle(activity, settings.below), loaded: isIdle(activity, settings.loaded.below) };
}

/** Takes the part of a window that counts into the device's idle periods, and returns its seconds. */
function addWindow(
  device: IdleDevice,
  { row, activity }: DeviceWindow,
  tests: IdleTests,
  counts: Interval,
  settings: Settings,
): number {
  const [start, end] = [Math.max(row.start, counts.start), Math.min(row.end, counts.end)];
  if (end <= start) return 0;
  const extend = (period: IdlePeriod | null, needed: number): IdlePeriod => {
    // A gap in the readings may hide work. A short gap is ignored, and so is any gap once the period is long enough.
    const goesOn = period && (period.seconds >= needed || start - period.until <= needed / 8);
    const next = goesOn ? period : { since: start, until: start, seconds: 0, used: 0, time: {} };
    const seconds = Math.max(0, end - Math.max(start, next.until));
    next.until = Math.max(next.until, end);
    next.seconds += seconds;
    next.used += seconds * activity;
    addTime(next.time, device.shape, seconds * device.cards);
    return next;
  };
  device.empty = tests.empty ? extend(device.empty, settings.for) : null;
  device.loaded = tests.loaded ? extend(device.loaded, settings.loaded.for) : null;
  return end - start;
}
