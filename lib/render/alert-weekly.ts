import { groupBy, present } from "../core/collections.js";
import { allHours, type Hours, hoursFigure } from "../core/devices.js";
import { printable } from "../core/input/text.js";
import { abs, type Money, minus } from "../core/money.js";
import { DAY, dayOf, formatMinute, type Instant } from "../core/time.js";
import { counted, formatHours, formatPercent, UNKNOWN } from "../core/words.js";
import { poolTitle } from "../domain/activity/pool-months.js";
import type { BudgetProgress } from "../domain/alerts/budget-progress.js";
import type { FleetWeek } from "../domain/alerts/fleet-week.js";
import { costliestFirst } from "../domain/alerts/lifecycle.js";
import type { Estimate } from "../domain/alerts/prices.js";
import type { WeeklySummary, WorkloadChange } from "../domain/alerts/weekly.js";
import { estimated, roughUsd } from "../domain/alerts/words.js";
import { termName } from "../domain/bill/aws/blocks.js";
import { inBrief, type Mail, withCost } from "./alert-text.js";
import { alignColumns, paragraphs } from "./columns.js";
import { type Link, linkLines, portalLink } from "./mail-links.js";

/** The most rows of a table, and items of a list. */
const MOST = { rows: 20, alerts: 10, changes: 5 };

/** One recipient's summaries: its own, and for platform those of the teams with no address. */
export function weeklyMail(summaries: readonly [WeeklySummary, ...WeeklySummary[]]): Mail {
  const [{ team, start }] = summaries;
  const week = weekText(start);
  const whose = summaries.length > 1 ? counted(summaries.length, "team") : team;
  return {
    subject: printable(`GPU week of ${whose}, ${week}`),
    body: `${paragraphs(summaries.flatMap((summary) => weeklyBlocks(summary, week)))}\n`,
  };
}

/** @param team Unset for a summary of several teams, or of the fleet. */
export function weeklyLinks(portalUrl: string | undefined, team?: string): Link[] {
  return [
    ...portalLink(portalUrl, "This month so far", "overview", { team }),
    ...portalLink(portalUrl, "Open alerts", "alerts", { team }),
    ...portalLink(portalUrl, "Ways to save", "savings", { team }),
  ];
}

export function withLinks({ subject, body }: Mail, links: readonly Link[]): Mail {
  return { subject, body: links.length > 0 ? `${body}\n${linkLines(links).join("\n")}\n` : body };
}

function weeklyBlocks(summary: WeeklySummary, week: string): string[][] {
  const { team, cost, costBefore, utilization, missingHours, progress, idle } = summary;
  const idleHours = idleHoursOf(summary);
  const figures = [
    `GPU-hours:   ${hoursFigure(summary)}${allHours(idleHours) >= 0.5 ? `, of which ${wholeHours(idleHours)} idle` : ""}`,
    `Cost:        ${weekCost(cost, costBefore)}`,
    `Utilization: ${utilization === null ? "not measured" : formatPercent(utilization)}`,
    `This month:  ${progressText(progress)}`,
    missingHours > 0 && `The week lacks ${counted(missingHours, "hour")} of exports, so its figures are short.`,
  ];
  const ranked = costliestFirst(idle.map((alert) => ({ alert }))).map(withCost);
  return [
    [printable(`Team ${team}, ${week}`), ...present(figures)],
    changesBlock(summary.changes),
    inBrief("Idle now:", ranked, MOST.alerts),
  ];
}

function progressText({ budget, spent, forecast, scope }: BudgetProgress): string {
  const outlook = forecast === null ? "" : `, on course for ${roughUsd(forecast)}`;
  const standing = budget !== undefined && (forecast ?? spent) > budget ? "over" : "within";
  return `${roughUsd(spent)} so far${outlook}${budget === undefined ? "" : `, ${standing} its budget of ${roughUsd(budget)} (counting ${scope})`}`;
}

