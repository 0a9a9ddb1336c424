// Makes the tables from which every question about a month is answered, so that they add up to its statement.

import { at, keyOf, present, TotalsByName } from "../../core/collections.js";
import { abs, fromUnits, type Money, minus, negated, plus } from "../../core/money.js";
import { KINDS, POD_KINDS } from "../ledger/line.js";
import { bookingsOf, type Statement } from "../statement/statement.js";
import { lastDay, movedRows, type SettledMonth } from "./moves.js";
import { CostSums } from "./sums.js";
import { allRows, type CostRow, type CostTable, costTable, FIELDS, type Field, type Key } from "./table.js";
import { TableSums } from "./table-sums.js";

/** The hourly cost in two sizes that are smaller than the days' own tables, and all that is added to it. */
export const MONTH_TABLES = ["byDay", "byWorkload", "moves"] as const;
export type MonthTables = Record<(typeof MONTH_TABLES)[number], CostTable>;

export const WORKLOAD_FIELDS: readonly string[] = ["queue", "user", "outcome", "labels", "workload"];

export class MonthTablesBuilder {
  readonly #byDay = new CostSums(FIELDS.filter((field) => !WORKLOAD_FIELDS.includes(field)));
  readonly #byWorkload = new TableSums(FIELDS.filter((field) => field !== "day"));
  /** The costliest row of each team and kind, and of each outcome within those, which takes the rounding to cents. */
  readonly #costliest = new Map<string, CostRow>();

  /** @param table With its cost centers and units. */
  addDay(table: CostTable): void {
    this.#byDay.addTable(table);
    this.#byWorkload.add(table);
    const costliest = new TotalsByName<{ index: number }>();
    const [teams, kinds, outcomes] = ["team", "kind", "outcome"].map((field) => table.column(field));
    const costs = table.costs();
    const sizeAt = (index: number): Money => abs(fromUnits(at(costs, index)));
    for (const index of allRows(table)) {
      const known = costliest.of([teams?.codes[index], kinds?.codes[index], outcomes?.codes[index]], () => ({ index }));
      if (sizeAt(index) > sizeAt(known.index)) known.index = index;
    }
    const indexes = costliest.values.map(({ index }) => index);
    this.#noteCostliest(new CostSums(FIELDS).addTable(table, undefined, [], indexes).rows);
  }

  finish(month: SettledMonth): MonthTables {
    const { statement } = month;
    const moves = new CostSums(FIELDS).add(movedRows(month, this.#byDay.rows));
    this.#noteCostliest(moves.rows);
    const add = (key: Partial<Key<Field>>, cost: Money): void => {
      if (cost !== 0n) moves.of(key).cost = plus(moves.of(key).cost, cost);
    };
    const sumsBy = (...by: Field[]) => new CostSums(by).add(this.#byDay.rows).add(moves.rows);

    const byKind = sumsBy("team", "kind");
    for (const { name: team, costs } of statement.teams) {
      for (const kind of KINDS) {
        const place = this.#costliest.get(keyOf(team, kind)) ?? lastDay(statement);
        add({ ...place.key, team, kind }, minus(costs[kind] ?? 0n, byKind.of({ team, kind }).cost));
      }
    }
    // The statement rounds each of a team's outcomes and cost centers, too.
    const byWorkload = this.#byWorkload.finish();
    const ofKinds = new CostSums(["team", "outcome", "kind"]).addTable(byWorkload, undefined, []).add(moves.rows);
    const ofPods = ofKinds.rows.filter(({ key }) => POD_KINDS.some((kind) => kind === key.kind));
    const byOutcome = new CostSums(["team", "outcome"]).add(ofPods);
    for (const { name: team, outcomes } of statement.teams) {
      for (const [name, cost] of Object.entries(outcomes ?? {})) {
        const outcome = name === "unknown" ? null : name;
        const [place = lastDay(statement)] = present(
          [keyOf(team, "gpu", outcome), keyOf(team, "gpu")].map((key) => this.#costliest.get(key)),
        );
        add({ ...place.key, team, kind: "gpu", outcome }, minus(cost, byOutcome.of({ team, outcome }).cost));
      }
    }
    const byBooking = sumsBy("team", "costCenter", "unit");
    for (const team of statement.teams) {
      for (const { total, ...booking } of bookingsOf(team)) {
        const row = byBooking.of({ team: team.name, ...booking });
        row.cost = minus(row.cost, total);
      }
    }
    for (const { key, cost } of byBooking.rows) {
      const [place = lastDay(statement)] = present(KINDS.map((kind) => this.#costliest.get(keyOf(key.team, kind))));
      add({ ...place.key, ...key }, negated(cost));
    }
    return {
      byDay: costTable(this.#byDay.rows),
      byWorkload,
      moves: costTable(moves.rows),
    };
  }

  #noteCostliest(rows: readonly CostRow[]): void {
    for (const row of rows) {
      const { team, kind, outcome } = row.key;
      for (const key of [keyOf(team, kind), keyOf(team, kind, outcome)]) {
        const known = this.#costliest.get(key);
        if (!known || abs(row.cost) > abs(known.cost)) this.#costliest.set(key, row);
      }
    }
  }
}

/** A month's amounts by team and kind, for a trend, which needs no more. */
export function statementTable({ teams }: Statement): CostTable {
  const sums = new CostSums<Field>(["team", "kind"]);
  for (const { name: team, costs } of teams) {
    for (const [kind, cost] of Object.entries(costs)) sums.of({ team, kind }).cost = cost;
  }
  return costTable(sums.rows);
}
