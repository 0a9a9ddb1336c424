// Decides which of a workload's pods, and which of its nodes, have been idle without a break.

import { at, groupBy, total } from "../../../core/collections.js";
import { HOUR } from "../../../core/time.js";
import { type Footprint, type IdlePod, PARTS_OF_A_NODE } from "../../activity/day-evidence.js";
import type { HourlyFigures } from "../node-group.js";
import { DAY_HOURS } from "../period.js";
import { hasIdled, type Workload } from "../workloads.js";
import { isLatest } from "./pool-facts.js";
import type { Candidates, Move } from "./workload-change.js";

/** The pods of a workload that are idle now, and have been without a break. */
export interface IdleStretch extends Move {
  readonly pods: HourlyFigures;
  readonly since: number;
  /** How many pods are asked to go. */
  readonly idlePods: number;
  /** Whether they are all of its pods, in any pool. */
  readonly entire: boolean;
  /** The nodes on which every pod has been idle for the whole of `idleFor`, and how many of its own each has. */
  readonly idleNodes: readonly { readonly node: string; readonly pods: number }[];
}

/** An hour in which some of a workload's pods were read. */
interface ReadHour {
  readonly hour: number;
  readonly hourOfDay: number;
  readonly pods: number;
  readonly idle: number;
  /** Several, where its pods differ in their labels. */
  readonly footprints: readonly Footprint[];
}

export function idleStretchOf(workload: Workload, { group, period }: Candidates): IdleStretch | undefined {
  const { days, lastHour, busyUntil } = workload;
  if (!isLatest(group, period, lastHour) || !hasIdled(workload)) return undefined;
  const byDay = groupBy(days, ({ offset }) => offset);
  // An hour with no reading does not end the stretch, but counts for nothing in it.
  const read = group.hours.toReversed().flatMap((hour) => {
    const hourOfDay = hour % DAY_HOURS;
    const footprints = byDay.get(hour - hourOfDay)?.map(({ footprint }) => footprint) ?? [];
    const count = (figure: "pods" | "idle"): number => total(footprints, (each) => at(each[figure], hourOfDay));
    const pods = count("pods");
    return hour >= busyUntil && pods > 0 ? { hour, hourOfDay, pods, idle: count("idle"), footprints } : [];
  });
  const counts = idleThroughout(read);
  const idleFor = Math.max(1, Math.ceil(period.policy.advice.idleFor / HOUR));
  // Only the pods that have been idle for the whole of `idleFor` are asked to go.
  const [idlePods, last] = [counts[idleFor - 1], read[0]];
  if (idlePods === undefined || !last || !period.isRecent(last.hour, DAY_HOURS)) return undefined;
  const pods = group.zeros();
  for (const [index, count] of counts.entries()) pods[at(read, index).hour] = Math.min(count, idlePods);
  return {
    workload,
    pods,
    since: at(read, counts.lastIndexOf(idlePods)).hour,
    idlePods,
    entire:
      !workload.elsewhere &&
      last.pods === idlePods &&
      !byDay.get(at(days, 0).offset)?.some(({ footprint }) => footprint.otherPods),
    idleNodes: nodesIdleThroughout(read.slice(0, idleFor)),
  };
}

/**
 * How many pods have been idle from each hour to the last, for as long as any has. Replicas that take turns at being
 * idle do not count.
 *
 * @param read Newest first.
 */
function idleThroughout(read: readonly ReadHour[]): number[] {
  const counts: number[] = [];
  let still: Set<string> | undefined;
  for (const each of read) {
    const { pods, idle } = each;
    // While all are idle, it does not matter that a pod was replaced by one of another name.
    if (idle < pods && namesItsPods(each)) {
      const names = idleIn(each, "hours").map(({ pod }) => pod);
      still = new Set(names.filter((name) => still?.has(name) ?? true));
    }
    const count = Math.min(idle, still?.size ?? idle, counts.at(-1) ?? idle);
    if (count === 0) break;
    counts.push(count);
  }
  return counts;
}

function nodesIdleThroughout(read: readonly ReadHour[]): IdleStretch["idleNodes"] {
  const byHour = read.map(podsOnIdleNodes);
  return [...at(byHour, 0).keys()].flatMap((node) => {
    const pods = Math.min(...byHour.map((nodes) => nodes.get(node) ?? 0));
    return pods > 0 ? { node, pods } : [];
  });
}

function podsOnIdleNodes(read: ReadHour): Map<string, number> {
  if (namesItsPods(read)) {
    const byNode = groupBy(idleIn(read, "nodeHours"), ({ node }) => node);
    return new Map([...byNode].map(([node, own]) => [node, own.length]));
  }
  // An older day names only its last hour's nodes. They stand for the hours in which all the workload's pods were idle.
  const { pods, idle, footprints } = read;
  const nodes = idle === pods ? footprints.flatMap(({ idleNodes }) => idleNodes) : [];
  const onEach = Math.min(idle / nodes.length, Math.floor(PARTS_OF_A_NODE / at(footprints, 0).size));
  return new Map(nodes.map((node) => [node, onEach]));
}

function namesItsPods({ footprints }: ReadHour): boolean {
  return footprints.some(({ idlePods }) => idlePods);
}

function idleIn({ footprints, hourOfDay }: ReadHour, mask: "hours" | "nodeHours"): IdlePod[] {
  return footprints.flatMap(({ idlePods = [] }) => idlePods.filter((pod) => pod[mask] & (1 << hourOfDay)));
}
