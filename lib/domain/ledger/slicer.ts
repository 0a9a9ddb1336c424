import { entry, keyOf, sortedBy } from "../../core/collections.js";
import { DAY, HOUR, HOURS_OF_DAY, type HourMask, hasHour, hoursIn, type Instant, startOf } from "../../core/time.js";
import type { DayBill } from "../bill/aws/priced-day.js";
import type { BillRow } from "../bill/aws/queries.js";
import { textIn } from "../bill/aws/rows.js";
import type { Policy } from "../policy/schema.js";
import type { Membership } from "../usage/membership.js";
import type { DaySlice } from "./day-slice.js";
import { poolName, rateCardFor } from "./rules/rate-cards.js";

/** The hours of one day in which each instance is billed. */
export type BilledHours = ReadonlyMap<string, HourMask>;

export function billedHoursOf(rows: readonly BillRow[]): BilledHours {
  const billed = new Map<string, HourMask>();
  for (const row of rows) {
    const id = row.role === "instance" ? textIn(row, "resource") : null;
    if (id) billed.set(id, (billed.get(id) ?? 0) | Number(row.hours));
  }
  return billed;
}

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

  slice(bill: DayBill, billed: { before: BilledHours; today: BilledHours; after: BilledHours }): DaySlice {
    const midnight = startOf(bill.day);
    const edge = (neighbour: BilledHours, theirHour: number, ourHour: number): string[] =>
      [...neighbour]
        .filter(([id, hours]) => hasHour(hours, theirHour) && !hasHour(billed.today.get(id) ?? 0, ourHour))
        .flatMap(([id]) => (this.membership.isListed(id, midnight + ourHour * HOUR) ? [id] : []))
        .sort();
    const { pendingFrom } = this;
    return {
      bill,
      homes: this.#homes(billed.today, midnight),
      billedBefore: edge(billed.before, 23, 0),
      billedAfter: edge(billed.after, 0, 23),
      gaps: this.#gapsOn(midnight),
      pendingFrom: pendingFrom === null || pendingFrom >= midnight + DAY ? null : Math.max(pendingFrom, midnight),
    };
  }

  #homes(billed: BilledHours, midnight: Instant): DaySlice["homes"] {
    const homes = new Map<string, Omit<DaySlice["homes"][number], "hours"> & { hours: HourMask }>();
    for (const [id, hours] of billed) {
      for (const hourOfDay of hoursIn(hours)) {
        const hour = midnight + hourOfDay * HOUR;
        const listing = this.membership.isListed(id, hour) ? undefined : this.membership.nearest(id, hour);
        if (!listing) continue;
        const { cluster, node, pool } = listing;
        entry(homes, keyOf(id, cluster, node, pool), () => ({ id, cluster, node, pool, hours: 0 })).hours |=
          1 << hourOfDay;
      }
    }
    return sortedBy(homes, ([key]) => key).map(([, home]) => home);
  }

  #gapsOn(midnight: Instant): DaySlice["gaps"] {
    return this.#gaps.flatMap(({ listing, start, end }) => {
      const within = HOURS_OF_DAY.filter((hour) => start <= midnight + hour * HOUR && midnight + hour * HOUR < end);
      return within.length > 0 ? [{ ...listing, hours: within.reduce((mask, hour) => mask | (1 << hour), 0) }] : [];
    });
  }
}
