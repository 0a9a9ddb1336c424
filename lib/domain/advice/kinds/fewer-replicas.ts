// Advises on a service with more replicas than its busiest hour needs. It helps where a model fills the card's memory,
// so that no slice or smaller card would do.

import { max } from "d3-array";
import { at, total } from "../../../core/collections.js";
import { counted, formatPercent, roughNumber } from "../../../core/words.js";
import type { Footprint } from "../../activity/day-evidence.js";
import { LIGHT_UTILIZATION } from "../../activity/footprints.js";
import { scaleCommand } from "../../activity/stopping.js";
import { isIdle, meanUtilization } from "../../usage/busy.js";
import type { Advice, Snippet } from "../advice.js";
import { DAY_HOURS } from "../period.js";
import { shell } from "../snippets.js";
import { workloadTitle } from "../words.js";
import { countsOf, peakOf, type Workload } from "../workloads.js";
import { MEASURED } from "./light-workloads.js";
import { groupTitle, isLatest, steadyNodes } from "./pool-facts.js";
import { adviseTeams, type Candidates, freeGpus, type Move, unignored, workloadNames } from "./workload-change.js";

/** One replica may then restart, or lose its node. */
const FEWEST_REPLICAS = 2;
/** A service is left alone unless it could lose this share of its replicas. */
const WORTH_LOSING = 0.25;
/** Its size is the one that it had for this share of the last day. */
const USUALLY = 0.5;

interface Resizing extends Move {
  readonly from: number;
  readonly to: number;
  /** The idle pods that other advice has asked to go. They are not among `from`. */
  readonly stopped: number;
  /** The busiest hour's work, in fully busy replicas. */
  readonly peakLoad: number;
}

export function fewerReplicas(candidates: Candidates): Advice[] {
  const { group, period, workloads, scaledDown } = candidates;
  const running = { ...candidates, workloads: new Set([...workloads, ...scaledDown.keys()]) };
  const resizings = unignored(running, "fewer-replicas").flatMap((workload) => resizingOf(workload, candidates) ?? []);
  const change = freeGpus(candidates, resizings);
  if (!change) return [];
  const { headroom } = period.policy.advice;
  return adviseTeams(candidates, {
    ...change,
    kind: "fewer-replicas",
    message(own) {
      const [from, to] = [total(own, (move) => move.from), total(own, (move) => move.to)];
      const where = own.some(({ workload }) => workload.elsewhere) ? ` in ${groupTitle(group)}` : "";
      return `Run ${workloadNames(own)} with ${counted(to, "replica")}${where}${own.length > 1 ? " in all," : ""} in place of ${roughNumber(from)}.`;
    },
    finding: ({ workload, from, to, stopped, peakLoad }) =>
      `${workloadTitle(workload)} has ${counted(from + stopped, "replica")}, ${formatPercent(meanUtilization(workload.use), 1)} busy on average. ` +
      `In its busiest hour, ${roughNumber(to)} would have been ${formatPercent(peakLoad / to, 1)} busy.` +
      (stopped > 0 ? ` Stopping its ${counted(stopped, "idle replica")} is another item.` : ""),
    notes: () => [
      `The busiest hour, with ${formatPercent(headroom)} more, must leave them at most ${formatPercent(LIGHT_UTILIZATION)} busy, and ${FEWEST_REPLICAS} always stay.`,
      "That takes the replicas to be alike, and not shards or different models. Bursts within an hour do not show, so go down in steps and watch the latency.",
    ],
    snippet: (own) => scaleCommands(own, group.cluster),
  });
}

function resizingOf(workload: Workload, { group, period, scaledDown }: Candidates): Resizing | undefined {
  const { service, whole, busyUntil, lastHour, use } = workload;
  if (!service || !whole || busyUntil > 0 || !isLatest(group, period, lastHour)) return undefined;
  const { headroom, idleBelow } = period.policy.advice;
  const measured = use.readSeconds / use.gpuSeconds;
  const read = countsOf(workload, (day) => day.pods, group.length);
  const hours = group.hours.filter((hour) => read[hour]);
  // A service that was never busy has shown no peak to size it by.
  const hasWorked = !isIdle(peakOf(workload, "peakUtilization"), idleBelow);
  if (measured < MEASURED || !hasWorked || !period.isLongEnough(hours.length)) return undefined;

  const peakLoad = (max(countsOf(workload, loadOf, group.length)) ?? 0) / measured;
  const to = Math.max(FEWEST_REPLICAS, Math.ceil((peakLoad * (1 + headroom)) / LIGHT_UTILIZATION - 1e-6));
  const left = read.map((pods, hour) => pods - (scaledDown.get(workload)?.[hour] ?? 0));
  const lastDay = (pods: Float64Array): number[] => period.recent(hours, DAY_HOURS).map((hour) => at(pods, hour));
  const from = steadyNodes(lastDay(left), USUALLY);
  // It may have been scaled down within the last day.
  const isDone = (left[hours.at(-1) ?? 0] ?? 0) <= to;
  if (isDone || from - to < WORTH_LOSING * from) return undefined;
  // Replicas that it once had and has since lost are no saving.
  const most = Math.max(...lastDay(left));
  const pods = left.map((count) => Math.max(0, Math.min(count, most) - to));
  return { workload, pods, from, to, stopped: steadyNodes(lastDay(read), USUALLY) - from, peakLoad };
}

/** An older day has only its busiest pod-hour, which is then taken for every one. */
function loadOf({ load, pods, peakUtilization }: Footprint): number[] {
  return load ?? pods.map((count) => count * peakUtilization);
}

/** A command sets the replicas in all pools, so a service that spans several gets none. */
function scaleCommands(moves: readonly Resizing[], cluster: string): Snippet | null {
  const lines = moves.flatMap(({ workload, to }) => (!workload.elsewhere && scaleCommand(workload, to)) || []);
  const title = `In ${cluster}. Where an autoscaler or an operator sets the replicas, lower its minimum instead`;
  return lines.length > 0 ? shell(title, lines) : null;
}
