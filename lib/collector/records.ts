import type { Interval } from "../core/time.js";
import type { Labels } from "../domain/policy/labels.js";
import type { Quantities } from "../domain/usage/fields.js";
import type { Outcome } from "../domain/usage/records.js";

export interface ExportedNode extends Interval {
  readonly node: string;
  readonly provider_id?: string;
  readonly instance_type?: string;
  readonly capacity: Quantities;
  readonly labels: Labels;
  readonly gpus?: number;
  readonly gpu_model?: string;
  readonly unavailable_gpus?: number;
  readonly unavailable_reason?: string;
}

export interface ExportedPod extends Interval {
  readonly namespace: string;
  readonly pod: string;
  readonly uid?: string;
  readonly node: string;
  readonly requests: Quantities;
  readonly gpus?: number;
  readonly labels: Labels;
  readonly namespace_labels: Labels;
  readonly workload?: string;
  readonly controller?: string;
  readonly user?: string;
  readonly queue?: string;
  readonly waited_seconds?: number;
  readonly outcome?: Outcome;
}

export const DCGM_FIELDS = [
  "gpu_util",
  "gr_engine_active",
  "sm_active",
  "enc_util",
  "dec_util",
  "fb_used_mib",
  "fb_free_mib",
  "power_w",
] as const;

export type DcgmField = (typeof DCGM_FIELDS)[number];

export interface ExportedReading extends Interval, Partial<Record<DcgmField, number>> {
  readonly node: string;
  readonly uuid: string;
  readonly mig_id?: string;
  readonly namespace?: string;
  readonly pod?: string;
  /** Another pod held the device at the same time, so the readings may be those of all its holders. */
  readonly shared?: true;
  /** How many half-minutes had a reading. */
  readonly samples: number;
}

export interface ExportedQuota {
  readonly namespace: string;
  readonly gpus: number;
}

export interface ExportedUnits {
  readonly product: string;
  readonly team: string;
  readonly metric: string;
  quantity: number;
}

/** The files of one cluster-hour, in export format 1. */
export interface ExportedHour {
  readonly nodes: readonly ExportedNode[];
  readonly pods: readonly ExportedPod[];
  readonly dcgm: readonly ExportedReading[];
  readonly quotas: readonly ExportedQuota[];
  /** Absent when no counter is read. */
  readonly units?: readonly ExportedUnits[];
}

/** Drops the noise of floating-point sums from a quantity. */
export function rounded(quantity: number, digits = 9): number {
  return Number(quantity.toFixed(digits));
}
