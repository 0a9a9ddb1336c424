import { entry, sortedBy, sortedGroups, total } from "../../core/collections.js";
import { type Money, minus, negated, plus, splitAmong, sum, sumBy, toDollars, weight } from "../../core/money.js";
import type { Kind, MonthlyRuleName } from "../ledger/line.js";
import type { Cell } from "../ledger/summary.js";
import type { Policy } from "../policy/schema.js";
import { type Movement, SHARED_BY } from "./statement.js";

/** One line of the month's transfers file. */
export interface Transfer {
  readonly team: string;
  readonly cluster: string | null;
  readonly movement: Movement;
}

/** What a transfer is for. */
export interface Reason extends Pick<Movement, "kind" | "rule" | "subject" | "costCenter"> {
  readonly cluster?: string | null;
}

/** Who shares a pot, and by what. */
export interface SharingKey {
  readonly by: string;
  readonly payers: readonly { readonly team: string; readonly weight: bigint; readonly share: number }[];
}

/** Exact cost by team and kind. */
export class TeamCosts {
  readonly #costs = new Map<string, Map<Kind, Money>>();

  add(items: Iterable<Pick<Cell, "team" | "kind" | "cost">>): this {
    for (const { team, kind, cost } of items) {
      entry(this.#costs, team, () => new Map()).set(kind, plus(this.costOf(team, kind), cost));
    }
    return this;
  }

  /** By name. */
  teams(): string[] {
    return [...this.#costs.keys()].sort();
  }

  costOf(team: string, kind: Kind): Money {
    return this.#costs.get(team)?.get(kind) ?? 0n;
  }

  totalOf(team: string): Money {
    return sum(this.#costs.get(team)?.values() ?? []);
  }

  get total(): Money {
    return sumBy(this.teams(), (team) => this.totalOf(team));
  }
}

/** A month's costs, as the monthly rules move them. */
export class Books extends TeamCosts {
  readonly transfers: Transfer[] = [];
  /** The `shared` rules that found no consumer, whose cost has stayed where it was. */
  readonly unshared: Policy["shared"] = [];

  constructor(readonly cells: readonly Cell[]) {
    super();
    this.add(cells);
  }

  /** All but adjustments, which belong to other months or to disputes. */
  chargesOf(team: string): Money {
    return minus(this.totalOf(team), this.costOf(team, "adjustment"));
  }

  book(team: string, amount: Money, { cluster = null, ...reason }: Reason, key?: Movement["key"]): void {
    if (amount === 0n) return;
    this.add([{ team, kind: reason.kind, cost: amount }]);
    this.transfers.push({ team, cluster, movement: { ...reason, amount, ...(key && { key }) } });
  }

  /** What a rule has added to the month. */
  addedBy(rule: MonthlyRuleName): Money {
    return sumBy(this.transfers, ({ movement }) => (movement.rule === rule ? movement.amount : 0n));
  }

  move(from: string, to: string, amount: Money, reason: Reason): void {
    if (from === to) return;
    this.book(from, negated(amount), reason);
    this.book(to, amount, reason);
  }

  /** Charges a pot to the key's payers. */
  share(pot: Money, { by, payers }: SharingKey, reason: Reason): void {
    const of = total(payers, (payer) => payer.share);
    for (const [{ team, share }, amount] of splitAmong(pot, payers, (payer) => payer.weight)) {
      this.book(team, amount, reason, { pot, by, share, of });
    }
  }

  /** Moves a pot from one team to the key's payers. With no payer it stays. */
  spread(from: string, pot: Money, key: SharingKey, reason: Reason): void {
    if (key.payers.every(({ team }) => team === from)) return;
    this.book(from, negated(pot), reason);
    this.share(pot, key, reason);
  }

  /** Moves each cluster's cost of one kind from a team to that cluster's payers. */
  spreadByCluster(
    kind: "idle" | "overhead",
    from: string,
    keyFor: (inCluster: (cell: Cell) => boolean) => SharingKey,
  ): void {
    const ofKind = this.cells.filter((cell) => cell.kind === kind);
    for (const [cluster, cells] of sortedGroups(ofKind, (cell) => cell.cluster)) {
      const key = keyFor((cell) => cell.cluster === cluster);
      const pot = sumBy(cells, (cell) => cell.cost);
      this.spread(from, pot, key, { kind, rule: kind, subject: cluster ?? "", cluster });
    }
  }

  /** The teams with `gpu` cost in some cells, in proportion to it or evenly. */
  gpuKey(how: "proportional" | "even", within: (cell: Cell) => boolean): SharingKey {
    const held = this.cells.filter((cell) => cell.kind === "gpu" && within(cell));
    const payers = sortedGroups(held, (cell) => cell.team).flatMap(([team, cells]) => {
      const cost = sumBy(cells, (cell) => cell.cost);
      return cost > 0n ? [{ team, weight: cost, share: toDollars(cost) }] : [];
    });
    return how === "even" ? evenKey(payers.map(({ team }) => team)) : { by: SHARED_BY.gpuCost, payers };
  }
}

export function evenKey(teams: readonly string[]): SharingKey {
  return quantityKey(SHARED_BY.equalParts, new Map(teams.map((team) => [team, 1])));
}

export function weightKey(weights: Readonly<Record<string, number>>): SharingKey {
  return quantityKey(SHARED_BY.weight, Object.entries(weights));
}

export function quantityKey(by: string, quantities: Iterable<readonly [string, number]>): SharingKey {
  const payers = sortedBy(quantities, ([team]) => team).map(([team, share]) => ({
    team,
    weight: weight(share),
    share,
  }));
  return { by, payers: payers.filter((payer) => payer.weight > 0n) };
}
