// Alerts when a cluster has stopped exporting, or has never begun.

import { perUnit, times } from "../../../core/money.js";
import { formatMinute, HOUR, hourStart, hoursIn, type Instant } from "../../../core/time.js";
import { type Alert, type AlertInputs, isSilent, type Verdict } from "../alert.js";
import type { ClusterHistory } from "../history/cluster.js";
import { type CostFields, costFields, estimated, formatDuration, HOURS_A_MONTH, NO_COST } from "../words.js";

export function staleExports(inputs: AlertInputs): Verdict {
  const { now, policy, clusters, expectedClusters, startedAt } = inputs;
  const alertFor = (cluster: string, since: Instant): Omit<Alert, "title" | "detail" | keyof CostFields> => ({
    kind: "stale-exports",
    key: cluster,
    team: policy.idle.to,
    cluster,
    since,
    nextStep: "Check the collector's pod and its logs, then backfill with `gpuledger collect` and its --from.",
  });
  const consequence = "Until it exports, its GPUs raise no alert, and platform pays for them as unobserved.";
  const reason = (history: ClusterHistory | undefined): string =>
    history?.problem ? ` The latest files cannot be used: ${history.problem}.` : "";

  const silent = clusters.filter((cluster) => cluster.through > 0 && isSilent(cluster, inputs));
  const neverExported = [...new Set([...expectedClusters, ...clusters.map(({ name }) => name)])]
    .map((name) => ({ name, history: clusters.find((cluster) => cluster.name === name) }))
    .filter(({ history }) => !history?.through && now - startedAt >= policy.alerts.staleExports.after);
  return {
    firing: [
      ...silent.map((history) => ({
        ...alertFor(history.name, history.through),
        title: `Cluster ${history.name} has exported nothing usable for ${formatDuration(hourStart(now) - history.through)}`,
        detail: `Its last whole hour ended at ${formatMinute(history.through)}.${reason(history)} ${consequence}`,
        ...unobservedCost(history, inputs),
      })),
      ...neverExported.map(({ name, history }) => ({
        ...alertFor(name, startedAt),
        title: `Cluster ${name} has exported nothing usable`,
        detail: `It is set up to export, and has not.${reason(history)} ${consequence}`,
        ...NO_COST,
      })),
    ],
  };
}

/** What its GPUs cost while nobody can be charged, if it kept the size of its last day. */
function unobservedCost({ days, through }: ClusterHistory, { now, prices }: AlertInputs): CostFields {
  const last = days.at(-1);
  const daily = last && prices.estimate(last.capacity);
  if (!last || !daily) return NO_COST;
  const hourly = perUnit(daily.amount, hoursIn(last.hours).length);
  const costSoFar = times(hourly, (hourStart(now) - through) / HOUR);
  return costFields(costSoFar, times(hourly, HOURS_A_MONTH), estimated(daily), { past: "has no owner so far" });
}
