// Advises stopping pods that have held their GPUs idle for a long time without a break.

import { at, total } from "../../../core/collections.js";
import { formatUsd, sumBy } from "../../../core/money.js";
import { formatMinute, HOUR } from "../../../core/time.js";
import { counted, listedBriefly, roughNumber } from "../../../core/words.js";
import { type Footprint, PARTS_OF_A_NODE } from "../../activity/day-evidence.js";
import { stopCommand } from "../../activity/stopping.js";
import type { Advice, Snippet } from "../advice.js";
import type { HourlyFigures } from "../node-group.js";
import { DAY_HOURS } from "../period.js";
import { shell } from "../snippets.js";
import { hoursOrDays, workloadTitle } from "../words.js";
import { chargeFor, countsOf, type Workload } from "../workloads.js";
import { isLatest } from "./pool-facts.js";
import { adviseTeams, type Candidates, freeGpus, type Move, unignored, workloadNames } from "./workload-change.js";

/** More than a CUDA context takes by itself. */
const CONTEXT_MIB = 2048;

/** The pods of a workload that are idle now, and have been without a break. */
interface IdleStretch extends Move {
  readonly pods: HourlyFigures;
  readonly since: number;
  /** How many pods are asked to go. */
  readonly idlePods: number;
  /** Whether they are all of its pods, in any pool. */
  readonly entire: boolean;
  /** The nodes on which every pod has been idle for the whole of `idleFor`, and how many of its own each has. */
  readonly idleNodes: readonly { readonly node: string; readonly pods: number }[];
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
  for (const { workload, pods, entire } of change.moves) if (!entire) candidates.scaledDown.set(workload, pods);
  const { idleBelow, idleFor } = period.policy.advice;
  return adviseTeams(candidates, {
    ...change,
    kind,
    message(own) {
      const [gpus, onIdleNodes, nodes] = [total(own, idleGpus), total(own, gpusOnIdleNodes), nodeNames(own).length];
      const some = onIdleNodes < gpus ? `${roughNumber(onIdleNodes)} of them ` : "";
      const where = nodes > 0 ? `, ${some}on ${counted(nodes, "node")} where nothing else is busy` : "";
      return `${own.every((stop) => stop.entire) ? "Stop" : "Scale down"} ${workloadNames(own)}: ${counted(gpus, "idle GPU")}${where}.`;
    },
    finding: ({ workload, idlePods, since }) =>
      `${workloadTitle(workload)} has had ${counted(idlePods, "pod")} under ${roughNumber(idleBelow)}% in every hour read since ` +
      `${formatMinute(period.instantOf(since))} (${hoursOrDays(period.end - since)}).`,
    notes: (own) => [
      kind === "idle-node" &&
        `Every pod on ${listedBriefly(nodeNames(own))} has been idle for at least ${hoursOrDays(idleFor / HOUR)}.`,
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

function gpusOnIdleNodes(stop: IdleStretch): number {
  return idleGpus({
    ...stop,
    idlePods: Math.min(
      stop.idlePods,
      total(stop.idleNodes, ({ pods }) => pods),
    ),
  });
}

function nodeNames(stops: readonly IdleStretch[]): string[] {
  return [...new Set(stops.flatMap(({ idleNodes }) => idleNodes.map(({ node }) => node)))];
}

/** Walks back from the last hour. An hour with no reading does not end the stretch, but counts for nothing in it. */
function idleStretchOf(workload: Workload, { group, period }: Candidates): IdleStretch | undefined {
  const { days, lastHour, busyUntil } = workload;
  if (!isLatest(group, period, lastHour) || !days.some(({ footprint }) => footprint.idle.some(Boolean)))
    return undefined;
  const idle = countsOf(workload, (day) => day.idle, group.length);
  const read = countsOf(workload, (day) => day.pods, group.length);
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
  const lastHours = group.hours.filter((hour) => pods[hour]).slice(-Math.ceil(idleFor));
  const idlePods = pods[at(lastHours, 0)] ?? 0;
  return {
    workload,
    pods: pods.map((count) => Math.min(count, idlePods)),
    since,
    idlePods,
    entire: !workload.elsewhere && read[last] === idlePods && days[0]?.footprint.otherPods === false,
    idleNodes: nodesIdleIn(lastHours, workload),
  };
}

function nodesIdleIn(hours: readonly number[], { days }: Workload): IdleStretch["idleNodes"] {
  const byDay = days.flatMap(({ offset, footprint }) => {
    const own = hours.map((hour) => hour - offset).filter((hour) => hour >= 0 && hour < DAY_HOURS);
    const fewest = (pods: readonly number[]): number => Math.min(...own.map((hour) => at(pods, hour)));
    return own.length > 0 ? new Map(idleOn(footprint).map(({ node, pods }) => [node, fewest(pods)])) : [];
  });
  return [...(byDay[0]?.keys() ?? [])].flatMap((node) => {
    const pods = Math.min(...byDay.map((day) => day.get(node) ?? 0));
    return pods > 0 ? { node, pods } : [];
  });
}

/** An older day names only its last hour's nodes. They stand for the hours in which all the workload's pods were idle. */
function idleOn({ idleOn: known, idleNodes: nodes, idle, pods, size }: Footprint): NonNullable<Footprint["idleOn"]> {
  const onEach = (count: number): number => Math.min(count / nodes.length, Math.floor(PARTS_OF_A_NODE / size));
  return (
    known ??
    nodes.map((node) => ({ node, pods: pods.map((count, hour) => (idle[hour] === count ? onEach(count) : 0)) }))
  );
}

/** A command stops all of a workload, so one that also has busy pods gets none. */
function stopCommands(stops: readonly IdleStretch[], cluster: string): Snippet | null {
  const lines = stops.flatMap(({ workload, entire }) => (entire && stopCommand(workload)) || []);
  return lines.length > 0 ? shell(`In ${cluster}, once the owner agrees`, lines) : null;
}
