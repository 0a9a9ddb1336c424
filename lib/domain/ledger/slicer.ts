import { entry, keyOf, sortedBy, total } from "../../core/collections.js";
import { DAY, type Day, HOUR, hasHour, hourMask, hoursIn, hoursOfDay, type Instant, startOf } from "../../core/time.js";
import type { BilledHours } from "../bill/priced-hour.js";
import type { DayBill } from "../bill/providers.js";
import type { Policy } from "../policy/schema.js";
import type { Membership } from "../usage/membership.js";
import { poolName } from "../usage/nodes.js";
import type { DaySlice, NearestListing } from "./day-slice.js";
import { rateCardFor } from "./rules/rate-cards.js";

/** Gives each day just those facts about the rest of the month that its lines depend on, so that few days ever change. */
export class Slicer {
  readonly #gaps;

  /** @param pendingFrom The end of the last GPU hour of a bill that is not final. */
  constructor(
    private readonly membership: Membership,
    policy: Policy,
    private readonly pendingFrom: Instant | null,
  ) {
    this.#gaps = [...membership.gaps()].filter(({ listing: { cluster, pool, hardware }, start, end }) =>
      [start, end - HOUR].some(
        (hour) =>
          hardware &&
          rateCardFor(policy.rateCards, { cluster, pool: poolName(pool, hardware.instanceType), hardware }, hour),
      ),
    );
  }

  slice(day: Day, bills: readonly DayBill[], billed: Record<"before" | "today" | "after", BilledHours>): DaySlice {
    const midnight = startOf(day);
    const billedOnlyIn = (neighbour: BilledHours, theirHour: Instant, ourHour: Instant): string[] =>
      [...neighbour]
        .filter(([id, hours]) => hasHour(hours, theirHour) && !hasHour(billed.today.get(id) ?? 0, ourHour))
        .flatMap(([id]) => (this.membership.isListed(id, ourHour) ? [id] : []))
        .sort();
    const { pendingFrom } = this;
    return {
      day,
      bills,
      nearestListings: this.#nearestListings(billed.today, midnight),
      billedBefore: billedOnlyIn(billed.before, midnight - HOUR, midnight),
      billedAfter: billedOnlyIn(billed.after, midnight + DAY, midnight + DAY - HOUR),
      gaps: this.#gapsOn(day),
      pendingFrom: pendingFrom === null || pendingFrom >= midnight + DAY ? null : Math.max(pendingFrom, midnight),
    };
  }

  #nearestListings(billed: BilledHours, midnight: Instant): NearestListing[] {
    const found = new Map<string, NearestListing>();
    for (const [id, hours] of billed) {
      for (const hour of hoursIn(hours).map((each) => midnight + each * HOUR)) {
        const listing = this.membership.isListed(id, hour) ? undefined : this.membership.nearest(id, hour);
        if (!listing) continue;
        const { cluster, node, pool } = listing;
        entry(found, keyOf(id, cluster, node, pool), () => ({ id, cluster, node, pool, hours: 0 })).hours |=
          hourMask(hour);
      }
    }
    return sortedBy(found, ([key]) => key).map(([, listing]) => listing);
  }

  #gapsOn(day: Day): DaySlice["gaps"] {
    return this.#gaps.flatMap(({ listing, start, end }) => {
      const hours = total(hoursOfDay(day), (hour) => (start <= hour && hour < end ? hourMask(hour) : 0));
      return hours > 0 ? [{ ...listing, hours }] : [];
    });
  }
}
