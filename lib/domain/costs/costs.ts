// Answers "what did it cost, by these dimensions, over this period, where…". Every sum over months comes from here.
import { groupBy, keyOf, largestFirst, sortedBy } from "../../core/collections.js";
import { invariant } from "../../core/errors.js";
import { type Money, roundToCents, sumBy, withCents } from "../../core/money.js";
import type { Month } from "../../core/time.js";
import { columnOf, type Dimension, fieldOf, type TableContext, TIME_DIMENSIONS } from "./dimensions.js";
import { statementTable, WORKLOAD_FIELDS } from "./month-tables.js";
import { holdsWhole, type Period } from "./period.js";
import { type DeploymentSummaries, type Grain, monthsWithin, type Summaries, teamNames } from "./summaries.js";
import { CostSums } from "./sums.js";
import {
  allRows,
  type Column,
  type CostRow,
  type CostTable,
  MAIN_QUANTITIES,
  mappedColumn,
  QUANTITIES,
} from "./table.js";

/** A row must pass one test of each dimension that has any. */
export interface Filter {
  readonly dimension: Dimension;
  passes(value: string | null): boolean;
}

export interface CostQuery<D extends Dimension = Dimension> {
  readonly period: Period;
  readonly by: readonly D[];
  readonly where?: readonly Filter[];
  /**
   * What is added up beside the cost: by default card time and utilization; with `signals`, a whole month's GPU
   * memory and SM activity too. With `nothing`, whole months by team and kind are answered from their statements.
   */
  readonly beside?: "nothing" | "signals";
  /** Tells only these values of one dimension apart, and gives all others as `OTHERS`. */
  readonly only?: { readonly dimension: Dimension; readonly values: readonly (string | null)[] };
}

export interface Costs<D extends Dimension = Dimension> {
  readonly total: Money;
  /** In whole cents that add up to the total: in the order of time, and then the costliest first. */
  readonly rows: readonly CostRow<D>[];
}

/** The dimensions by which a statement is rounded. */
const OF_STATEMENT: readonly Dimension[] = ["deployment", "month", "team", "kind"];
/** Less card time than this is what adding up floats has left. */
export const NO_SECONDS = 0.001;

/** No name is this, since a control character never gets past the readers of input. */
const OTHERS = "\u001f";

export function is(dimension: Dimension, wanted: string | undefined): Filter[] {
  return wanted === undefined ? [] : [{ dimension, passes: (value) => value === wanted }];
}

export function costsOf<D extends Dimension>(summaries: Summaries, query: CostQuery<D>): Costs<D> {
  const exact = exactCosts(summaries, query);
  const total = roundToCents(costOf(exact));
  // What a statement has to the cent is rounded first, so that the rows within it add up to that.
  const outer = query.by.filter((dimension) => OF_STATEMENT.includes(dimension));
  const ordered = sortedBy(exact, ({ key }) => keyOf(...Object.values<string | null>(key)));
  const groups = [...groupBy(ordered, ({ key }) => keyOf(...outer.map((dimension) => key[dimension]))).values()];
  const rows = withCents(groups, costOf, total)
    .flatMap(([group, cents]) => withCents(group, ({ cost }) => cost, cents))
    .map(([row, cost]) => ({ ...row, cost }))
    .filter(({ cost, use }) => cost !== 0n || use.gpuSeconds + use.otherSeconds > NO_SECONDS);
  const times = query.by.filter((dimension) => TIME_DIMENSIONS.includes(dimension));
  const ranked = largestFirst(rows, ({ cost }) => cost);
  return { total, rows: sortedBy(ranked, ({ key }) => keyOf(...times.map((dimension) => key[dimension]))) };
}

/** The rows before they are rounded, in no order. */
export function exactCosts<D extends Dimension>(summaries: Summaries, query: CostQuery<D>): CostRow<D>[] {
  const sums = new CostSums(query.by);
  const teamName = teamNames(summaries);
  const quantities = query.beside === "nothing" ? [] : query.beside === "signals" ? QUANTITIES : MAIN_QUANTITIES;
  for (const { statement, tables, deployment } of monthsWithin(summaries, query.period)) {
    const context = { deployment: deployment.name, month: statement.month, teamName };
    const grain = grainFor(query, statement.month);
    const read = grain === "statement" ? [statementTable(statement)] : tables[grain];
    invariant(read, `the costs of ${statement.month} were not read ${grain}`);
    for (const table of read) {
      sums.addTable(
        table,
        (dimension) => groupedColumn(columnOf(table, dimension, context), dimension, query),
        quantities,
        rowsOf(table, query, context, deployment.mayRead),
      );
    }
  }
  return sums.rows;
}

function groupedColumn(column: Column | undefined, dimension: Dimension, { only }: CostQuery): Column | undefined {
  if (!column || only?.dimension !== dimension) return column;
  return mappedColumn(column, (value) => (only.values.includes(value) ? value : OTHERS));
}

/** The smallest of a month's tables that can answer. */
export function grainFor({ period, by, where = [], beside }: CostQuery, month: Month): Grain {
  const asked = [...by, ...where.map(({ dimension }) => dimension)];
  const needsDays = !holdsWhole(period, month) || asked.some((each) => fieldOf(each) === "day");
  if (asked.some((each) => WORKLOAD_FIELDS.includes(fieldOf(each))))
    return needsDays ? "byDayAndWorkload" : "byWorkload";
  return beside === "nothing" && !needsDays && asked.every((each) => OF_STATEMENT.includes(each))
    ? "statement"
    : "byDay";
}

function rowsOf(
  table: CostTable,
  { period, where = [] }: CostQuery,
  context: TableContext,
  mayRead: DeploymentSummaries["mayRead"],
): number[] {
  const inPeriod: Filter = {
    dimension: "day",
    passes: (day) => day !== null && period.from <= day && day < period.until,
  };
  const tests = [
    ...(holdsWhole(period, context.month) ? [] : [[inPeriod] as const]),
    ...groupBy(where, (each) => each.dimension).values(),
  ];
  const readable = mayRead && passing(table, table.column("team"), (team) => team !== null && mayRead(team));
  const rows = tests.reduce((among, filters) => {
    const column = among?.length === 0 ? undefined : columnOf(table, filters[0].dimension, context);
    return passing(table, column, (value) => filters.some((filter) => filter.passes(value)), among);
  }, readable);
  return rows ?? allRows(table);
}

/** @param among By default, all rows. */
function passing(table: CostTable, column: Column | undefined, passes: Filter["passes"], among?: number[]): number[] {
  if (!column) return passes(null) ? (among ?? allRows(table)) : [];
  const [isKept, codes] = [column.values.map(passes), column.codes];
  if (among) return among.filter((row) => isKept[codes[row] ?? -1]);
  const rows: number[] = [];
  for (let row = 0; row < codes.length; row++) if (isKept[codes[row] ?? -1]) rows.push(row);
  return rows;
}

export function costOf(rows: readonly { readonly cost: Money }[]): Money {
  return sumBy(rows, ({ cost }) => cost);
}
