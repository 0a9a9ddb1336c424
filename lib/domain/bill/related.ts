import { groupBy, keyOf, total, zip } from "../../core/collections.js";
import { type Day, type HourMask, hoursIn } from "../../core/time.js";
import { type Costs, splitCosts } from "./costs.js";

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
  hoursListed(instanceId: string, day: Day): HourMask;
}

/** Lays a row of a daily report evenly over some hours. */
export function overHours(row: RelatedRow, period: HourMask): RelatedRow[] {
  const hours = hoursIn(period);
  const shares = splitCosts(
    row.costs,
    hours.map(() => 1n),
  );
  const alike = groupBy(zip(hours, shares), ([, costs]) => keyOf(...Object.values(costs).map(String)));
  const quantity = row.quantity && row.quantity / hours.length;
  return [...alike.values()].map((some) => ({
    ...row,
    quantity,
    costs: some[0][1],
    hours: total(some, ([hour]) => 1 << hour),
  }));
}
