// Decides whether two stores hold the same dollar, so that adding them up would count it twice.

import { entry } from "../../core/collections.js";
import { hoursInWords } from "../../core/devices.js";
import { InputError } from "../../core/errors.js";
import { formatUsd } from "../../core/money.js";
import type { Month } from "../../core/time.js";
import { correctionsIn } from "../statement/rules/corrections.js";
import { fixedCostsIn } from "../statement/rules/fixed-costs.js";
import { monthPeriod, monthsOf, type Period } from "./period.js";
import { type MonthSummary, monthsWithin, type Summaries } from "./summaries.js";

const BILL_MEND = "Leave one of the stores out, or give each its own accounts and clusters and reconcile again.";
const POLICY_MEND = "Give the entry a `deployment` in the policy, and reconcile again.";

/** Its message names accounts and amounts of any team. */
export class CountedTwice extends InputError {}

/** @throws CountedTwice */
export function requireApart(summaries: Summaries, period: Period): void {
  for (const month of monthsOf(period)) {
    const overlap = overlapIn(summaries, month);
    if (overlap) throw overlap;
  }
}

/** For what only stands beside a statement, such as its trend: a month that cannot be added up is unknown. */
export function withoutOverlaps<M extends MonthSummary>(summaries: Summaries<M>): Summaries<M> {
  const held = new Set(summaries.flatMap(({ months }) => months.map(({ statement }) => statement.month)));
  const apart = new Set([...held].filter((month) => !overlapIn(summaries, month)));
  return summaries.map((each) => ({
    ...each,
    months: each.months.filter(({ statement }) => apart.has(statement.month)),
  }));
}

function overlapIn(summaries: Summaries, month: Month): InputError | undefined {
  const holders = new Map<string, Summaries[number]>();
  for (const summary of monthsWithin(summaries, monthPeriod(month))) {
    for (const { what, mend } of sourcesOf(summary)) {
      const first = entry(holders, what, () => summary.deployment);
      if (first === summary.deployment) continue;
      const problem = `both hold ${what} in ${month}, which would be counted twice.`;
      return new CountedTwice(`${first.store} and ${summary.deployment.store}`, problem, mend);
    }
  }
  return undefined;
}

function sourcesOf({ statement: { month, accounts, owned }, policy }: MonthSummary): { what: string; mend: string }[] {
  const billed = [
    ...accounts.flatMap(({ account, total }) => (account !== null && total !== 0n ? `the account ${account}` : [])),
    // Two sites can give their pools the same name, so the hours must agree too.
    ...owned.map((fleet) => `${hoursInWords(fleet)} of the owned pool ${fleet.cluster}/${fleet.pool}`),
  ];
  const priced = [
    ...fixedCostsIn(policy, month).flatMap(({ name, pot, deployment }) =>
      pot === 0n || deployment ? [] : `the fixed cost "${name}"`,
    ),
    ...correctionsIn(policy, month).flatMap(({ reason, amount, to, deployment }) =>
      deployment ? [] : `the correction "${reason}" of ${formatUsd(amount)} to ${to}`,
    ),
  ];
  return [...billed.map((what) => ({ what, mend: BILL_MEND })), ...priced.map((what) => ({ what, mend: POLICY_MEND }))];
}
