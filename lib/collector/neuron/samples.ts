// Decides which neuron-monitor samples count, and gathers them for each core.

import { entry, keyOf } from "../../core/collections.js";
import type { Instant } from "../../core/time.js";
import type { Labels } from "../../domain/policy/labels.js";
import { type DcgmSettings, type DeviceSeries, identityIn, SampleGrid, seriesKey, stepOf } from "../dcgm/readings.js";
import { MIB } from "../fractions.js";

/** The monitor reports this always, and cores only while a process runs. */
export const HEARTBEAT = "instance_info";
export const UTILIZATION = "neuroncore_utilization_ratio";
/** The parts of what one process has in one core's device memory, in bytes. */
export const MEMORY = ["constants", "model_code", "model_shared_scratchpad", "runtime_memory", "tensors"].map(
  (part) => `neuroncore_memory_usage_${part}`,
);
/** The label that tells one monitor of a node from another: Prometheus's for a target. */
export const MONITOR = "instance";

export type CoreField = "gpu_util" | "fb_used_mib";

/**
 * What one monitor says under one pod's name, or under none. Its `uuid` is the instance's id. Its `grid` has the
 * highest sample of any core, and so shows when there were any.
 */
export interface Source extends DeviceSeries {
  readonly instanceType?: string;
  /** Only those that were ever above zero, since every process reports every core. */
  readonly cores: Map<number, SampleGrid>;
  highestCore: number;
  /** The steps that had a sample which no core can produce. */
  readonly spoiled: Set<number>;
}

/** Gathers one hour of neuron-monitor samples, from Prometheus or from the monitor itself. */
export class NeuronSamples {
  /** Their grids are zero at each step at which the monitor was heard. */
  readonly heartbeats = new Map<string, Source>();
  readonly processes = new Map<string, Source>();

  constructor(
    private readonly hour: Instant,
    private readonly settings: DcgmSettings,
  ) {}

  reads(metric: string): boolean {
    return metric === HEARTBEAT || metric === UTILIZATION || MEMORY.includes(metric);
  }

  /** A core is as busy as its busiest process, and has the memory of them all. */
  add(metric: string, labels: Labels, samples: Iterable<readonly [Instant, number]>): void {
    const isHeartbeat = metric === HEARTBEAT;
    if (!isHeartbeat && !/^\d{1,3}$/.test(labels.neuroncore ?? "")) return;
    const source = this.#sourceOf(labels, isHeartbeat ? this.heartbeats : this.processes);
    for (const [instant, value] of samples) {
      const step = stepOf(instant, this.hour);
      if (step === undefined) continue;
      if (isHeartbeat) source.grid.raise("gpu_util", step, 0);
      else addToCore(source, Number(labels.neuroncore), metric, step, value);
    }
  }

  #sourceOf(labels: Labels, sources: Map<string, Source>): Source {
    const identity = identityIn(labels.instance_id ?? "", labels, this.settings);
    return entry(sources, keyOf(labels[MONITOR], seriesKey(identity)), () => ({
      identity,
      instanceType: labels.instance_type,
      grid: new SampleGrid(),
      cores: new Map(),
      highestCore: 0,
      spoiled: new Set(),
    }));
  }
}

function addToCore(source: Source, core: number, metric: string, step: number, value: number): void {
  const isMemory = metric !== UTILIZATION;
  if (!(value >= 0 && value <= (isMemory ? 2 ** 44 : 1))) {
    source.spoiled.add(step);
    return;
  }
  const [field, amount]: [CoreField, number] = isMemory ? ["fb_used_mib", value / MIB] : ["gpu_util", 100 * value];
  source.grid.raise(field, step, amount);
  source.highestCore = Math.max(source.highestCore, core);
  if (amount === 0) return;
  const grid = entry(source.cores, core, () => new SampleGrid());
  grid.raise(field, step, amount + (isMemory ? grid.get(field, step) || 0 : 0));
}

/** The highest that any source has for a core or, with none given, for any. */
export function highestIn(sources: readonly Source[], field: CoreField, step: number, core?: number): number {
  const gridOf = ({ grid, cores }: Source): SampleGrid | undefined => (core === undefined ? grid : cores.get(core));
  return sources.reduce((most, source) => Math.max(most, gridOf(source)?.get(field, step) || 0), 0);
}

export function reportsAt({ grid }: Source, step: number): boolean {
  return grid.get("gpu_util", step) >= 0 || grid.get("fb_used_mib", step) >= 0;
}

/** Whether a process ran and this field was not reported, as when a keep-list drops its metric. That is not zero. */
export function lacks(sources: readonly Source[], field: CoreField, step: number): boolean {
  return sources.some((source) => reportsAt(source, step)) && !sources.some(({ grid }) => grid.get(field, step) >= 0);
}
