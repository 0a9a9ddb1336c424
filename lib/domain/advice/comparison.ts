import { largestFirst, ratio, sortedBy } from "../../core/collections.js";
import { abs, amountOf, formatCents, type Money, toDollars } from "../../core/money.js";
import { KINDS } from "../ledger/line.js";
import { tidy } from "../statement/figures.js";
import type { Amount, CostsByKind, Statement, TeamStatement } from "../statement/statement.js";

export interface TeamComparison {
  readonly name: string;
  /** On the stored statement. */
  readonly paid: Amount;
  /** Under the stored policy, on the inputs given. It differs from `paid` only if they have changed. */
  readonly baseline: Amount;
  readonly wouldPay: Amount;
  /** `wouldPay` less `baseline`: what the policy alone does. */
  readonly change: Amount;
  /** Of `baseline`. */
  readonly changeShare: number | null;
  /** They add up to `change`. */
  readonly changeByKind: CostsByKind;
}

/** A month under another policy, beside the stored one. Fields may be added, but never changed or removed. */
export interface Comparison {
  readonly storedStatus: Statement["status"];
  /** Whether the bill, the exports or the units differ from those that the stored statement was made from. */
  readonly inputsChanged: boolean;
  /** The policy's top-level keys that differ. */
  readonly policyChanges: readonly string[];
  /** The largest change first. */
  readonly teams: readonly TeamComparison[];
}

export function compareTeams(statements: Record<"stored" | "baseline" | "other", Statement>): TeamComparison[] {
  const { stored, baseline, other } = statements;
  const names = new Set([stored, baseline, other].flatMap(({ teams }) => teams.map(({ name }) => name)));
  const [paidBy, before, after] = [byName(stored), byName(baseline), byName(other)];
  const teams = sortedBy(names, (name) => name).map((name) => {
    const difference = (figureOf: (team: TeamStatement | undefined) => Amount | undefined): Money =>
      amountOf(figureOf(after.get(name)) ?? "0") - amountOf(figureOf(before.get(name)) ?? "0");
    const change = difference((team) => team?.total);
    const byKind = KINDS.map((kind) => [kind, difference((team) => team?.costs[kind])] as const);
    const base = before.get(name)?.total ?? "0.00";
    return {
      name,
      paid: paidBy.get(name)?.total ?? "0.00",
      baseline: base,
      wouldPay: after.get(name)?.total ?? "0.00",
      change: formatCents(change),
      changeShare: tidy(ratio(toDollars(change), toDollars(abs(amountOf(base))))),
      changeByKind: Object.fromEntries(byKind.flatMap(([kind, moved]) => (moved ? [[kind, formatCents(moved)]] : []))),
    };
  });
  return largestFirst(teams, ({ change }) => abs(amountOf(change)));
}

function byName({ teams }: Statement): Map<string, TeamStatement> {
  return new Map(teams.map((team) => [team.name, team]));
}
