import { abs, atLeastZero, formatUsd, type Money, sumBy } from "../../core/money.js";
import { formatNumber } from "../../core/words.js";
import type { JournalEntry } from "../../domain/statement/journal.js";
import type { Posting } from "../../domain/statement/postings.js";
import { type Block, mailed, type Section, section, text } from "../page/page.js";
import { tableOf } from "../page/table.js";
import type { Journal } from "../tables/journal.js";
import { date } from "./words.js";

/** Every line, so that a mail with no attachment can be booked from. A reversal is the same lines with the other sign. */
export function journalSection(journal: Journal | undefined, ...notes: string[]): Section | undefined {
  const entries = journal?.entries.filter(({ date, month }) => date.startsWith(month)) ?? [];
  const reversal = journal?.entries.find((entry) => !entries.includes(entry));
  const blocks = entries.flatMap((entry) => [text(aboutEntry(entry, reversal)), linesOf(entry)]);
  return mailed(section(reversal ? "Accrual" : "Journal entry", [...blocks, ...notes.map(text)]));
}

function aboutEntry({ id, date: day, currency, rate, entity }: JournalEntry, reversal?: JournalEntry): string {
  const dated = `${id}${entity ? `, of ${entity},` : ""} is dated ${date(day)}${reversal ? ` and reverses on ${date(reversal.date)}` : ""}.`;
  return currency === "USD" ? dated : `${dated} It is in ${currency}, at ${formatNumber(rate, 9)} to the dollar.`;
}

function linesOf({ postings, currency }: JournalEntry): Block {
  const written = (amount: Money): string =>
    currency === "USD" ? formatUsd(amount) : formatUsd(amount).replace("$", `${currency} `);
  const total = written(sumBy(postings, ({ amount }) => atLeastZero(amount)));
  const side = ({ amount }: Posting): string => `${amount > 0n ? "Debit" : "Credit"} ${written(abs(amount))}`;
  return tableOf(postings, [
    { title: "Account", cell: ({ account, description }) => ({ text: account, note: description }) },
    { title: "Cost center", holds: "text", cell: ({ costCenter }) => costCenter ?? "" },
    { title: "Amount", holds: "main", cell: side, sum: `${total} on each side` },
  ]);
}
