import { present } from "../core/collections.js";
import { printable } from "../core/input/text.js";
import { DAY, dayOf, formatMinute, type Instant } from "../core/time.js";
import { counted, formatHours, formatPercent } from "../core/words.js";
import type { Alert } from "../domain/alerts/alert.js";
import type { BudgetProgress } from "../domain/alerts/budget-progress.js";
import { type AlertChange, costliestFirst } from "../domain/alerts/lifecycle.js";
import type { WeeklySummary } from "../domain/alerts/weekly.js";
import { estimated, roughUsd } from "../domain/alerts/words.js";
import { paragraphs, wrap } from "./columns.js";

export interface Mail {
  readonly subject: string;
  readonly body: string;
}

const WIDTH = 78;
/** After so many in full, a digest gives one line each, and then only their number. */
const IN_FULL = 25;
const IN_BRIEF = 600;

/** All that an alert says, as one paragraph. */
export function alertMessage({ state, alert }: Pick<AlertChange, "state" | "alert">): string {
  if (state === "resolved") return printable(`Resolved: ${alert.title}.`);
  const { title, detail, costText, nextStep, command } = alert;
  return printable(
    [`${title}.`, detail, costText, nextStep, command && `Look at it with: ${command}`].filter(Boolean).join(" "),
  );
}

/** What stands under an alert's title. The command keeps a line of its own, so that it can be copied. */
export function alertLines({ detail, costText, nextStep, command }: Alert, width: number, indent: string): string[] {
  return [
    ...[costText, detail, `Next: ${nextStep}`].filter(Boolean).flatMap((text) => wrap(text, width, indent)),
    ...(command ? [`${indent}  ${printable(command)}`] : []),
  ];
}

export function digestSubject(changes: readonly AlertChange[]): string {
  const [first, ...others] = changes.filter(({ state }) => state !== "resolved");
  const more = others.length > 0 ? ` (+${others.length})` : "";
  return printable(`GPU ${first?.state === "reminder" ? "reminder" : "alert"}${more}: ${first?.alert.title}`);
}

/**
 * One recipient's changes of one run.
 *
 * @param standsInFor Whether the recipient gets a team's alerts only because the team has no address.
 */
export function digestMail(
  changes: readonly AlertChange[],
  now: Instant,
  standsInFor: (team: string) => boolean,
): Mail {
  const open = changes.filter(({ state }) => state !== "resolved");
  const resolved = changes.filter(({ state }) => state === "resolved").map(({ alert }) => alert.title);
  const inFull = open
    .slice(0, IN_FULL)
    .map(({ state, alert }, index) => [
      ...wrap(`${index + 1}. ${state === "reminder" ? "Still open: " : ""}${alert.title} [${alert.kind}]`, WIDTH),
      ...(standsInFor(alert.team)
        ? wrap(`For team ${alert.team}, which has no email in the policy.`, WIDTH, "   ")
        : []),
      ...alertLines(alert, WIDTH, "   "),
    ]);
  const blocks = [
    [`${counted(open.length, "alert")} as of ${formatMinute(now)}${open.length > 1 ? ", costliest first" : ""}.`],
    ...inFull,
    inBrief("Also open:", open.slice(IN_FULL).map(withCost), IN_BRIEF),
    inBrief("Resolved:", resolved, IN_FULL),
    wrap("To silence an alert until a date, add it to `alerts.mute` in the gpuledger policy.", WIDTH),
  ];
  return { subject: digestSubject(changes), body: `${paragraphs(blocks)}\n` };
}

function withCost({ alert: { title, monthlyCost } }: { alert: Alert }): string {
  return monthlyCost === null ? title : `${title} (about ${roughUsd(monthlyCost)} a month)`;
}

function inBrief(heading: string, items: readonly string[], most: number): string[] {
  if (items.length === 0) return [];
  const lines = items.slice(0, most).map((item) => `- ${printable(item)}`);
  return [heading, ...lines, ...(items.length > most ? [`- and ${items.length - most} more`] : [])];
}

/** One recipient's summaries: its own, and for platform those of the teams with no address. */
export function weeklyMail(summaries: readonly [WeeklySummary, ...WeeklySummary[]]): Mail {
  const [{ team, start }] = summaries;
  const week = `${dayOf(start)} to ${dayOf(start + 6 * DAY)}`;
  const whose = summaries.length > 1 ? counted(summaries.length, "team") : team;
  return {
    subject: printable(`GPU week of ${whose}, ${week}`),
    body: `${paragraphs(summaries.flatMap((summary) => weeklyBlocks(summary, week)))}\n`,
  };
}

function weeklyBlocks(summary: WeeklySummary, week: string): string[][] {
  const { team, gpuHours, cost, costBefore, utilization, idleGpuHours, missingHours, progress, idle } = summary;
  const before = costBefore === null ? "" : `, after ${roughUsd(costBefore)} the week before`;
  const figures = [
    `GPU-hours:   ${formatHours(gpuHours)}${idleGpuHours >= 0.5 ? `, of which ${formatHours(Math.round(idleGpuHours))} idle` : ""}`,
    `Cost:        ${cost ? `${roughUsd(cost.amount)}${before} (${estimated(cost)})` : "not known"}`,
    `Utilization: ${utilization === null ? "not measured" : formatPercent(utilization)}`,
    `This month:  ${progressText(progress)}`,
    missingHours > 0 && `The week lacks ${counted(missingHours, "hour")} of exports, so its figures are short.`,
  ];
  const ranked = costliestFirst(idle.map((alert) => ({ alert }))).map(withCost);
  return [[printable(`Team ${team}, ${week}`), ...present(figures)], inBrief("Idle now:", ranked, 10)];
}

function progressText({ budget, spent, forecast, scope }: BudgetProgress): string {
  const outlook = forecast === null ? "" : `, on course for ${roughUsd(forecast)}`;
  const standing = budget !== undefined && (forecast ?? spent) > budget ? "over" : "within";
  return `${roughUsd(spent)} so far${outlook}${budget === undefined ? "" : `, ${standing} its budget of ${roughUsd(budget)} (counting ${scope})`}`;
}
