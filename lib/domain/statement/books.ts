import { at, entry, sortedBy, total } from "../../core/collections.js";
import { formatExact, type Money, split, sumBy, toDollars, weight } from "../../core/money.js";
import type { Kind } from "../ledger/line.js";
import type { Cell } from "../ledger/summary.js";
import type { Movement } from "./statement.js";

/** One line of the month's transfers file. */
export interface Transfer {
  readonly team: string;
  readonly cluster: string | null;
  readonly amount: Money;
  readonly movement: Movement;
}

/** What a transfer is for. */
export interface Reason extends Pick<Movement, "kind" | "rule" | "subject"> {
  readonly cluster?: string | null;
}

/** Who shares a pot, and by what. */
export interface SharingKey {
  readonly by: string;
  readonly payers: readonly { readonly team: string; readonly weight: bigint; readonly share: number }[];
}

/** A month's exact cost by team and kind, as the month-level rules move it. */
export class Books {
  readonly transfers: Transfer[] = [];
  readonly #costs = new Map<string, Map<Kind, Money>>();

  constructor(readonly cells: readonly Cell[]) {
    for (const { team, kind, cost } of cells) this.#add(team, kind, cost);
  }

  /** By name. */
  teams(): string[] {
    return [...this.#costs.keys()].sort();
  }

  costOf(team: string, kind: Kind): Money {
    return this.#costs.get(team)?.get(kind) ?? 0n;
  }

  /** All but adjustments, which belong to other months or to disputes. */
  chargesOf(team: string): Money {
    return sumBy(this.#costs.get(team) ?? [], ([kind, cost]) => (kind === "adjustment" ? 0n : cost));
  }

  book(team: string, amount: Money, { cluster = null, ...reason }: Reason, key?: Movement["key"]): void {
    if (amount === 0n) return;
    this.#add(team, reason.kind, amount);
    this.transfers.push({
      team,
      cluster,
      amount,
      movement: { ...reason, amount: formatExact(amount), ...(key && { key }) },
    });
  }

  move(from: string, to: string, amount: Money, reason: Reason): void {
    if (from === to) return;
    this.book(from, -amount, reason);
    this.book(to, amount, reason);
  }

  /** Charges a pot to the key's payers. */
  share(pot: Money, { by, payers }: SharingKey, reason: Reason): void {
    const shares = split(
      pot,
      payers.map((payer) => payer.weight),
    );
    const of = total(payers, (payer) => payer.share);
    for (const [index, { team, share }] of payers.entries()) {
      this.book(team, at(shares, index), reason, { pot: formatExact(pot), by, share, of });
    }
  }

  /** Moves a pot from one team to the key's payers. With no payer it stays. */
  spread(from: string, pot: Money, key: SharingKey, reason: Reason): void {
    if (key.payers.every(({ team }) => team === from)) return;
    this.book(from, -pot, reason);
    this.share(pot, key, reason);
  }

  /** The teams with `gpu` cost in some cells, in proportion to it or evenly. */
  gpuKey(how: "proportional" | "even", within: (cell: Cell) => boolean): SharingKey {
    const costs = new Map<string, Money>();
    for (const cell of this.cells) {
      if (cell.kind === "gpu" && within(cell)) costs.set(cell.team, (costs.get(cell.team) ?? 0n) + cell.cost);
    }
    const teams = sortedBy(costs, ([team]) => team).filter(([, cost]) => cost > 0n);
    if (how === "even")
      return quantityKey(
        "equal parts",
        teams.map(([team]) => [team, 1]),
      );
    return { by: "GPU cost", payers: teams.map(([team, cost]) => ({ team, weight: cost, share: toDollars(cost) })) };
  }

  #add(team: string, kind: Kind, amount: Money): void {
    entry(this.#costs, team, () => new Map()).set(kind, this.costOf(team, kind) + amount);
  }
}

export function quantityKey(by: string, quantities: Iterable<readonly [string, number]>): SharingKey {
  const payers = sortedBy(quantities, ([team]) => team).map(([team, share]) => ({
    team,
    weight: weight(share),
    share,
  }));
  return { by, payers: payers.filter((payer) => payer.weight > 0n) };
}
