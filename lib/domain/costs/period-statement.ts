// Adds monthly statements up into one: of a quarter or a year, of several deployments, or both.

import { groupBy, sortedGroups } from "../../core/collections.js";
import type { Hours } from "../../core/devices.js";
import { type Money, sumBy } from "../../core/money.js";
import type { Month } from "../../core/time.js";
import { noUse } from "../ledger/use.js";
import { hoursOf, tidy } from "../statement/figures.js";
import { sumModels } from "../statement/models.js";
import { sumOutcomes } from "../statement/outcomes.js";
import type { BookedAmount, Statement, TeamStatement } from "../statement/statement.js";
import { costsByKind } from "../statement/teams.js";
import { meanUtilization } from "../usage/busy.js";
import { budgetsOf } from "./budgets.js";
import { costOf, costsOf } from "./costs.js";
import type { Period } from "./period.js";
import { coverageOf, type MissingMonth, monthsWithin, type Summaries, teamNames } from "./summaries.js";
import type { CostRow } from "./table.js";

export interface PeriodTeam
  extends Hours,
    Pick<TeamStatement, "name" | "total" | "costs" | "outcomes" | "utilization" | "models"> {
  readonly costCenters: TeamStatement["costCenters"];
  readonly bookings: readonly BookedAmount[];
  /** The sum of its monthly budgets. */
  readonly budget: Money | null;
}

/** Amounts are whole cents. Fields may be added, but never changed or removed. */
export interface PeriodStatement
  extends Pick<Statement, "format" | "currency" | "status" | "total" | "costs" | "outcomes" | "accounts"> {
  readonly period: Period;
  /** Costliest first. */
  readonly teams: readonly PeriodTeam[];
  /** The monthly statements that it adds up. */
  readonly parts: readonly (Pick<Statement, "status" | "total"> & {
    readonly deployment: string;
    readonly month: Month;
  })[];
  readonly missing: readonly MissingMonth[];
  readonly tieOut: Omit<Statement["tieOut"], "costExplorer">;
}

/** @param period Of whole months. */
export function periodStatement(summaries: Summaries, period: Period): PeriodStatement {
  const months = monthsWithin(summaries, period);
  const { provisional, missing } = coverageOf(summaries, period);
  const { total, rows } = costsOf(summaries, { period, by: ["team"] });
  const byKind = costsOf(summaries, { period, by: ["team", "kind"] }).rows;
  const booked = groupBy(
    costsOf(summaries, { period, by: ["team", "costCenter", "unit"] }).rows,
    ({ key }) => key.team,
  );
  const nameNow = teamNames(summaries);
  const monthly = groupBy(
    months.flatMap(({ statement }) => statement.teams),
    ({ name }) => nameNow(name),
  );
  const budgets = budgetsOf(summaries, period);
  const kindsOf = (some: readonly CostRow<"kind">[]) =>
    costsByKind((kind) => costOf(some.filter(({ key }) => key.kind === kind)));
  // A team whose charges cancel out, as a shared service's do, is on the monthly statements too.
  const names = new Set([...rows, ...byKind].map(({ key }) => key.team));
  const teams = [...new Set([...names, ...booked.keys()])].map((name): PeriodTeam => {
    const row = rows.find(({ key }) => key.team === name);
    const bookings = booked.get(name) ?? [];
    const models = sumModels(monthly.get(name ?? "") ?? []);
    return {
      name: name ?? "",
      total: row?.cost ?? 0n,
      costs: kindsOf(byKind.filter(({ key }) => key.team === name)),
      outcomes: sumOutcomes(monthly.get(name ?? "") ?? []),
      ...hoursOf(row?.use ?? noUse()),
      utilization: row ? tidy(meanUtilization(row.use)) : null,
      ...(models.length > 0 && { models }),
      costCenters: sortedGroups(bookings, ({ key }) => key.costCenter).map(([id, some]) => ({
        id,
        total: costOf(some),
      })),
      bookings: bookings.map(({ key: { costCenter, unit }, cost }) => ({ costCenter, unit, total: cost })),
      budget: budgets.find(({ team }) => team === name)?.budget ?? null,
    };
  });
  const accounts = months.flatMap(({ statement }) => statement.accounts);
  const tied = (source: keyof PeriodStatement["tieOut"]): Money =>
    sumBy(months, ({ statement }) => statement.tieOut[source]);
  return {
    ...{ format: 1, period, currency: "USD", status: provisional ? "provisional" : "closed", total },
    costs: kindsOf(byKind),
    outcomes: sumOutcomes(teams),
    teams,
    accounts: sortedGroups(accounts, ({ account }) => account).map(([account, some]) => ({
      account,
      total: sumBy(some, (each) => each.total),
    })),
    parts: months.map(({ deployment, statement: { month, status, total } }) => ({
      deployment: deployment.name,
      month,
      status,
      total,
    })),
    missing,
    tieOut: { billed: tied("billed"), rateCards: tied("rateCards"), adjustments: tied("adjustments") },
  };
}
