// Decides when idle cards are in doubt: DCGM names a pod on their node that, by the pods file, holds nothing there.

import { groupBy, total } from "../../../core/collections.js";
import { coveredSeconds, HOUR, MINUTE } from "../../../core/time.js";
import { isReservationPod } from "../../usage/holdings.js";
import type { HourLedger } from "../hour-ledger.js";
import { capacitySeconds } from "../placement.js";

/** DCGM goes on naming a pod for a few scrapes after it has ended. */
const LEAST_SECONDS = 10 * MINUTE;

export function noteUnlistedHolders({ nodes, notes }: HourLedger): void {
  for (const { placement, readings, pods } of nodes) {
    const { node } = placement;
    if (!node || total(pods, (each) => each.gpuSeconds) >= capacitySeconds(placement)) continue;
    const holders = new Set(pods.map(({ pod, gpuSeconds }) => gpuSeconds > 0 && pod.pod));
    const unlisted = readings.rowsOn(node, ({ pod }) => pod !== null && !holders.has(pod));
    for (const [pod, rows] of groupBy(unlisted, (row) => row.pod)) {
      const seconds = coveredSeconds(rows);
      if (seconds < LEAST_SECONDS || isReservationPod({ namespace: rows[0].namespace ?? "" })) continue;
      notes.add("unlisted-holder", `${pod} in ${node.cluster}`, seconds / HOUR);
    }
  }
}
