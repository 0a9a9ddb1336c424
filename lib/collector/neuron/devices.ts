// Decides which devices stand for those that a pod holds, and what each reads.

import { largestFirst, total } from "../../core/collections.js";
import { SampleGrid } from "../dcgm/readings.js";
import type { NeuronLayout } from "./layout.js";
import type { OwnStep } from "./own-steps.js";
import { type CoreField, highestIn, lacks } from "./samples.js";

/** The readings of one device, or of the part of it that a pod holds. */
export interface DeviceGrid {
  readonly device: number;
  readonly grid: SampleGrid;
}

export interface Holding {
  readonly cores: number;
  /** It asked for cores, which may lie on any devices. */
  readonly isByCore: boolean;
  readonly steps: readonly OwnStep[];
}

/**
 * No more than the pod pays for, and the busiest, since all the work in its steps is its own. Those that it never
 * used cannot be told from free ones, so the first that are not taken stand for them.
 */
export function devicesOf(holding: Holding, layout: NeuronLayout, isTaken: (device: number) => boolean): DeviceGrid[] {
  const { cores, steps } = holding;
  const free = largestFirst(range(layout.devices), (device) => Number(!isTaken(device)));
  const devices = busiestFirst(free, steps, (device) => coresOf(device, layout)).slice(
    0,
    Math.ceil(cores / layout.coresEach),
  );
  if (!holding.isByCore)
    return devices.map((device) => ({ device, grid: gridOf(coresOf(device, layout), steps, layout) }));
  // Rows weigh alike in a pod's mean, so each has the mean of all its cores.
  const held = busiestFirst(range(layout.devices * layout.coresEach), steps, (core) => [core]).slice(0, cores);
  const grid = gridOf(held, steps, layout, devices.length);
  return devices.map((device) => ({ device, grid }));
}

/** Every device of a node, as it reads whoever holds it. */
export function allDevices(steps: readonly OwnStep[], layout: NeuronLayout): DeviceGrid[] {
  return range(layout.devices).map((device) => ({ device, grid: gridOf(coresOf(device, layout), steps, layout) }));
}

/** The devices on which these steps show work or memory. */
export function devicesSeen(steps: readonly OwnStep[], { coresEach }: NeuronLayout): number[] {
  const sources = new Set(steps.flatMap((each) => each.sources));
  return [...sources].flatMap(({ cores }) => Array.from(cores.keys(), (core) => Math.floor(core / coresEach)));
}

function busiestFirst(
  items: readonly number[],
  steps: readonly OwnStep[],
  coresIn: (item: number) => number[],
): number[] {
  const sumOf = (field: CoreField) => (item: number) => total(steps, (step) => sumAt(coresIn(item), field, step));
  return largestFirst(largestFirst(items, sumOf("fb_used_mib")), sumOf("gpu_util"));
}

/** The mean of some cores, with their memory divided over so many rows. */
function gridOf(cores: readonly number[], steps: readonly OwnStep[], layout: NeuronLayout, rows = 1): SampleGrid {
  const grid = new SampleGrid();
  const sizeMib = layout.memoryMibEach && (layout.memoryMibEach * cores.length) / layout.coresEach;
  for (const each of steps) {
    const { step, sources, isMemoryUnknown } = each;
    grid.raise("gpu_util", step, sumAt(cores, "gpu_util", each) / cores.length);
    if (isMemoryUnknown || lacks(sources, "fb_used_mib", step)) continue;
    const usedMib = sumAt(cores, "fb_used_mib", each);
    grid.raise("fb_used_mib", step, usedMib / rows);
    if (sizeMib) grid.raise("fb_free_mib", step, Math.max(0, sizeMib - usedMib) / rows);
  }
  return grid;
}

function sumAt(cores: readonly number[], field: CoreField, { sources, step }: OwnStep): number {
  return total(cores, (core) => highestIn(sources, field, step, core));
}

function coresOf(device: number, { coresEach }: NeuronLayout): number[] {
  return range(coresEach).map((core) => device * coresEach + core);
}

function range(length: number): number[] {
  return Array.from({ length }, (_, index) => index);
}
