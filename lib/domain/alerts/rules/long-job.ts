// Alerts a team to a job that has run many times longer than its earlier runs.

import { median } from "d3-array";
import { formatMinute } from "../../../core/time.js";
import { counted } from "../../../core/words.js";
import { type Alert, type AlertInputs, inSilentCluster, liveClusters, type Verdict } from "../alert.js";
import type { ClusterHistory } from "../history/cluster.js";
import { familyKey, type JobRun } from "../history/job-runs.js";
import { aboutRun, runAlertKey } from "../subjects.js";
import { formatDuration, gapNote, runningCost } from "../words.js";

export function longJob(inputs: AlertInputs): Verdict {
  const runsIn = (clusters: readonly ClusterHistory[]) =>
    clusters.flatMap((cluster) => Object.values(cluster.jobs.running).map((run) => ({ cluster, run })));
  const running = new Set(runsIn(inputs.clusters).map(({ cluster, run }) => runAlertKey(cluster.name, run)));
  return {
    firing: runsIn(liveClusters(inputs)).flatMap(({ cluster, run }) => alertFor(run, cluster, inputs) ?? []),
    undecided: (open) => running.has(open.key) || inSilentCluster(open, inputs),
  };
}

function alertFor(run: JobRun, cluster: ClusterHistory, { policy, prices }: AlertInputs): Alert | undefined {
  const settings = policy.alerts.longJob;
  const earlier = cluster.jobs.finished[familyKey(run)]?.seconds ?? [];
  if (run.end < cluster.through || earlier.length < settings.runs) return undefined;
  const [seconds, usual] = [run.end - run.start, median(earlier) ?? 0];
  // Trial runs and early failures pull the median down. A run no longer than one that has finished is no surprise.
  if (seconds < settings.times * usual || seconds <= Math.max(...earlier)) return undefined;
  const cost = runningCost(prices, run.time, run.hourly);
  if ((cost.costSoFar ?? 0n) < settings.minCost) return undefined;
  const { namespace, workload, start } = run;
  return {
    kind: "long-job",
    ...aboutRun(cluster.name, run, prices),
    since: start,
    title: `${workload} in ${namespace} has run for ${formatDuration(seconds)}, where ${formatDuration(usual)} is usual`,
    detail:
      `It began at ${formatMinute(start)} in cluster ${cluster.name}. The usual time is the median of ${counted(earlier.length, "earlier run")}.` +
      gapNote({ since: start, seconds: seconds - run.unseenSeconds }, run.end),
    ...cost,
    nextStep: "Check that it is making progress, and stop it if it hangs.",
  };
}
