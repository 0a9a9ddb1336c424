import type { PooledMachines } from "../../core/machines.js";
import type { Day, HourMask, Instant } from "../../core/time.js";
import type { KeyShare } from "../bill/priced-hour.js";
import type { DayBill } from "../bill/providers.js";
import { aliasesOf } from "../policy/ownership.js";
import type { Policy } from "../policy/schema.js";
import type { Listing } from "../usage/membership.js";

export type NearestListing = Omit<Listing, "hardware" | "zone"> & { hours: HourMask };

/** All that allocating a day needs to know of the bill and of the month's other days. */
export interface DaySlice {
  readonly day: Day;
  /** One for each bill source. */
  readonly bills: readonly DayBill[];
  /** Of the billing keys that are coarser than one instance and hour. */
  readonly shares: readonly KeyShare[];
  readonly pooled: readonly PooledMachines[];
  /** For instance-hours that are billed and not listed: the instance's nearest listing that month. */
  readonly nearestListings: readonly Readonly<NearestListing>[];
  /** The hours in which a Node object is listed just before its instance is billed, or for up to a day after. */
  readonly lingering: readonly { readonly id: string; readonly hours: HourMask }[];
  /** Hours with no export, for nodes that a rate card prices. */
  readonly gaps: readonly (Listing & { readonly hours: HourMask })[];
  /** From here on the bill has yet to arrive. Null when it covers the whole day. */
  readonly pendingFrom: Instant | null;
}

/** The parts of the policy that a day's lines depend on. A change to any other part reuses the stored days. */
export function dayPolicy(policy: Policy): unknown {
  const { startDate, clusters, teamLabel, labels, owners, host, rate, timeSlicing, basis, catalog } = policy;
  const { rateCards, reservations, storage, gpuResources } = policy;
  const { idleBelow, queuedAfter, purposeLabel, notebooks } = policy.advice;
  return [
    { startDate, clusters, teamLabel, labels, owners, host, rate, timeSlicing, basis, catalog },
    { rateCards, reservations, storage, gpuResources },
    policy.idle.to,
    { idleBelow, queuedAfter, purposeLabel, notebooks },
    aliasesOf(policy),
    policy.allowance?.labels,
    policy.products.flatMap(({ name, metric, team, workloads }) =>
      workloads ? [[name, metric, team, workloads]] : [],
    ),
  ];
}
