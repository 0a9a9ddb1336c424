// Decides for how long a node on a rate card is still priced once its cluster falls silent: until an export lacks it
// or its card ends, but only as far as any export or bill shows that time has gone on.

import { sortedGroups } from "../../core/collections.js";
import { hourStart, type Instant, type Interval, type Month, monthInterval } from "../../core/time.js";
import type { Policy } from "../policy/schema.js";
import { LATE_SECONDS } from "../usage/cluster-hour.js";
import type { Gap, Membership } from "../usage/membership.js";
import { isInstanceId, poolName } from "../usage/nodes.js";
import { rateCardFor } from "./rules/rate-cards.js";

/** A cluster with nodes on a rate card, and the time in which nothing tells whether they were still there. */
export interface Silence extends Interval {
  readonly cluster: string;
}

interface SilenceFacts {
  readonly month: Month;
  readonly asOf: Instant;
  readonly policy: Policy;
  /** Undefined with no bill. */
  readonly bill: { readonly machinesUntil: Instant | null } | undefined;
  /** Whether any cluster has exported since the month. */
  readonly hasLaterExports: boolean;
}

/** The gaps in the exports that rate cards price, and the silences that are left unpriced. */
export function rateCardGaps(membership: Membership, facts: SilenceFacts): { gaps: Gap[]; silences: Silence[] } {
  const { asOf, policy, bill, hasLaterExports } = facts;
  const month = monthInterval(facts.month);
  const due = asOf >= month.end ? month.end : hourStart(asOf - LATE_SECONDS);
  const shown = hasLaterExports ? month.end : Math.max(month.start, membership.listedUntil(), bill?.machinesUntil ?? 0);
  const isCarded = ({ listing: { cluster, pool, hardware } }: Gap, { start, end }: Interval): boolean => {
    const firstHours = [start, ...policy.rateCards.flatMap(({ from }) => from ?? [])];
    const node = hardware && { cluster, pool: poolName(pool, hardware.instanceType), hardware };
    return firstHours.some((hour) => start <= hour && hour < end && node && rateCardFor(policy.rateCards, node, hour));
  };
  const gaps: Gap[] = [];
  const silences: Silence[] = [];
  for (const gap of policy.rateCards.length > 0 ? membership.gaps() : []) {
    // The bill tells when an EC2 instance ends, and a card that also matches it must not keep it alive.
    if (bill && isInstanceId(gap.listing.id) && !gap.isListedAfter) continue;
    const start = Math.max(gap.start, month.start);
    const end = Number.isFinite(gap.end) ? gap.end : Math.max(start, Math.min(shown, due));
    if (isCarded(gap, { start, end })) gaps.push({ ...gap, start, end });
    const rest = { cluster: gap.listing.cluster, start: end, end: due };
    if (!Number.isFinite(gap.end) && isCarded(gap, rest)) silences.push(rest);
  }
  return { gaps, silences: sortedGroups(silences, ({ cluster }) => cluster).map(([, [first]]) => first) };
}
