// Decides how much of a node-hour was out of service while no pod held it. Platform pays for that, and it is not idle.

import { at, total } from "../../../core/collections.js";
import { type Interval, overlapSeconds } from "../../../core/time.js";
import { unavailableSeconds } from "../../usage/unavailable.js";
import type { HourLedger } from "../hour-ledger.js";

export function findUnavailable({ nodes }: HourLedger): void {
  for (const { placement, pods, unavailable } of nodes) {
    const { node, cards, seconds } = placement;
    if (!cards || !node?.records.some(({ unavailableGpus }) => unavailableGpus)) continue;
    const holdings = pods.flatMap((each) => each.holdings).filter(({ gpuSeconds }) => gpuSeconds > 0);
    // A node goes on being listed, as not ready, after its instance has stopped and is no longer billed.
    const billedUntil =
      node.seconds > seconds ? Math.min(...node.records.map(({ start }) => start)) + seconds : Infinity;
    for (const span of spansBetween([...node.records, ...holdings.map(({ pod }) => pod)], billedUntil)) {
      const length = span.end - span.start;
      const records = node.records.flatMap((record) =>
        overlapSeconds(record, span) > 0 ? { ...record, ...span } : [],
      );
      const held = total(
        holdings,
        ({ pod, gpuSeconds }) => (gpuSeconds * overlapSeconds(pod, span)) / (pod.end - pod.start),
      );
      const gpuSeconds = unavailableSeconds(records, cards * length - held);
      unavailable.gpuSeconds += gpuSeconds;
      if (gpuSeconds >= cards * length) unavailable.downSeconds += length;
    }
  }
}

/** The stretches of time in which none of the intervals starts or ends. */
function spansBetween(intervals: readonly Interval[], until: number): Interval[] {
  const instants = intervals.flatMap(({ start, end }) => [Math.min(start, until), Math.min(end, until)]);
  const edges = [...new Set(instants)].sort((a, b) => a - b);
  return edges.slice(1).map((end, index) => ({ start: at(edges, index), end }));
}
