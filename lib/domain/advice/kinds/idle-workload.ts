// Advises stopping pods that have held their GPUs idle for a long time without a break.

import { total } from "../../../core/collections.js";
import { formatUsd, sumBy } from "../../../core/money.js";
import { formatMinute, HOUR } from "../../../core/time.js";
import { counted, roughNumber } from "../../../core/words.js";
import type { Advice, Snippet } from "../advice.js";
import { DAY_HOURS } from "../period.js";
import { command, shell } from "../snippets.js";
import { hoursOrDays, listedOnce, workloadTitle } from "../words.js";
import { chargeFor, countsOf, type Workload } from "../workloads.js";
import { isLatest } from "./pool-facts.js";
import { adviseTeams, type Candidates, freeGpus, type Move, unignored, workloadNames } from "./workload-change.js";

/** More than a CUDA context takes by itself. */
const CONTEXT_MIB = 2048;
const SCALABLE = /^(Deployment|StatefulSet|ReplicaSet)\//;

/** The pods of a workload that are idle now, and have been without a break. */
interface IdleStretch extends Move {
  readonly since: number;
  /** How many pods are asked to go. */
  readonly idlePods: number;
  /** Whether they are all of its pods, in any pool. */
  readonly entire: boolean;
  readonly idleNodes: readonly string[];
}

/** Nodes whose pods are all idle. No autoscaler removes them, since their GPUs are held. */
export function idleNodes(candidates: Candidates): Advice[] {
  return stopIdle(candidates, "idle-node");
}

/** Idle pods that share their nodes with busy ones. */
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
  const { idleBelow } = period.policy.advice;
  return adviseTeams(candidates, {
    ...change,
    kind,
    message(own) {
      const gpus = counted(total(own, idleGpus), "idle GPU");
      const nodes = new Set(own.flatMap((stop) => stop.idleNodes)).size;
      const where = nodes > 0 ? `, on ${counted(nodes, "node")} where nothing else is busy` : "";
      return `${own.every((stop) => stop.entire) ? "Stop" : "Scale down"} ${workloadNames(own)}: ${gpus}${where}.`;
    },
    finding: ({ workload, idlePods, since }) =>
      `${workloadTitle(workload)} has had ${counted(idlePods, "pod")} under ${roughNumber(idleBelow)}% in every hour read since ` +
      `${formatMinute(period.instantOf(since))} (${hoursOrDays(period.end - since)}).`,
    notes: (own) => [
      kind === "idle-node" && `Every pod is idle on ${listedOnce(own.flatMap((stop) => stop.idleNodes))}.`,
      own.some(hasModelLoaded) &&
        "GPU memory is in use, so this may be a service with little traffic. If so, let it scale to zero between requests.",
      `These GPUs are charged at ${formatUsd(sumBy(own, (stop) => chargeFor(stop.workload, idleGpus(stop) * DAY_HOURS)))} a day for as long as they are held.`,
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

/** Walks back from the last hour. An hour with no reading does not end the stretch, but counts for nothing in it. */
function idleStretchOf(workload: Workload, { group, period }: Candidates): IdleStretch | undefined {
  const { days, lastHour, busyUntil } = workload;
  if (!isLatest(group, period, lastHour) || !days.some(({ footprint }) => footprint.idle.some(Boolean)))
    return undefined;
  const [idle, read] = [countsOf(workload, "idle", group.length), countsOf(workload, "pods", group.length)];
  const pods = group.zeros();
  let last: number | undefined;
  let [since, idleHours, fewest] = [0, 0, Number.POSITIVE_INFINITY];
  for (const hour of group.hours.toReversed()) {
    if (hour < busyUntil) break;
    if (!read[hour]) continue;
    fewest = Math.min(fewest, idle[hour] ?? 0);
    if (fewest === 0) break;
    last ??= hour;
    pods[hour] = fewest;
    since = hour;
    idleHours++;
  }
  const idleFor = Math.max(1, period.policy.advice.idleFor / HOUR);
  if (last === undefined || !period.isRecent(last, DAY_HOURS) || idleHours < idleFor) return undefined;
  // Only the pods that have been idle for the whole of `idleFor` are asked to go.
  const idlePods = pods.filter(Boolean).at(-Math.ceil(idleFor)) ?? 0;
  return {
    workload,
    pods: pods.map((count) => Math.min(count, idlePods)),
    since,
    idlePods,
    entire: !workload.elsewhere && read[last] === idlePods && days[0]?.footprint.otherPods === false,
    idleNodes: days[0]?.footprint.idleNodes ?? [],
  };
}

/** Nothing is deleted: a command is given only where the workload can be brought back as it was. */
function stopCommands(stops: readonly IdleStretch[], cluster: string): Snippet | null {
  const lines = stops.flatMap(({ workload: { namespace, workload }, entire }) => {
    const resource = workload.replace(/^\w+/, (kind) => kind.toLowerCase());
    const kubectl = (verb: string, ...flags: string[]): string =>
      command("kubectl", `--namespace=${namespace}`, verb, resource, ...flags);
    if (!entire) return [];
    if (SCALABLE.test(workload)) return kubectl("scale", "--replicas=0");
    return workload.startsWith("Job/") ? kubectl("patch", "--type=merge", "--patch", '{"spec":{"suspend":true}}') : [];
  });
  return lines.length > 0 ? shell(`In ${cluster}, once the owner agrees`, lines) : null;
}
