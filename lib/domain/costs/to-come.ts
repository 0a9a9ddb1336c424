// Decides who is expected to pay for the rest of a running month: the teams, as they paid for its last week. Capacity
// Blocks are divided apart, so that a team whose block ends takes no more of the forecast than is left of it.

import { CLOUDS } from "../../core/clouds.js";
import { largestFirst, sortedGroups, zip } from "../../core/collections.js";
import {
  atLeastZero,
  type Money,
  minus,
  roundTogether,
  shareBy,
  splitAmong,
  splitCents,
  sumBy,
} from "../../core/money.js";
import { DAY, monthInterval } from "../../core/time.js";
import type { PricedTerm } from "../bill/aws/blocks.js";
import { lastBookingIn } from "../policy/teams.js";
import type { CostToCome } from "../statement/postings.js";
import { blockCosts, blockShares } from "./blocks-to-come.js";
import type { MonthTables } from "./month-tables.js";
import { type RecentCosts, recentCosts } from "./recent-costs.js";
import type { MonthSummary } from "./summaries.js";

type RunningMonth = Omit<MonthSummary, "tables"> & { readonly terms: readonly PricedTerm[] };
type TeamCost = { readonly team: string; readonly cost: Money };

/** @param forecast The statement's total at the month's end. */
export function costToCome(
  month: RunningMonth,
  tables: Pick<MonthTables, "byDay" | "moves">,
  forecast: Money,
): CostToCome | null {
  const { statement, policy } = month;
  const recent = recentCosts(statement, tables);
  const amount = atLeastZero(minus(forecast, statement.total));
  const blocks = blocksByTeam(month, recent);
  const rest = atLeastZero(minus(amount, costOf(blocks)));

  const recurring = recent.costs.filter(({ day, isInBlock }) => day <= recent.end && !isInBlock);
  const paying = byTeam(recurring);
  const shares = paying.length > 0 ? splitAmong(rest, paying, ({ cost }) => cost) : [];
  const expected = byTeam([...blocks, ...shares.map(([{ team }, cost]) => ({ team, cost }))]);
  const payers = expected.length > 0 ? expected : paying;
  if (payers.length === 0) return null;
  const cents = splitCents(
    amount,
    payers.map(({ cost }) => cost),
  );
  const teams = zip(payers, cents).map(([{ team }, amount]) => {
    return { team, ...lastBookingIn(policy, team, statement.month), amount };
  });
  const partOf = (wanted: string): Money => {
    const [part, all] = [costOf(recurring.filter(({ provider }) => provider === wanted)), costOf(recurring)];
    return part > 0n && all >= part ? shareBy(rest, part, all) : 0n;
  };
  // Rounded together, they leave no cent to AWS where it bills nothing.
  const [rateCards = 0n, ...parts] = roundTogether(["owned", ...CLOUDS].map(partOf));
  const clouds = zip(CLOUDS, parts).flatMap(([provider, amount]) => (amount === 0n ? [] : { provider, amount }));
  return { teams, rateCards, ...(clouds.length > 0 && { clouds }) };
}

function blocksByTeam({ statement, policy, terms }: RunningMonth, { end, costs }: RecentCosts): TeamCost[] {
  const paid = costs.filter(({ isInBlock }) => isInBlock);
  const latest = { start: end - DAY, end, cost: costOf(paid.filter(({ day }) => day === end - DAY)) };
  const ahead = { start: statement.billedThrough ?? end, end: monthInterval(statement.month).end };
  return blockCosts({ terms, latest, catalog: policy.catalog }, ahead).flatMap((block) =>
    blockShares(block, { terms, platform: statement.platform }, paid),
  );
}

function costOf(costs: readonly TeamCost[]): Money {
  return sumBy(costs, ({ cost }) => cost);
}

/** Those that pay anything, the costliest first. */
function byTeam(costs: readonly TeamCost[]): TeamCost[] {
  const teams = sortedGroups(costs, ({ team }) => team).map(([team, some]) => ({ team, cost: costOf(some) }));
  return largestFirst(teams, ({ cost }) => cost).filter(({ cost }) => cost > 0n);
}
