// Decides which corrections would turn a closed month's charges into those of another policy.
import { entry, keyOf, largestFirst } from "../../core/collections.js";
import { abs, larger, type Money, minus, negated, plus, sumBy } from "../../core/money.js";
import { formatMonth, type Month, startOf } from "../../core/time.js";
import { ownership } from "../policy/ownership.js";
import type { Policy } from "../policy/schema.js";
import { bookingAt, lastBookingIn } from "../policy/teams.js";
import type { Statement } from "../statement/statement.js";

export interface Corrections {
  readonly entries: Policy["corrections"];
  /** By how much the other policy's total differs. A correction moves cost, so it cannot add or remove this. */
  readonly unmoved: Money;
}

interface Owing {
  readonly team: string;
  readonly costCenter: string | undefined;
  amount: Money;
}

/**
 * @param statements The month under its own policy and under the right one, from the same inputs.
 * @param right The right policy. Entries for this month that it holds already count as made.
 * @param month The open month that books them.
 */
export function correctionsBetween(
  statements: Record<"baseline" | "other", Statement>,
  right: Policy,
  month: Month,
): Corrections {
  const { baseline, other } = statements;
  const { deployment } = baseline;
  const reason = `Correction of ${formatMonth(baseline.month)}`;
  const { team: nameNow } = ownership(right);
  const owing = new Map<string, Owing>();
  const add = (name: string, center: string | null | undefined, amount: Money): void => {
    const team = nameNow(name);
    // A cost center is named only where the month that books it would not choose the same by itself.
    const usual = [bookingAt(right, team, startOf(month)), lastBookingIn(right, team, month)];
    const costCenter = usual.every((each) => each.costCenter === center) ? undefined : (center ?? undefined);
    const sums = entry(owing, keyOf(team, costCenter), (): Owing => ({ team, costCenter, amount: 0n }));
    sums.amount = plus(sums.amount, amount);
  };
  for (const { name, costCenters } of other.teams) for (const { id, total } of costCenters) add(name, id, total);
  for (const { name, costCenters } of baseline.teams)
    for (const { id, total } of costCenters) add(name, id, negated(total));
  for (const made of right.corrections.filter((each) => each.reason === reason && each.deployment === deployment)) {
    add(made.from, made.fromCostCenter, made.amount);
    add(made.to, made.toCostCenter, negated(made.amount));
  }

  const ranked = largestFirst(owing.values(), ({ amount }) => abs(amount));
  const pairs = ranked.flatMap((from) => ranked.map((to) => ({ from, to })));
  const entries: Policy["corrections"] = [];
  // A team's own cost centers are settled with each other first.
  for (const { from, to } of largestFirst(pairs, ({ from, to }) => Number(from.team === to.team))) {
    if (from.amount >= 0n || to.amount <= 0n) continue;
    const amount = negated(larger(from.amount, negated(to.amount)));
    entries.push({
      month,
      from: from.team,
      fromCostCenter: from.costCenter,
      to: to.team,
      toCostCenter: to.costCenter,
      amount,
      reason,
      deployment,
    });
    from.amount = plus(from.amount, amount);
    to.amount = minus(to.amount, amount);
  }
  return { entries, unmoved: sumBy(ranked, ({ amount }) => amount) };
}
