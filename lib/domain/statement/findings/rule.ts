// What the rules of findings are given, and the words that they share.

import { largestFirst, total } from "../../../core/collections.js";
import { type Money, sumBy } from "../../../core/money.js";
import type { Note, NoteCode } from "../../../core/notes.js";
import { counted, formatHours, formatNumber, listed } from "../../../core/words.js";
import type { BillSummary } from "../../bill/summary.js";
import type { Policy } from "../../policy/schema.js";
import type { MonthFacts } from "../facts.js";
import type { Finding, Statement } from "../statement.js";
/** What the findings are drawn from. */
export interface FindingInputs {
  readonly facts: MonthFacts;
  readonly bill: BillSummary;
  readonly statement: Omit<Statement, "findings">;
  readonly unshared: Policy["shared"];
  notes(...codes: NoteCode[]): Note[];
  /** Whether an amount is more than this many thousandths of the cost before credits and adjustments. */
  exceeds(amount: Money, perMille: bigint): boolean;
}

type FindingRule = (inputs: FindingInputs) => Omit<Finding, "code"> | undefined;

/** By the finding's code. */
export type FindingRules = Readonly<Record<string, FindingRule>>;

export function when(
  holds: boolean,
  blocksClose: boolean,
  text: Pick<Finding, "message" | "action">,
): ReturnType<FindingRule> {
  return holds ? { ...text, blocksClose } : undefined;
}

export function amountIn(notes: readonly Note[]): Money {
  return sumBy(notes, (note) => note.amount);
}

export function hoursOf(notes: readonly Note[]): string {
  const quantity = total(notes, (note) => note.quantity);
  return formatNumber(quantity, 2);
}

export function durationOf(notes: readonly Note[]): string {
  return counted(
    total(notes, (note) => note.quantity),
    "hour",
    formatHours,
  );
}

export function subjects(notes: readonly Note[]): string {
  return list(largestFirst(notes, (note) => note.quantity).flatMap((note) => note.subject || []));
}

export function list(names: readonly string[]): string {
  return listed(names, 6);
}

export function sentences(...parts: (string | false)[]): string {
  return parts.filter(Boolean).join(" ");
}
