import type { HourMask } from "../../core/time.js";
import type { Costs } from "./costs.js";

export const RELATED_KINDS = ["storage", "transfer", "overhead"] as const;

/** Storage, data transfer or a cluster's fee that belongs to the GPU platform. The costs are those of each hour. */
export interface RelatedRow {
  readonly kind: (typeof RELATED_KINDS)[number];
  readonly hours: HourMask;
  readonly account: string | null;
  readonly region: string | null;
  readonly resource: string | null;
  readonly usageType: string;
  readonly cluster: string | null;
  readonly teamTag: string | null;
  readonly claimNamespace: string | null;
  /** The index of the policy's `storage` entry that the row matches. */
  readonly storageTag: number | null;
  readonly costs: Costs;
  /** How much was used in each hour, in the unit of its usage type. Earlier versions did not store it. */
  readonly quantity?: number;
}

/** What ties a row to the GPU platform. */
export interface GpuEstate {
  readonly clusters: ReadonlySet<string>;
  /** The clusters that list an instance. */
  clustersOf(instanceId: string): readonly string[];
}
