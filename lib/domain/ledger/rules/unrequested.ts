// Decides, under `basis: max`, which cards a pod pays for beyond its request: those that DCGM shows it using, as far
// as its node has idle ones.

import { migSlices } from "../../../core/catalog.js";
import { largestFirst, total, zip } from "../../../core/collections.js";
import { coveredSeconds } from "../../../core/time.js";
import { deviceWindows, isIdle } from "../../usage/busy.js";
import type { PodHour } from "../holders.js";
import type { HourLedger, ObservedNode } from "../hour-ledger.js";
import { capacitySeconds } from "../placement.js";

/** An idle card reads slightly above zero. */
const IDLE_BELOW_PERCENT = 1;

export function addUnrequested({ policy, nodes }: HourLedger): void {
  if (policy.basis !== "max") return;
  for (const node of nodes) {
    const extras = node.pods.map((each) => unrequestedSeconds(each, node));
    const wanted = total(extras, Number);
    const idle = capacitySeconds(node.placement) - total(node.pods, (each) => each.gpuSeconds);
    if (wanted === 0 || idle <= 0) continue;
    for (const [pod, extra] of zip(node.pods, extras)) {
      pod.gpuSeconds += extra * Math.min(1, idle / wanted);
      if (extra > 0) pod.sharing ??= "whole";
    }
  }
}

function unrequestedSeconds({ holdings, sharing }: PodHour, { placement, readings }: ObservedNode): number {
  return total(holdings, ({ pod, devices }) => {
    const used = [...deviceWindows(readings.rowsOf(pod), sharing === "mig").values()].map((windows) => {
      const busy = windows.filter(({ activity }) => !isIdle(activity, IDLE_BELOW_PERCENT));
      const times = busy.map(({ row }) => ({ start: Math.max(row.start, pod.start), end: Math.min(row.end, pod.end) }));
      // DCGM does not give a MIG instance's size, so it counts as the smallest.
      const isSlice = windows[0].row.migId !== null;
      const cards = isSlice ? 1 / migSlices(placement.model ?? undefined) : Math.min(1, placement.cards ?? 1);
      return { cards, seconds: coveredSeconds(times) };
    });
    // The devices that it used longest are taken to be those that it asked for.
    return total(largestFirst(used, ({ seconds }) => seconds).slice(devices), ({ cards, seconds }) => cards * seconds);
  });
}
