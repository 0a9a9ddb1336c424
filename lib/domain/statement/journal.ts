// Decides what finance posts for a month: a debit for each team and cost center, against what paid for it.

import { own } from "../../core/collections.js";
import { invariant } from "../../core/errors.js";
import { type Money, negated, sumBy, times } from "../../core/money.js";
import { type Day, dayOf, formatMonth, monthInterval } from "../../core/time.js";
import type { Policy } from "../policy/schema.js";
import type { Statement } from "./statement.js";

export interface Posting {
  readonly account: string;
  readonly costCenter: string | null;
  readonly team: string | null;
  readonly description: string;
  /** A debit is positive, and a credit negative. */
  readonly amount: Money;
}

export interface JournalEntry {
  /** The same each time that the month's journal is written, so that a second import can be refused. */
  readonly id: string;
  readonly date: Day;
  readonly postings: readonly Posting[];
}

/** A closed month's entry; for an open month, an accrual on its last day and the reversal on the next. */
export function journalOf(statement: Statement, policy: Policy): JournalEntry[] {
  const { month, status } = statement;
  const { end } = monthInterval(month);
  const postings = postingsOf(statement, policy).filter(({ amount }) => amount !== 0n);
  invariant(sumBy(postings, ({ amount }) => amount) === 0n, `the journal of ${month} does not balance`);
  if (status === "closed") return [{ id: `GPU-${month}`, date: dayOf(end - 1), postings }];
  const marked = (mark: string, sign: 1 | -1): Posting[] =>
    postings.map((each) => ({
      ...each,
      description: `${mark}: ${each.description}`,
      amount: times(each.amount, sign),
    }));
  return [
    { id: `GPU-${month}-ACCRUAL`, date: dayOf(end - 1), postings: marked("Accrual", 1) },
    { id: `GPU-${month}-REVERSAL`, date: dayOf(end), postings: marked("Reversal of accrual", -1) },
  ];
}

function postingsOf({ month, status, teams, tieOut }: Statement, policy: Policy): Posting[] {
  const { expense, expenseByUnit, clearing, accrual, internal, costCenter = null } = policy.statements.journal;
  const period = formatMonth(month);
  const debits = teams.flatMap(({ name, unit, costCenters }) =>
    costCenters.map(({ id, total }) => ({
      account: own(expenseByUnit, unit ?? "") ?? expense,
      costCenter: id,
      team: name,
      description: `GPU cost of ${name} for ${period}`,
      amount: total,
    })),
  );
  const credit = (account: string, description: string, amount: Money): Posting => {
    return { account, costCenter, team: null, description, amount: negated(amount) };
  };
  const aws = status === "closed" ? clearing : accrual;
  return [
    ...debits,
    credit(aws, `AWS GPU cost for ${period}, net and amortized`, tieOut.billed),
    credit(aws, `Restatements of closed months, carried in ${period}`, tieOut.adjustments),
    credit(internal, `Rate cards and fixed costs for ${period}`, tieOut.rateCards),
  ];
}
