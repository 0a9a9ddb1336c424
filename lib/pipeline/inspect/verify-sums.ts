import { entry } from "../../core/collections.js";
import { abs, CENT, formatUsd, type Money, minus, plus, roundToCents, sum, sumBy } from "../../core/money.js";
import { KINDS, type Kind } from "../../domain/ledger/line.js";
import type { Statement } from "../../domain/statement/statement.js";

/** Exact cost by team and kind. */
export class Sums {
  readonly #teams = new Map<string, Map<Kind, Money>>();

  add(items: Iterable<{ readonly team: string; readonly kind: Kind; readonly cost: Money }>): this {
    for (const { team, kind, cost } of items) {
      const kinds = entry(this.#teams, team, () => new Map());
      kinds.set(kind, plus(this.#of(team, kind), cost));
    }
    return this;
  }

  *cells(): Generator<{ team: string; kind: Kind; cost: Money }> {
    for (const [team, kinds] of this.#teams) for (const [kind, cost] of kinds) yield { team, kind, cost };
  }

  get total(): Money {
    return sumBy(this.cells(), (cell) => cell.cost);
  }

  equals(other: Sums): boolean {
    return [...this.cells(), ...other.cells()].every(
      ({ team, kind }) => this.#of(team, kind) === other.#of(team, kind),
    );
  }

  /** Where a statement differs from these sums by more than its rounding, or does not add up in itself. */
  differencesFrom({ total, teams, costs, tieOut }: Statement): string[] {
    const found: string[] = [];
    const expect = (what: string, shown: Money, source: string, amount: Money, within: bigint = 1n): void => {
      if (abs(minus(shown, amount)) < within) return;
      found.push(`${what} is ${formatUsd(shown)}, but ${source} to ${formatUsd(amount)}`);
    };
    expect("the total", total, "the ledger comes", roundToCents(this.total));
    expect("the total", total, "the teams come", sum(teams.map((team) => team.total)));
    expect("the total", total, "the tie-out comes", sum([tieOut.billed, tieOut.rateCards, tieOut.adjustments]));
    const listed = new Map(teams.map((team) => [team.name, team]));
    for (const name of new Set([...listed.keys(), ...this.#teams.keys()])) {
      const team = listed.get(name);
      const [what, shown] = [`the total of ${name}`, team?.total ?? 0n];
      expect(what, shown, "its lines come", sum(this.#teams.get(name)?.values() ?? []), CENT);
      expect(what, shown, "its kinds come", sum(Object.values(team?.costs ?? {})));
      for (const kind of KINDS) {
        expect(`the ${kind} cost of ${name}`, team?.costs[kind] ?? 0n, "its lines come", this.#of(name, kind), CENT);
      }
    }
    for (const kind of KINDS) {
      const column = sumBy(teams, (team) => team.costs[kind] ?? 0n);
      expect(`the ${kind} cost`, costs[kind] ?? 0n, "the teams come", column);
    }
    return found;
  }

  #of(team: string, kind: Kind): Money {
    return this.#teams.get(team)?.get(kind) ?? 0n;
  }
}
