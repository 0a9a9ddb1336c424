// Advises on a pool of fixed size whose demand keeps office hours.

import { groupBy } from "../../../core/collections.js";
import { DAY, HOUR, HOURS_OF_DAY } from "../../../core/time.js";
import { counted } from "../../../core/words.js";
import type { Advice, Snippet } from "../advice.js";
import type { NodeGroup } from "../node-group.js";
import { DAY_HOURS, type Period, WEEK_HOURS } from "../period.js";
import { canBeSized, command, nodeGroupFlags, regionFlag, shell } from "../snippets.js";
import { clockTime } from "../words.js";
import { countedNodes, groupTitle, poolAdvice, savingArithmetic } from "./pool-facts.js";

/** Cron's days, from Sunday. East of UTC, the working week begins on what is still Sunday there. */
const WEEKS = [
  { name: "every day", firstDay: "Sunday", days: [0, 1, 2, 3, 4, 5, 6] },
  { name: "Monday to Friday", firstDay: "Monday", days: [1, 2, 3, 4, 5] },
  { name: "Sunday to Thursday", firstDay: "Sunday", days: [0, 1, 2, 3, 4] },
] as const;
/** Nodes take minutes to boot and pull their images. */
const LEAD_MINUTES = 15;
/** A schedule is advised only if the extra nodes were needed on at least this share of its days. */
const REGULAR = 0.7;

/** The hours of the week in which a pool runs at full size. */
interface Schedule {
  readonly week: (typeof WEEKS)[number];
  readonly from: number;
  readonly hours: number;
}

export function schedulePool(group: NodeGroup, period: Period): Advice | undefined {
  if (group.scaler === "karpenter" || group.hours.length < WEEK_HOURS) return undefined;
  const slotOf = (hour: number): number => (period.instantOf(hour) / HOUR + (4 * DAY) / HOUR) % WEEK_HOURS;
  const peak = group.mostNeeded();
  const bySlot = groupBy(group.hours, slotOf);
  // An hour of the week that was never observed may be as busy as any.
  const needs = Array.from({ length: WEEK_HOURS }, (_, slot) => group.mostNeeded(bySlot.get(slot) ?? group.hours));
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
    message: `Run ${groupTitle(group)} on a schedule: ${countedNodes(group, full)} ${inWords(schedule)}, and ${kept} otherwise.`,
    evidence: [
      low === 0 ? "No pod ran outside those hours." : `Outside those hours they always fit on ${counted(low, "node")}.`,
      savingArithmetic(removal, period),
      `Nodes start ${LEAD_MINUTES} minutes early, which takes a little of that back.`,
    ],
    snippet: canBeSized(group) ? scheduledActions(group, period, schedule, full, kept) : null,
  });
}

function isOpen({ week, from, hours }: Schedule, slot: number): boolean {
  const since = (slot - from + WEEK_HOURS) % WEEK_HOURS;
  return since % 24 < hours && week.days.some((day) => day === Math.floor(since / 24));
}

/** The schedule that saves most node-hours, and the nodes that the rest of the week needs. */
function bestSchedule(needs: readonly number[], peak: number): { schedule: Schedule; low: number } | undefined {
  let best: { schedule: Schedule; low: number; gain: number } | undefined;
  for (const week of WEEKS) {
    for (const from of HOURS_OF_DAY) {
      for (let hours = 1; hours <= 24; hours++) {
        const schedule = { week, from, hours };
        const low = needs.reduce((most, need, slot) => (need > most && !isOpen(schedule, slot) ? need : most), 0);
        const gain = (peak - low) * (WEEK_HOURS - hours * week.days.length);
        if (gain > (best?.gain ?? 0)) best = { schedule, low, gain };
      }
    }
  }
  return best;
}

function isRegular(group: NodeGroup, schedule: Schedule, low: number, slotOf: (hour: number) => number): boolean {
  const open = group.hours.filter((hour) => isOpen(schedule, slotOf(hour)));
  const days = [...groupBy(open, (hour) => Math.floor((hour - schedule.from) / 24)).values()];
  return days.filter((hours) => group.mostNeeded(hours) > low).length >= REGULAR * days.length;
}

function inWords({ week, from, hours }: Schedule): string {
  if (hours === 24) return `for the five days from ${week.firstDay} ${clockTime(from)} UTC`;
  return `from ${clockTime(from)} to ${clockTime(from + hours > 24 ? from + hours - 24 : from + hours)} UTC ${week.name}`;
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
