import { at, groupBy, sortedBy, total } from "../../core/collections.js";
import { invariant } from "../../core/errors.js";
import {
  amountOf,
  formatCents,
  formatExact,
  type Money,
  roundToCents,
  roundTogether,
  sumBy,
} from "../../core/money.js";
import { formatTime, HOUR, monthInterval } from "../../core/time.js";
import { costOnly } from "../bill/costs.js";
import { type LedgerLine, ledgerLine, NO_ORIGIN } from "../ledger/line.js";
import { Books } from "./books.js";
import { bridgeOf, type Extras } from "./bridge.js";
import type { MonthFacts } from "./facts.js";
import { tidy } from "./figures.js";
import { findingsOf, monthNotes } from "./findings.js";
import { ownedFleets, poolStatements } from "./pools.js";
import { productStatements } from "./products.js";
import {
  bookCorrections,
  chargeFixedCosts,
  grantAllowance,
  reownStorage,
  spreadIdle,
  spreadOverhead,
} from "./rules/month-rules.js";
import { shareEndpoints } from "./rules/shared.js";
import type { Statement } from "./statement.js";
import { costsByKind, ownerCoverage, previousStatement, teamStatements } from "./teams.js";
import { tieOut } from "./tie-out.js";

/** Applies the month-level rules, in their order, to the days' summaries. */
export function settleMonth(facts: MonthFacts): { statement: Statement; transfers: LedgerLine[] } {
  const { month, policy, days } = facts;
  const books = new Books(days.flatMap((day) => day.cells));
  reownStorage(books, days);
  spreadIdle(books, policy);
  spreadOverhead(books, policy);
  const fixedCosts = chargeFixedCosts(books, policy, month);
  grantAllowance(books, policy, days);
  const unshared = shareEndpoints(books, policy, facts.units);
  bookCorrections(books, policy, month);
  for (const carry of facts.carries) {
    const reason = { kind: "adjustment", rule: "restatement", subject: carry.month } as const;
    for (const { team, amount } of carry.amounts) books.book(team, amount, reason);
  }

  const adjustments = sumBy(
    facts.carries.flatMap((carry) => carry.amounts),
    (each) => each.amount,
  );
  const statement = statementOf(books, facts, {
    rateCards: sumBy(days, (day) => day.rateCardCost),
    fixedCosts,
    adjustments,
  });
  const lastHour = monthInterval(month).end - HOUR;
  const transfers = books.transfers.map(({ team, cluster, amount, movement: { kind, rule, subject } }) => ({
    ...ledgerLine(lastHour, team, kind, costOnly(amount), { ...NO_ORIGIN, cluster }),
    detail: `${rule}: ${subject}`,
  }));
  return { statement: { ...statement, findings: findingsOf(facts, statement, unshared) }, transfers };
}

function statementOf(books: Books, facts: MonthFacts, extras: Extras): Omit<Statement, "findings"> {
  const { month, policy, days, bill, costExplorer } = facts;
  const teams = teamStatements(books, facts);
  const blockCost = sumBy(days, (day) => day.blockCost);
  const related = sumBy(
    days.flatMap((day) => day.parts),
    (each) => (each.part === "related" ? each.cost : 0n),
  );
  // The bill's side comes from its own query, not from the lines, so that this compares two things.
  const billed = (bill?.overview.rowsCost ?? 0n) + blockCost + related;
  const sources = [billed, extras.rateCards + extras.fixedCosts, extras.adjustments];
  const owed = sumBy(sources, (amount) => amount);
  const booked = sumBy(books.teams(), (team) => books.chargesOf(team) + books.costOf(team, "adjustment"));
  invariant(booked === owed, `the ledger of ${month} adds up to ${formatExact(booked)}, not ${formatExact(owed)}`);

  const monthTotal = roundToCents(owed);
  const tied = roundTogether(sources).map(formatCents);
  const costs = costsByKind((kind) => sumBy(teams, (team) => amountOf(team.costs[kind] ?? "0")));
  const pending = monthNotes(facts).filter((note) => note.code === "pending");
  const billedUntil = bill?.overview.gpuUntil ?? null;
  return {
    format: 1,
    month,
    currency: "USD",
    status: "provisional",
    mode: policy.mode,
    basis: policy.basis,
    platform: policy.idle.to,
    generatedAt: formatTime(facts.asOf),
    billedThrough: billedUntil === null ? null : formatTime(billedUntil),
    total: formatCents(monthTotal),
    previousTotal: previousStatement(facts)?.total ?? null,
    costs,
    teams,
    pools: poolStatements(facts, amountOf(costs.idle ?? "0")),
    accounts: accountTotals(books, owed),
    products: productStatements(books, facts),
    owned: ownedFleets(facts),
    restatements: facts.carries.map(({ month, cause, amounts }) => {
      return { month, amount: formatCents(sumBy(amounts, (each) => each.amount)), cause };
    }),
    pending: pending.length > 0 ? { gpuHours: tidy(total(pending, (note) => note.quantity)) } : null,
    ownerCoverage: ownerCoverage(days),
    bridge: bridgeOf(facts, extras, monthTotal),
    tieOut: {
      billed: at(tied, 0),
      rateCards: at(tied, 1),
      adjustments: at(tied, 2),
      costExplorer: costExplorer && bill && tieOut(costExplorer, bill.overview, blockCost),
    },
  };
}

function accountTotals({ cells }: Books, owed: Money): Statement["accounts"] {
  const billed = sortedBy(
    groupBy(cells, (cell) => cell.account),
    ([account]) => account ?? "",
  ).flatMap(([account, some]) => (account === null ? [] : [{ account, cost: sumBy(some, (cell) => cell.cost) }]));
  const rest = owed - sumBy(billed, (each) => each.cost);
  const accounts = [...billed, ...(rest === 0n ? [] : [{ account: null, cost: rest }])];
  const totals = roundTogether(accounts.map((each) => each.cost));
  return accounts.map(({ account }, index) => ({ account, total: formatCents(at(totals, index)) }));
}
