// Decides which of a running month's costs say something about the rest of it.

import { addDays, type Instant, startOf } from "../../core/time.js";
import { isUnusedByMonth } from "../bill/priced-hour.js";
import { POD_KINDS } from "../ledger/line.js";
import type { Statement } from "../statement/statement.js";
import type { BlockPayment } from "./blocks-to-come.js";
import type { MonthTables } from "./month-tables.js";
import { reachOf } from "./summaries.js";
import { CostSums } from "./sums.js";

export const FORECAST_DAYS = 7;

/** What a team paid in one place on one day, after the monthly rules. */
export interface RecentCost extends BlockPayment {
  readonly cluster: string | null;
  readonly pool: string | null;
  readonly isInBlock: boolean;
  /** Null for cost that the monthly rules moved. */
  readonly provider: string | null;
  /** Card time that the team held. */
  readonly gpuSeconds: number;
}

export interface RecentCosts {
  /** The whole days, which are this month's, and seven at most. */
  readonly start: Instant;
  readonly end: Instant;
  /** Of those days, and of what the statement has of later ones. */
  readonly costs: readonly RecentCost[];
}

/** Fixed costs and a reservation's monthly fee are on the statement in whole, and credits and adjustments do not recur. */
export function recentCosts(statement: Statement, { byDay, moves }: Pick<MonthTables, "byDay" | "moves">): RecentCosts {
  const until = reachOf(statement);
  const from = addDays(until, -FORECAST_DAYS);
  const sums = new CostSums(["day", "provider", "cluster", "pool", "instanceType", "purchaseOption", "kind", "team"]);
  const { rows } = sums.addTable(byDay, undefined, ["gpuSeconds"]).addTable(moves, undefined, []);
  const all = rows.flatMap(({ key, cost, use: { gpuSeconds } }): RecentCost | [] => {
    const { day, team, kind, provider, cluster, pool, instanceType, purchaseOption } = key;
    const isOnce = kind === "credit" || (kind === "unused" && isUnusedByMonth(key));
    const recurs = !isOnce && (provider !== null || kind === "shared" || kind === "allowance");
    if (!recurs || day === null || team === null) return [];
    return {
      ...{ day: startOf(day), team, cluster, pool, instanceType, cost, gpuSeconds },
      isHeld: POD_KINDS.some((each) => each === kind),
      isInBlock: purchaseOption === "capacity-block",
      provider,
    };
  });
  const end = startOf(until);
  const first = all.reduce((earliest, { day }) => Math.min(earliest, day), end);
  const start = Math.max(startOf(from), first);
  return { start, end, costs: all.filter(({ day }) => day >= start) };
}
