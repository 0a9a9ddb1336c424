import { at, entry, largestFirst, total } from "../../core/collections.js";
import { hasHours } from "../../core/devices.js";
import { toDollars } from "../../core/money.js";
import { daysOf, HOURS_OF_DAY } from "../../core/time.js";
import { counted } from "../../core/words.js";
import { addAt } from "../../domain/activity/day-evidence.js";
import { WASTE_KINDS } from "../../domain/activity/waste.js";
import { clockTime } from "../../domain/advice/words.js";
import { exactCosts, is } from "../../domain/costs/costs.js";
import { KINDS, type Kind } from "../../domain/ledger/line.js";
import { meanUtilization } from "../../domain/usage/busy.js";
import { KIND_NAMES } from "../kinds.js";
import { AMBERS, BLUES, COLORS, dailyBars, heatMap, SERIES_COLORS, type Series } from "../page/charts.js";
import type { Chart } from "../page/page.js";
import type { MonthView } from "./month-view.js";

const MAX_HEAT_ROWS = 24;
/** Kinds whose colour means the same in every chart. */
const KIND_COLORS: Partial<Record<Kind, string>> = {
  idle: COLORS.idle,
  unavailable: COLORS.unavailable,
  unobserved: COLORS.unknown,
};

type Uncolored = Omit<Series, "color"> & { readonly color?: string };

export function costByTeamChart(view: MonthView): Chart | undefined {
  const apart = [
    { label: "Idle and unused", color: COLORS.idle, kinds: WASTE_KINDS },
    { label: "Out of service", color: COLORS.unavailable, kinds: ["unavailable"] },
    { label: "No usage data", color: COLORS.unknown, kinds: ["unobserved"] },
  ];
  const costs = dailyCosts(view, undefined, (kind, team) => apart.find(({ kinds }) => kinds.includes(kind)) ?? team);
  const teams = [...costs].flatMap(([label, values]) => (typeof label === "string" ? [{ label, values }] : []));
  return dailyBars("Daily cost by team", daysOf(view.statement.month), [
    ...largestSeries(teams, "other team"),
    ...apart.map((each) => ({ ...each, values: costs.get(each) ?? [] })),
  ]);
}

export function teamCostChart(view: MonthView, team: string): Chart | undefined {
  const costs = dailyCosts(view, team, (kind) => kind);
  const kinds = [...costs].map(([kind, values]) => ({ label: KIND_NAMES[kind], color: KIND_COLORS[kind], values }));
  return dailyBars("Daily cost", daysOf(view.statement.month), largestSeries(kinds, "other kind"));
}

export function idleByPoolChart({ statement, pools }: MonthView): Chart | undefined {
  const days = daysOf(statement.month);
  const series = pools.map(({ name, days: own }) => ({
    label: name,
    values: days.map((day) => toDollars(own.find((each) => each.day === day)?.idleCost ?? 0n)),
  }));
  return dailyBars("Daily idle cost by pool", days, largestSeries(series, "other pool"));
}

export function idleHeatMap({ statement, pools }: MonthView): Chart | undefined {
  const days = daysOf(statement.month);
  const rows = pools.slice(0, MAX_HEAT_ROWS).map(({ name, days: own }) => ({
    label: name,
    shares: days.map((day) => own.find((each) => each.day === day)?.idleShare ?? undefined),
  }));
  const title = `Share of capacity idle, by pool and day${rowsLeftOut(pools.length, "pools")}`;
  return heatMap({ title, days, rows, ramp: AMBERS, nothing: "No nodes observed" });
}

export function teamsHeatMap({ statement, days: summaries }: MonthView): Chart | undefined {
  const days = daysOf(statement.month);
  const holders = statement.teams.filter(hasHours);
  const rows = holders.slice(0, MAX_HEAT_ROWS).map(({ name }) => ({
    label: name,
    shares: days.map((day) => {
      const held = summaries.find((each) => each.day === day)?.teams.find(({ team }) => team === name);
      return held && meanUtilization(held.use);
    }),
  }));
  const title = `Utilization of held GPUs, by team and day${rowsLeftOut(holders.length, "teams")}`;
  return heatMap({ title, days, rows, ramp: BLUES, nothing: "None seen held" });
}

export function hoursHeatMap({ statement, review }: MonthView, team: string): Chart | undefined {
  const days = daysOf(statement.month);
  const own = days.map((day) =>
    review.hours.find((each) => each.day === day)?.teams.find((each) => each.team === team),
  );
  const rows = HOURS_OF_DAY.map((hour) => ({
    label: clockTime(hour),
    shares: own.map((day) => {
      const held = day?.hours[hour];
      return held?.gpuSeconds ? meanUtilization(held) : undefined;
    }),
  }));
  const title = "Utilization of held GPUs, by hour (UTC)";
  return heatMap({ title, days, rows, ramp: BLUES, nothing: "None seen held", labelEvery: 6 });
}

/** Dollars on each day of the month, under the name that each kind and team is given. */
function dailyCosts<Name>(
  view: MonthView,
  team: string | undefined,
  nameOf: (kind: Kind, team: string) => Name,
): Map<Name, number[]> {
  const { summaries, period, statement } = view;
  const days = daysOf(statement.month);
  const costs = new Map<Name, number[]>();
  for (const { key, cost } of exactCosts(summaries, {
    period,
    by: ["day", "kind", "team"],
    where: is("team", team),
    beside: "nothing",
  })) {
    const kind = KINDS.find((each) => each === key.kind);
    if (!kind || kind === "credit" || kind === "adjustment") continue;
    const dollars = entry(costs, nameOf(kind, key.team ?? ""), () => days.map(() => 0));
    addAt(dollars, days.indexOf(key.day ?? ""), toDollars(cost));
  }
  return costs;
}

function rowsLeftOut(count: number, nouns: string): string {
  return count > MAX_HEAT_ROWS ? ` (the ${MAX_HEAT_ROWS} costliest of ${count} ${nouns})` : "";
}

/** As many as there are colours, and the rest as one. */
function largestSeries(all: readonly Uncolored[], other: string): Series[] {
  const ranked = largestFirst(all, ({ values }) => total(values, Number));
  const rest = ranked.splice(SERIES_COLORS.length);
  const series = ranked.map((each, index) => ({ ...each, color: each.color ?? at(SERIES_COLORS, index) }));
  const [first] = rest;
  if (!first) return series;
  if (rest.length === 1) return [...series, { ...first, color: first.color ?? COLORS.others }];
  const values = first.values.map((_, day) => total(rest, (each) => each.values[day] ?? 0));
  return [...series, { label: counted(rest.length, other), values, color: COLORS.others }];
}
