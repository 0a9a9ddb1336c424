// Decides which workloads need only part of a card, and how many nodes they would free by sharing.

import { isNeuronType, specOf } from "../../../core/catalog.js";
import { entry, total } from "../../../core/collections.js";
import { plus } from "../../../core/money.js";
import { HOUR } from "../../../core/time.js";
import { formatPercent, roughNumber } from "../../../core/words.js";
import { addAt, PARTS_OF_A_NODE } from "../../activity/day-evidence.js";
import type { AdviceKind } from "../../policy/advice.js";
import { isIdle } from "../../usage/busy.js";
import type { HourlyFigures } from "../node-group.js";
import { workloadTitle } from "../words.js";
import { peakOf, RUNNING_WITHIN, type Workload } from "../workloads.js";
import { type Candidates, type Change, type TakenMove, takeMoves, unignored } from "./workload-change.js";

/** A peak is trusted only if this share of the workload's time has readings of both kinds. */
export const MEASURED = 0.9;

/** A workload whose pods have a card each, and what one of them needs of it, headroom included. */
export interface LightWorkload {
  readonly workload: Workload;
  /** A share of the card. */
  readonly compute: number;
  readonly memoryMib: number;
  readonly cardMemoryMib: number;
  /** Whether it uses the video engines, of which a slice or another card has fewer, or none. */
  readonly video: boolean;
}

export function lightWorkloads(candidates: Candidates, kind: AdviceKind): LightWorkload[] {
  const { group, period } = candidates;
  // MIG, time-slicing and the other cards are all NVIDIA's.
  if (isNeuronType(group.instanceType)) return [];
  const { headroom, idleBelow } = period.policy.advice;
  const catalogMemory = specOf(period.policy.catalog, group.instanceType)?.gpuMemoryMib;
  return unignored(candidates, kind).flatMap((workload) => {
    const { whole, busyUntil, use, lastHour, days } = workload;
    if (!whole || busyUntil > 0 || group.cards < 1 || !period.isRecent(lastHour, RUNNING_WITHIN)) return [];
    const utilization = peakOf(workload, "peakUtilization");
    const measured = Math.min(use.readSeconds, use.memoryReadSeconds) >= MEASURED * use.gpuSeconds;
    const hours = total(days, ({ footprint }) => footprint.pods.filter(Boolean).length);
    // A workload that was never busy has shown no peak to size it by.
    const hasWorked = !isIdle(utilization, idleBelow);
    if (!measured || !hasWorked || !period.isLongEnough(hours) || peakOf(workload, "cards") > 1.001) return [];
    return {
      workload,
      compute: utilization * (1 + headroom),
      memoryMib: peakOf(workload, "peakMemoryMib") * (1 + headroom),
      cardMemoryMib: catalogMemory ?? peakOf(workload, "deviceMemoryMib"),
      video: days.some(({ footprint }) => footprint.video),
    };
  });
}

export function peaksOf(workload: Workload): string {
  const memory = roughNumber(peakOf(workload, "peakMemoryMib") / 1024);
  const utilization = formatPercent(peakOf(workload, "peakUtilization"), 1);
  return `${workloadTitle(workload)} peaked at ${memory} GiB and ${utilization} in its busiest hour, over ${roughNumber(workload.use.gpuSeconds / HOUR)} GPU-hours`;
}

/** A way for several pods to share one card. */
export interface WayToShare {
  readonly name: string;
  readonly perCard: number;
  /** What is set aside for it at a time. */
  readonly unit: "card" | "node";
}

/** The cards or nodes that are shared in one way. */
interface SharedUnits {
  readonly share: WayToShare;
  readonly podsEach: number;
  host: number;
  readonly pods: HourlyFigures;
}

interface SharingChange extends Change<TakenMove & { readonly share: WayToShare }> {
  /** The most cards or nodes that each share takes, by its name. */
  readonly units: ReadonlyMap<string, number>;
}

/**
 * Puts light pods together on cards. A card or node is shared in one way only, and is taken while any pod is on it.
 * Undefined unless that frees whole nodes which are worth freeing.
 */
export function shareCards(
  candidates: Candidates,
  kind: AdviceKind,
  shareFor: (light: LightWorkload) => WayToShare | undefined,
): SharingChange | undefined {
  const { group, period } = candidates;
  const allUnits = new Map<string, SharedUnits>();
  const proposed = lightWorkloads(candidates, kind).flatMap((light) => {
    const { workload } = light;
    const share = shareFor(light);
    const host = peakOf(workload, "host");
    if (!share) return [];
    const cards = share.unit === "node" ? Math.floor(group.cards) : 1;
    // The node's CPU and memory must hold the pods too.
    const podsEach = Math.min(share.perCard * cards, Math.floor(PARTS_OF_A_NODE / host));
    if (podsEach <= cards) return [];
    const shared = entry(allUnits, `${share.name}/${podsEach}`, () => ({ share, podsEach, host, pods: group.zeros() }));
    shared.host = Math.max(shared.host, host);
    return { workload, share, onLeave: (hour: number, count: number) => addAt(shared.pods, hour, count) };
  });
  const { moves, demand } = takeMoves(candidates, proposed);
  if (moves.length === 0) return undefined;
  const units = new Map<string, number>();
  for (const { share, podsEach, host, pods } of allUnits.values()) {
    const size = share.unit === "node" ? PARTS_OF_A_NODE : Math.max(group.cardSize, podsEach * host);
    const taken = group.podsOf(demand, size);
    for (const hour of group.hours) addAt(taken, hour, Math.ceil((pods[hour] ?? 0) / podsEach));
    units.set(share.name, (units.get(share.name) ?? 0) + Math.ceil(Math.max(...pods) / podsEach));
  }
  const removal = group.change(demand);
  return period.isWorthwhile(plus(removal.saved, removal.prepaid)) ? { moves, removal, units } : undefined;
}
