import { at, groupBy, largestFirst, own, ratio, total, zip } from "../../core/collections.js";
import { atLeastZero, type Money, roundToCents, roundTogether, splitCents, sum, sumBy } from "../../core/money.js";
import { addMonths, daysOf, startOf } from "../../core/time.js";
import { KINDS, type Kind } from "../ledger/line.js";
import type { DaySummary } from "../ledger/summary.js";
import { meansOf, sumUse } from "../ledger/use.js";
import { costCenterAt } from "../policy/ownership.js";
import type { Books } from "./books.js";
import type { MonthFacts } from "./facts.js";
import { gpuHours, tidy } from "./figures.js";
import type { CostsByKind, Statement, TeamStatement } from "./statement.js";

export function previousStatement({ month, earlier }: MonthFacts): Statement | undefined {
  return earlier.find((statement) => statement.month === addMonths(month, -1));
}

/** Rounds the total once, then the teams within it, then the kinds within each team. */
export function teamStatements(books: Books, facts: MonthFacts): TeamStatement[] {
  const everyDay = facts.days.flatMap((day) => day.teams);
  const teamDays = groupBy(everyDay, (each) => each.team);
  const movements = groupBy(books.transfers, (transfer) => transfer.team);
  const teams = books.teams().filter((name) => teamDays.has(name) || KINDS.some((kind) => books.costOf(name, kind)));
  const totals = roundTogether(teams.map((name) => books.totalOf(name)));
  const previous = previousStatement(facts);

  const statements = zip(teams, totals).map(([name, teamTotal]): TeamStatement => {
    const exact = KINDS.map((kind) => books.costOf(name, kind));
    const kinds = roundTogether(exact, teamTotal);
    const costs = costsByKind((kind) => at(kinds, KINDS.indexOf(kind)));
    const days = teamDays.get(name) ?? [];
    const use = sumUse(days.map((day) => day.use));
    const means = meansOf(use);
    const entry = own(facts.policy.teams, name);
    const usageCost = sumBy(days, (day) => day.usageCost);
    return {
      name,
      total: teamTotal,
      costs,
      gpuHours: gpuHours(use.gpuSeconds),
      utilization: tidy(means.utilization),
      measured: tidy(ratio(use.readSeconds, use.gpuSeconds)),
      smActive: tidy(means.smActive),
      memoryUtilization: tidy(means.memoryUtilization),
      usageBasedCost: usageCost === books.costOf(name, "gpu") ? (costs.gpu ?? 0n) : roundToCents(usageCost),
      costCenters: costCenters(name, teamTotal, facts),
      unit: entry?.unit ?? null,
      budget: entry?.budget === undefined ? null : roundToCents(entry.budget),
      previousTotal: previous ? (previous.teams.find((team) => team.name === name)?.total ?? 0n) : null,
      movements: (movements.get(name) ?? []).map((transfer) => transfer.movement),
    };
  });
  return largestFirst(statements, (team) => team.total);
}

export function costsByKind(costOf: (kind: Kind) => Money): CostsByKind {
  return Object.fromEntries(KINDS.flatMap((kind) => (costOf(kind) === 0n ? [] : [[kind, costOf(kind)]])));
}

export function ownerCoverage(days: readonly DaySummary[]): number | null {
  const teams = days.flatMap((day) => day.teams);
  const held = total(teams, (team) => team.use.gpuSeconds);
  return tidy(ratio(held - total(teams, (team) => team.unownedSeconds), held));
}

/** Each cost center takes the part of the total that arose on its days; with no daily cost, its share of the days. */
function costCenters(
  team: string,
  teamTotal: Money,
  { policy, month, days }: MonthFacts,
): TeamStatement["costCenters"] {
  const centers = [...groupBy(daysOf(month), (day) => costCenterAt(policy, team, startOf(day)))];
  if (centers.length === 1) return [{ id: at(centers, 0)[0], total: teamTotal }];
  const direct = centers.map(([, own]) => {
    const cells = days.flatMap(({ day, cells }) => (own.includes(day) ? cells : []));
    return atLeastZero(sumBy(cells, (cell) => (cell.team === team ? cell.cost : 0n)));
  });
  const weights = sum(direct) > 0n ? direct : centers.map(([, own]) => BigInt(own.length));
  const totals = splitCents(teamTotal, weights);
  return centers.flatMap(([id], index) => (at(weights, index) > 0n ? [{ id, total: at(totals, index) }] : []));
}
