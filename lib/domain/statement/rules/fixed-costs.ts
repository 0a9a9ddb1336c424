// Decides how much of each of the policy's fixed costs falls in the month, and which teams share it.

import { type Money, shareBy } from "../../../core/money.js";
import { type Interval, type Month, monthInterval, overlapSeconds } from "../../../core/time.js";
import { isBookedHere, type Policy } from "../../policy/schema.js";
import { type Books, weightKey } from "../books.js";
import type { MonthFacts } from "../facts.js";

export function chargeFixedCosts(books: Books, { policy, month }: MonthFacts): void {
  for (const { name, spread, weights, pot } of fixedCostsIn(policy, month)) {
    const key = weights ? weightKey(weights) : books.gpuKey(spread ?? "proportional", () => true);
    const reason = { kind: "overhead", rule: "fixed-cost", subject: name } as const;
    if (key.payers.length > 0) books.share(pot, key, reason);
    else books.book(policy.idle.to, pot, reason);
  }
}

/** Each with the pot that falls in the month, or in a part of it. */
export function fixedCostsIn(
  policy: Policy,
  month: Month,
  part: Interval = monthInterval(month),
): (Policy["fixedCosts"][number] & { pot: Money })[] {
  const { start, end } = monthInterval(month);
  return policy.fixedCosts
    .filter((cost) => isBookedHere(policy, cost))
    .map((cost) => {
      const seconds = overlapSeconds(part, { start: cost.from ?? start, end: cost.until ?? end });
      return { ...cost, pot: shareBy(cost.monthly, BigInt(seconds), BigInt(end - start)) };
    });
}
