import { hoursFigure } from "../core/devices.js";
import { formatUsd } from "../core/money.js";
import { counted, formatNumber, formatPercent, roughNumber, UNKNOWN } from "../core/words.js";
import { trendTitle } from "../domain/advice/outlook/trends.js";
import type { Review } from "../domain/advice/review.js";
import { paragraphs, wrap, wrapAfter } from "./columns.js";
import { type TerminalStyle, table } from "./terminal.js";

const RUNS_SHOWN = 5;

/** What `advise` prints below the advice. */
export function renderOutlook(review: Review, style: TerminalStyle): string {
  const sections = [forecast, readiness, replay, trends, quotas, purposes, trainingRuns];
  return paragraphs(sections.map((section) => section(review, style)));
}

function forecast({ forecast: ahead }: Review, { paint, width }: TerminalStyle): string[] {
  if (!ahead) return [];
  const { total, low, high, soFar, through } = ahead;
  const range = low === high ? "" : ` At its cheapest or dearest day's pace: ${formatUsd(low)} to ${formatUsd(high)}.`;
  return [
    paint("bold", `Forecast for the month's end: ${formatUsd(total)}`),
    ...wrap(`${formatUsd(soFar)} so far. The days from ${through.slice(0, 10)} repeat the last week.${range}`, width),
  ];
}

function readiness({ readiness: { chargeback, commitment } }: Review, style: TerminalStyle): string[] {
  const verdicts = [chargeback, commitment].flatMap(({ ready, message }) =>
    wrapAfter(`${ready ? style.paint("green", "✓") : style.paint("yellow", "✗")} `, message, style.width, "  "),
  );
  const rows = commitment.steadyBase.map(({ instanceType, region, nodes, gpus, neuronDevices, hourlyCost }) => [
    instanceType,
    region ?? UNKNOWN,
    roughNumber(nodes),
    hoursFigure({ gpuHours: gpus, neuronHours: neuronDevices }, roughNumber),
    formatUsd(hourlyCost),
  ]);
  const header = ["Steady base, after advice", "Region", "Nodes", "GPUs", "On demand, an hour"];
  return [...verdicts, ...(rows.length > 0 ? ["", ...table([header, ...rows], style, 2)] : [])];
}

function replay({ readiness: { commitment } }: Review, style: TerminalStyle): string[] {
  const { message, plans } = commitment.replay;
  const rows = plans.map(({ family, region, hourlyCommitment, monthlySaving, utilization, breakEvenMonths }) => [
    family,
    region ?? UNKNOWN,
    formatUsd(hourlyCommitment),
    formatPercent(utilization),
    formatUsd(monthlySaving),
    counted(breakEvenMonths, "month"),
  ]);
  const header = ["Savings Plan", "Region", "An hour", "Used", "Saves a month", "Year's break-even"];
  return [...wrap(message, style.width), ...table([header, ...rows], style, 2)];
}

function trends(review: Review, style: TerminalStyle): string[] {
  const signed = (percent: number): string => (percent > 0 ? "+" : "") + formatPercent(percent / 100 || 0);
  const rows = review.trends.map((trend) => [
    trendTitle(trend),
    ...trend.weeklyGpus.map((gpus) => (gpus === null ? UNKNOWN : formatNumber(gpus, 1))),
    trend.change === null ? UNKNOWN : signed(Math.round(trend.change * 100)),
  ]);
  const weeks = review.trends[0]?.weeklyGpus.map((_, week) => `Week ${week + 1}`) ?? [];
  return table([["GPUs held", ...weeks, "Change"], ...rows], style);
}

function quotas(review: Review, style: TerminalStyle): string[] {
  const rows = review.quotas.map(({ cluster, namespace, quotaGpus, peakGpus, meanGpus, hoursAtQuota }) => [
    `${cluster}/${namespace}`,
    ...[quotaGpus, peakGpus, meanGpus, hoursAtQuota].map(roughNumber),
  ]);
  return table([["Namespace", "Quota", "Peak", "Mean", "Hours at quota"], ...rows], style);
}

function purposes(review: Review, style: TerminalStyle): string[] {
  const rows = review.purposes.map(({ purpose, cost, share, ...hours }) => [
    purpose,
    hoursFigure(hours),
    formatUsd(cost),
    formatPercent(share),
  ]);
  return table([["Purpose", "GPU-hours", "GPU cost", "Share"], ...rows], style);
}

function trainingRuns(review: Review, style: TerminalStyle): string[] {
  const { count, cost, medianCost, costliest } = review.trainingRuns;
  if (medianCost === null) return [];
  const rows = costliest
    .slice(0, RUNS_SHOWN)
    .map((run) => [
      run.workload,
      run.team,
      hoursFigure(run),
      formatPercent(run.utilization),
      formatUsd(run.cost),
      roughNumber(run.runs),
      formatUsd(run.costPerRun),
    ]);
  return [
    `${counted(count, "training run")} cost ${formatUsd(cost)}, with a median of ${formatUsd(medianCost)}.`,
    ...table([["Costliest training", "Team", "GPU-hours", "Used", "GPU cost", "Runs", "Per run"], ...rows], style, 2),
  ];
}
