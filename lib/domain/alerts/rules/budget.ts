// Alerts a team that has spent its month's budget, or is on course to. Where there is a hub, it alone judges budgets.

import { keyOf } from "../../../core/collections.js";
import { formatUsd, type Money } from "../../../core/money.js";
import { formatMonth, type Month, monthOf, startOf } from "../../../core/time.js";
import { isMember } from "../../policy/schema.js";
import type { Alert, AlertInputs, Verdict } from "../alert.js";
import { type BudgetProgress, budgetProgress } from "../budget-progress.js";
import { roughUsd } from "../words.js";

type TeamBudget = BudgetProgress & { readonly team: string; readonly key: string; readonly budget: Money };

export function budget(inputs: AlertInputs): Verdict {
  const month = monthOf(inputs.now);
  const budgets = Object.entries(inputs.policy.teams).flatMap(([team, entry]) => {
    const progress = entry.budget === undefined ? undefined : budgetProgress(team, inputs);
    return progress?.budget === undefined
      ? []
      : [{ ...progress, team, key: keyOf(team, month), budget: progress.budget }];
  });
  // A forecast that hovers about the budget must fall well below it before the alert resolves.
  const isClose = ({ forecast, budget }: TeamBudget): boolean => forecast === null || forecast * 10n > budget * 9n;
  return {
    firing: budgets.flatMap((each) => alertFor(each, month) ?? []),
    // An alert from before there was a hub is not over, so it is left alone until the month is.
    undecided: (open) =>
      (isMember(inputs.policy) && open.since === startOf(month)) ||
      budgets.some((each) => each.key === open.key && isClose(each)),
  };
}

function alertFor(
  { team, key, budget, spent, forecast, reconciled, scope }: TeamBudget,
  month: Month,
): Alert | undefined {
  const isSpent = spent > budget;
  if (!isSpent && (forecast ?? 0n) <= budget) return undefined;
  const plan = `its ${formatMonth(month)} budget of ${formatUsd(budget).replace(/\.00$/, "")}`;
  const outlook = forecast === null ? "" : `, and ${roughUsd(forecast)} by the month's end if it goes on`;
  const figures = reconciled
    ? "the month's statement so far, and the GPUs held since"
    : "the GPUs that the team held and any SageMaker or hosted models that are included, without idle or shared costs";
  return {
    kind: "budget",
    key,
    team,
    stage: isSpent ? 2 : 1,
    since: startOf(month),
    title: `Team ${team} ${isSpent ? "has spent more than" : "is on course to pass"} ${plan}`,
    detail: `The figures are ${figures}. The forecast keeps the pace of the last seven days, and counts Capacity Blocks for their terms only. They cover ${scope}.`,
    costSoFar: spent,
    monthlyCost: forecast,
    costText: `${roughUsd(spent)} since ${month}-01${outlook} (an estimate).`,
    nextStep: "Cut back on the costliest workloads, or agree a higher budget with finance.",
  };
}
