import { poolMonths } from "../../domain/activity/pool-months.js";
import { addActivity, type TeamMonth } from "../../domain/activity/team-months.js";
import type { DaySummary } from "../../domain/ledger/summary.js";
import type { Policy } from "../../domain/policy/schema.js";
import type { MonthView } from "../../render/documents/month-view.js";
import { sha256, toJson } from "../../store/files.js";
import { policyOf, type Run } from "../../store/runs.js";
import { readReview } from "../inspect/advise.js";
import type { ObjectStore } from "../ports.js";

/** Reads what the pages show from the days' summaries and activity. The ledger itself is not read. */
export async function readMonthView(store: ObjectStore, run: Run): Promise<MonthView> {
  const { statement } = run;
  const policy = policyOf(run);
  const days: DaySummary[] = [];
  const activity = new Map<string, TeamMonth>();
  const review = await readReview(store, run, (summary, dayActivity) => {
    days.unshift(summary);
    addActivity(activity, dayActivity);
  });
  return {
    review,
    statement,
    policy,
    days,
    pools: poolMonths(statement, days),
    activity,
    rulesVersion: rulesVersion(policy),
  };
}

/** A new address, budget, alert or settled dispute is no change to the rules that were signed. */
function rulesVersion(policy: Policy): string {
  const { source, catalog, alerts, advice, finance, corrections, labels, teams, statements, ...rules } = policy;
  const names = Object.entries(teams).flatMap(([team, { aliases }]) => aliases.map((alias) => [alias, team]));
  return sha256(toJson([rules, names, statements.disputes])).slice(0, 8);
}
