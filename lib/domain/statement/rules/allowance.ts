// Decides what the central budget pays: each team's first GPU-hours under the allowance's labels, in the order that
// they were held, at their own cost.

import { at, own, sortedGroups } from "../../../core/collections.js";
import { type Money, split, sumBy, weight } from "../../../core/money.js";
import { HOUR, type Instant } from "../../../core/time.js";
import type { Books } from "../books.js";
import type { MonthFacts } from "../facts.js";

export function grantAllowance(books: Books, facts: MonthFacts): void {
  for (const { team, to, subject, hours } of allowancesTaken(facts)) {
    const amount = sumBy(hours, ({ cost }) => cost);
    books.move(team, to, amount, { kind: "allowance", rule: "allowance", subject });
  }
}

interface Taken {
  readonly team: string;
  readonly to: string;
  readonly subject: string;
  /** What the central budget pays of each hour. */
  readonly hours: readonly { readonly hour: Instant; readonly cost: Money }[];
}

export function allowancesTaken({ policy: { allowance }, days }: Pick<MonthFacts, "policy" | "days">): Taken[] {
  if (!allowance) return [];
  const allowed = days.flatMap((day) => day.allowance);
  return sortedGroups(allowed, (each) => each.team).map(([team, held]) => {
    const granted = own(allowance.teams, team) ?? allowance.gpuHours;
    let left = granted * HOUR;
    const hours = held
      .toSorted((a, b) => a.hour - b.hour)
      .map(({ hour, gpuSeconds, cost }) => {
        const taken = Math.min(left, gpuSeconds);
        left -= taken;
        return { hour, cost: weight(taken) > 0n ? at(split(cost, [taken, gpuSeconds - taken].map(weight)), 0) : 0n };
      });
    const subject = `${Number((granted - left / HOUR).toFixed(2))} of ${granted} GPU-hours for ${team}`;
    return { team, to: allowance.to, subject, hours };
  });
}
