// Decides why a cost changed. For each team and instance type, the change in GPU-hours at the earlier rate is volume, and the
// change in the rate on the later GPU-hours is rate. What has no GPU-hours, such as storage or a credit, is the rest.
import { at, entry, groupBy, keyOf, largestFirst, total } from "../../core/collections.js";
import { abs, CENT, type Money, minus, roundOnto, roundToCents, sumBy, times } from "../../core/money.js";
import { familyOf } from "../usage/workload.js";
import { type CostQuery, costOf, costsOf, exactCosts, NO_SECONDS } from "./costs.js";
import type { Dimension } from "./dimensions.js";
import { monthPeriod, monthsOf, ofDays, type Period, periodBefore } from "./period.js";
import { coverageOf, type MissingMonth, monthsWithin, reachOf, type Summaries } from "./summaries.js";
import { CostSums } from "./sums.js";
import type { CostRow } from "./table.js";

/** In whole cents. Volume, rate and the rest add up to the change. */
export interface Change {
  readonly previous: Money;
  readonly change: Money;
  readonly volume: Money;
  readonly rate: Money;
  readonly rest: Money;
  /** The workloads whose cost moved most. The runs of one job count as one. */
  readonly movers: readonly Mover[];
}

export interface Mover {
  readonly team: string | null;
  readonly namespace: string | null;
  readonly workload: string;
  readonly previous: Money;
  readonly cost: Money;
  readonly change: Money;
}

/** Two periods that can be set beside each other, or the months for lack of which there are none. */
export interface LikePeriods {
  /** The period, cut to the whole days that every deployment has been billed for. */
  readonly period: Period;
  readonly previous: Period;
  readonly isComparable: boolean;
  readonly missing: readonly MissingMonth[];
}

const MOVERS = 5;

export function likePeriods(summaries: Summaries, asked: Period): LikePeriods {
  const months = monthsWithin(summaries, asked);
  const reaches = [...groupBy(months, ({ deployment }) => deployment.name).values()].flatMap((own) => {
    const { statement, deployment } = at(own, own.length - 1);
    return deployment.isRetired ? [] : [reachOf(statement)];
  });
  const until = at([asked.until, ...reaches].sort(), 0);
  const isCut = asked.from < until && until < asked.until;
  const period = isCut ? ofDays(asked.from, until) : asked;
  const previous = periodBefore(asked, period.until);
  const missing = [previous, period].flatMap((each) => coverageOf(summaries, each).missing);
  const isHeld = (each: Period): boolean =>
    monthsOf(each).every((month) =>
      summaries.some(({ months }) => months.some(({ statement }) => statement.month === month)),
    );
  const isWhole = isHeld(previous) && isHeld(period) && missing.every(({ isAwaited }) => !isAwaited);
  const isBilled = monthsWithin(summaries, previous).every(
    ({ statement }) => reachOf(statement) >= at([previous.until, monthPeriod(statement.month).until].sort(), 0),
  );
  return { period, previous, isComparable: isWhole && isBilled && asked.from < until, missing };
}

/** All that `changesOf` asks, for whoever reads the tables. */
export function queriesOfChanges(query: CostQuery, previous: Period): CostQuery[] {
  return [query.period, previous].flatMap((period) => [
    { ...query, period },
    { ...query, period, by: [...query.by, "workload"] },
  ]);
}

export function changesOf<D extends Dimension>(
  summaries: Summaries,
  query: CostQuery<D>,
  previous: Period,
): {
  readonly total: Money;
  readonly moved: Change;
  readonly rows: readonly (CostRow<D> & { readonly moved: Change })[];
} {
  const both = [previous, query.period];
  const idOf = ({ key }: CostRow<D>): string => keyOf(...query.by.map((dimension) => key[dimension]));
  const finer = <E extends Dimension>(...more: E[]) =>
    both.map((period) => exactCosts<D | E>(summaries, { ...query, period, by: [...new Set([...query.by, ...more])] }));
  const byRow = <R extends CostRow<D>>(periods: R[][]) => {
    const grouped = periods.map((rows) => groupBy(rows, idOf));
    return (row: CostRow<D>): R[][] => grouped.map((groups) => groups.get(idOf(row)) ?? []);
  };
  const [before, now] = [costsOf(summaries, { ...query, period: previous }), costsOf(summaries, query)];
  const workloads = finer("team", "namespace", "workload");
  const [workloadsOf, typesOf] = [byRow(workloads), byRow(finer("team", "instanceType", "kind"))];
  const costsBefore = new Map(before.rows.map((row) => [idOf(row), row.cost]));
  const all = new CostSums(query.by).add(now.rows);
  for (const { key } of before.rows) all.of(key);
  const rows = all.rows.map((row) => {
    const was = costsBefore.get(idOf(row)) ?? 0n;
    const change = minus(row.cost, was);
    const parts = roundOnto(causesOf(typesOf(row)).map(roundToCents), change);
    const [volume, rate, rest] = [at(parts, 0), at(parts, 1), at(parts, 2)];
    return { ...row, moved: { previous: was, change, volume, rate, rest, movers: moversOf(workloadsOf(row)) } };
  });
  const sumOf = (part: Exclude<keyof Change, "movers">): Money => sumBy(rows, (row) => row.moved[part]);
  const causes = { volume: sumOf("volume"), rate: sumOf("rate"), rest: sumOf("rest") };
  const moved = { previous: before.total, change: sumOf("change"), ...causes, movers: moversOf(workloads) };
  return { total: now.total, moved, rows };
}

type OfType = CostRow<"team" | "instanceType">;

const typeOf = ({ key }: OfType): string => keyOf(key.team, key.instanceType);

/** Volume, rate and the rest, exactly. */
function causesOf([before = [], now = []]: readonly (readonly OfType[])[]): Money[] {
  const secondsOf = (rows: readonly OfType[]): number => total(rows, ({ use }) => use.gpuSeconds + use.otherSeconds);
  const hasHours = (row: OfType): boolean => secondsOf([row]) > NO_SECONDS;
  const [was, is] = [before.filter(hasHours), now.filter(hasHours)];
  const types = groupBy(is, typeOf);
  const repriced = sumBy(groupBy(was, typeOf), ([type, then]) => {
    const later = types.get(type) ?? [];
    return minus(costOf(later), times(costOf(then), secondsOf(later) / secondsOf(then)));
  });
  // Each statement's rounding to the cent is no change of rate.
  const rate = abs(repriced) < 2n * CENT ? 0n : repriced;
  const priced = minus(costOf(is), costOf(was));
  return [minus(priced, rate), rate, minus(minus(costOf(now), costOf(before)), priced)];
}

function moversOf(periods: readonly (readonly CostRow<"team" | "namespace" | "workload">[])[]): Mover[] {
  const families = new Map<string, Pick<Mover, "team" | "namespace" | "workload"> & { costs: CostRow<never>[][] }>();
  for (const [index, rows] of periods.entries()) {
    for (const row of rows) {
      const { team, namespace, workload: run } = row.key;
      if (run === null) continue;
      const workload = familyOf(run);
      const family = entry(families, keyOf(team, namespace, workload), () => ({
        team,
        namespace,
        workload,
        costs: [[], []],
      }));
      at(family.costs, index).push(row);
    }
  }
  const movers = [...families.values()].map(({ costs, ...name }) => {
    const [previous = 0n, cost = 0n] = costs.map((rows) => roundToCents(costOf(rows)));
    return { ...name, previous, cost, change: minus(cost, previous) };
  });
  return largestFirst(
    movers.filter(({ change }) => change !== 0n),
    ({ change }) => abs(change),
  ).slice(0, MOVERS);
}
