import { readReview } from "../../../lib/pipeline/inspect/advise.js";
import { asPrinted, Fleet, G6E, hours } from "../../support/fleet.js";
import { reviewOf, settle } from "../../support/rules.js";
import { wholeRun } from "../../support/whole-run.js";

/** October 2026 begins on a Thursday, and has 744 hours. */
export const MONTH = hours(744);
export const WEEK = hours(168);
export const NODE_GROUP = { labels: { "eks.amazonaws.com/nodegroup": "main" } };
export const KARPENTER = { labels: { "karpenter.sh/nodepool": "main" } };
export const SAVINGS_PLAN = { lineType: "SavingsPlanCoveredUsage", savings_plan_savings_plan_effective_cost: 6 };

/** Nodes of four L40S at $10 an hour. */
export function fleetOf(names, options = {}, policy = {}) {
  const fleet = new Fleet(policy);
  for (const name of names) fleet.node(name, { type: G6E, cost: 10, hours: WEEK, ...options });
  return fleet;
}

/** The review as `advise --json` prints it, and the statement's total. */
export async function advise(fleet, options = {}) {
  const settled = await settle(fleet, options);
  return asPrinted({ ...reviewOf(settled), total: settled.statement.total });
}

/** The same through the store, which is where earlier months come from. */
export async function adviseFrom(store, fleet, options = {}) {
  const { run } = await wholeRun(fleet, { store, ...options });
  return asPrinted(await readReview(store, run));
}

/** `[kind, dollars a month]` for each item. */
export function savings({ advice }) {
  return advice.map(({ kind, monthlySaving }) => [kind, Number(monthlySaving)]);
}

/** Reconciles a fleet, and the same fleet with its advice followed. `found` is scaled to the month as a promise is. */
export async function tryOut(fleet, followed, span = WEEK) {
  const [before, after] = [await advise(fleet), await advise(followed)];
  const found = ((Number(before.total) - Number(after.total)) * MONTH.length) / span.length;
  return { before, after, promised: Number(before.monthlySaving), found: Number(found.toFixed(2)) };
}

export function isOfficeHour(hour) {
  const weekday = (Math.floor(hour / 24) + 4) % 7;
  return weekday >= 1 && weekday <= 5 && hour % 24 >= 8 && hour % 24 < 18;
}
