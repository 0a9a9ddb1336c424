// Alerts a team to a job that was at work, and of which every GPU has since stood still.

import { least } from "d3-array";
import { groupBy, mapValues, total } from "../../../core/collections.js";
import { formatMinute, HOUR } from "../../../core/time.js";
import { counted } from "../../../core/words.js";
import { type Alert, type AlertInputs, inSilentCluster, isWorthRaising, liveClusters, type Verdict } from "../alert.js";
import type { ClusterHistory } from "../history/cluster.js";
import { type IdlePeriod, isCurrent } from "../history/idle-devices.js";
import type { JobRun } from "../history/job-runs.js";
import { gpuHoursIn } from "../history/node-class.js";
import { ROUNDING } from "../history/pool-steps.js";
import { aboutRun } from "../subjects.js";
import { deviceIn, formatDuration, gapNote, runningCost } from "../words.js";

interface Stall {
  readonly run: JobRun;
  /** That of the GPU which stopped last. */
  readonly period: IdlePeriod;
  /** Whether the latest readings show it. Without them it is not known to go on, nor to be over. */
  readonly isRead: boolean;
}

export function stalledJob(inputs: AlertInputs): Verdict {
  const { minMonthlyCost } = inputs.policy.alerts.stalledJob;
  const stalls = liveClusters(inputs).flatMap((cluster) =>
    stallsIn(cluster, inputs).map((stall) => ({ ...stall, alert: alertFor(cluster, stall, inputs) })),
  );
  return {
    firing: stalls.flatMap(({ alert, isRead }) => (isRead && isWorthRaising(alert, minMonthlyCost) ? alert : [])),
    undecided: (open) => stalls.some(({ alert }) => alert.key === open.key) || inSilentCluster(open, inputs),
  };
}

function stallsIn(cluster: ClusterHistory, { policy }: AlertInputs): Stall[] {
  const quietByPod = groupBy(cluster.idle.devices, ({ podKey }) => podKey);
  return Object.values(cluster.jobs.running).flatMap((run) => {
    const quiet = run.holders
      .flatMap((pod) => quietByPod.get(pod) ?? [])
      .flatMap((device) => (device.loaded ? { device, period: device.loaded } : []));
    const period = least(quiet, (each) => each.period.seconds)?.period;
    const isWhole = total(quiet, ({ device }) => device.cards) >= gpuHoursIn(run.hourly) - ROUNDING;
    if (!run.hasWorked || !isWhole || !period || period.seconds < policy.alerts.stalledJob.for) return [];
    return { run, period, isRead: quiet.every((each) => isCurrent(each, cluster.through)) };
  });
}

function alertFor(cluster: ClusterHistory, { run, period }: Stall, inputs: AlertInputs): Alert {
  const { policy, prices } = inputs;
  const { namespace, workload, hourly } = run;
  const { since, seconds } = period;
  const device = deviceIn(prices, hourly);
  const gpus = counted(gpuHoursIn(hourly), device);
  return {
    kind: "stalled-job",
    ...aboutRun(cluster.name, run, prices),
    since,
    title: `${workload} in ${namespace} has stalled on ${gpus} for ${formatDuration(seconds)}`,
    detail:
      `It began at ${formatMinute(run.start)} in cluster ${cluster.name}, and was at work. ` +
      `Since ${formatMinute(since)}, every ${device} that it holds has been under ${policy.alerts.idleGpu.loaded.below}%.` +
      gapNote(period, cluster.through),
    ...runningCost(
      prices,
      mapValues(hourly, (each) => (each * seconds) / HOUR),
      hourly,
    ),
    nextStep: "Read its logs. If it hangs, stop it and start again from its last checkpoint.",
  };
}
