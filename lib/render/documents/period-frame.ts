// What the statements of a quarter or a year, or of several deployments, have in common.
import { present } from "../../core/collections.js";
import { addDays, formatMonth, formatTime } from "../../core/time.js";
import { capitalized } from "../../core/words.js";
import { monthsOf } from "../../domain/costs/period.js";
import type { PeriodStatement } from "../../domain/costs/period-statement.js";
import { monthsWithin } from "../../domain/costs/summaries.js";
import type { Policy } from "../../domain/policy/schema.js";
import { isRunning } from "../../domain/statement/statement.js";
import { missingSentences } from "../coverage.js";
import type { Callout, Section } from "../page/page.js";
import type { Journal } from "../tables/journal.js";
import type { CostView } from "./cost-view.js";
import { AMOUNTS_NOTE, type Frame, findingsSection, statusBadge } from "./frame.js";
import { date, dateAndTime } from "./words.js";

export interface PeriodView extends CostView {
  readonly statement: PeriodStatement;
  /** Whose letterhead and rules for disputes count. */
  readonly policy: Policy;
  /** A single month has one in chargeback mode. */
  readonly journal: Journal | undefined;
  /** What the reader should know of the journal, or of its absence. */
  readonly journalNotes: readonly string[];
}

/** Each deployment's findings, where it has any. */
export function findingsSections({ summaries, period }: CostView, reader: "finance" | "platform"): Section[] {
  return monthsWithin(summaries, period).flatMap(({ statement, deployment }) => {
    const found = statement.findings.length > 0 && findingsSection(statement, reader);
    return found ? { ...found, title: `Findings of ${deployment.name}` } : [];
  });
}

export function periodFrame({ statement, policy, summaries, period }: PeriodView): Frame {
  const months = monthsWithin(summaries, period);
  const asOf = Math.max(...months.map((month) => month.statement.generatedAt));
  const modes = new Set(months.map((month) => month.statement.mode));
  return {
    organization: policy.statements.organization,
    badges: [statusBadge(statement), ...[...modes].map((mode) => ({ text: capitalized(mode) }))],
    facts: present([
      `${date(period.from)} to ${date(addDays(period.until, -1))}, UTC`,
      summaries.length === 1 && policy.deployment !== undefined && `Deployment ${policy.deployment}`,
      `As of ${dateAndTime(asOf)}`,
    ]),
    footer: `${AMOUNTS_NOTE} Prepared by gpuledger from the monthly statements, each of which has its own rules and its bridge to the invoices.`,
    paper: policy.statements.paper,
    date: formatTime(asOf),
  };
}

export function coverageNotice(view: PeriodView): Callout | undefined {
  const { status, parts, missing } = view.statement;
  const open = parts.flatMap((part) => (part.status === "closed" ? [] : partTitle(view, part.deployment, part.month)));
  const stale = view.summaries.flatMap(({ name, problem }) => (problem && status !== "closed" ? name : []));
  const lines = present([
    open.length > 0 && `Not closed yet, so the figures can change: ${open.join("; ")}.`,
    ...missingSentences(missing, view.summaries),
    stale.length > 0 && `The latest figures of ${stale.join(", ")} could not be read.`,
  ]);
  return lines.length > 0
    ? { type: "callout", tone: "warning", title: status === "closed" ? "Not in these figures" : "Provisional", lines }
    : undefined;
}

export function partTitle({ summaries, period }: CostView, deployment: string, month: string): string {
  const isOneMonth = summaries.length > 1 && monthsOf(period).length === 1;
  return present([summaries.length > 1 && deployment, !isOneMonth && formatMonth(month)]).join(", ");
}

export function isUnderWay({ summaries, period, statement }: PeriodView): boolean {
  return (
    statement.missing.some((each) => each.isAwaited) ||
    monthsWithin(summaries, period).some((month) => isRunning(month.statement))
  );
}
