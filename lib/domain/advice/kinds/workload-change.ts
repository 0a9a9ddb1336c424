// Decides what a change to some workloads would save, and how their teams share that saving.

import { at, entry, groupBy, largestFirst, total } from "../../../core/collections.js";
import { formatUsd, type Money, minus, splitCents, sumBy, weight } from "../../../core/money.js";
import { counted, formatPercent, listedBriefly } from "../../../core/words.js";
import { addAt } from "../../activity/day-evidence.js";
import { covers } from "../../ledger/rules/reservations.js";
import type { AdviceKind } from "../../policy/advice.js";
import { inForce } from "../../policy/fields.js";
import { type Advice, adviceOf, type Snippet } from "../advice.js";
import type { Demand, HourlyFigures, NodeGroup, Removal } from "../node-group.js";
import type { Period } from "../period.js";
import { yaml } from "../snippets.js";
import { chargeFor, countsOf, type Workload } from "../workloads.js";
import { commitmentsOf, groupTitle, savingArithmetic } from "./pool-facts.js";

const MOST_LISTED = 5;

/** The workloads of one node group that no advice has taken yet. Each gets one piece at most. */
export interface Candidates {
  readonly group: NodeGroup;
  readonly period: Period;
  readonly workloads: Set<Workload>;
  /** Those of which only some pods have been asked to go, with how many in each hour. */
  readonly scaledDown: Map<Workload, HourlyFigures>;
}

/** A workload whose pods would give up their room. */
export interface Move {
  readonly workload: Workload;
  /** How many pods, in each hour. All of them, unless it is given. */
  readonly pods?: HourlyFigures;
  /** Told of the pods that do leave in an hour. */
  onLeave?(hour: number, pods: number): void;
}

/** A move that has been taken out of a pool's demand. */
export interface TakenMove extends Move {
  readonly podHours: number;
  readonly gpuHours: number;
}

/** Takes pods out of a copy of a group's demand, as far as each move can be made. One that frees no GPU is left out. */
export function takeMoves<T extends Move>(
  candidates: Candidates,
  proposed: readonly T[],
): { moves: (T & TakenMove)[]; demand: Demand } {
  const { group, period } = candidates;
  const demand: Demand = new Map([...group.demand].map(([size, pods]) => [size, pods.slice()]));
  const keptByTeam = new Map<string, HourlyFigures>();
  const moves = proposed.flatMap((move) => {
    const { workload, onLeave } = move;
    const pods = move.pods?.slice() ?? countsOf(workload, (day) => day.pods, group.length);
    const kept = entry(keptByTeam, workload.team, () => reservedCards(candidates, workload.team));
    let [podHours, gpuHours] = [0, 0];
    for (const { offset, footprint } of workload.days) {
      const podsOfSize = group.podsOf(demand, footprint.size);
      for (let hour = Math.max(offset, period.first); hour < Math.min(offset + 24, period.end); hour++) {
        const wanted = Math.min(pods[hour] ?? 0, footprint.pods[hour - offset] ?? 0, podsOfSize[hour] ?? 0);
        if (wanted <= 0) continue;
        addAt(pods, hour, -wanted);
        const staying = Math.min(wanted, Math.ceil(Math.max(0, kept[hour] ?? 0) / footprint.cards - 1e-6));
        addAt(kept, hour, -staying * footprint.cards);
        addAt(podsOfSize, hour, staying - wanted);
        onLeave?.(hour, wanted - staying);
        podHours += wanted - staying;
        gpuHours += (wanted - staying) * footprint.cards;
      }
    }
    return gpuHours > 0 ? [{ ...move, podHours, gpuHours }] : [];
  });
  return { moves, demand };
}

/** The cards that a team's reservations would keep, were it to stop using them. */
function reservedCards({ group, period }: Candidates, team: string): HourlyFigures {
  const kept = group.zeros();
  for (const reservation of period.policy.reservations) {
    if (reservation.team !== team || reservation.headroom || !covers(reservation, group)) continue;
    for (const hour of group.hours)
      if (inForce(reservation, period.instantOf(hour))) addAt(kept, hour, reservation.gpus);
  }
  return kept;
}

export function unignored({ workloads, period }: Candidates, kind: AdviceKind): Workload[] {
  return [...workloads].filter((workload) => !period.ignores(kind, workload));
}

