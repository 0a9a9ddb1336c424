import type { PoolMonth } from "../../domain/activity/pool-months.js";
import type { PageReview } from "../../domain/advice/page-review.js";
import type { DaySummary } from "../../domain/ledger/summary.js";
import type { Policy } from "../../domain/policy/schema.js";
import type { Statement } from "../../domain/statement/statement.js";
import type { Journal } from "../tables/journal.js";
import type { CostView } from "./cost-view.js";

/** All that a month's pages are made from. */
export interface MonthView extends CostView {
  readonly statement: Statement;
  readonly policy: Policy;
  /** All that the month books: the policy's, and the accepted disputes. */
  readonly corrections: Policy["corrections"];
  readonly days: readonly DaySummary[];
  readonly pools: readonly PoolMonth[];
  readonly review: PageReview;
  /** Undefined in showback mode, and while the month has no exchange rate. */
  readonly journal: Journal | undefined;
  /** Where the month is, for the commands that go further. */
  readonly store: string;
  /** Tells one version of the policy from another, so that a statement can be matched to the rules that were signed. */
  readonly rulesVersion: string;
}
