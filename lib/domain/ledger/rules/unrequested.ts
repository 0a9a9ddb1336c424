import { migSlices } from "../../../core/catalog.js";
import { groupBy, keyOf, total } from "../../../core/collections.js";
import { coveredSeconds } from "../../../core/time.js";
import { type Readings, utilizationOf } from "../../usage/readings.js";
import type { PodHour } from "../holders.js";
import { capacitySeconds, type Placement } from "../placement.js";

/** An idle card reads slightly above zero. */
const IN_USE = 0.01;

/** The `max` basis: adds the cards that DCGM shows a pod using beyond its request, as far as the node has idle ones. */
export function addUnrequested(pods: readonly PodHour[], placement: Placement, readings: Readings): void {
  const extras = pods.map((each) => unrequestedSeconds(each, placement, readings));
  const wanted = total(extras, (seconds) => seconds);
  const idle = capacitySeconds(placement) - total(pods, (each) => each.gpuSeconds);
  if (wanted === 0 || idle <= 0) return;
  for (const [index, each] of pods.entries()) {
    const extra = (extras[index] ?? 0) * Math.min(1, idle / wanted);
    each.gpuSeconds += extra;
    if (extra > 0) each.sharing ??= "whole";
  }
}

function unrequestedSeconds({ holdings, sharing }: PodHour, placement: Placement, readings: Readings): number {
  return total(holdings, ({ pod, devices }) => {
    const busy = readings.rowsOf(pod).filter((row) => (utilizationOf(row, sharing === "mig") ?? 0) >= IN_USE);
    const used = [...groupBy(busy, (row) => keyOf(row.uuid, row.migId)).values()].map((rows) => ({
      // DCGM does not give a MIG instance's size, so it counts as the smallest.
      cards: rows[0].migId === null ? Math.min(1, placement.cards ?? 1) : 1 / migSlices(placement.model ?? undefined),
      seconds: coveredSeconds(
        rows.map((row) => ({ start: Math.max(row.start, pod.start), end: Math.min(row.end, pod.end) })),
      ),
    }));
    // The devices that it used longest are taken to be those that it asked for.
    return total(
      used.toSorted((a, b) => b.seconds - a.seconds).slice(devices),
      ({ cards, seconds }) => cards * seconds,
    );
  });
}
