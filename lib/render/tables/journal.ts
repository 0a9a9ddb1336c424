// Writes journals as CSV, in whatever columns a layout names.
import { at, mapValues, own } from "../../core/collections.js";
import { atLeastZero, formatCents, type Money, negated, sumBy } from "../../core/money.js";
import type { Day } from "../../core/time.js";
import { dateFormat } from "../../core/words.js";
import type { JournalColumn, JournalField, JournalSettings } from "../../domain/policy/journal.js";
import type { Policy } from "../../domain/policy/schema.js";
import { exchangeRate } from "../../domain/statement/exchange.js";
import { type JournalEntry, type JournalRequest, journalOf } from "../../domain/statement/journal.js";
import type { Posting } from "../../domain/statement/postings.js";
import { csvOf, numberCell, textCell } from "./csv.js";
import { type JournalLayout, layoutOf } from "./journal-layouts.js";

/** One deployment's month. */
export type JournalSource = Pick<JournalRequest, "statement" | "deployment" | "toCome"> & { readonly policy: Policy };

export interface Journal {
  readonly entries: readonly JournalEntry[];
  readonly layout: JournalLayout;
  readonly accountNames: JournalSettings["accountNames"];
}

/** Each month under its own accounts, in the first one's layout. Undefined if one of them has no exchange rate. */
export function journalFor(sources: readonly JournalSource[], isAccrual: boolean): Journal | undefined {
  const first = sources[0]?.policy.statements.journal;
  if (!first) return undefined;
  const layout = layoutOf(first);
  const entries = [];
  for (const { policy, ...source } of sources) {
    const exchange = exchangeRate(policy, source.statement.month);
    if (!exchange) return undefined;
    const settings = { ...policy.statements.journal, maxLines: layout.maxLines };
    entries.push(...journalOf({ ...source, settings, exchange, isAccrual }));
  }
  return { entries, layout, accountNames: first.accountNames };
}

/** As few files as the layout's limit of lines allows, each of whole journals. */
export function journalFiles(journal: Journal): string[] {
  const files: JournalEntry[][] = [[]];
  for (const entry of journal.entries) {
    const last = at(files, files.length - 1);
    const lines = [...last, entry].flatMap(({ postings }) => postings).length;
    if (lines > (journal.layout.maxLines ?? lines)) files.push([entry]);
    else last.push(entry);
  }
  return files.map((entries) => journalCsv({ ...journal, entries }));
}

interface Line extends Posting {
  readonly entry: JournalEntry;
  readonly line: number;
}

export function journalCsv(journal: Journal): string {
  const lines = journal.entries.flatMap((entry) =>
    entry.postings.map((each, index) => ({ ...each, entry, line: index + 1 })),
  );
  return csvOf(
    lines,
    mapValues(journal.layout.columns, (column) => (line: Line) => cellOf(column, line, journal)),
  );
}

function cellOf(column: JournalColumn, line: Line, journal: Journal): string {
  const {
    field,
    text,
    with: needed,
    maxLength,
    firstLineOnly,
  } = typeof column === "string" ? { field: column } : column;
  if ((firstLineOnly && line.line > 1) || (needed && !fieldOf(needed, line, journal))) return "";
  const value = field ? fieldOf(field, line, journal) : text;
  if (typeof value !== "string") return value?.figure ?? "";
  // The mark that keeps a formula from running counts toward the length.
  const room = (maxLength ?? value.length + 1) - Number(textCell(value).replace(/^"/, "").startsWith("'"));
  return textCell([...value].slice(0, room).join(""));
}

/** A figure is written as it is: the mark that guards text would spoil a negative amount. */
function fieldOf(
  field: JournalField,
  line: Line,
  { layout, accountNames = {} }: Journal,
): string | { figure: string } | null {
  const { entry, amount } = line;
  const figure = (value: Money) => ({ figure: formatCents(value) });
  switch (field) {
    case "id":
    case "shortId":
    case "title":
    case "month":
    case "currency":
    case "entity":
    case "deployment":
      return entry[field];
    case "account":
    case "costCenter":
    case "unit":
    case "team":
    case "description":
      return line[field];
    case "accountName":
      return own(accountNames, line.account) ?? line.account;
    case "date":
      return { figure: textCell(formatDate(entry.date, layout.dateFormat)) };
    case "line":
      return { figure: String(line.line) };
    case "rate":
      return { figure: numberCell(entry.rate) };
    case "total":
      return figure(sumBy(entry.postings, (posting) => atLeastZero(posting.amount)));
    case "amount":
      return figure(amount);
    case "debit":
      return figure(atLeastZero(amount));
    case "credit":
      return figure(atLeastZero(negated(amount)));
    case "debitOrBlank":
      return amount > 0n ? figure(amount) : null;
    case "creditOrBlank":
      return amount < 0n ? figure(negated(amount)) : null;
  }
}

const shortMonth = dateFormat({ month: "short" });

function formatDate(day: Day, format: string): string {
  const parts = {
    YYYY: day.slice(0, 4),
    YY: day.slice(2, 4),
    MMM: shortMonth(day),
    MM: day.slice(5, 7),
    DD: day.slice(8),
  };
  return format.replace(/Y+|M+|D+/gi, (token) => own(parts, token.toUpperCase()) ?? token);
}
