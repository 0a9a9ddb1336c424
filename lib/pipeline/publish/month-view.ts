import { hashOf } from "../../core/hash.js";
import { poolMonths } from "../../domain/activity/pool-months.js";
import { addActivity, type TeamMonth } from "../../domain/activity/team-months.js";
import type { DaySummary } from "../../domain/ledger/summary.js";
import { aliasesOf } from "../../domain/policy/ownership.js";
import { type Policy, settingsOf } from "../../domain/policy/schema.js";
import type { MonthView } from "../../render/documents/month-view.js";
import type { ObjectStore } from "../../store/object-store.js";
import type { Run } from "../../store/schemas/run.js";
import { readReview } from "../inspect/advise.js";

/** Reads what the pages show from the days' summaries and activity. The ledger itself is not read. */
export async function readMonthView(store: ObjectStore, run: Run): Promise<MonthView> {
  const { statement, policy } = run;
  const days: DaySummary[] = [];
  const activity = new Map<string, TeamMonth>();
  const review = await readReview(store, run, (summary, dayActivity) => {
    days.unshift(summary);
    addActivity(activity, dayActivity);
  });
  const pools = poolMonths(statement, days);
  return { review, statement, policy, days, pools, activity, rulesVersion: rulesVersion(policy) };
}

/** A new address, budget, alert or settled dispute is no change to the rules that were signed. */
function rulesVersion(policy: Policy): string {
  const { alerts, advice, finance, corrections, acceptRestatements, labels, teams, statements, ...rules } =
    settingsOf(policy);
  return hashOf([rules, aliasesOf(policy), statements.disputes]).slice(0, 8);
}
