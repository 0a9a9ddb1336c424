import { entry, keyOf, sortedBy, total } from "../../core/collections.js";
import {
  DAY,
  type Day,
  HOUR,
  hasHour,
  hourMask,
  hoursIn,
  hoursOfDay,
  hoursWithin,
  type Instant,
  startOf,
} from "../../core/time.js";
import type { BilledHours } from "../bill/priced-hour.js";
import type { Gap, Membership } from "../usage/membership.js";
import type { DaySlice, NearestListing } from "./day-slice.js";

/** When each instance is billed on a day, and on those beside it. */
type BilledAround = Record<"before" | "today" | "after", BilledHours>;

/** A Node object can outlive its instance, as when a Spot node is taken away. */
const LINGERS_FOR_HOURS = 24;

/** Gives each day just those facts about the rest of the month that its lines depend on, so that few days ever change. */
export class Slicer {
  /** @param pendingFrom The end of the last GPU hour of a bill that is not final. */
  constructor(
    private readonly membership: Membership,
    private readonly gaps: readonly Gap[],
    private readonly pendingFrom: Instant | null,
    private readonly pooled: DaySlice["pooled"],
  ) {}

  slice(day: Day, { bills, shares }: Pick<DaySlice, "bills" | "shares">, billed: BilledAround): DaySlice {
    const midnight = startOf(day);
    const { pendingFrom, pooled } = this;
    return {
      day,
      bills,
      shares,
      pooled,
      nearestListings: this.#nearestListings(billed.today, midnight),
      lingering: this.#lingering(billed, day),
      gaps: this.gaps.flatMap((gap) => {
        const hours = hoursWithin(day, gap);
        return hours > 0 ? [{ ...gap.listing, hours }] : [];
      }),
      pendingFrom: pendingFrom === null || pendingFrom >= midnight + DAY ? null : Math.max(pendingFrom, midnight),
    };
  }

  #lingering({ before, today, after }: BilledAround, day: Day): DaySlice["lingering"] {
    const [midnight, hoursOfToday] = [startOf(day), hoursOfDay(day)];
    const offsets = Array.from({ length: LINGERS_FOR_HOURS }, (_, index) => (index + 1) * HOUR);
    return [...new Set([...before.keys(), ...today.keys(), ...after.keys()])].sort().flatMap((id) => {
      const isBilled = (hour: Instant): boolean =>
        hasHour((hour < midnight ? before : hour < midnight + DAY ? today : after).get(id) ?? 0, hour);
      // Clocks differ, so an hour beside a billed one always counts. A longer hole in the bill is no lingering.
      const lingers = (hour: Instant): boolean =>
        isBilled(hour - HOUR) ||
        isBilled(hour + HOUR) ||
        (hour < (this.pendingFrom ?? Number.POSITIVE_INFINITY) &&
          offsets.some((offset) => isBilled(hour - offset)) &&
          !offsets.some((offset) => isBilled(hour + offset)));
      const unbilled = hoursOfToday.filter((hour) => !isBilled(hour) && this.membership.isListed(id, hour));
      const hours = total(unbilled.filter(lingers), hourMask);
      return hours > 0 ? [{ id, hours }] : [];
    });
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
}
