// Decides which node-hours can be divided, and which pods of which teams were on each.

import { holdingsOn } from "../../usage/holdings.js";
import { podHours } from "../holders.js";
import type { HourLedger } from "../hour-ledger.js";
import { capacitySeconds, isObserved } from "../placement.js";

export function findHoldings(ledger: HourLedger): void {
  const { hour, policy, owners } = ledger;
  ledger.nodes = ledger.placements.filter(isObserved).map((placement) => {
    const { origin, node, cards, model, usage, costs } = placement;
    const hasRoom = node && cards && capacitySeconds(placement) > 0;
    const holdings = hasRoom ? holdingsOn(node, { cards, model }, policy) : [];
    const pods = podHours(holdings, owners, { cluster: usage.cluster, account: origin.account, hour });
    return { placement, readings: usage.readings, pods, costs };
  });
}
