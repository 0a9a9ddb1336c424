// Alerts a team to a workload that holds GPUs and leaves them idle.

import { groupBy, keyOf, largestFirst, total } from "../../../core/collections.js";
import { formatMinute, HOUR } from "../../../core/time.js";
import { counted, listedBriefly, roughNumber } from "../../../core/words.js";
import { type Alert, type AlertInputs, inSilentCluster, isWorthRaising, liveClusters, type Verdict } from "../alert.js";
import type { ClusterHistory } from "../history/cluster.js";
import { type IdleDevice, type IdleReading, isCurrent, provenIdlePeriod } from "../history/idle-devices.js";
import { sumTime, timeOf } from "../history/node-class.js";
import { aboutWorkload } from "../subjects.js";
import { deviceIn, formatDuration, gapNote, runningCost } from "../words.js";

export function idleGpu(inputs: AlertInputs): Verdict {
  const { minMonthlyCost } = inputs.policy.alerts.idleGpu;
  // Restarting, or held with no reading: not known to be idle, and not known to be busy.
  const unreadIn = (cluster: ClusterHistory): string[] =>
    provenIn(cluster, inputs).flatMap((each) => (isCurrent(each, cluster.through) ? [] : keyFor(cluster, each.device)));
  const unread = new Set(inputs.clusters.flatMap(unreadIn));
  return {
    firing: idleWorkloads(inputs).filter((alert) => isWorthRaising(alert, minMonthlyCost)),
    undecided: (open) => unread.has(open.key) || inSilentCluster(open, inputs),
  };
}

/** Every workload that holds an idle GPU now, however little that costs. */
export function idleWorkloads(inputs: AlertInputs): Alert[] {
  return liveClusters(inputs).flatMap((cluster) => {
    const current = provenIn(cluster, inputs).filter((each) => isCurrent(each, cluster.through));
    const workloads = groupBy(current, ({ device }) => keyFor(cluster, device));
    return [...workloads.values()].map((group) => alertFor(cluster, group, inputs));
  });
}

function provenIn({ idle }: ClusterHistory, { policy }: AlertInputs): IdleReading[] {
  return idle.devices.flatMap((device) => {
    const period = provenIdlePeriod(device, policy.alerts.idleGpu);
    return period ? [{ device, period }] : [];
  });
}

function keyFor({ name }: ClusterHistory, { team, namespace, workload }: IdleDevice): string {
  return keyOf(team, name, namespace, workload);
}

function alertFor(
  cluster: ClusterHistory,
  group: readonly [IdleReading, ...IdleReading[]],
  inputs: AlertInputs,
): Alert {
  const { prices } = inputs;
  const longest = group.reduce((best, each) => (each.period.seconds > best.period.seconds ? each : best));
  const { namespace, workload, shape } = longest.device;
  const since = Math.min(...group.map(({ period }) => period.since));
  const { pool, model } = prices.nodeClass(shape) ?? {};
  const cardsOf = (some: readonly IdleReading[]): number => total(some, ({ device }) => device.cards);
  const { seconds } = longest.period;
  const duration = formatDuration(seconds);
  const asLong = group.filter(({ period }) => formatDuration(period.seconds) === duration);
  const utilization = total(group, ({ period }) => period.used) / total(group, ({ period }) => period.seconds);
  const byPod = groupBy(group, ({ device }) => device.pod);
  const pods = largestFirst(byPod, ([, devices]) => devices.length);
  const isLoaded = longest.device.empty === null;
  const hourly = timeOf(group.map(({ device }) => ({ shape: device.shape, gpuSeconds: device.cards * HOUR })));
  const noun = deviceIn(prices, hourly);
  return {
    kind: "idle-gpu",
    key: keyFor(cluster, longest.device),
    ...aboutWorkload("describe", [longest.device, ...group.map(({ device }) => device)]),
    cluster: cluster.name,
    pool,
    since,
    title: `${workload} in ${namespace} has left ${counted(cardsOf(group), noun)} idle${asLong.length < group.length ? `, ${roughNumber(cardsOf(asLong))} of them` : ""} for ${duration}`,
    detail:
      `Utilization has averaged ${(utilization * 100).toFixed(1)}% since ${formatMinute(since)}, ` +
      `${isLoaded ? "with memory in use, as when a model is loaded and gets no traffic" : "with memory to spare"}. ` +
      `Cluster ${cluster.name}, pool ${pool}${model ? ` (${model})` : ""}, ` +
      `${pods.length === 1 ? "pod" : "pods"} ${listedBriefly(pods.map(([name]) => name))}.` +
      gapNote({ since, seconds }, cluster.through),
    ...runningCost(prices, sumTime(group.map(({ period }) => period.time)), hourly),
    nextStep: isLoaded
      ? "If nothing calls it any more, scale it to zero."
      : `If nobody is using it, stop it or have it ask for fewer ${noun}s.`,
  };
}
