import { present } from "../../core/collections.js";
import { abs, formatUsd, minus } from "../../core/money.js";
import { addMonths, formatTime, monthInterval } from "../../core/time.js";
import { capitalized, dateFormat, formatHours } from "../../core/words.js";
import { isRunning, type Statement, type TeamStatement } from "../../domain/statement/statement.js";
import { type Callout, mailed, type Page, type Section, section } from "../page/page.js";
import type { MonthView } from "./month-view.js";
import { date, dateAndTime, growth } from "./words.js";

/** The head and foot that all of a month's documents share. */
type Frame = Omit<Page, "kind" | "title" | "lead" | "sections">;

const monthName = dateFormat({ month: "long" });

export function frame({ statement, policy, rulesVersion }: MonthView): Frame {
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
      closed ? `Closed on ${date(closed.at)}` : `As of ${dateAndTime(generatedAt)}`,
      mode === "showback"
        ? "For information: no money moves"
        : `Charged to cost centers${closed ? "" : " at the close"}`,
    ],
    footer: `Amounts are in ${currency}, net of discounts, amortized and before tax. A dash means not known. Prepared by gpuledger under rules version ${rulesVersion}.`,
    paper: policy.statements.paper,
    date: formatTime(generatedAt),
  };
}

export function provisionalNotice(statement: Statement, more: readonly (string | false)[] = []): Callout | undefined {
  const { status, billedThrough } = statement;
  if (status === "closed") return undefined;
  const billed = isRunning(statement) && billedThrough && `AWS has billed GPUs up to ${dateAndTime(billedThrough)}.`;
  const sentences = present(["These figures can change until the month is closed.", billed, ...more]);
  return { type: "callout", tone: "warning", title: "Provisional", lines: [sentences.join(" ")] };
}

export function pendingHours({ pending }: Statement): string | false {
  if (pending === null) return false;
  return `Another ${formatHours(pending.gpuHours)} GPU-hours have run and are not yet in any total.`;
}

/** `September` */
export function previousMonthName({ month }: Statement): string {
  return monthName(addMonths(month, -1));
}

/** Part of a month is not compared with a whole one. */
export function changeNote(statement: Statement, { total, previousTotal }: Statement | TeamStatement): string {
  const before = previousMonthName(statement);
  if (previousTotal === null) return `No statement for ${before} to compare with`;
  if (isRunning(statement)) return `All of ${before}: ${formatUsd(previousTotal)}`;
  const change = minus(total, previousTotal);
  const percent = growth(total, previousTotal);
  return change === 0n
    ? `The same as ${before}`
    : `${change > 0n ? "Up" : "Down"} ${formatUsd(abs(change))}${percent ? ` (${percent})` : ""} on ${before}`;
}

export function findingsSection({ findings, closed }: Statement): Section | undefined {
  const blocking = closed ? "Overruled at the close" : "Blocks the close";
  const callouts: Callout[] = findings.map(({ code, message, action, blocksClose }) => ({
    type: "callout",
    tone: blocksClose ? "bad" : "warning",
    title: `${blocksClose ? blocking : "For attention"}: ${code.replaceAll("-", " ")}`,
    lines: [message, action],
  }));
  const none: Callout = { type: "callout", tone: "good", title: "No open findings", lines: [] };
  return mailed(section("Findings", callouts.length > 0 ? callouts : [none]));
}
