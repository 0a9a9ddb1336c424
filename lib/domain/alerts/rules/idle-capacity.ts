// Alerts platform to a pool in which too many GPUs have been held by nobody for too long.

import { keyOf, total } from "../../../core/collections.js";
import { formatMinute, HOUR } from "../../../core/time.js";
import { counted, formatPercent, listedBriefly } from "../../../core/words.js";
import { type Alert, type AlertInputs, inSilentCluster, isWorthRaising, liveClusters, type Verdict } from "../alert.js";
import type { IdlePool } from "../history/idle-pools.js";
import { formatDuration, runningCost } from "../words.js";
import { emptyCommitments } from "./empty-commitments.js";

export function idleCapacity(inputs: AlertInputs): Verdict {
  const settings = inputs.policy.alerts.idleCapacity;
  const pools = liveClusters(inputs).flatMap(({ name, idlePools }) =>
    idlePools.filter(({ seconds }) => seconds >= settings.for).map((pool) => alertFor(name, pool, inputs)),
  );
  const commitments = emptyCommitments(inputs);
  return {
    firing: [...pools.filter((alert) => isWorthRaising(alert, settings.minMonthlyCost)), ...commitments.firing],
    undecided: (open) => (open.cluster ? inSilentCluster(open, inputs) : (commitments.undecided?.(open) ?? false)),
  };
}

function alertFor(cluster: string, idle: IdlePool, { policy, prices }: AlertInputs): Alert {
  const { pool, since, until, gpus, hourly, emptyNodes } = idle;
  const unheld = total(Object.values(hourly), Number) / HOUR;
  const nodes =
    emptyNodes.length > 0
      ? `No GPU pod runs on ${listedBriefly(emptyNodes)}.`
      : "Every node runs a GPU pod, so the free GPUs are scattered.";
  return {
    kind: "idle-capacity",
    key: keyOf("pool", cluster, pool),
    team: policy.idle.to,
    cluster,
    pool,
    since,
    title: `Pool ${pool} in ${cluster} has ${counted(unheld, "GPU")} that nobody holds`,
    detail:
      `That is ${formatPercent(unheld / gpus)} of its ${counted(gpus, "GPU")}. The share has been over ` +
      `${formatPercent(policy.alerts.idleCapacity.above)} for ${formatDuration(until - since)}, since ${formatMinute(since)}. ${nodes}`,
    ...runningCost(prices.estimate(idle.time), prices.estimate(hourly)),
    nextStep:
      `${emptyNodes.length > 0 ? "Scale the pool down, or find what keeps the autoscaler from it." : "Pack the pods onto fewer nodes, or use smaller ones."} ` +
      "If the room is wanted, name who pays for it under `reservations`.",
  };
}
