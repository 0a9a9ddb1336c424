// Decides a team's cost center, business unit and budget, each of which can change with time.
import { own } from "../../core/collections.js";
import { type Money, perUnit, roundToCents, sumBy } from "../../core/money.js";
import { dayStart, daysOf, type Instant, type Month, monthInterval, startOf } from "../../core/time.js";
import { inForce } from "./fields.js";
import type { Policy } from "./schema.js";

/** Where in the company's books a cost goes. */
export interface Booking {
  readonly costCenter: string | null;
  readonly unit: string | null;
}

/** A day has the cost center and the unit that are in force when it begins. */
export function bookingAt({ teams }: Policy, team: string, instant: Instant): Booking {
  const nameOf = (field: keyof Booking): string | null => {
    const names = own(teams, team)?.[field];
    return (Array.isArray(names) ? names.find((each) => inForce(each, dayStart(instant)))?.id : names) ?? null;
  };
  return { costCenter: nameOf("costCenter"), unit: nameOf("unit") };
}

/** The cost center and the unit with which a team ends a month. */
export function lastBookingIn(policy: Policy, team: string, month: Month): Booking {
  return bookingAt(policy, team, monthInterval(month).end - 1);
}

/** A budget that changes within the month counts by its days. Null where none is in force on any of them. */
export function budgetIn({ teams }: Policy, team: string, month: Month): Money | null {
  const budget = own(teams, team)?.budget ?? [];
  if (!Array.isArray(budget)) return roundToCents(budget);
  const days = daysOf(month).map((day) => budget.find((each) => inForce(each, startOf(day))));
  if (!days.some(Boolean)) return null;
  const monthly = sumBy(days, (each) => each?.amount ?? each?.id ?? 0n);
  return roundToCents(perUnit(monthly, days.length));
}
