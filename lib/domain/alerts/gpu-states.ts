// Decides which state each GPU of a pool or a node is shown in. What has no reading is neither busy nor idle.

import { isNeuronType } from "../../core/catalog.js";
import { mapValues, total } from "../../core/collections.js";
import { type HeldGpus, hundredths, type NodeHour } from "./history/node-hours.js";
import type { PoolHour } from "./history/pool-hours.js";

/** `heldUnread` is held with no reading, or by a pod that has just started. */
export type GpuState = "busy" | "heldIdle" | "heldUnread" | "reserved" | "idle" | "unavailable" | "unknown";

/** Means over an hour, which add up to all its GPUs. */
export type GpuStates = Readonly<Record<GpuState, number>>;

const NONE: GpuStates = { busy: 0, heldIdle: 0, heldUnread: 0, reserved: 0, idle: 0, unavailable: 0, unknown: 0 };

export function heldStates(holders: readonly HeldGpus[]): GpuStates {
  const sumOf = (name: keyof HeldGpus): number => total(holders, (each) => each[name] ?? 0);
  const [busy, heldIdle] = [sumOf("busy"), sumOf("heldIdle")];
  return mapValues({ ...NONE, busy, heldIdle, heldUnread: sumOf("held") - busy - heldIdle }, hundredths);
}

export function poolStates(pool: PoolHour): GpuStates {
  const { reserved, idle, unavailable, unobserved } = pool;
  return { ...heldStates([pool]), reserved, idle, unavailable, unknown: unobserved };
}

export function nodeStates({ gpus, holders, unavailable, unobserved }: NodeHour): GpuStates {
  const idle = hundredths(gpus - total(holders, ({ held }) => held) - unavailable - unobserved);
  return { ...heldStates(holders), idle, unavailable, unknown: unobserved };
}

/** For GPUs whose last export is too old to say what they do now. */
export function allUnknown(states: GpuStates): GpuStates {
  return { ...NONE, unknown: gpusIn(states) };
}

export function sumStates(all: readonly GpuStates[]): GpuStates {
  return mapValues(NONE, (_, state) => hundredths(total(all, (each) => each[state])));
}

export function neuronDevicesOn(nodes: readonly Pick<NodeHour, "instanceType" | "gpus">[]): number {
  return hundredths(total(nodes, ({ instanceType, gpus }) => (isNeuronType(instanceType) ? gpus : 0)));
}

export function gpusIn(states: GpuStates): number {
  return hundredths(total(Object.values(states), Number));
}
