import { entry, largestFirst, total } from "../../core/collections.js";
import { toDollars } from "../../core/money.js";
import { daysOf, HOURS_OF_DAY } from "../../core/time.js";
import { counted } from "../../core/words.js";
import type { Kind } from "../../domain/ledger/line.js";
import type { Cell } from "../../domain/ledger/summary.js";
import { meansOf } from "../../domain/ledger/use.js";
import { meanUtilization } from "../../domain/usage/busy.js";
import { KIND_NAMES } from "../kinds.js";
import { AMBERS, BLUES, COLORS, dailyBars, heatMap, SERIES_COLORS, type Series } from "../page/charts.js";
import type { Chart } from "../page/page.js";
import type { MonthView } from "./month-view.js";

const MAX_HEAT_ROWS = 24;
const isWaste = ({ kind }: Cell): boolean => kind === "idle" || kind === "unused";
const isUnknown = ({ kind }: Cell): boolean => kind === "unobserved";

type Named = readonly [name: string, values: readonly number[]];

export function costByTeamChart(view: MonthView): Chart | undefined {
  const teams = dailyCosts(view, (cell) => (isWaste(cell) || isUnknown(cell) ? undefined : cell.team));
  const apart = (label: string, color: string, test: (cell: Cell) => boolean): Series[] =>
    dailyCosts(view, (cell) => (test(cell) ? label : undefined)).map(([, values]) => ({ label, color, values }));
  return dailyBars("Daily cost by team", daysOf(view.statement.month), [
    ...largestSeries(teams, "other team"),
    ...apart("Idle and unused", COLORS.idle, isWaste),
    ...apart("No usage data", COLORS.unknown, isUnknown),
  ]);
}

export function teamCostChart(view: MonthView, team: string): Chart | undefined {
  const kinds = dailyCosts(view, (cell) => (cell.team === team ? KIND_NAMES[cell.kind] : undefined));
  const fixed: [Kind, string][] = [
    ["idle", COLORS.idle],
    ["unobserved", COLORS.unknown],
  ];
  const colors = new Map(fixed.map(([kind, color]) => [KIND_NAMES[kind], color]));
  const series = largestSeries(kinds, "other kind").map((each) => ({
    ...each,
    color: colors.get(each.label) ?? each.color,
  }));
  return dailyBars("Daily cost", daysOf(view.statement.month), series);
}

export function idleByPoolChart({ statement, pools }: MonthView): Chart | undefined {
  const days = daysOf(statement.month);
  const named = pools.map(({ name, days: own }): Named => {
    return [name, days.map((day) => toDollars(own.find((each) => each.day === day)?.idleCost ?? 0n))];
  });
  return dailyBars("Daily idle cost by pool", days, largestSeries(named, "other pool"));
}

export function idleHeatMap({ statement, pools }: MonthView): Chart | undefined {
  const days = daysOf(statement.month);
  const rows = pools.slice(0, MAX_HEAT_ROWS).map(({ name, days: own }) => ({
    label: name,
    shares: days.map((day) => own.find((each) => each.day === day)?.idleShare ?? undefined),
  }));
  const title = `Share of capacity idle, by pool and day${cut(pools.length, "pools")}`;
  return heatMap({ title, days, rows, ramp: AMBERS, nothing: "No nodes observed" });
}

export function teamsHeatMap({ statement, days: summaries }: MonthView): Chart | undefined {
  const days = daysOf(statement.month);
  const holders = statement.teams.filter(({ gpuHours }) => gpuHours > 0);
  const rows = holders.slice(0, MAX_HEAT_ROWS).map(({ name }) => ({
    label: name,
    shares: days.map((day) => {
      const held = summaries.find((each) => each.day === day)?.teams.find(({ team }) => team === name);
      return held && meansOf(held.use).utilization;
    }),
  }));
  const title = `Utilization of held GPUs, by team and day${cut(holders.length, "teams")}`;
  return heatMap({ title, days, rows, ramp: BLUES, nothing: "None seen held" });
}

export function hoursHeatMap({ statement, activity }: MonthView, team: string): Chart | undefined {
  const days = daysOf(statement.month);
  const rows = HOURS_OF_DAY.map((hour) => ({
    label: `${String(hour).padStart(2, "0")}:00`,
    shares: days.map((day) => {
      const held = activity.get(team)?.hours.get(day)?.hours[hour];
      return held?.gpuSeconds ? meanUtilization(held) : undefined;
    }),
  }));
  const title = "Utilization of held GPUs, by hour (UTC)";
  return heatMap({ title, days, rows, ramp: BLUES, nothing: "None seen held", labelEvery: 6 });
}

function cut(count: number, nouns: string): string {
  return count > MAX_HEAT_ROWS ? ` (the ${MAX_HEAT_ROWS} costliest of ${count} ${nouns})` : "";
}

/** Dollars on each day of the month, under the name that each cell is given. Credits cannot be stacked. */
function dailyCosts({ statement, days }: MonthView, nameOf: (cell: Cell) => string | undefined): Named[] {
  const all = daysOf(statement.month);
  const series = new Map<string, number[]>();
  for (const { day, cells } of days) {
    const index = all.indexOf(day);
    for (const cell of cells) {
      const name = cell.kind === "credit" ? undefined : nameOf(cell);
      if (name === undefined) continue;
      const values = entry(series, name, () => all.map(() => 0));
      values[index] = (values[index] ?? 0) + toDollars(cell.cost);
    }
  }
  return [...series];
}

/** As many as there are colours, and the rest as one. */
function largestSeries(named: readonly Named[], other: string): Series[] {
  const ranked = largestFirst(named, ([, values]) => total(values, (value) => value));
  const rest = ranked.slice(SERIES_COLORS.length);
  const series = SERIES_COLORS.flatMap((color, index) => {
    const each = ranked[index];
    return each ? [{ label: each[0], values: each[1], color }] : [];
  });
  const [first] = rest;
  if (!first) return series;
  const values = first[1].map((_, day) => total(rest, ([, each]) => each[day] ?? 0));
  return [
    ...series,
    { label: rest.length === 1 ? first[0] : counted(rest.length, other), values, color: COLORS.others },
  ];
}
