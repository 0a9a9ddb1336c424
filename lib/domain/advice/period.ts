import { type Money, perUnit, roundToCents, times } from "../../core/money.js";
import { DAY, HOUR, type Instant, type Month, monthInterval } from "../../core/time.js";
import { matchesPlace, type Subject } from "../alerts/mute.js";
import type { PricedTerm } from "../bill/aws/blocks.js";
import type { AdviceKind } from "../policy/advice.js";
import { inForce } from "../policy/fields.js";
import type { Policy } from "../policy/schema.js";

/** The least that advice looks back, into the month before if it must. */
export const LOOKBACK = 30 * DAY;
export const DAY_HOURS = 24;

/** `offset` is the hour of the period at which a day starts. */
export type AtOffset<T> = T & { readonly offset: number };

/** The hours that advice is drawn from. They are numbered from `origin`, a midnight. */
export class Period {
  constructor(
    readonly month: Month,
    readonly policy: Policy,
    readonly terms: readonly PricedTerm[],
    readonly origin: Instant,
    readonly first: number,
    readonly end: number,
  ) {}

  get hours(): number {
    return this.end - this.first;
  }

  get startsAt(): Instant {
    return this.instantOf(this.first);
  }

  get endsAt(): Instant {
    return this.instantOf(this.end);
  }

  instantOf(hour: number): Instant {
    return this.origin + hour * HOUR;
  }

  /** Scales an amount of the period to the month's length. Unobserved hours stay in the divisor: they save nothing. */
  monthly(amount: Money): Money {
    const { start, end } = monthInterval(this.month);
    return this.hours === 0 ? 0n : roundToCents(times(perUnit(amount, this.hours), (end - start) / HOUR));
  }

  isWorthwhile(amount: Money): boolean {
    return amount > 0n && this.monthly(amount) >= this.policy.advice.minimumSaving;
  }

  isLongEnough(observedHours: number): boolean {
    return observedHours * HOUR >= this.policy.advice.minimumHistory;
  }

  /** Whether an hour is among the period's last. What has stopped happening needs no advice. */
  isRecent(hour: number, withinHours: number): boolean {
    return hour >= 0 && hour >= this.end - withinHours;
  }

  recent(hours: readonly number[], withinHours: number): number[] {
    return hours.filter((hour) => this.isRecent(hour, withinHours));
  }

  ignores(kind: AdviceKind, subject: Subject): boolean {
    const rules = this.policy.advice.ignore.filter((rule) => inForce(rule, this.instantOf(this.end - 1)));
    return rules.some((rule) => (rule.kind ?? kind) === kind && matchesPlace(rule, subject));
  }
}
