// Decides that a node-hour is unobserved if a pod may hold its cards by a resource whose meaning is not known.

import { HOUR } from "../../../core/time.js";
import { unknownResources } from "../../usage/other-resources.js";
import type { HourLedger } from "../hour-ledger.js";
import { capacitySeconds } from "../placement.js";

export function setAsideUnknownResources({ policy, placements, notes }: HourLedger): void {
  for (const [index, placement] of placements.entries()) {
    const { node, cards, usage, costs } = placement;
    const unknown = node && cards && usage ? unknownResources(node.stays, cards, policy.gpuResources) : [];
    if (unknown.length === 0) continue;
    notes.add("unknown-resource", unknown.join(" with "), capacitySeconds(placement) / HOUR, costs.cost);
    placements[index] = { ...placement, usage: undefined, hasUnknownResource: true };
  }
}
