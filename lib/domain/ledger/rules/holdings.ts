// Decides which node-hours can be divided, and which pods of which teams were on each.

import { HOUR } from "../../../core/time.js";
import { holdingsOn, scaleToCapacity } from "../../usage/holdings.js";
import { podHours } from "../holders.js";
import type { HourLedger } from "../hour-ledger.js";
import { capacitySeconds, isObserved } from "../placement.js";

export function findHoldings(ledger: HourLedger): void {
  const { hour, policy, owners, notes } = ledger;
  ledger.nodes = ledger.placements.filter(isObserved).map((placement) => {
    const { origin, node, cards, model, usage, costs } = placement;
    const hasRoom = node && cards && capacitySeconds(placement) > 0;
    const holdings = hasRoom ? holdingsOn(node, { cards, model }, policy) : [];
    for (const { pod, gpuSeconds } of holdings) {
      const seconds = pod.end - pod.start;
      const isOversized = scaleToCapacity(gpuSeconds, Math.ceil(cards ?? 0) * seconds) < 1;
      if (isOversized) notes.add("oversized-pod", `${pod.pod} in ${usage.cluster}`, seconds / HOUR);
    }
    if (!node && placement.seconds >= HOUR) {
      notes.add("unlisted-instance", `${origin.resourceId} in ${usage.cluster}`, placement.seconds / HOUR, costs.cost);
    }
    const pods = podHours(holdings, owners, { cluster: usage.cluster, account: origin.account, hour });
    return { placement, readings: usage.readings, pods, costs, unavailable: { gpuSeconds: 0, downSeconds: 0 } };
  });
}
