import { quote } from "shlex";
import { printable } from "../core/input/text.js";
import { formatUsd } from "../core/money.js";
import { formatMinute, formatMonth, parseTime } from "../core/time.js";
import { counted, formatNumber } from "../core/words.js";
import type { Breakdown, Explanation, KindExplanation, Subtotal } from "../domain/explain/explanation.js";
import type { LineTrace } from "../domain/explain/line.js";
import type { Step } from "../domain/explain/steps.js";
import { aboutLine, arithmetic, billTable, dollars, exactDollars, hoursCell, placeName } from "./arithmetic.js";
import { paragraphs, wrap } from "./columns.js";
import { receiptLines } from "./receipt.js";
import { type TerminalStyle, table, tableWithTotal } from "./terminal.js";

const FIGURES = ["GPU-hours", "Per GPU-hour", "Amount"];
/** @param store As the user named it, for the commands that go further. */
export function renderExplanation(explanation: Explanation, store: string, style: TerminalStyle): string {
  const { kinds, teams, workloads, pods, periods, lines, selection, receipt } = explanation;
  const byWorkload = selection.pod === undefined && !receipt ? workloads : null;
  const periodName = (period: string): string => (selection.day ? minute(period) : period);
  return paragraphs([
    heading(explanation, style),
    receipt ? receiptLines(receipt, style) : [],
    kinds.length > 0 ? byKind(explanation, style) : [],
    ruleWorkings(kinds, style),
    breakdownTable(["Team"], receipt?.teams.length === 1 ? null : teams, style, (row) => [row.team]),
    breakdownTable(["Namespace", "Workload"], byWorkload, style, (row) => [row.namespace, row.workload ?? "(none)"]),
    breakdownTable(["Namespace", "Pod"], pods, style, (row) => [row.namespace, row.pod]),
    breakdownTable([selection.day ? "Hour" : "Day"], periods, style, (row) => [periodName(row.period)]),
    ...lines.map((line) => lineWorking(line, selection.hour === undefined, style)),
    nextCommands(explanation, store, style),
  ]);
}

function heading(explanation: Explanation, { paint, width }: TerminalStyle): string[] {
  const { team, month, status, total, amount, selection, lineCount, kinds } = explanation;
  const title = `${paint("bold", `${printable(team ?? "All teams")}, ${formatMonth(month)}: ${formatUsd(total)}`)} (${status})`;
  const flags = flagsOf(selection);
  if (kinds.length === 0)
    return [
      title,
      flags ? `No ledger line matches ${flags}.` : `${team === null ? "The month" : "The team"} has no charge.`,
    ];
  const lines = counted(lineCount, "hourly ledger line");
  return flags ? [title, ...wrap(`Selected by ${flags}: ${formatUsd(amount)}, with ${lines}.`, width)] : [title];
}

/** The parts of each kind add up to the figure beside the kind, and those to the total. */
function byKind({ kinds, amount }: Explanation, style: TerminalStyle): string[] {
  const rows = kinds.flatMap(({ kind, amount, places, rules }) => {
    const parts = [
      ...places.rows.map((row) => [placeName(row), ...figures(row)]),
      ...(places.others ? [[othersName(places.others), ...figures(places.others)]] : []),
      ...rules.map((rule) => [rule.step.name, "", "", formatUsd(rule.amount)]),
    ];
    return parts.map((part, index) => [
      index === 0 ? kind : "",
      ...part,
      index === parts.length - 1 ? formatUsd(amount) : "",
    ]);
  });
  const header = ["Kind", "Pool or rule", ...FIGURES, "Subtotal"];
  return tableWithTotal([header, ...rows, ["Total", "", "", "", "", formatUsd(amount)]], style, 2);
}

function breakdownTable<Name>(
  headers: readonly string[],
  breakdown: Breakdown<Name> | null,
  style: TerminalStyle,
  namesOf: (row: Name) => (string | null)[],
): string[] {
  if (!breakdown?.rows.length) return [];
  const subtotalRow = (name: string, subtotal: Subtotal): string[] => [
    ...headers.map((_, index) => (index === 0 ? name : "")),
    ...figures(subtotal),
  ];
  const rows = [
    [...headers, ...FIGURES],
    ...breakdown.rows.map((row) => [...namesOf(row).map((name) => name ?? ""), ...figures(row)]),
    ...(breakdown.others ? [subtotalRow(othersName(breakdown.others), breakdown.others)] : []),
    subtotalRow("Total", breakdown.total),
  ];
  return tableWithTotal(rows, style, headers.length);
}

