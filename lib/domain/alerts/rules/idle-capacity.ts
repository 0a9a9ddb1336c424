// Alerts platform to a pool in which too many GPUs, or costly whole nodes, have been held by nobody for too long.
// A lull that keeps coming back is one alert, which is priced by its hours and is not repeated.

import { least } from "d3-array";
import { groupBy, keyOf, mapValues, total } from "../../../core/collections.js";
import { times } from "../../../core/money.js";
import { DAY, formatMinute, HOUR } from "../../../core/time.js";
import { counted, formatPercent, listedBriefly } from "../../../core/words.js";
import { type Alert, type AlertInputs, inSilentCluster, isWorthRaising, liveClusters, type Verdict } from "../alert.js";
import type { ClusterHistory } from "../history/cluster.js";
import type { IdlePool, Lasting, PoolWithEmptyNodes } from "../history/idle-pools.js";
import { type GpuTime, gpuHoursIn } from "../history/node-class.js";
import { nextStepFor } from "../idle-step.js";
import { type Lull, lullOf, RHYTHM_MEMORY } from "../lulls.js";
import { formatDuration, gapNote, HOURS_A_MONTH, poolDevice, runningCost } from "../words.js";
import { emptyCommitments } from "./empty-commitments.js";

/** A pool's idle GPUs, with what they are and why they count, in words. */
type Spare = IdlePool & { readonly what: string; readonly evidence: string };

const LULL = "lull";

export function idleCapacity(inputs: AlertInputs): Verdict {
  const settings = inputs.policy.alerts.idleCapacity;
  const pools = liveClusters(inputs).flatMap((cluster) => {
    const spares = [
      ...cluster.idlePools.flatMap((pool) => (pool.seconds >= settings.for ? largeShare(pool, cluster, inputs) : [])),
      ...cluster.emptyPools.flatMap((pool) => costlyNodes(pool, cluster, inputs) ?? []),
    ];
    return [...groupBy(spares, ({ pool }) => pool).values()].map(([spare]) => alertFor(cluster, spare, inputs));
  });
  const commitments = emptyCommitments(inputs);
  const isBetweenLulls = ({ key, cluster, pool, since }: Alert): boolean =>
    key === keyOf(LULL, cluster, pool) && inputs.now < since + RHYTHM_MEMORY + DAY;
  return {
    firing: [...pools.filter((alert) => isWorthRaising(alert, settings.minMonthlyCost)), ...commitments.firing],
    undecided: (open) =>
      open.cluster ? isBetweenLulls(open) || inSilentCluster(open, inputs) : (commitments.undecided?.(open) ?? false),
  };
}

function largeShare(idle: IdlePool, cluster: ClusterHistory, { policy }: AlertInputs): Spare {
  const device = poolDevice(cluster, idle.pool);
  const { since, seconds, gpus, hourly } = idle;
  const evidence =
    `That is ${formatPercent(gpuHoursIn(hourly) / gpus)} of its ${counted(gpus, device)}. The share has been over ` +
    `${formatPercent(policy.alerts.idleCapacity.above)} for ${formatDuration(seconds)}, since ${formatMinute(since)}.`;
  return { ...idle, what: `${counted(gpuHoursIn(hourly), device)} that nobody holds`, evidence };
}

/** As many nodes as have been empty for long enough, if they are worth an alert at any share of their pool. */
function costlyNodes(
  { empty, ...pool }: PoolWithEmptyNodes,
  cluster: ClusterHistory,
  { policy, prices }: AlertInputs,
): Spare | undefined {
  const settings = policy.alerts.idleCapacity;
  const lasting = mapValues(empty, (nodes) => nodes.filter(({ seconds }) => seconds >= settings.for));
  const cardTime = (seconds: (node: Lasting) => number): GpuTime =>
    mapValues(lasting, (nodes, key) => total(nodes, seconds) * (prices.nodeClass(key)?.cards ?? 0));
  const [all, hourly] = [Object.values(lasting).flat(), cardTime(() => HOUR)];
  const first = least(all, ({ since }) => since);
  if (!first || times(prices.cost(hourly), HOURS_A_MONTH) <= settings.emptyNodesMonthlyCost) return undefined;
  const device = poolDevice(cluster, pool.pool);
  const shortest = Math.min(...all.map(({ seconds }) => seconds));
  return {
    ...pool,
    ...first,
    hourly,
    time: cardTime(({ seconds }) => seconds),
    what: `${counted(all.length, "empty node")}, with ${counted(gpuHoursIn(hourly), device)} that nobody holds`,
    evidence:
      `That is ${formatPercent(gpuHoursIn(hourly) / pool.gpus)} of its ${counted(pool.gpus, device)}. It has had that ` +
      `many empty for ${formatDuration(shortest)}, and at least one since ${formatMinute(first.since)}.`,
  };
}

function alertFor(cluster: ClusterHistory, spare: Spare, inputs: AlertInputs): Alert {
  const { policy, prices } = inputs;
  const { pool, since, time, hourly, emptyNodes, what, evidence } = spare;
  const lull = lullOf(cluster, pool, since, gpuHoursIn(hourly));
  const device = poolDevice(cluster, pool);
  const nodes =
    emptyNodes.length > 0
      ? `No ${device === "GPU" ? "GPU pod" : `pod with ${device}s`} runs on ${listedBriefly(emptyNodes)}.`
      : `No node is wholly free, so the free ${device}s are scattered.`;
  return {
    kind: "idle-capacity",
    key: keyOf(lull ? LULL : "pool", cluster.name, pool),
    team: policy.idle.to,
    cluster: cluster.name,
    pool,
    since,
    title: `Pool ${pool} in ${cluster.name} has ${lull ? `a lull every ${lull.every}, with ` : ""}${what}`,
    detail: (lull ? rhythmOf(lull, spare, device) : `${evidence} ${nodes}`) + gapNote(spare, spare.until),
    ...runningCost(prices, time, hourly, lull && lull.hours / lull.observedHours),
    nextStep: nextStepFor(cluster, spare, lull !== undefined, inputs),
    ...(lull && { isToldOnce: true }),
  };
}

function rhythmOf({ hours, observedHours }: Lull, { since, gpus }: Spare, device: string): string {
  return (
    `The latest began at ${formatMinute(since)}, when the pool had ${counted(gpus, device)}. It was as idle in ` +
    `${hours} of the ${counted(observedHours, "hour")} seen in the week before. ` +
    "This is told once. A lull that lasts longer or goes deeper than usual is an alert of its own."
  );
}
