import { at } from "../../core/collections.js";
import { type Money, plus, split } from "../../core/money.js";

/** The three views of a cost, which are always divided together. */
export interface Costs {
  /** Net amortized. */
  readonly cost: Money;
  /** The same capacity at the public on-demand price. */
  readonly listCost: Money;
  /** What the invoice shows for the same bill rows. */
  readonly billedCost: Money;
}

export const NO_COSTS: Costs = { cost: 0n, listCost: 0n, billedCost: 0n };

/** A cost that the policy sets or moves, which has no list price and is on no invoice. */
export function costOnly(cost: Money): Costs {
  return { cost, listCost: 0n, billedCost: 0n };
}

export function hasCost({ cost, listCost, billedCost }: Costs): boolean {
  return cost !== 0n || listCost !== 0n || billedCost !== 0n;
}

export function addCosts(a: Costs, b: Costs): Costs {
  return {
    cost: plus(a.cost, b.cost),
    listCost: plus(a.listCost, b.listCost),
    billedCost: plus(a.billedCost, b.billedCost),
  };
}

export function sumCosts(all: readonly Costs[]): Costs {
  return all.reduce(addCosts, NO_COSTS);
}

export function splitCosts(costs: Costs, weights: readonly bigint[]): Costs[] {
  if (weights.length === 1) return [costs];
  const cost = split(costs.cost, weights);
  const alike = (amount: Money): Money[] | null =>
    amount === 0n ? null : amount === costs.cost ? cost : split(amount, weights);
  const [list, billed] = [alike(costs.listCost), alike(costs.billedCost)];
  return cost.map((share, index) => ({
    cost: share,
    listCost: list ? at(list, index) : 0n,
    billedCost: billed ? at(billed, index) : 0n,
  }));
}
