// Decides what a team's weekly summary says.

import { groupBy, sortedBy, total } from "../../core/collections.js";
import type { Money } from "../../core/money.js";
import { DAY, HOUR, hoursIn, type Instant } from "../../core/time.js";
import { addBusyTime, meanUtilization, noBusyTime } from "../usage/busy.js";
import { LATE_SECONDS } from "../usage/cluster-hour.js";
import type { Alert, AlertInputs } from "./alert.js";
import { type BudgetProgress, budgetProgress } from "./budget-progress.js";
import type { TeamUse } from "./history/days.js";
import { timeOf } from "./history/node-class.js";
import { muteTest } from "./mute.js";
import type { Estimate } from "./prices.js";
import { idleWorkloads } from "./rules/idle-gpu.js";

/** A team's week, from Monday to Sunday. */
export interface WeeklySummary {
  readonly team: string;
  readonly start: Instant;
  readonly gpuHours: number;
  readonly cost: Estimate | null;
  /** Null if the team held nothing that has a price. */
  readonly costBefore: Money | null;
  readonly utilization: number | null;
  readonly idleGpuHours: number;
  /** The most hours that one of its clusters did not export. */
  readonly missingHours: number;
  readonly progress: BudgetProgress;
  /** Its workloads that are idle now, those too cheap for an alert among them. */
  readonly idle: readonly Alert[];
}

const WEEK = 7 * DAY;
/** The Unix epoch fell on a Thursday. */
const FIRST_MONDAY = 4 * DAY;

/** The start of the latest week that has ended, with time for its last exports to arrive. */
export function lastWeek(now: Instant): Instant {
  return Math.floor((now - LATE_SECONDS - FIRST_MONDAY) / WEEK) * WEEK + FIRST_MONDAY - WEEK;
}

/** One for each team that held a GPU in the week. */
export function weeklySummaries(start: Instant, inputs: AlertInputs): WeeklySummary[] {
  const { now, policy, clusters, prices } = inputs;
  const usesFrom = (from: Instant): Map<string, (TeamUse & { missingHours: number })[]> => {
    const uses = clusters.flatMap(({ days }) => {
      const week = days.filter((day) => day.start >= from && day.start < from + WEEK);
      const missingHours = WEEK / HOUR - total(week, (day) => hoursIn(day.hours).length);
      return week.flatMap((day) => Object.values(day.teams).map((use) => ({ ...use, missingHours })));
    });
    return groupBy(uses, ({ team }) => team);
  };
  const before = usesFrom(start - WEEK);
  const isMuted = muteTest(policy, now);
  const idle = policy.alerts.idleGpu.enabled ? idleWorkloads(inputs).filter((alert) => !isMuted(alert)) : [];
  return sortedBy(usesFrom(start), ([team]) => team).map(([team, uses]) => ({
    team,
    start,
    gpuHours: total(uses, (use) => use.gpuSeconds) / HOUR,
    cost: prices.estimate(timeOf(uses)),
    costBefore: prices.estimate(timeOf(before.get(team) ?? []))?.amount ?? null,
    utilization: meanUtilization(uses.reduce(addBusyTime, noBusyTime())),
    idleGpuHours: total(uses, (use) => use.idleSeconds) / HOUR,
    missingHours: Math.max(...uses.map((use) => use.missingHours)),
    progress: budgetProgress(team, inputs),
    idle: idle.filter((alert) => alert.team === team),
  }));
}
