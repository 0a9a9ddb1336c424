// Advises committing to the on-demand nodes that the other advice leaves, once the fleet is ready for that.

import { formatUsd } from "../../../core/money.js";
import { counted, formatPercent } from "../../../core/words.js";
import { type Advice, adviceOf } from "../advice.js";
import type { CommitmentReadiness } from "../outlook/readiness.js";
import type { Period } from "../period.js";

export function savingsPlan({ ready, replay: { discount, plans } }: CommitmentReadiness, period: Period): Advice[] {
  if (!ready || period.ignores("savings-plan", { cluster: null })) return [];
  return plans
    .filter(({ monthlySaving }) => monthlySaving >= period.policy.advice.minimumSaving)
    .map((plan) =>
      adviceOf({
        kind: "savings-plan",
        message: `Commit ${formatUsd(plan.hourlyCommitment)} an hour to a Savings Plan for ${plan.family}${plan.region ? ` in ${plan.region}` : ""}.`,
        monthlySaving: plan.monthlySaving,
        evidence: [
          `At the discount that you gave, ${formatPercent(discount, 1)}, it covers ${formatUsd(plan.hourlyCover)} an hour of on-demand cost.`,
          `Replayed over ${counted(plan.hours, "observed hour")}, ${formatPercent(plan.utilization, 1)} of it was used. It breaks even at ${formatPercent(plan.breakEvenUtilization, 1)}.`,
          `A plan of one year pays for itself if this demand lasts ${counted(plan.breakEvenMonths, "month")}.`,
          "The replay leaves out Spot, what is prepaid already, and the nodes that the other advice frees. Follow that advice first.",
        ],
      }),
    );
}