function changesBlock(changes: readonly WorkloadChange[] | null): string[] {
  if (changes?.length === 0) return ["No workload's cost changed much from the week before."];
  const items = (changes ?? []).map(({ namespace, workload, cost, costBefore }) => {
    const change = `${cost > costBefore ? "+" : "-"}${roughUsd(abs(minus(cost, costBefore)))}`;
    const how = costBefore === 0n ? "new" : cost === 0n ? "gone" : `from ${roughUsd(costBefore)} to ${roughUsd(cost)}`;
    return `${change}: ${workload} in ${namespace} (${how})`;
  });
  return inBrief("What changed from the week before:", items, MOST.changes);
}

/** Platform's digest of the whole fleet. */
export function fleetMail({ start, cost, costBefore, pools, teams, gaps, open, endingBlocks }: FleetWeek): Mail {
  const poolRows = pools.map((pool) => [
    poolTitle(pool),
    wholeHours(pool),
    formatPercent(pool.heldShare),
    formatPercent(pool.unavailableShare),
    usd(pool.cost),
    usd(pool.unheldCost),
  ]);
  const teamRows = teams.map(({ team, utilization, idleCost, ...hours }) => [
    team,
    wholeHours(hours),
    formatPercent(utilization),
    ...(utilization === null ? [UNKNOWN, UNKNOWN] : [wholeHours(idleHoursOf(hours)), usd(idleCost)]),
  ]);
  const ending = [...groupBy(endingBlocks, termName)].map(([name, terms]) => {
    const items = terms.map(
      ({ id, instances, instanceType, end }) =>
        `${id}, ${counted(instances, `${instanceType} instance`)}, at ${formatMinute(end)}`,
    );
    return inBrief(`${name}s that end soon:`, items, MOST.alerts);
  });
  const body = paragraphs([
    [`The fleet, ${weekText(start)}`, `Cost: ${weekCost(cost, costBefore?.amount ?? null)}`],
    firstRows(["Pool", "GPU-hours", "Held", "Unavailable", "Cost", "Of it unheld"], poolRows),
    firstRows(["Team", "GPU-hours", "Utilization", "Held but idle", "Its cost"], teamRows),
    inBrief("Open now:", costliestFirst(open.map((alert) => ({ alert }))).map(withCost), MOST.alerts),
    ...ending,
    inBrief(
      "Hours without exports, which the figures lack:",
      gaps.map(({ cluster, hours }) => `${cluster}: ${hours}`),
      MOST.rows,
    ),
  ]);
  return { subject: `GPU week of the fleet, ${weekText(start)}`, body: `${body}\n` };
}

function firstRows(header: readonly string[], rows: readonly (readonly string[])[]): string[] {
  if (rows.length === 0) return [];
  const more = rows.length > MOST.rows ? [`and ${rows.length - MOST.rows} more`] : [];
  return [...alignColumns([header, ...rows.slice(0, MOST.rows)]), ...more];
}

function weekText(start: Instant): string {
  return `${dayOf(start)} to ${dayOf(start + 6 * DAY)}`;
}

function weekCost(cost: Estimate | null, costBefore: Money | null): string {
  const before = costBefore === null ? "" : `, after ${roughUsd(costBefore)} the week before`;
  return cost ? `${roughUsd(cost.amount)}${before} (${estimated(cost)})` : "not known";
}

function usd(estimate: Estimate | null): string {
  return estimate ? roughUsd(estimate.amount) : UNKNOWN;
}

function idleHoursOf({
  idleGpuHours,
  idleNeuronHours,
}: Pick<WeeklySummary, "idleGpuHours" | "idleNeuronHours">): Hours {
  return { gpuHours: idleGpuHours, neuronHours: idleNeuronHours };
}

function wholeHours(hours: Hours): string {
  return hoursFigure(hours, (each) => formatHours(Math.round(each)));
}
