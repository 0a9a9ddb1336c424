// Adds up the parts of a month that the documents show as one row, in cents that add up to the statement's.

import { groupBy, keyOf } from "../../core/collections.js";
import { abs, atLeastZero, CENT, type Money, minus, roundToCents, sumBy, withCents } from "../../core/money.js";
import type { Kind } from "../ledger/line.js";
import type { CostsByKind, Movement, Statement, TeamStatement } from "../statement/statement.js";

export function costOfKinds(costs: CostsByKind, kinds: readonly Kind[]): Money {
  return sumBy(kinds, (kind) => costs[kind] ?? 0n);
}

export function costCenterIds({ costCenters }: Pick<TeamStatement, "costCenters">): string[] {
  return costCenters.flatMap(({ id }) => id ?? []);
}

/** One sum for each id, in the order in which the ids first appear. */
export function totalsById<Id>(parts: readonly { id: Id; total: Money }[]): { id: Id; total: Money }[] {
  return [...groupBy(parts, ({ id }) => id)].map(([id, some]) => ({ id, total: sumBy(some, ({ total }) => total) }));
}

type TeamMovement = Movement & { readonly team: string };

/** The movements of each monthly rule, and what they moved in all. Allowances count as one rule, and so do volumes. */
export function movedByRule({ teams, costs }: Statement): [[TeamMovement, ...TeamMovement[]], Money][] {
  const all = teams.flatMap(({ name, movements }) => movements.map((movement) => ({ ...movement, team: name })));
  const rules = groupBy(all, ({ rule, subject }) =>
    keyOf(rule, ["allowance", "storage"].includes(rule) ? "" : subject),
  );
  // A restatement brings in new money. Every other rule takes from some teams what it gives to others.
  const moved = (some: readonly Movement[]): Money =>
    sumBy(some, ({ rule, amount }) => (rule === "restatement" ? amount : atLeastZero(amount)));
  const byKind = groupBy(rules.values(), ([{ kind }]) => kind);
  return [...byKind].flatMap(([kind, ofKind]) => roundedToLine(ofKind, moved, costs[kind]));
}

/** A team's movements in whole cents. The allowances that a central budget pays become one, which names no team. */
export function roundedMovements({ movements, costs }: TeamStatement): [Movement, Money][] {
  return [...groupBy(movements, ({ kind }) => kind)].flatMap(([kind, some]) =>
    kind === "allowance"
      ? roundedToLine([some[0]], () => sumBy(some, ({ amount }) => amount), costs[kind])
      : roundedToLine(some, ({ amount }) => amount, costs[kind]),
  );
}

/** Where the amounts are all that a line of the statement is made of, their cents add up to it. */
function roundedToLine<T>(items: readonly T[], amountOf: (item: T) => Money, line: Money = 0n): [T, Money][] {
  const isWholeLine = abs(minus(sumBy(items, amountOf), line)) < 2n * CENT;
  return isWholeLine ? withCents(items, amountOf, line) : items.map((item) => [item, roundToCents(amountOf(item))]);
}