function othersName({ count }: { count: number | null }): string {
  return count === null ? "All others" : `${formatNumber(count)} more`;
}

function figures(subtotal: Subtotal): string[] {
  const { ratePerGpuHour: rate, amount } = subtotal;
  return [hoursCell(subtotal), rate === null ? "" : dollars(rate), formatUsd(amount)];
}

function ruleWorkings(kinds: readonly KindExplanation[], style: TerminalStyle): string[] {
  const workings = kinds.flatMap(({ rules }) =>
    rules.flatMap(({ step }) => [`  ${printable(step.name)}`, `    ${arithmetic(step)}`, ...note(step, "    ", style)]),
  );
  return workings.length > 0 ? [style.paint("bold", "Rules applied to the whole month"), ...workings] : [];
}

function lineWorking(line: LineTrace, isExample: boolean, style: TerminalStyle): string[] {
  const title = `${isExample ? "One line, worked out: " : ""}${line.kind} at ${minute(line.hour)}, ${exactDollars(line.cost)}`;
  const width = Math.max(...line.steps.map(({ name }) => name.length));
  return [
    style.paint("bold", title),
    ...wrap(aboutLine(line), style.width, "  "),
    ...table(billTable(line.billRows), style, 2).map((row) => `  ${row}`),
    ...line.steps.flatMap((step) => [
      `  ${step.name.padEnd(width)}  ${arithmetic(step)}`,
      ...note(step, " ".repeat(width + 4), style),
    ]),
  ];
}

function note(step: Step, indent: string, { paint, width }: TerminalStyle): string[] {
  return step.note ? wrap(step.note, width, indent).map((line) => paint("dim", line)) : [];
}

/** Commands that narrow the selection toward the example, and that open the pots which it takes a share of. */
function nextCommands(explanation: Explanation, store: string, { paint }: TerminalStyle): string[] {
  const { month, team, platform, selection, kinds, workloads, pods, lines, lineCount } = explanation;
  const [line] = lines;
  const rules = kinds.flatMap((each) => each.rules);
  const other = kinds.find(({ kind, places }) => kind !== line?.kind && places.rows.length > 0);
  const shared = rules.find(({ rule, subject }) => rule === "shared" && subject !== team);
  const spread = rules.find(({ rule, step }) => (rule === "idle" || rule === "overhead") && step.terms.length > 0);
  const isCut = [workloads, pods, ...kinds.map((each) => each.places)].some((each) => each?.others);
  const hasMore = isCut || (selection.hour !== undefined && lines.length < lineCount);
  const narrower = (more: Record<string, string | null>): string | false =>
    Object.entries(more).every(([flag, value]) => value !== null && !(flag in selection)) &&
    flagsOf({ team, ...selection, ...more });
  const all: [shows: string, flags: string | false | undefined][] = [
    ["a team, with its shares", team === null && narrower({ team: explanation.teams?.rows[0]?.team ?? null })],
    ["a workload, by pod and day", line && !selection.pod && narrower({ workload: line.workload })],
    ["a day, by hour", line && !selection.hour && narrower({ day: line.hour.slice(0, 10) })],
    ["a pod or node, by day", line && !selection.hour && narrower(line.pod ? { pod: line.pod } : { node: line.node })],
    ["an hour, each line worked out", line && narrower({ hour: line.hour })],
    ["another kind, with an example", other && narrower({ kind: other.kind })],
    ["the pot that is shared", spread && flagsOf({ team: platform, kind: spread.rule, cluster: spread.subject })],
    ["the shared cost", shared && flagsOf({ team: shared.subject })],
    ["longer tables", hasMore && `${flagsOf({ team, ...selection })} --limit 1000`],
  ];
  const hints = all.filter(([, flags]) => flags);
  if (hints.length === 0) return [];
  // A table would shorten a long command, which must stay whole to be pasted.
  const width = Math.max(...hints.map(([shows]) => shows.length)) + 2;
  return [
    paint("bold", `To go further, add to: gpuledger explain ${flagsOf({ month, store })}`),
    ...hints.map(([shows, flags]) => `  ${paint("dim", shows.padEnd(width))}${flags}`),
  ];
}

function flagsOf(values: object): string {
  return Object.entries(values)
    .flatMap(([flag, value]) => (typeof value === "string" ? `--${flag} ${quote(printable(value))}` : []))
    .join(" ");
}

function minute(time: string): string {
  return formatMinute(parseTime(time) ?? 0);
}
