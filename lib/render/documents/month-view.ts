import type { PoolMonth } from "../../domain/activity/pool-months.js";
import type { TeamMonth } from "../../domain/activity/team-months.js";
import type { Review } from "../../domain/advice/review.js";
import type { DaySummary } from "../../domain/ledger/summary.js";
import type { Policy } from "../../domain/policy/schema.js";
import type { Statement } from "../../domain/statement/statement.js";

/** All that a month's pages are made from. */
export interface MonthView {
  readonly statement: Statement;
  readonly policy: Policy;
  readonly days: readonly DaySummary[];
  readonly pools: readonly PoolMonth[];
  /** Of the teams that held GPUs. */
  readonly activity: ReadonlyMap<string, TeamMonth>;
  readonly review: Review;
  /** Tells one version of the policy from another, so that a statement can be matched to the rules that were signed. */
  readonly rulesVersion: string;
}