export function gpuHoursFreed(moves: readonly TakenMove[]): number {
  return total(moves, (move) => move.gpuHours);
}

export function workloadNames(moves: readonly Move[]): string {
  return listedBriefly(moves.map((move) => move.workload.workload));
}

/** Undefined unless the GPU-hours that the moves give up are charged at enough to be worth advice, even if no node goes. */
export function freeGpus<T extends Move>(candidates: Candidates, proposed: T[]): Change<T & TakenMove> | undefined {
  const { moves, demand } = takeMoves(candidates, proposed);
  const charge = sumBy(moves, (move) => chargeFor(move.workload, move.gpuHours));
  return candidates.period.isWorthwhile(charge) ? { moves, removal: candidates.group.change(demand) } : undefined;
}

/** One YAML document for each choice that was made, under a title that ends with the workloads of each. */
export function yamlByChoice(title: string, choices: Map<string, Move[]>, document: (name: string) => object): Snippet {
  const order = [...choices.values()].map(workloadNames).join("; then ");
  return yaml(`${title} ${order}`, ...[...choices.keys()].map(document));
}

/** Some moves, and the nodes that they free. */
export interface Change<T> {
  readonly moves: readonly T[];
  readonly removal: Removal;
}

/** A change to some workloads, and how to put it to one team. */
interface WorkloadChange<T> extends Change<T> {
  /** What the change costs elsewhere. */
  readonly spent?: Money;
  readonly kind: AdviceKind;
  message(moves: readonly [T, ...T[]]): string;
  /** One sentence on one workload. */
  finding(move: T): string;
  notes(moves: readonly [T, ...T[]]): (string | false)[];
  snippet(moves: readonly [T, ...T[]]): Snippet | null;
}

/**
 * Follows a change, and gives each team its part. Nodes go only whole, so teams that free them together share the
 * saving by the GPU-hours that each gives up.
 */
export function adviseTeams<T extends TakenMove>(candidates: Candidates, change: WorkloadChange<T>): Advice[] {
  const { group, period, workloads } = candidates;
  const { moves, removal, spent = 0n } = change;
  const paidFor = removal.prepaid > 0n && commitmentsOf(group, period);
  removal.apply();
  for (const { workload } of moves) workloads.delete(workload);
  const ranked = largestFirst(moves, (move) => move.gpuHours);
  const teams = [...groupBy(ranked, (move) => move.workload.team)];
  const weights = teams.map(([, own]) => weight(gpuHoursFreed(own)));
  const cents = (amount: Money): Money[] => splitCents(period.monthly(amount), weights);
  const [savings, prepaid] = [cents(minus(removal.saved, spent)), cents(removal.prepaid)];
  const frees = removal.lastFreed >= 0;
  const share = (own: readonly T[]): string => formatPercent(gpuHoursFreed(own) / gpuHoursFreed(moves), 1);
  return teams.map(([team, own], index) =>
    adviceOf({
      kind: change.kind,
      message: change.message(own),
      monthlySaving: at(savings, index),
      prepaid: at(prepaid, index),
      team,
      cluster: group.cluster,
      pool: group.pool,
      workloads: own.map((move) => move.workload),
      evidence: [
        ...own.slice(0, MOST_LISTED).map(change.finding),
        own.length > MOST_LISTED && `There are ${own.length - MOST_LISTED} more like them.`,
        ...change.notes(own),
        removal.saved > 0n &&
          `${groupTitle(group)} could then do without whole nodes, if it scales down. ${savingArithmetic(removal, period)}`,
        spent > 0n && `The new nodes would have cost ${formatUsd(spent)} at list price, which is taken off.`,
        frees &&
          teams.length > 1 &&
          `That takes the same change by ${counted(teams.length - 1, "other team")}; ${share(own)} of it is counted here.`,
        paidFor &&
          `${counted(removal.prepaidHours, "node-hour")} that it frees are paid for through ${paidFor}, and save nothing until that ends.`,
        group.queue.reasons.length > 0 &&
          `Other work has had to wait for this pool. It would take these ${group.device}s, so nothing is saved in the hours of waiting.`,
        !frees && `That frees ${group.device}s for other work, but no whole node, so no saving is counted.`,
      ],
      snippet: change.snippet(own),
    }),
  );
}
