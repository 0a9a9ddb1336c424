// Decides how much card time each pod held: whole cards, MIG slices, time-sliced slots and fractions.

import { entry, keyOf } from "../../core/collections.js";
import type { Policy } from "../policy/schema.js";
import { type DeviceLayout, gpuResource, layoutOf } from "./devices.js";
import type { ListedNode } from "./nodes.js";
import { cardsInUnit } from "./other-resources.js";
import type { PodRecord } from "./records.js";

/** What one record of a pod held on its node. Pods with no GPU have one too, of nothing. */
export interface Holding {
  readonly pod: PodRecord;
  gpuSeconds: number;
  /** How many devices the pod was given, whole or shared. */
  devices: number;
  sharing: Sharing | null;
}

interface SlotClaim {
  readonly holding: Holding;
  readonly slots: number;
}

/** These schedulers park a pod on each card that they divide; the pods that use it state their own fractions. */
export const RESERVATION_NAMESPACES = new Set(["kai-resource-reservation", "runai-reservation"]);

export function isReservationPod(pod: { readonly namespace: string }): boolean {
  return RESERVATION_NAMESPACES.has(pod.namespace);
}

export function asksForGpus(pod: PodRecord): boolean {
  if (isReservationPod(pod)) return false;
  if (pod.gpus !== null) return pod.gpus > 0;
  return Object.entries(pod.requests).some(([name, count]) => count > 0 && gpuResource(name));
}

/** Turns a node's requests into card time. The sum may exceed the node's capacity: see `scaleToCapacity`. */
export function holdingsOn(
  node: ListedNode,
  hardware: { readonly cards: number; readonly model: string | null },
  { timeSlicing, gpuResources }: Pick<Policy, "timeSlicing" | "gpuResources">,
): Holding[] {
  const holdings: Holding[] = [];
  const sliced = new Map<string, { layout: DeviceLayout; claims: SlotClaim[] }>();
  const layouts = new Map<string, DeviceLayout>();
  for (const { pod, record } of node.stays) {
    if (isReservationPod(pod)) continue;
    const holding: Holding = { pod, gpuSeconds: 0, devices: 0, sharing: null };
    holdings.push(holding);
    const seconds = pod.end - pod.start;
    if (pod.gpus !== null) {
      addShare(holding, pod.gpus);
      continue;
    }
    for (const name in pod.requests) {
      const resource = gpuResource(name);
      const slots = Math.min(pod.requests[name] ?? 0, 1e6);
      if (slots === 0) continue;
      if (!resource) {
        addShare(holding, (pod.requests[name] ?? 0) * cardsInUnit(name, record, hardware.cards, gpuResources));
        continue;
      }
      const find = (): DeviceLayout => layoutOf(resource, record, hardware.cards, hardware.model);
      const layout = record === node.record ? entry(layouts, name, find) : find();
      holding.devices += Math.ceil(slots);
      if (holding.sharing !== "mig")
        holding.sharing = layout.mig ? "mig" : layout.replicas > 1 ? "time-sliced" : "whole";
      if (layout.replicas > 1 && timeSlicing === "equal" && !layout.mps) {
        const key = keyOf(resource.name, layout.devices, layout.cards);
        entry(sliced, key, () => ({ layout, claims: [] })).claims.push({ holding, slots });
      } else {
        holding.gpuSeconds += (slots * layout.cards * seconds) / layout.replicas;
      }
    }
  }
  for (const { layout, claims } of sliced.values()) shareEqually(layout, claims);
  return holdings;
}

function addShare(holding: Holding, cards: number): void {
  if (cards === 0) return;
  const held = Math.min(cards, 1e6);
  holding.gpuSeconds += held * (holding.pod.end - holding.pod.start);
  holding.devices += Math.ceil(held);
  holding.sharing ??= Number.isInteger(held) ? "whole" : "fraction";
}

/** What to multiply a node's holdings by. Those above its capacity are scaled down alike, so idle is never negative. */
export function scaleToCapacity(held: number, capacity: number): number {
  // Sevenths of a card do not add up exactly in floating point.
  return held > capacity * (1 + 1e-9) ? capacity / held : 1;
}

/** At each instant, n held slots occupy min(n, devices) devices and share them equally. */
function shareEqually(layout: DeviceLayout, claims: readonly SlotClaim[]): void {
  const changes = new Map<number, number>();
  for (const { holding, slots } of claims) {
    changes.set(holding.pod.start, (changes.get(holding.pod.start) ?? 0) + slots);
    changes.set(holding.pod.end, (changes.get(holding.pod.end) ?? 0) - slots);
  }
  // The device-seconds that one slot has had from the first instant up to each later one.
  const earned = new Map<number, number>();
  let [held, before, running] = [0, 0, 0];
  for (const [instant, change] of [...changes].sort(([a], [b]) => a - b)) {
    if (held > 1e-9) running += ((instant - before) * Math.min(held, layout.devices)) / held;
    earned.set(instant, running);
    [held, before] = [held + change, instant];
  }
  for (const { holding, slots } of claims) {
    const { start, end } = holding.pod;
    holding.gpuSeconds += slots * layout.cards * ((earned.get(end) ?? 0) - (earned.get(start) ?? 0));
  }
}

/** How a pod has its GPU. */
export type Sharing = "whole" | "mig" | "time-sliced" | "fraction";
