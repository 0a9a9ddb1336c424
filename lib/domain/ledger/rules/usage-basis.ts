// Decides what each holding would cost by usage: a pool's measured holdings share their cost by card time ×
// utilization. Every basis shows that figure, and `basis: usage` charges it. A holding with no reading keeps its cost,
// as all do when every reading is zero.

import { TotalsByName, zip } from "../../../core/collections.js";
import { sumBy, weight } from "../../../core/money.js";
import { costOnly, splitCosts, sumCosts } from "../../bill/costs.js";
import type { HourLedger } from "../hour-ledger.js";
import { DETAIL, type LedgerLine, ratePerGpuHour, setCosts } from "../line.js";

export function weighByUsage({ policy, held }: HourLedger): void {
  const pools = new TotalsByName<LedgerLine[]>();
  for (const { line } of held) {
    line.usageCost = line.cost;
    if (line.utilization !== null) pools.of([line.cluster, line.pool], () => []).push(line);
  }
  for (const pool of pools.values) {
    const weights = pool.map((line) => weight(line.gpuSeconds * (line.utilization ?? 0)));
    if (!weights.some(Boolean)) continue;
    const costs = policy.basis === "usage" ? sumCosts(pool) : costOnly(sumBy(pool, (line) => line.cost));
    for (const [line, share] of zip(pool, splitCosts(costs, weights))) {
      line.usageCost = share.cost;
      if (policy.basis !== "usage") continue;
      setCosts(line, share);
      line.rate = ratePerGpuHour(line.cost, line.gpuSeconds);
      line.detail = DETAIL.weightedByUsage;
    }
  }
}
