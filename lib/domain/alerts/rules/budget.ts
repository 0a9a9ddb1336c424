// Alerts a team that has spent its month's budget, or is on course to.

import { keyOf } from "../../../core/collections.js";
import { formatUsd, type Money } from "../../../core/money.js";
import { formatMonth, type Month, monthOf, startOf } from "../../../core/time.js";
import type { Alert, AlertInputs, Verdict } from "../alert.js";
import { type BudgetProgress, budgetProgress } from "../budget-progress.js";
import { roughUsd } from "../words.js";

type TeamBudget = BudgetProgress & { readonly team: string; readonly key: string; readonly budget: Money };

export function budget(inputs: AlertInputs): Verdict {
  const month = monthOf(inputs.now);
  const budgets = Object.entries(inputs.policy.teams).flatMap(([team, { budget }]) =>
    budget === undefined ? [] : [{ ...budgetProgress(team, inputs), team, key: keyOf(team, month), budget }],
  );
  // A forecast that hovers about the budget must fall well below it before the alert resolves.
  const isClose = ({ forecast, budget }: TeamBudget): boolean => forecast === null || forecast * 10n > budget * 9n;
  return {
    firing: budgets.flatMap((each) => alertFor(each, month) ?? []),
    undecided: (open) => budgets.some((each) => each.key === open.key && isClose(each)),
  };
}

function alertFor({ team, key, budget, spent, forecast, reconciled }: TeamBudget, month: Month): Alert | undefined {
  const isSpent = spent > budget;
  if (!isSpent && (forecast ?? 0n) <= budget) return undefined;
  const plan = `its ${formatMonth(month)} budget of ${formatUsd(budget).replace(/\.00$/, "")}`;
  const outlook = forecast === null ? "" : `, and ${roughUsd(forecast)} by the month's end if it goes on`;
  const figures = reconciled
    ? "the month's statement so far, and the GPUs held since"
    : "the GPUs that the team held, without idle or shared costs";
  return {
    kind: "budget",
    key,
    team,
    stage: isSpent ? 2 : 1,
    since: startOf(month),
    title: `Team ${team} ${isSpent ? "has spent more than" : "is on course to pass"} ${plan}`,
    detail: `The figures are ${figures}. The forecast keeps the pace of the last seven days.`,
    costSoFar: spent,
    monthlyCost: forecast,
    costText: `${roughUsd(spent)} since ${month}-01${outlook} (an estimate).`,
    nextStep: "Cut back on the costliest workloads, or agree a higher budget with finance.",
  };
}
