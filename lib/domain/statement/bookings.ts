// Decides how a team's total is divided among its cost centers and business units. Each takes the part that arose on its
// days; with no daily cost, its share of the days. A correction that names a cost center goes to that one.
import { groupBy, keyOf, zip } from "../../core/collections.js";
import { atLeastZero, type Money, minus, roundToCents, splitCents, sum, sumBy } from "../../core/money.js";
import { type Day, daysOf, startOf } from "../../core/time.js";
import { type Booking, bookingAt, lastBookingIn } from "../policy/teams.js";
import type { MonthFacts } from "./facts.js";
import type { BookedAmount, TeamStatement } from "./statement.js";

type Charged = Pick<TeamStatement, "name" | "total" | "movements">;

const bookingKey = ({ costCenter, unit }: Booking): string => keyOf(costCenter, unit);

export function teamBookings(
  team: Charged,
  facts: MonthFacts,
): Pick<TeamStatement, "costCenters" | "unit" | "bookings"> {
  const { unit } = lastBookingIn(facts.policy, team.name, facts.month);
  const named = team.movements.flatMap(({ costCenter, amount }) =>
    costCenter === undefined ? [] : [{ costCenter, unit, total: roundToCents(amount) }],
  );
  const rest = minus(team.total, totalOf(named));
  const weighted = bookingWeights(facts, team.name, (days) => {
    const cells = facts.days.flatMap(({ day, cells }) => (days.includes(day) ? cells : []));
    return sumBy(cells, (cell) => (cell.team === team.name ? cell.cost : 0n));
  });
  const cents = splitCents(
    rest,
    weighted.map(({ weight }) => weight),
  );
  const shares = zip(weighted, cents).map(([{ booking }, total]) => ({ ...booking, total }));
  const bookings = sumBookings([...shares, ...named]);
  return {
    costCenters: [...groupBy(bookings, (each) => each.costCenter)].map(([id, some]) => ({ id, total: totalOf(some) })),
    unit,
    ...(bookings.some((each) => each.unit !== unit) && { bookings }),
  };
}

/** A team's bookings in a month, each with its weight. @param costOn Its cost on some days, before the monthly rules. */
export function bookingWeights(
  { policy, month }: Pick<MonthFacts, "policy" | "month">,
  team: string,
  costOn: (days: readonly Day[]) => Money,
): { booking: Booking; weight: bigint }[] {
  const bookingOn = (day: Day): Booking => bookingAt(policy, team, startOf(day));
  const periods = [...groupBy(daysOf(month), (day) => bookingKey(bookingOn(day))).values()];
  const direct = periods.map((days) => (periods.length > 1 ? atLeastZero(costOn(days)) : 0n));
  const weights = sum(direct) > 0n ? direct : periods.map((days) => BigInt(days.length));
  return zip(periods, weights).flatMap(([[day], weight]) => (weight > 0n ? { booking: bookingOn(day), weight } : []));
}

/** One for each cost center and unit, in the order in which they first appear. */
export function sumBookings(parts: readonly BookedAmount[]): BookedAmount[] {
  return [...groupBy(parts, bookingKey).values()].map((some) => ({ ...some[0], total: totalOf(some) }));
}

const totalOf = (parts: readonly BookedAmount[]) => sumBy(parts, ({ total }) => total);
