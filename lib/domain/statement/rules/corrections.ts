// Decides which settled disputes the month books: the policy's corrections that name it.

import type { Books } from "../books.js";
import type { MonthFacts } from "../facts.js";

export function bookCorrections(books: Books, { policy, month }: MonthFacts): void {
  for (const { from, to, amount, reason } of policy.corrections.filter((each) => each.month === month)) {
    books.move(from, to, amount, { kind: "adjustment", rule: "correction", subject: reason });
  }
}
