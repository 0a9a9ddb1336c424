// Decides, under `rate: pool`, that every GPU of a pool costs the same in an hour, whichever node a Savings Plan
// happened to cover. Neuron devices in the same pool have a rate of their own.

import { groupBy, zip } from "../../../core/collections.js";
import { weight } from "../../../core/money.js";
import { splitCosts, sumCosts } from "../../bill/costs.js";
import type { HourLedger, ObservedNode } from "../hour-ledger.js";
import { poolDevicesKey } from "../line.js";
import { capacitySeconds } from "../placement.js";

export function blendPoolRates({ policy, nodes }: HourLedger): void {
  if (policy.rate !== "pool") return;
  const capacityOf = ({ placement }: ObservedNode): bigint => weight(capacitySeconds(placement));
  const withCapacity = nodes.filter((node) => capacityOf(node) > 0n);
  for (const pool of groupBy(withCapacity, ({ placement }) => poolDevicesKey(placement.origin)).values()) {
    const shares = splitCosts(sumCosts(pool.map((node) => node.costs)), pool.map(capacityOf));
    for (const [node, share] of zip(pool, shares)) node.costs = share;
  }
}
