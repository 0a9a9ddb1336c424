// Measures the cost-anomaly rule on seeded synthetic histories, and on any traces of real teams:
// `npx tsx bench/anomaly.ts [seed] [trace.csv ...]`. It exits with 1 if a figure misses its goal.
import { readFileSync } from "node:fs";
import { range } from "d3-array";
import { BadLine } from "../lib/core/input/table.js";
import { alignColumns } from "../lib/render/columns.js";
import { anomalyTrials, type Trial } from "./anomaly-histories.js";
import type { Hours } from "./anomaly-team.js";
import { readTrace, type TraceTrial, traceTrials } from "./anomaly-trace.js";

const TEAMS = 2000;
/** Percent of the synthetic new highs, and alerts in 100 team-days. Every planted day of a trace must be caught too. */
const GOALS = { caught: 95, falseAlarms: 1, traceAlerts: 2 };
/** Dollars for a GPU-hour of a trace. Only `minRise` depends on it. */
const PRICE = 4;

const GROUPS: Readonly<Record<string, (trial: Trial) => boolean>> = {
  "All days": () => true,
  "Spikes of 2 to 2.5 times": ({ spike }) => spike < 2.5,
  "Noise of 15% to 20%": ({ noise }) => noise >= 0.15,
  "A team's first week": ({ age }) => age < 7,
  "Its second and third": ({ age }) => age >= 7 && age < 21,
  "Days with a gap": ({ hoursExported }) => hoursExported < 24,
};

/** A step of 17 hours moves both the first day and the hour at which days begin. */
const fromLaterStarts = (gpus: Hours): TraceTrial[] =>
  range(17, 14 * 24, 17).flatMap((hour) => traceTrials(gpus.slice(hour), PRICE));

const VIEWS: Readonly<Record<string, (gpus: Hours) => TraceTrial[]>> = {
  "As it is": (gpus) => traceTrials(gpus, PRICE),
  "From 19 later starts": fromLaterStarts,
  Backwards: (gpus) => traceTrials(gpus.toReversed(), PRICE),
  "Backwards, from 19 later starts": (gpus) => fromLaterStarts(gpus.toReversed()),
  "At a tenth of the price": (gpus) => traceTrials(gpus, PRICE / 10),
  "At 100 times the price": (gpus) => traceTrials(gpus, PRICE * 100),
};

const percentFired = (days: readonly { fired: boolean }[]): number =>
  (100 * days.filter(({ fired }) => fired).length) / (days.length || 1);

function print(rows: readonly (readonly (string | number)[])[]): void {
  console.log(`${alignColumns(rows.map((row) => row.map(String))).join("\n")}\n`);
}

/** Prints the figures, and says whether they meet the goals. */
function measureSynthetic(seed: number): boolean {
  const trials = anomalyTrials(TEAMS, seed);
  const scores = Object.entries(GROUPS).map(([name, includes]) => {
    const days = trials.filter(includes);
    const [spikes, quiet] = [days.filter(({ spike }) => spike > 1), days.filter(({ spike }) => spike === 1)];
    const [highs, lower] = [spikes.filter(({ isNewHigh }) => isNewHigh), spikes.filter(({ isNewHigh }) => !isNewHigh)];
    const caught = [highs, lower].flatMap((some) => [some.length, `${percentFired(some).toFixed(1)}%`]);
    const isMet = percentFired(highs) >= GOALS.caught && percentFired(quiet) <= GOALS.falseAlarms;
    return { isMet, row: [name, ...caught, quiet.length, percentFired(quiet).toFixed(2)] };
  });
  const heading = ["New highs", "Caught", "Other spikes", "Caught", "Other days", "False alarms per 100"];
  print([[`${TEAMS} synthetic teams`, ...heading], ...scores.map(({ row }) => row)]);
  return scores[0]?.isMet ?? false;
}

function measureTrace(teams: ReadonlyMap<string, Hours>): boolean {
  const scores = [
    ...Object.entries(VIEWS).map(([name, view]) => ({ name, days: [...teams.values()].flatMap(view) })),
    ...[...teams].map(([team, gpus]) => ({ name: `Team ${team}`, days: traceTrials(gpus, PRICE) })),
  ].map(({ name, days }) => {
    const [planted, caught] = [days.filter((day) => day.caught !== null), days.filter((day) => day.caught)];
    const isMet = days.length > 0 && percentFired(days) <= GOALS.traceAlerts && caught.length === planted.length;
    return { isMet, row: [name, days.length, percentFired(days).toFixed(2), planted.length, caught.length] };
  });
  const heading = ["Team-days", "Alerts per 100", "Planted at 3 times the highest", "Caught"];
  print([[`${teams.size} teams of a trace`, ...heading], ...scores.map(({ row }) => row)]);
  return scores[0]?.isMet ?? false;
}

function traceAt(path: string): Map<string, Hours> {
  try {
    return readTrace(readFileSync(path));
  } catch (error) {
    if (!(error instanceof Error)) throw error;
    console.error(`${path}${error instanceof BadLine ? `:${error.line}` : ""}: ${error.message}`);
    process.exit(2);
  }
}

const words = process.argv.slice(2);
const seed = words.find((word) => /^\d+$/.test(word));
const traces = words.filter((word) => word !== seed).map(traceAt);
if ([...traces.map(measureTrace), measureSynthetic(Number(seed ?? 2026))].includes(false)) process.exitCode = 1;
