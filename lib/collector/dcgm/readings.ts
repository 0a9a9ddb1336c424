// Decides which dcgm-exporter samples count, and which field each fills.

import { entry, keyOf } from "../../core/collections.js";
import { HOUR, type Instant } from "../../core/time.js";
import type { Labels } from "../../domain/policy/labels.js";
import { DCGM_FIELDS, type DcgmField } from "../records.js";

/** The exporter reads its cards every 30 seconds, so a finer step would only repeat values. */
export const DCGM_STEP = 30;
const STEPS = HOUR / DCGM_STEP;

export interface DcgmSettings {
  /** The field that each metric fills. */
  readonly metrics: ReadonlyMap<string, DcgmField>;
  /** A label that names the node, where the usual ones do not. */
  readonly nodeLabel?: string;
}

/** DCGM 4.6 renamed its fields. `GPU_UTIL_RATIO` still runs from 0 to 100. */
export const DEFAULT_METRICS: ReadonlyMap<string, DcgmField> = new Map([
  ["DCGM_FI_DEV_GPU_UTIL", "gpu_util"],
  ["DCGM_FI_DEV_GPU_UTIL_RATIO", "gpu_util"],
  ["DCGM_FI_PROF_GR_ENGINE_ACTIVE", "gr_engine_active"],
  ["DCGM_FI_PROF_GR_ENGINE_UTIL_RATIO", "gr_engine_active"],
  ["DCGM_FI_PROF_SM_ACTIVE", "sm_active"],
  ["DCGM_FI_PROF_SM_UTIL_RATIO", "sm_active"],
  ["DCGM_FI_DEV_ENC_UTIL", "enc_util"],
  ["DCGM_FI_DEV_DEC_UTIL", "dec_util"],
  ["DCGM_FI_DEV_FB_USED", "fb_used_mib"],
  ["DCGM_FI_DEV_FB_FREE", "fb_free_mib"],
  ["DCGM_FI_DEV_POWER_USAGE", "power_w"],
  ["DCGM_FI_DEV_BOARD_POWER_WATTS", "power_w"],
]);

export const HOST_LABELS = ["hostname", "Hostname", "exported_node", "node", "kubernetes_node"];
const NAMESPACE_LABELS = ["exported_namespace", "exported_pod_namespace", "pod_namespace", "namespace"];
const POD_LABELS = ["exported_pod", "exported_pod_name", "pod_name", "pod"];
/** Those that say where a series is from, and whose it is. */
export const PLACE_LABELS = [...HOST_LABELS, ...NAMESPACE_LABELS, ...POD_LABELS];

/** DCGM's "no value" markers start at 2,147,483,632, far above all of these. */
const HIGHEST_POSSIBLE: Readonly<Record<DcgmField, number>> = {
  gpu_util: 100,
  gr_engine_active: 1,
  sm_active: 1,
  enc_util: 100,
  dec_util: 100,
  fb_used_mib: 2 ** 24,
  fb_free_mib: 2 ** 24,
  power_w: 5000,
};

/** What the labels of a series say: its device, its host and the pod that holds it. */
export interface SeriesIdentity {
  readonly uuid: string;
  readonly migId?: string;
  /** Each may be the node's name, the exporter pod's, or neither. */
  readonly hosts: readonly string[];
  /** Each may be the holder's or the exporter's own, since scrapes put the exporter's under any of these labels. */
  readonly namespaces: readonly string[];
  readonly pods: readonly string[];
}

/** One device's samples for an hour: a value for each field and step. */
export class SampleGrid {
  readonly #values = new Float32Array(DCGM_FIELDS.length * STEPS).fill(Number.NaN);

  /** NaN where there is no reading. */
  get(field: DcgmField, step: number): number {
    return this.#values[DCGM_FIELDS.indexOf(field) * STEPS + step] ?? Number.NaN;
  }

  /** Duplicate series count once: the highest value of a step stands. */
  raise(field: DcgmField, step: number, value: number): void {
    this.#raise(DCGM_FIELDS.indexOf(field) * STEPS + step, value);
  }

  /** The steps that have any reading. */
  steps(): number[] {
    const all = Array.from({ length: STEPS }, (_, step) => step);
    return all.filter((step) => DCGM_FIELDS.some((field) => this.get(field, step) >= 0));
  }

  static highest(grids: readonly SampleGrid[]): SampleGrid {
    const [first, second] = grids;
    if (first && !second) return first;
    const merged = new SampleGrid();
    for (const grid of grids) for (const [index, value] of grid.#values.entries()) merged.#raise(index, value);
    return merged;
  }

  #raise(index: number, value: number): void {
    if (value >= 0 && !((this.#values[index] ?? 0) >= value)) this.#values[index] = value;
  }
}

export interface DeviceSeries {
  readonly identity: SeriesIdentity;
  readonly grid: SampleGrid;
}

/** Gathers one hour of dcgm-exporter samples, from Prometheus or from the exporter itself. */
export class HourOfSamples {
  /** Samples that no card can produce. They are dropped, since clamping would make up a value. */
  impossible = 0;
  readonly #readings = new Map<string, DeviceSeries>();

  constructor(
    private readonly hour: Instant,
    private readonly settings: DcgmSettings,
  ) {}

  reads(metric: string): boolean {
    return this.settings.metrics.has(metric);
  }

  add(metric: string, labels: Labels, samples: Iterable<readonly [Instant, number]>): void {
    const field = this.settings.metrics.get(metric);
    const identity = identityIn(labels.UUID || labels.uuid || "", labels, this.settings);
    // Under MIG, GPU_UTIL is either absent or a false zero.
    if (!field || !identity.uuid || (field === "gpu_util" && identity.migId !== undefined)) return;
    const { grid } = entry(this.#readings, seriesKey(identity), () => ({ identity, grid: new SampleGrid() }));
    for (const [instant, value] of samples) {
      const step = stepOf(instant, this.hour);
      if (step === undefined) continue;
      if (value >= 0 && value <= HIGHEST_POSSIBLE[field]) grid.raise(field, step, value);
      else this.impossible++;
    }
  }

  all(): DeviceSeries[] {
    return [...this.#readings.values()];
  }
}

/** The names that a series gives its host, likeliest first. `Hostname` became `hostname` after exporter 4.8.2. */
export function hostsIn(labels: Labels, { nodeLabel = "" }: DcgmSettings): string[] {
  return valuesOf(labels, nodeLabel, ...HOST_LABELS);
}

function valuesOf(labels: Labels, ...keys: string[]): string[] {
  return [...new Set(keys.flatMap((key) => labels[key] || []))];
}

/** Undefined outside the hour. */
export function stepOf(instant: Instant, hour: Instant): number | undefined {
  const step = Math.floor((instant - hour) / DCGM_STEP);
  return step >= 0 && step < STEPS ? step : undefined;
}

export function seriesKey({ uuid, migId, namespaces, pods, hosts }: SeriesIdentity): string {
  return keyOf(uuid, migId, `${namespaces}`, `${pods}`, ...hosts);
}

export function identityIn(uuid: string, labels: Labels, settings: DcgmSettings): SeriesIdentity {
  return {
    uuid,
    migId: labels.GPU_I_ID || undefined,
    hosts: hostsIn(labels, settings),
    namespaces: valuesOf(labels, ...NAMESPACE_LABELS),
    pods: valuesOf(labels, ...POD_LABELS),
  };
}
