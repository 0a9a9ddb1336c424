// Advises stopping pods that have held their GPUs idle for a long time without a break.

import { total } from "../../../core/collections.js";
import { formatUsd, sumBy } from "../../../core/money.js";
import { formatMinute, HOUR } from "../../../core/time.js";
import { counted, listedBriefly, roughNumber } from "../../../core/words.js";
import { stopCommand } from "../../activity/stopping.js";
import type { Advice, Snippet } from "../advice.js";
import { DAY_HOURS } from "../period.js";
import { shell } from "../snippets.js";
import { hoursOrDays, workloadTitle } from "../words.js";
import { chargeFor } from "../workloads.js";
import { type IdleStretch, idleStretchOf } from "./idle-stretch.js";
import { adviseTeams, type Candidates, freeGpus, unignored, workloadNames } from "./workload-change.js";

/** More than a CUDA context takes by itself. */
const CONTEXT_MIB = 2048;

/** Nodes whose pods are all idle. No autoscaler removes them, since their GPUs are held. */
export function idleNodes(candidates: Candidates): Advice[] {
  return stopIdle(candidates, "idle-node");
}

/** Idle pods on nodes that have not been idle for as long. */
export function idleWorkloads(candidates: Candidates): Advice[] {
  return stopIdle(candidates, "idle-workload");
}

function stopIdle(candidates: Candidates, kind: "idle-node" | "idle-workload"): Advice[] {
  const { group, period } = candidates;
  const stops = unignored(candidates, kind).flatMap((workload) => {
    const stretch = workload.notebook ? undefined : idleStretchOf(workload, candidates);
    const found = stretch?.idleNodes.length ? "idle-node" : "idle-workload";
    return stretch && found === kind ? stretch : [];
  });
  const change = freeGpus(candidates, stops);
  if (!change) return [];
  for (const { workload, pods, entire } of change.moves) if (!entire) candidates.scaledDown.set(workload, pods);
  const { idleBelow, idleFor } = period.policy.advice;
  return adviseTeams(candidates, {
    ...change,
    kind,
    message(own) {
      const [gpus, onIdleNodes, nodes] = [total(own, idleGpus), total(own, gpusOnIdleNodes), nodeNames(own).length];
      const some = onIdleNodes < gpus ? `${roughNumber(onIdleNodes)} of them ` : "";
      const where = nodes > 0 ? `, ${some}on ${counted(nodes, "node")} where nothing else is busy` : "";
      return `${own.every((stop) => stop.entire) ? "Stop" : "Scale down"} ${workloadNames(own)}: ${counted(gpus, `idle ${group.device}`)}${where}.`;
    },
    finding: ({ workload, idlePods, since }) =>
      `${workloadTitle(workload)} has had ${counted(idlePods, "pod")} under ${roughNumber(idleBelow)}% in every hour read since ` +
      `${formatMinute(period.instantOf(since))} (${hoursOrDays(period.end - since)}).`,
    notes: (own) => [
      kind === "idle-node" &&
        `Every pod on ${listedBriefly(nodeNames(own))} has been idle for at least ${hoursOrDays(idleFor / HOUR)}.`,
      own.some(hasModelLoaded) &&
        `${group.device} memory is in use, so this may be a service with little traffic. If so, let it scale to zero between requests.`,
      `These ${group.device}s are charged at ${formatUsd(sumBy(own, (stop) => chargeFor(stop.workload, idleGpus(stop) * DAY_HOURS)))} a day for as long as they are held.`,
    ],
    snippet: (own) => stopCommands(own, group.cluster),
  });
}

function hasModelLoaded({ workload }: IdleStretch): boolean {
  return (workload.days[0]?.footprint.peakMemoryMib ?? 0) > CONTEXT_MIB;
}

function idleGpus({ workload, idlePods }: IdleStretch): number {
  return idlePods * (workload.days[0]?.footprint.cards ?? 0);
}

function gpusOnIdleNodes(stop: IdleStretch): number {
  const pods = total(stop.idleNodes, (node) => node.pods);
  return idleGpus(stop) * Math.min(1, pods / stop.idlePods);
}

function nodeNames(stops: readonly IdleStretch[]): string[] {
  return [...new Set(stops.flatMap(({ idleNodes }) => idleNodes.map(({ node }) => node)))];
}

/** A command stops all of a workload, so one that also has busy pods gets none. */
function stopCommands(stops: readonly IdleStretch[], cluster: string): Snippet | null {
  const lines = stops.flatMap(({ workload, entire }) => (entire && stopCommand(workload)) || []);
  return lines.length > 0 ? shell(`In ${cluster}, once the owner agrees`, lines) : null;
}
