// Decides, under `rate: pool`, that every GPU of a pool costs the same in an hour, whichever node a Savings Plan
// happened to cover. Neuron devices in the same pool have a rate of their own.

import { isNeuronType } from "../../../core/catalog.js";
import { groupBy, keyOf, zip } from "../../../core/collections.js";
import { weight } from "../../../core/money.js";
import { splitCosts, sumCosts } from "../../bill/costs.js";
import type { HourLedger, ObservedNode } from "../hour-ledger.js";
import { poolKey } from "../line.js";
import { capacitySeconds } from "../placement.js";

export function blendPoolRates({ policy, nodes }: HourLedger): void {
  if (policy.rate !== "pool") return;
  const capacityOf = ({ placement }: ObservedNode): bigint => weight(capacitySeconds(placement));
  const withCapacity = nodes.filter((node) => capacityOf(node) > 0n);
  const pools = groupBy(withCapacity, ({ placement: { origin } }) =>
    keyOf(poolKey(origin), isNeuronType(origin.instanceType)),
  );
  for (const pool of pools.values()) {
    const shares = splitCosts(sumCosts(pool.map((node) => node.costs)), pool.map(capacityOf));
    for (const [node, share] of zip(pool, shares)) node.costs = share;
  }
}
