import { at, groupBy, largestFirst, total } from "../../../core/collections.js";
import { formatUsd, type Money, minus, splitCents, weight } from "../../../core/money.js";
import { counted, formatPercent } from "../../../core/words.js";
import { addAt } from "../../activity/day-evidence.js";
import type { AdviceKind } from "../../policy/advice.js";
import { inForce } from "../../policy/fields.js";
import { type Advice, adviceOf, type Snippet } from "../advice.js";
import type { Demand, HourlyFigures, NodeGroup, Removal } from "../node-group.js";
import type { Period } from "../period.js";
import type { Workload } from "../workloads.js";
import { commitmentsOf, savingArithmetic, titleOf } from "./pool-facts.js";

const MOST_LISTED = 5;

/** The workloads of one node group that no advice has taken yet. Each gets one piece at most. */
export interface Candidates {
  readonly group: NodeGroup;
  readonly period: Period;
  readonly workloads: Set<Workload>;
}

/** A workload whose pods would give up their room. */
export interface Move {
  readonly workload: Workload;
  /** How many pods, in each hour. */
  readonly pods: HourlyFigures;
}

/** A move that has been taken out of a pool's demand. */
export interface TakenMove {
  readonly workload: Workload;
  readonly podHours: number;
  readonly gpuHours: number;
}

/** Takes pods out of a copy of a group's demand. */
export class DemandAfterMoves {
  readonly demand: Demand;
  /** The cards that each team's reservations would keep, were it to stop using them. */
  readonly #kept = new Map<string, HourlyFigures>();

  constructor(private readonly candidates: Candidates) {
    this.demand = candidates.group.copyOfDemand();
  }

  /** @param onLeave Told of the pods that do leave in an hour. */
  take({ workload, pods }: Move, onLeave?: (hour: number, pods: number) => void): TakenMove {
    const { group, period } = this.candidates;
    const kept = this.#keptFor(workload.team);
    let [podHours, gpuHours] = [0, 0];
    for (const { offset, footprint } of workload.days) {
      const seated = group.podsOf(this.demand, footprint.size);
      for (let hour = Math.max(offset, period.first); hour < Math.min(offset + 24, period.end); hour++) {
        const wanted = Math.min(pods[hour] ?? 0, footprint.pods[hour - offset] ?? 0, seated[hour] ?? 0);
        if (wanted <= 0) continue;
        addAt(pods, hour, -wanted);
        const staying = Math.min(wanted, Math.ceil(Math.max(0, kept[hour] ?? 0) / footprint.cards - 1e-6));
        addAt(kept, hour, -staying * footprint.cards);
        addAt(seated, hour, staying - wanted);
        onLeave?.(hour, wanted - staying);
        podHours += wanted - staying;
        gpuHours += (wanted - staying) * footprint.cards;
      }
    }
    return { workload, podHours, gpuHours };
  }

  #keptFor(team: string): HourlyFigures {
    const known = this.#kept.get(team);
    if (known) return known;
    const { group, period } = this.candidates;
    const kept = group.series();
    for (const reservation of period.policy.reservations) {
      const here = reservation.cluster === group.cluster && (reservation.pool ?? group.pool) === group.pool;
      if (reservation.team !== team || reservation.headroom || !here) continue;
      for (const hour of group.hours)
        if (inForce(reservation, period.instantOf(hour))) addAt(kept, hour, reservation.gpus);
    }
    this.#kept.set(team, kept);
    return kept;
  }
}

export function unignored({ workloads, period }: Candidates, kind: AdviceKind): Workload[] {
  return [...workloads].filter((workload) => !period.ignores(kind, workload));
}

/** How to put a change to one team. */
export interface Wording<T> {
  readonly kind: AdviceKind;
  message(moves: readonly [T, ...T[]]): string;
  /** One sentence on one workload. */
  finding(move: T): string;
  notes?(moves: readonly [T, ...T[]]): (string | false)[];
  snippet(moves: readonly [T, ...T[]]): Snippet | null;
}

/**
 * Follows a change, and gives each team its part. Nodes go only whole, so teams that free them together share the
 * saving by the GPU-hours that each gives up.
 *
 * @param spent What the change costs elsewhere.
 */
export function adviseTeams<T extends TakenMove>(
  { group, period, workloads }: Candidates,
  change: { readonly moves: readonly T[]; readonly removal: Removal; readonly spent?: Money },
  wording: Wording<T>,
): Advice[] {
  const { moves, removal, spent = 0n } = change;
  const paidFor = removal.prepaid > 0n && commitmentsOf(group, period);
  removal.apply();
  for (const { workload } of moves) workloads.delete(workload);
  const teams = [
    ...groupBy(
      largestFirst(moves, (move) => move.gpuHours),
      (move) => move.workload.team,
    ),
  ];
  const weights = teams.map(([, own]) => weight(total(own, (move) => move.gpuHours)));
  const cents = (amount: Money): Money[] => splitCents(period.monthly(amount), weights);
  const [savings, prepaid] = [cents(minus(removal.saved, spent)), cents(removal.prepaid)];
  const frees = removal.lastFreed >= 0;
  const share = (own: readonly T[]): string =>
    formatPercent(total(own, (move) => move.gpuHours) / total(moves, (move) => move.gpuHours), 1);
  return teams.map(([team, own], index) =>
    adviceOf({
      kind: wording.kind,
      message: wording.message(own),
      saving: at(savings, index),
      prepaid: at(prepaid, index),
      team,
      cluster: group.cluster,
      pool: group.pool,
      workloads: own.map((move) => move.workload),
      evidence: [
        ...own.slice(0, MOST_LISTED).map(wording.finding),
        own.length > MOST_LISTED && `There are ${own.length - MOST_LISTED} more like them.`,
        ...(wording.notes?.(own) ?? []),
        removal.saved > 0n &&
          `${titleOf(group)} could then do without whole nodes, if it scales down. ${savingArithmetic(removal, period)}`,
        spent > 0n && `The new nodes would have cost ${formatUsd(spent)} at list price, which is taken off.`,
        frees &&
          teams.length > 1 &&
          `That takes the same change by ${counted(teams.length - 1, "other team")}; ${share(own)} of it is counted here.`,
        paidFor &&
          `${counted(removal.prepaidHours, "node-hour")} that it frees are paid for through ${paidFor}, and save nothing until that ends.`,
        !frees && "That frees GPUs for other work, but no whole node, so no saving is counted.",
      ],
      snippet: wording.snippet(own),
    }),
  );
}
