import { amountOf, formatUsd } from "../../core/money.js";
import { addMonths, formatMonth, monthInterval } from "../../core/time.js";
import type { Amount, Statement } from "../../domain/statement/statement.js";
import { formatHours } from "../figures.js";
import { type Callout, type Page, present } from "../page/page.js";
import type { MonthView } from "./month-view.js";
import { capitalized, date, growth, instantOf, moment, upOrDown } from "./words.js";

/** The head and foot that all of a month's documents share. */
export function frame({
  statement,
  policy,
  rulesVersion,
}: MonthView): Omit<Page, "kind" | "title" | "lead" | "sections"> {
  const { month, mode, closed, generatedAt, currency } = statement;
  const { start, end } = monthInterval(month);
  return {
    organization: policy.statements.organization,
    badges: [
      closed ? { text: "Closed", tone: "good" } : { text: "Provisional", tone: "warning" },
      { text: capitalized(mode) },
    ],
    facts: [
      `${date(start)} to ${date(end - 1)}, UTC`,
      closed ? `Closed on ${date(closed.at)}` : `As of ${moment(generatedAt)}`,
      mode === "showback"
        ? "For information: no money moves"
        : `Charged to cost centers${closed ? "" : " at the close"}`,
    ],
    footer: `Amounts are in ${currency}, net of discounts, amortized and before tax. A dash means not known. Prepared by gpuledger under rules version ${rulesVersion}.`,
    paper: policy.statements.paper,
    date: generatedAt,
  };
}

/** Whether the month, or AWS's billing of it, is still under way. */
export function isPartial({ month, status, generatedAt, billedThrough, findings }: Statement): boolean {
  const { end } = monthInterval(month);
  const isBillBehind = findings.some(({ code }) => code === "bill-not-final") && instantOf(billedThrough ?? end) < end;
  return status !== "closed" && (instantOf(generatedAt) < end || isBillBehind);
}

export function provisionalNotice(statement: Statement, more: readonly string[] = []): Callout | undefined {
  const { status, billedThrough } = statement;
  if (status === "closed") return undefined;
  const billed = isPartial(statement) && billedThrough && `AWS has billed GPUs up to ${moment(billedThrough)}.`;
  const sentences = present(["These figures can change until the month is closed.", billed, ...more]);
  return { type: "callout", tone: "warning", title: "Provisional", lines: [sentences.join(" ")] };
}

export function pendingHours({ pending }: Statement): string[] {
  return pending ? [`Another ${formatHours(pending.gpuHours)} GPU-hours have run and are not yet in any total.`] : [];
}

/** `September` */
export function previousMonthName({ month }: Statement): string {
  return formatMonth(addMonths(month, -1)).replace(/ \d+$/, "");
}

/** Part of a month is not compared with a whole one. */
export function changeNote(
  statement: Statement,
  { total, previousTotal }: { total: Amount; previousTotal: Amount | null },
): string {
  const before = previousMonthName(statement);
  if (previousTotal === null) return `No statement for ${before} to compare with`;
  if (isPartial(statement)) return `All of ${before}: ${formatUsd(previousTotal)}`;
  const change = amountOf(total) - amountOf(previousTotal);
  const percent = growth(amountOf(total), amountOf(previousTotal));
  return change === 0n ? `The same as ${before}` : `${upOrDown(change)}${percent ? ` (${percent})` : ""} on ${before}`;
}
