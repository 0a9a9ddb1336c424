// Advises on pods so light that several could take turns on a card, even were all to peak at once.

import { counted, listedBriefly } from "../../../core/words.js";
import type { Advice, Snippet } from "../advice.js";
import { yaml, yamlText } from "../snippets.js";
import { type LightWorkload, peaksOf, shareCards, type WayToShare } from "./light-workloads.js";
import { adviseTeams, type Candidates, workloadNames } from "./workload-change.js";

const REPLICAS = [4, 3, 2];

export function timeSlice(candidates: Candidates): Advice[] {
  const { model } = candidates.group;
  if (model?.startsWith("AMD")) return [];
  const change = shareCards(candidates, "time-slice", replicasFor);
  if (!change) return [];
  return adviseTeams(candidates, {
    ...change,
    kind: "time-slice",
    message: (own) => `Let the pods of ${workloadNames(own)} share ${model ?? "GPU"} cards by time-slicing.`,
    finding: ({ workload, share }) => `${peaksOf(workload)}: ${share.perCard} such pods fit on a card.`,
    notes: () => [
      "Time-slicing is set for a whole node, so the platform's owner must first label " +
        `${listedBriefly([...change.units].map(([name, nodes]) => `${counted(nodes, "node")} nvidia.com/device-plugin.config=${name}`))}.`,
      "It keeps neither memory nor faults apart, and adds latency when pods are busy at once.",
    ],
    snippet: pluginConfig,
  });
}

function replicasFor({ compute, memoryMib, cardMemoryMib }: LightWorkload): WayToShare | undefined {
  const perCard = REPLICAS.find((replicas) => replicas * Math.max(compute, memoryMib / cardMemoryMib) <= 1);
  return perCard === undefined ? undefined : { name: configName(perCard), perCard, unit: "node" };
}

function configName(replicas: number): string {
  return `shared-by-${replicas}`;
}

/** The same for every team, so that applying it for one undoes nothing for another. */
function pluginConfig(): Snippet {
  const configs = REPLICAS.map((replicas) => {
    const timeSlicing = { renameByDefault: true, resources: [{ name: "nvidia.com/gpu", replicas }] };
    return [configName(replicas), yamlText({ version: "v1", sharing: { timeSlicing } })];
  });
  return yaml("Give this to the NVIDIA device plugin as its config, and have the pods ask for nvidia.com/gpu.shared", {
    apiVersion: "v1",
    kind: "ConfigMap",
    metadata: { name: "time-slicing" },
    data: { default: yamlText({ version: "v1" }), ...Object.fromEntries(configs) },
  });
}
