// Decides for how long a node on a rate card is still priced once its cluster falls silent: until an export lacks it
// or its card ends, but only as far as any export or bill shows that time has gone on.

import { keyOf, sortedGroups } from "../../core/collections.js";
import { isInstanceId, isPooled, type PooledMachines } from "../../core/machines.js";
import { hourStart, type Instant, type Interval, type Month, monthInterval } from "../../core/time.js";
import { matcher } from "../policy/labels.js";
import type { Policy } from "../policy/schema.js";
import { LATE_SECONDS } from "../usage/cluster-hour.js";
import type { Gap, Listing, Membership } from "../usage/membership.js";
import { poolName } from "../usage/nodes.js";
import { rateCardFor } from "./rules/rate-cards.js";

/** A cluster with nodes on a rate card, and the time in which nothing tells whether they were still there. */
export interface Silence extends Interval {
  /** Or a rate card's pattern that no cluster matches. */
  readonly cluster: string;
  /** Whether it comes before the cluster's first export, and not after its last. */
  readonly isEarly: boolean;
}

interface SilenceFacts {
  readonly month: Month;
  readonly asOf: Instant;
  readonly policy: Policy;
  /** Undefined with no bill. */
  readonly bill: { readonly machinesUntil: Instant | null; readonly pooled: readonly PooledMachines[] } | undefined;
  /** Whether any cluster has exported since the month. */
  readonly hasLaterExports: boolean;
}

/** The gaps in the exports that rate cards price, and the silences that are left unpriced. */
export function rateCardGaps(membership: Membership, facts: SilenceFacts): { gaps: Gap[]; silences: Silence[] } {
  const { asOf, policy, bill, hasLaterExports } = facts;
  const month = monthInterval(facts.month);
  const due = asOf >= month.end ? month.end : hourStart(asOf - LATE_SECONDS);
  const shown = hasLaterExports ? month.end : Math.max(month.start, membership.listedUntil(), bill?.machinesUntil ?? 0);
  const isCarded = ({ id, cluster, pool, hardware }: Listing, { start, end }: Interval): boolean => {
    if (isPooled(id, hardware?.instanceType, bill?.pooled ?? [])) return false;
    const changes = [start, ...policy.rateCards.flatMap(({ from }) => from ?? [])];
    const node = hardware && { cluster, pool: poolName(pool, hardware.instanceType), hardware };
    return changes.some((hour) => start <= hour && hour < end && node && rateCardFor(policy.rateCards, node, hour));
  };
  // The bill tells when an EC2 instance ends, and a card that also matches it must not keep it alive.
  const isOwned = ({ id }: Listing): boolean => !bill || !isInstanceId(id);
  const gaps: Gap[] = [];
  const silences: Silence[] = [];
  for (const gap of membership.gaps()) {
    if (!isOwned(gap.listing) && !gap.isListedAfter) continue;
    const start = Math.max(gap.start, month.start);
    const end = Number.isFinite(gap.end) ? gap.end : Math.max(start, Math.min(shown, due));
    if (isCarded(gap.listing, { start, end })) gaps.push({ ...gap, start, end });
    const rest = { cluster: gap.listing.cluster, start: end, end: due, isEarly: false };
    if (!Number.isFinite(gap.end) && isCarded(gap.listing, rest)) silences.push(rest);
  }

  const begun = Math.max(month.start, policy.startDate ?? 0);
  const firstHours = membership.firstHours();
  for (const { cluster, hour, listings } of firstHours) {
    const early = { cluster, start: begun, end: hour, isEarly: true };
    if (listings.some((listing) => isOwned(listing) && isCarded(listing, early))) silences.push(early);
  }
  for (const { cluster, from = begun, until = due } of policy.rateCards) {
    const [start, end] = [Math.max(begun, from), Math.min(due, until)];
    if (cluster === undefined || start >= end || firstHours.some((each) => matcher(cluster)(each.cluster))) continue;
    silences.push({ cluster, start, end, isEarly: true });
  }
  const distinct = sortedGroups(silences, ({ cluster, isEarly }) => keyOf(cluster, isEarly));
  return { gaps, silences: distinct.map(([, [first]]) => first) };
}
