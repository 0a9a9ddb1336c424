// Decides how much of a node's card time was out of service.

import { total } from "../../core/collections.js";
import { coveredSeconds, type Interval } from "../../core/time.js";
import type { NodeRecord } from "./records.js";

type Listing = Interval & Pick<NodeRecord, "unavailableGpus">;

/**
 * The card-seconds that were out of service and that nobody held. A pod keeps a card that breaks under it, and pays.
 *
 * @param records Of one node. Where they overlap, the one with the most cards out of service stands.
 * @param unheldSeconds The node's card-seconds that no pod held in the same time.
 */
export function unavailableSeconds(records: readonly Listing[], unheldSeconds: number): number {
  const levels = [...new Set(records.flatMap(({ unavailableGpus }) => unavailableGpus || []))].sort((a, b) => a - b);
  const layers = levels.map((level, index) => {
    const atLeast = records.filter(({ unavailableGpus }) => (unavailableGpus ?? 0) >= level);
    return (level - (levels[index - 1] ?? 0)) * coveredSeconds(atLeast);
  });
  return Math.max(0, Math.min(total(layers, Number), unheldSeconds));
}
