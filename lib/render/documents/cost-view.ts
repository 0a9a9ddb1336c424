import type { Money } from "../../core/money.js";
import { type LikePeriods, queriesOfChanges } from "../../domain/costs/changes.js";
import { type CostQuery, costsOf, is } from "../../domain/costs/costs.js";
import type { Dimension } from "../../domain/costs/dimensions.js";
import type { Period } from "../../domain/costs/period.js";
import type { Summaries } from "../../domain/costs/summaries.js";
import type { CostRow } from "../../domain/costs/table.js";

/** What a page asks its sums of. */
export interface CostView {
  readonly summaries: Summaries;
  readonly period: Period;
  readonly like: LikePeriods;
}

/** The tables that the pages need. Trends and budgets are answered from statements. */
export function queriesOfPages(period: Period, like: LikePeriods): CostQuery[] {
  const compared = like.isComparable ? queriesOfChanges({ period: like.period, by: [] }, like.previous) : [];
  return [{ period, by: ["day"] }, { period, by: ["workload"] }, ...compared];
}

/** The cost of held GPUs: one team's, or with no team everyone's. */
export function heldBy<D extends Dimension>(
  { summaries, period }: CostView,
  by: D[],
  team?: string,
): readonly CostRow<D>[] {
  return costsOf(summaries, { period, by, where: [...is("team", team), ...is("kind", "gpu")], beside: "signals" }).rows;
}

export function totalIn({ summaries }: CostView, period: Period, team?: string): Money {
  return costsOf(summaries, { period, by: [], where: is("team", team), beside: "nothing" }).total;
}
