// Alerts a team that has spent its month's budget, or is on course to.

import { keyOf } from "../../../core/collections.js";
import { formatUsd } from "../../../core/money.js";
import { formatMonth, monthOf, startOf } from "../../../core/time.js";
import type { Alert, AlertInputs, Verdict } from "../alert.js";
import { type BudgetProgress, budgetProgress } from "../budget-progress.js";
import { roughUsd } from "../words.js";

export function budget(inputs: AlertInputs): Verdict {
  const month = monthOf(inputs.now);
  const budgets = Object.entries(inputs.policy.teams).flatMap(([team, { budget }]) =>
    budget === undefined
      ? []
      : [{ team, key: keyOf(team, month), progress: { ...budgetProgress(team, inputs), budget } }],
  );
  // A forecast that hovers about the budget must fall well below it before the alert resolves.
  const isClose = ({ forecast, budget }: BudgetProgress): boolean =>
    forecast === null || forecast * 10n > (budget ?? 0n) * 9n;
  return {
    firing: budgets.flatMap(({ team, key, progress }): Alert[] => {
      const { budget, spent, forecast, reconciled } = progress;
      const isSpent = spent > budget;
      if (!isSpent && (forecast ?? 0n) <= budget) return [];
      const plan = `its ${formatMonth(month)} budget of ${formatUsd(budget).replace(/\.00$/, "")}`;
      const outlook = forecast === null ? "" : `, and ${roughUsd(forecast)} by the month's end if it goes on`;
      return [
        {
          kind: "budget",
          key,
          team,
          stage: isSpent ? 2 : 1,
          since: startOf(month),
          title: `Team ${team} ${isSpent ? "has spent more than" : "is on course to pass"} ${plan}`,
          detail: reconciled
            ? "The figures are the month's statement so far, and the GPUs held since. The forecast keeps the pace of the last seven days."
            : "The figures are the GPUs that the team held, without idle or shared costs. The forecast keeps the pace of the last seven days.",
          costSoFar: spent,
          monthlyCost: forecast,
          costText: `${roughUsd(spent)} since ${month}-01${outlook} (an estimate).`,
          nextStep: "Cut back on the costliest workloads, or agree a higher budget with finance.",
        },
      ];
    }),
    undecided: (open) => budgets.some(({ key, progress }) => key === open.key && isClose(progress)),
  };
}
