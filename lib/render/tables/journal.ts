import { atLeastZero, formatCents, negated } from "../../core/money.js";
import type { Policy } from "../../domain/policy/schema.js";
import { journalOf } from "../../domain/statement/journal.js";
import type { Statement } from "../../domain/statement/statement.js";
import { csvOf, textCell } from "./csv.js";

export function journalCsv(statement: Statement, policy: Policy): string {
  const lines = journalOf(statement, policy).flatMap(({ id, date, postings }) =>
    postings.map((posting, index) => ({ id, date, line: index + 1, ...posting })),
  );
  return csvOf(lines, {
    journal: ({ id }) => id,
    date: ({ date }) => date,
    line: ({ line }) => String(line),
    account: ({ account }) => textCell(account),
    cost_center: ({ costCenter }) => textCell(costCenter),
    team: ({ team }) => textCell(team),
    description: ({ description }) => textCell(description),
    debit: ({ amount }) => formatCents(atLeastZero(amount)),
    credit: ({ amount }) => formatCents(atLeastZero(negated(amount))),
    currency: () => statement.currency,
  });
}
