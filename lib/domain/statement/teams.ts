import { at, groupBy, largestFirst, ratio, total, zip } from "../../core/collections.js";
import { type Money, roundToCents, roundTogether, sumBy } from "../../core/money.js";
import { addMonths } from "../../core/time.js";
import { KINDS, type Kind } from "../ledger/line.js";
import type { DaySummary } from "../ledger/summary.js";
import { meansOf, sumUse } from "../ledger/use.js";
import { ownership } from "../policy/ownership.js";
import { budgetIn } from "../policy/teams.js";
import { teamBookings } from "./bookings.js";
import type { Books } from "./books.js";
import type { MonthFacts } from "./facts.js";
import { hoursOf, tidy } from "./figures.js";
import { teamModels } from "./models.js";
import { teamOutcomes } from "./outcomes.js";
import type { CostsByKind, Statement, TeamStatement } from "./statement.js";

export function previousStatement({ month, earlier }: MonthFacts): Statement | undefined {
  return earlier.find((statement) => statement.month === addMonths(month, -1));
}

/** Rounds the total once, then the teams within it, then the kinds within each team. */
export function teamStatements(books: Books, facts: MonthFacts): TeamStatement[] {
  const everyDay = facts.days.flatMap((day) => day.teams);
  const teamDays = groupBy(everyDay, (each) => each.team);
  const movements = groupBy(books.transfers, (transfer) => transfer.team);
  const outcomes = groupBy(facts.outcomes, (each) => each.team);
  const models = groupBy(
    facts.days.flatMap((day) => day.models),
    (each) => each.team,
  );
  const isCharged = (name: string): boolean =>
    KINDS.some((kind) => books.costOf(name, kind)) ||
    !!movements.get(name)?.some(({ movement }) => movement.costCenter);
  const teams = books.teams().filter((name) => teamDays.has(name) || models.has(name) || isCharged(name));
  const totals = roundTogether(teams.map((name) => books.totalOf(name)));
  const previous = previousStatement(facts);
  const { team: nameNow } = ownership(facts.policy);

  const statements = zip(teams, totals).map(([name, teamTotal]): TeamStatement => {
    const exact = KINDS.map((kind) => books.costOf(name, kind));
    const kinds = roundTogether(exact, teamTotal);
    const costs = costsByKind((kind) => at(kinds, KINDS.indexOf(kind)));
    const days = teamDays.get(name) ?? [];
    const use = sumUse(days.map((day) => day.use));
    const means = meansOf(use);
    const moved = (movements.get(name) ?? []).map((transfer) => transfer.movement);
    const usageCost = sumBy(days, (day) => day.usageCost);
    return {
      name,
      total: teamTotal,
      costs,
      outcomes: teamOutcomes({ name, costs }, outcomes.get(name) ?? [], books),
      ...hoursOf(use),
      utilization: tidy(means.utilization),
      measured: tidy(ratio(use.readSeconds, use.gpuSeconds)),
      smActive: tidy(means.smActive),
      memoryUtilization: tidy(means.memoryUtilization),
      usageBasedCost: usageCost === books.costOf(name, "gpu") ? (costs.gpu ?? 0n) : roundToCents(usageCost),
      ...(models.has(name) && { models: teamModels(models.get(name) ?? [], costs.hosted ?? 0n) }),
      ...teamBookings({ name, total: teamTotal, movements: moved }, facts),
      budget: budgetIn(facts.policy, name, facts.month),
      previousTotal: previous ? sumBy(previous.teams, (team) => (nameNow(team.name) === name ? team.total : 0n)) : null,
      movements: moved,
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
