import { inMemory } from "../support/memory-fleet.js";

/** Reconciles a month into the fleet's folder store, from inputs in memory. */
export function reconciledOnDisk(fleet, month = fleet.month) {
  return inMemory(fleet, fleet.store).run({ month });
}
