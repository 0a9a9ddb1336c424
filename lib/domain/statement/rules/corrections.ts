// Decides which settled disputes the month books: the policy's corrections that name it.

import { negated } from "../../../core/money.js";
import type { Month } from "../../../core/time.js";
import { movesCost } from "../../policy/charges.js";
import { isBookedHere, type Policy } from "../../policy/schema.js";
import type { Books, Reason } from "../books.js";
import type { MonthFacts } from "../facts.js";

export function correctionsIn(policy: Policy, month: Month): Policy["corrections"] {
  return policy.corrections.filter((each) => each.month === month && movesCost(each) && isBookedHere(policy, each));
}

export function bookCorrections(books: Books, { policy, month }: MonthFacts): void {
  for (const { from, to, amount, reason, fromCostCenter, toCostCenter } of correctionsIn(policy, month)) {
    const at = (costCenter: string | undefined): Reason => {
      return { kind: "adjustment", rule: "correction", subject: reason, ...(costCenter && { costCenter }) };
    };
    books.book(from, negated(amount), at(fromCostCenter));
    books.book(to, amount, at(toCostCenter));
  }
}
