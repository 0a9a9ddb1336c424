// Alerts platform to a node whose cards are out of service, and are billed all the same.

import { join as shellCommand } from "shlex";
import { isNeuronType } from "../../../core/catalog.js";
import { keyOf } from "../../../core/collections.js";
import { deviceName } from "../../../core/devices.js";
import { isInstanceId } from "../../../core/machines.js";
import { formatMinute, HOUR } from "../../../core/time.js";
import { counted, roughNumber } from "../../../core/words.js";
import { type Alert, type AlertInputs, inSilentCluster, liveClusters, type Verdict } from "../alert.js";
import type { ClusterHistory } from "../history/cluster.js";
import type { FaultyNode } from "../history/faulty-nodes.js";
import { formatDuration, gapNote, runningCost } from "../words.js";

export function unavailableGpus(inputs: AlertInputs): Verdict {
  const firing = liveClusters(inputs).flatMap((cluster) =>
    cluster.faultyNodes
      .filter(({ seconds }) => seconds >= inputs.policy.alerts.unavailableGpus.for)
      .map((node) => alertFor(cluster, node, inputs)),
  );
  return { firing, undecided: (open) => inSilentCluster(open, inputs) };
}

function alertFor({ name, through }: ClusterHistory, faulty: FaultyNode, { policy, prices }: AlertInputs): Alert {
  const { id, node, shape, cards, reason, since, seconds, gpuSeconds } = faulty;
  const { pool, instanceType, cards: all = cards } = prices.nodeClass(shape) ?? {};
  const out = `${roughNumber(cards)} of its ${counted(all, deviceName([instanceType]))} out of service`;
  const wasAlwaysSo = roughNumber(gpuSeconds / seconds) === roughNumber(cards);
  return {
    kind: "unavailable-gpus",
    key: keyOf(name, id),
    team: policy.idle.to,
    cluster: name,
    pool,
    since,
    stage: cards,
    title: `Node ${node} in ${name} ${wasAlwaysSo ? `has had ${out}` : `has ${out}, and has had at least one out`} for ${formatDuration(seconds)}`,
    detail:
      `Since ${formatMinute(since)} it has had cards that are unhealthy or not allocatable${reason ? ` (${reason})` : ""}. ` +
      `No new pod can use them, and they cost as much as the others. Pool ${pool}${isInstanceId(id) ? `, instance ${id}` : ""}.` +
      gapNote(faulty, through),
    ...runningCost(prices, { [shape]: gpuSeconds }, { [shape]: cards * HOUR }),
    nextStep: isNeuronType(instanceType)
      ? "Drain the node, and reboot or replace it."
      : "Drain the node, and reboot or replace it. NVIDIA's device plugin does not take a card back until it restarts.",
    command: shellCommand(["kubectl", "describe", `node/${node}`]),
  };
}
