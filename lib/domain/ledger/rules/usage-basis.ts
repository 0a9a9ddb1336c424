import { at, groupBy, keyOf, TotalsByName } from "../../../core/collections.js";
import { split, sum, sumBy, weight } from "../../../core/money.js";
import { type Costs, splitCosts, sumCosts } from "../../bill/costs.js";
import type { Policy } from "../../policy/schema.js";
import type { LedgerLine, Origin } from "../line.js";
import { capacitySeconds, type Placement } from "../placement.js";
import { ratePerGpuHour } from "./node-lines.js";

export function poolKey({ cluster, pool }: Pick<Origin, "cluster" | "pool">): string {
  return keyOf(cluster, pool);
}

export function setCosts(line: LedgerLine, costs: Costs): void {
  line.cost = costs.cost;
  line.listCost = costs.listCost;
  line.billedCost = costs.billedCost;
}

/** The pool rate: every GPU of a pool costs the same in an hour, whichever node a Savings Plan happened to cover. */
export function blendRates(placements: readonly Placement[]): void {
  const observed = placements.filter((each) => each.usage && weight(capacitySeconds(each)) > 0n);
  for (const pool of groupBy(observed, ({ origin }) => poolKey(origin)).values()) {
    const shares = splitCosts(
      sumCosts(pool.map((each) => each.costs)),
      pool.map((each) => weight(capacitySeconds(each))),
    );
    for (const [index, each] of pool.entries()) each.costs = at(shares, index);
  }
}

/**
 * Re-splits the cost of each pool's measured holdings by card time × utilization. Every basis shows that figure;
 * the `usage` basis charges it. A holding with no reading keeps its cost, as all do when every reading is zero.
 */
export function weighByUsage(held: readonly LedgerLine[], basis: Policy["basis"]): void {
  for (const line of held) line.usageCost = line.cost;
  const pools = new TotalsByName<LedgerLine[]>();
  for (const line of held) if (line.utilization !== null) pools.of([line.cluster, line.pool], () => []).push(line);
  for (const pool of pools.values) {
    const weights = pool.map((line) => weight(line.gpuSeconds * (line.utilization ?? 0)));
    if (sum(weights) === 0n) continue;
    if (basis === "usage") {
      const shares = splitCosts(sumCosts(pool), weights);
      for (const [index, line] of pool.entries()) {
        setCosts(line, at(shares, index));
        line.usageCost = line.cost;
        line.rate = ratePerGpuHour(line, line.gpuSeconds);
        line.detail = "weighted by utilization";
      }
    } else {
      const shares = split(
        sumBy(pool, (line) => line.cost),
        weights,
      );
      for (const [index, line] of pool.entries()) line.usageCost = at(shares, index);
    }
  }
}
