// Decides who pays for a volume on days when no pod shows whose it is: the team that held most GPUs in its namespace.

import { at, keyOf, largestFirst, sortedGroups, total } from "../../../core/collections.js";
import { sumBy } from "../../../core/money.js";
import type { Books } from "../books.js";
import type { MonthFacts } from "../facts.js";

export function reownStorage(books: Books, { days }: MonthFacts): void {
  const all = days.flatMap((day) => day.namespaces);
  for (const [, entries] of sortedGroups(all, (each) => keyOf(each.cluster, each.namespace))) {
    const teams = sortedGroups(entries, (each) => each.team);
    const ranked = largestFirst(teams, ([, some]) => total(some, (each) => each.gpuSeconds));
    const [main] = at(ranked, 0);
    const { cluster, namespace } = entries[0];
    for (const [team, some] of teams) {
      const amount = sumBy(some, (each) => each.unownedStorage);
      books.move(team, main, amount, { kind: "storage", rule: "storage", subject: namespace, cluster });
    }
  }
}
