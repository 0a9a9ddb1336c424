// Decides how much of each of the policy's fixed costs falls in the month, and which teams share it.

import { shareBy } from "../../../core/money.js";
import { monthInterval, overlapSeconds } from "../../../core/time.js";
import { type Books, weightKey } from "../books.js";
import type { MonthFacts } from "../facts.js";

export function chargeFixedCosts(books: Books, { policy, month }: MonthFacts): void {
  const whole = monthInterval(month);
  for (const { name, monthly, spread, weights, from = whole.start, until = whole.end } of policy.fixedCosts) {
    const seconds = overlapSeconds(whole, { start: from, end: until });
    const pot = shareBy(monthly, BigInt(seconds), BigInt(whole.end - whole.start));
    const key = weights ? weightKey(weights) : books.gpuKey(spread ?? "proportional", () => true);
    const reason = { kind: "overhead", rule: "fixed-cost", subject: name } as const;
    if (key.payers.length > 0) books.share(pot, key, reason);
    else books.book(policy.idle.to, pot, reason);
  }
}
