import { largestFirst } from "../../core/collections.js";
import { abs, type Money, minus, shareOf } from "../../core/money.js";
import { tidy } from "../statement/figures.js";
import type { CostsByKind, Statement } from "../statement/statement.js";
import { costsByKind } from "../statement/teams.js";

export interface TeamComparison {
  readonly name: string;
  /** On the stored statement. */
  readonly paid: Money;
  /** Under the stored policy, on the inputs given. It differs from `paid` only if they have changed. */
  readonly baseline: Money;
  readonly wouldPay: Money;
  /** `wouldPay` less `baseline`: what the policy alone does. */
  readonly change: Money;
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
  const teams = [...names].sort().map((name) => {
    const [paid, before, after] = [stored, baseline, other].map(({ teams }) =>
      teams.find((team) => team.name === name),
    );
    const [base, wouldPay] = [before?.total ?? 0n, after?.total ?? 0n];
    const change = minus(wouldPay, base);
    return {
      name,
      paid: paid?.total ?? 0n,
      baseline: base,
      wouldPay,
      change,
      changeShare: tidy(shareOf(change, abs(base))),
      changeByKind: costsByKind((kind) => minus(after?.costs[kind] ?? 0n, before?.costs[kind] ?? 0n)),
    };
  });
  return largestFirst(teams, ({ change }) => abs(change));
}
