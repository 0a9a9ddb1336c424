import { likePeriods } from "../../domain/costs/changes.js";
import type { Period } from "../../domain/costs/period.js";
import type { CostTable } from "../../domain/costs/table.js";
import { type CostView, queriesOfPages } from "../../render/documents/cost-view.js";
import { remembered } from "../../render/tables/csv.js";
import { type StoredSummaries, withTables } from "../costs/read.js";

/** Reads the tables that a period's pages draw their sums from. */
export async function readCostView(summaries: StoredSummaries, period: Period): Promise<CostView> {
  const like = likePeriods(summaries, period);
  return { summaries: await withTables(summaries, queriesOfPages(period, like), keptUnpacked), period, like };
}

/** Every team's page asks of the same columns. */
function keptUnpacked({ length, column, costs, quantities }: CostTable): CostTable {
  const amounts = costs();
  return { length, column: remembered(column), costs: () => amounts, quantities: remembered(quantities) };
}
