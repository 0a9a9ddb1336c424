// Decides how a period's cost is drawn over time: in which steps, with which series, and where it is not known.

import { groupBy, largestFirst, sortedBy } from "../../core/collections.js";
import { abs, type Money, sumBy } from "../../core/money.js";
import { addDays, type Day, daysOf, weekdayOf } from "../../core/time.js";
import { type CostQuery, costOf, costsOf, exactCosts } from "./costs.js";
import { type Dimension, TIME_DIMENSIONS } from "./dimensions.js";
import { monthsOf, type Period } from "./period.js";
import { coverageOf, monthsWithin, reachOf, type Summaries } from "./summaries.js";
import type { CostRow } from "./table.js";

const MOST_SERIES = 7;
/** A longer period is drawn by month, unless it is grouped by day or week. */
const MOST_DAYS = 45;

export interface Timeline {
  readonly step: Dimension;
  /** What the series are values of. Null where there is only the total. */
  readonly dimension: Dimension | null;
  /** The costliest values first. */
  readonly series: readonly (string | null)[];
  /** How many more values there are. They are drawn as one. */
  readonly others: number;
  readonly steps: readonly TimelineStep[];
}

export interface TimelineStep {
  readonly name: string;
  /** As far as it lies within the period. */
  readonly from: Day;
  readonly until: Day;
  /** False where some of its cost is not known. */
  readonly isWhole: boolean;
  readonly total: Money;
  /** That of each series, and then that of all others. */
  readonly costs: readonly Money[];
}

/** By the query's first dimension that is not one of time, which picks the series, and by its first one of time as well. */
export function timelineQueries({ period, by, where }: CostQuery): [totals: CostQuery, steps: CostQuery] {
  const step =
    by.find((each) => TIME_DIMENSIONS.includes(each)) ?? (daysIn(period).length > MOST_DAYS ? "month" : "day");
  const series = by.filter((each) => !TIME_DIMENSIONS.includes(each)).slice(0, 1);
  const totals: CostQuery = { period, where, by: series, beside: "nothing" };
  return [totals, { ...totals, by: [step, ...series] }];
}

export function timelineOf(summaries: Summaries, [totals, query]: ReturnType<typeof timelineQueries>): Timeline {
  const [step = "day", dimension = null] = query.by;
  const seriesOf = ({ key }: CostRow<Dimension>): string | null => (dimension && key[dimension]) ?? null;
  const byName = sortedBy(exactCosts(summaries, totals), (row) => seriesOf(row) ?? "");
  const values = largestFirst(byName, ({ cost }) => abs(cost)).map(seriesOf);
  const series = values.slice(0, values.length > MOST_SERIES + 1 ? MOST_SERIES : undefined);
  const { rows } = costsOf(summaries, { ...query, only: dimension ? { dimension, values: series } : undefined });

  const byStep = groupBy(rows, ({ key }) => key[step]);
  const stepOf = (day: Day): string =>
    step === "month" ? day.slice(0, 7) : step === "week" ? addDays(day, -weekdayOf(day)) : day;
  const isWhole = wholeDays(summaries, query.period);
  const steps = [...groupBy(daysIn(query.period), stepOf)].map(([name, days]): TimelineStep => {
    const own = byStep.get(name) ?? [];
    const bySeries = groupBy(own, (row) => series.indexOf(seriesOf(row)));
    const costs = [...series.keys(), -1].map((index) => sumBy(bySeries.get(index) ?? [], ({ cost }) => cost));
    const until = addDays(days[0], days.length);
    return { name, from: days[0], until, isWhole: days.every(isWhole), total: costOf(own), costs };
  });
  return { step, dimension, series, others: values.length - series.length, steps };
}

/** Makes a test for a day that every deployment has been wholly billed for. */
function wholeDays(summaries: Summaries, period: Period): (day: Day) => boolean {
  const awaited = coverageOf(summaries, period).missing.flatMap(({ month, isAwaited }) => (isAwaited ? month : []));
  const reaches = groupBy(monthsWithin(summaries, period), ({ statement }) => statement.month);
  return (day) => {
    const month = day.slice(0, 7);
    return (
      !awaited.includes(month) && (reaches.get(month)?.every(({ statement }) => day < reachOf(statement)) ?? false)
    );
  };
}

function daysIn(period: Period): Day[] {
  return monthsOf(period)
    .flatMap(daysOf)
    .filter((day) => period.from <= day && day < period.until);
}
