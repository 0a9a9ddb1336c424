import { abs, CENT, formatUsd, type Money, minus, roundToCents, sum, sumBy } from "../../core/money.js";
import { KINDS, POD_KINDS } from "../../domain/ledger/line.js";
import type { TeamCosts } from "../../domain/statement/books.js";
import type { Statement } from "../../domain/statement/statement.js";

export function areEqual(a: TeamCosts, b: TeamCosts): boolean {
  return [...a.teams(), ...b.teams()].every((team) =>
    KINDS.every((kind) => a.costOf(team, kind) === b.costOf(team, kind)),
  );
}

/** Where a statement differs from its ledger by more than its rounding, or does not add up in itself. */
export function differences({ total, teams, costs, tieOut }: Statement, ledger: TeamCosts): string[] {
  const found: string[] = [];
  const expect = (what: string, shown: Money, source: string, amount: Money, within: bigint = 1n): void => {
    if (abs(minus(shown, amount)) < within) return;
    found.push(`${what} is ${formatUsd(shown)}, but ${source} to ${formatUsd(amount)}`);
  };
  expect("the total", total, "the ledger comes", roundToCents(ledger.total));
  expect("the total", total, "the teams come", sum(teams.map((team) => team.total)));
  expect("the total", total, "the tie-out comes", sum([tieOut.billed, tieOut.rateCards, tieOut.adjustments]));
  const listed = new Map(teams.map((team) => [team.name, team]));
  for (const name of new Set([...listed.keys(), ...ledger.teams()])) {
    const team = listed.get(name);
    const [what, shown] = [`the total of ${name}`, team?.total ?? 0n];
    expect(what, shown, "its lines come", ledger.totalOf(name), CENT);
    expect(what, shown, "its kinds come", sum(Object.values(team?.costs ?? {})));
    for (const kind of KINDS) {
      expect(`the ${kind} cost of ${name}`, team?.costs[kind] ?? 0n, "its lines come", ledger.costOf(name, kind), CENT);
    }
    if (team?.outcomes) {
      const ofPods = sumBy(POD_KINDS, (kind) => team.costs[kind] ?? 0n);
      expect(`the cost of the pods of ${name}`, ofPods, "their outcomes come", sum(Object.values(team.outcomes)));
    }
  }
  for (const kind of KINDS) {
    const column = sumBy(teams, (team) => team.costs[kind] ?? 0n);
    expect(`the ${kind} cost`, costs[kind] ?? 0n, "the teams come", column);
  }
  return found;
}
