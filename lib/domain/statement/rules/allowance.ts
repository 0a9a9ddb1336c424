// Decides what the central budget pays: each team's first GPU-hours under the allowance's labels, in the order that
// they were held, at their own cost.

import { at, own, sortedGroups } from "../../../core/collections.js";
import { split, sumBy, weight } from "../../../core/money.js";
import { HOUR } from "../../../core/time.js";
import type { Books } from "../books.js";
import type { MonthFacts } from "../facts.js";

export function grantAllowance(books: Books, { policy: { allowance }, days }: MonthFacts): void {
  if (!allowance) return;
  const allowed = days.flatMap((day) => day.allowance);
  for (const [team, hours] of sortedGroups(allowed, (each) => each.team)) {
    const granted = own(allowance.teams, team) ?? allowance.gpuHours;
    let left = granted * HOUR;
    const amount = sumBy(
      hours.toSorted((a, b) => a.hour - b.hour),
      ({ gpuSeconds, cost }) => {
        const taken = Math.min(left, gpuSeconds);
        left -= taken;
        return weight(taken) > 0n ? at(split(cost, [taken, gpuSeconds - taken].map(weight)), 0) : 0n;
      },
    );
    const subject = `${Number((granted - left / HOUR).toFixed(2))} of ${granted} GPU-hours for ${team}`;
    books.move(team, allowance.to, amount, { kind: "allowance", rule: "allowance", subject });
  }
}
