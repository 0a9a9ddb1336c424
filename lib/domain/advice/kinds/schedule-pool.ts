// Advises on a pool of fixed size whose demand keeps office hours.

import { groupBy } from "../../../core/collections.js";
import { counted } from "../../../core/words.js";
import {
  bestSchedule,
  hourOfWeek,
  isOpen,
  type Schedule,
  scheduleInWords,
  WEEK_HOURS,
} from "../../activity/schedule.js";
import type { Advice, Snippet } from "../advice.js";
import type { NodeGroup } from "../node-group.js";
import { DAY_HOURS, type Period } from "../period.js";
import { canBeSized, command, nodeGroupFlags, regionFlag, shell } from "../snippets.js";
import { countedNodes, groupTitle, poolAdvice, savingArithmetic } from "./pool-facts.js";

/** Nodes take minutes to boot and pull their images. */
const LEAD_MINUTES = 15;
/** A schedule is advised only if the extra nodes were needed on at least this share of its days. */
const REGULAR = 0.7;

export function schedulePool(group: NodeGroup, period: Period): Advice | undefined {
  if (group.scaler === "karpenter" || group.hours.length < WEEK_HOURS) return undefined;
  const slotOf = (hour: number): number => hourOfWeek(period.instantOf(hour));
  const peak = group.mostNeeded();
  const bySlot = groupBy(group.hours, slotOf);
  // An hour of the week that was never observed may be as busy as any.
  const needs = Array.from({ length: WEEK_HOURS }, (_, slot) => group.mostNeeded(bySlot.get(slot) ?? group.hours));
  for (const hour of group.queue.hours) needs[slotOf(hour)] = peak;
  const best = bestSchedule(needs, peak);
  if (!best || !isRegular(group, best.schedule, best.low, slotOf)) return undefined;

  const { schedule, low } = best;
  const isClosed = (hour: number): boolean => !isOpen(schedule, slotOf(hour));
  const spare = (hour: number): number => (isClosed(hour) ? group.nodesAt(hour) - low : 0);
  const removal = group.remove(spare, "stoppable");
  const closed = period.recent(group.hours, 3 * DAY_HOURS).filter(isClosed);
  const isFixed = closed.filter((hour) => spare(hour) >= 1).length > closed.length / 2;
  if (!isFixed || !period.isWorthwhile(removal.saved)) return undefined;
  removal.apply();
  const kept = Math.max(low, Math.ceil(Math.max(...group.nodesIn(closed)) - 1e-6));
  const full = Math.max(peak, kept);
  return poolAdvice(group, period, removal, {
    kind: "schedule-pool",
    message: `Run ${groupTitle(group)} on a schedule: ${countedNodes(group, full)} ${scheduleInWords(schedule)}, and ${kept} otherwise.`,
    evidence: [
      low === 0 ? "No pod ran outside those hours." : `Outside those hours they always fit on ${counted(low, "node")}.`,
      savingArithmetic(removal, period),
      `Nodes start ${LEAD_MINUTES} minutes early, which takes a little of that back.`,
    ],
    snippet: canBeSized(group) ? scheduledActions(group, period, schedule, full, kept) : null,
  });
}

function isRegular(group: NodeGroup, schedule: Schedule, low: number, slotOf: (hour: number) => number): boolean {
  const open = group.hours.filter((hour) => isOpen(schedule, slotOf(hour)));
  const days = [...groupBy(open, (hour) => Math.floor((hour - schedule.from) / 24)).values()];
  return days.filter((hours) => group.mostNeeded(hours) > low).length >= REGULAR * days.length;
}

function scheduledActions(group: NodeGroup, period: Period, schedule: Schedule, full: number, kept: number): Snippet {
  const { week, from, hours } = schedule;
  const cron = (minute: number, days: readonly number[]): string => {
    const shift = Math.floor(minute / 1440);
    const ofDay = minute - shift * 1440;
    const list = days.length === 7 ? "*" : days.map((day) => (day + shift + 7) % 7).join(",");
    return `${ofDay % 60} ${Math.floor(ofDay / 60)} * * ${list}`;
  };
  const action = (name: string, recurrence: string, nodes: number): string =>
    `${command("aws", "autoscaling", "put-scheduled-update-group-action", ...regionFlag(group))} \\\n` +
    `  --auto-scaling-group-name="$group" --scheduled-action-name=${name} \\\n` +
    `  --recurrence='${recurrence}' --min-size=${nodes} --desired-capacity=${nodes}`;
  const query = ["--query=nodegroup.resources.autoScalingGroups[0].name", "--output=text"];
  const [opening, closing] = hours === 24 ? [week.days.slice(0, 1), week.days.slice(-1)] : [week.days, week.days];
  return shell("Schedule the node group's Auto Scaling group (times are UTC, so mind summer time)", [
    `group=$(${command("aws", "eks", "describe-nodegroup", ...nodeGroupFlags(group, period), ...query)})`,
    action("gpu-up", cron(from * 60 - LEAD_MINUTES, opening), full),
    action("gpu-down", cron((from + hours) * 60, closing), kept),
  ]);
}
