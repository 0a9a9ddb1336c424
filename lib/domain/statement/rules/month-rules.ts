import { at, groupBy, keyOf, largestFirst, own, sortedBy, total } from "../../../core/collections.js";
import { type Money, split, sumBy, weight } from "../../../core/money.js";
import { HOUR, type Month, monthInterval, overlapSeconds } from "../../../core/time.js";
import type { DaySummary } from "../../ledger/summary.js";
import type { Policy } from "../../policy/schema.js";
import { type Books, quantityKey, type SharingKey } from "../books.js";

/** A volume outlives the pods that show whose it is, so on days with none it follows its namespace's main team. */
export function reownStorage(books: Books, days: readonly DaySummary[]): void {
  const namespaces = groupBy(
    days.flatMap((day) => day.namespaces),
    (each) => keyOf(each.cluster, each.namespace),
  );
  for (const [, entries] of sortedBy(namespaces, ([key]) => key)) {
    const teams = sortedBy(
      groupBy(entries, (each) => each.team),
      ([team]) => team,
    );
    const [main] = largestFirst(teams, ([, some]) => total(some, (each) => each.gpuSeconds));
    const { cluster, namespace } = entries[0];
    for (const [team, some] of teams) {
      const reason = { kind: "storage", rule: "storage", subject: namespace, cluster } as const;
      if (main)
        books.move(
          team,
          main[0],
          sumBy(some, (each) => each.unownedStorage),
          reason,
        );
    }
  }
}

export function spreadIdle(books: Books, { idle }: Policy): void {
  const { spread, weights } = idle;
  if (weights) spreadByCluster(books, "idle", idle.to, () => quantityKey("weight", Object.entries(weights)));
  if (spread)
    spreadByCluster(books, "idle", idle.to, (cluster) => books.gpuKey(spread, (cell) => cell.cluster === cluster));
}

export function spreadOverhead(books: Books, { idle }: Policy): void {
  spreadByCluster(books, "overhead", idle.to, (cluster) =>
    books.gpuKey("proportional", (cell) => cell.cluster === cluster),
  );
}

function spreadByCluster(
  books: Books,
  kind: "idle" | "overhead",
  platform: string,
  keyFor: (cluster: string | null) => SharingKey,
): void {
  const clusters = groupBy(
    books.cells.filter((cell) => cell.kind === kind),
    (cell) => cell.cluster,
  );
  for (const [cluster, cells] of sortedBy(clusters, ([name]) => name ?? "")) {
    books.spread(
      platform,
      sumBy(cells, (cell) => cell.cost),
      keyFor(cluster),
      { kind, rule: kind, subject: cluster ?? "", cluster },
    );
  }
}

/** Returns what it added to the month. */
export function chargeFixedCosts(books: Books, policy: Policy, month: Month): Money {
  const whole = monthInterval(month);
  return sumBy(policy.fixedCosts, ({ name, monthly, spread, weights, from = whole.start, until = whole.end }) => {
    const seconds = overlapSeconds(whole, { start: from, end: until });
    const pot = at(split(monthly, [seconds, whole.end - whole.start - seconds].map(BigInt)), 0);
    const key = weights
      ? quantityKey("weight", Object.entries(weights))
      : books.gpuKey(spread ?? "proportional", () => true);
    const reason = { kind: "overhead", rule: "fixed-cost", subject: name } as const;
    if (key.payers.length > 0) books.share(pot, key, reason);
    else books.book(policy.idle.to, pot, reason);
    return pot;
  });
}

/** Each team's first GPU-hours under the allowance's labels, in the order that they were held, at their own cost. */
export function grantAllowance(books: Books, { allowance }: Policy, days: readonly DaySummary[]): void {
  if (!allowance) return;
  const teams = groupBy(
    days.flatMap((day) => day.allowance),
    (each) => each.team,
  );
  for (const [team, hours] of sortedBy(teams, ([name]) => name)) {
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

export function bookCorrections(books: Books, policy: Policy, month: Month): void {
  for (const { from, to, amount, reason } of policy.corrections.filter((each) => each.month === month)) {
    books.move(from, to, amount, { kind: "adjustment", rule: "correction", subject: reason });
  }
}
