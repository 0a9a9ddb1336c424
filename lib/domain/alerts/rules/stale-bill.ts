// Alerts when the bill has stopped arriving.

import { formatMinute } from "../../../core/time.js";
import { type Alert, type AlertInputs, isSilent, type Verdict } from "../alert.js";
import type { ClusterHistory } from "../history/cluster.js";
import { formatDuration, NO_COST } from "../words.js";

export function staleBill(inputs: AlertInputs): Verdict {
  const { now, bill, policy, clusters, startedAt } = inputs;
  const since = bill?.through ?? startedAt;
  if (!bill || now - since <= policy.alerts.staleBill.after) return { firing: [] };
  // A fleet that has scaled to nothing adds no rows to the bill.
  const hasNothingToBill = (cluster: ClusterHistory): boolean =>
    !isSilent(cluster, inputs) && !Object.values(cluster.shapes).some(({ ec2, seen }) => ec2 && seen >= since);
  if (clusters.length > 0 && clusters.every(hasNothingToBill)) return { firing: [] };
  const age = formatDuration(now - since);
  const alert: Alert = {
    kind: "stale-bill",
    key: "bill",
    team: policy.idle.to,
    since,
    title: bill.through === null ? `No bill has arrived in ${age}` : `The bill is ${age} old`,
    detail:
      `${bill.through === null ? "It has been awaited since" : "Its last hour ended at"} ${formatMinute(since)}. ` +
      "AWS refreshes the report at least once a day. Until it is read again, statements and rates stand still.",
    ...NO_COST,
    nextStep: "Check that the report is still delivered, and that the reconcile runs. `gpuledger doctor` tests both.",
  };
  return { firing: [alert] };
}
