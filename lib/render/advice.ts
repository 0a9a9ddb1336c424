import { formatUsd } from "../core/money.js";
import { formatMonth } from "../core/time.js";
import { counted } from "../core/words.js";
import { type Advice, isUrgent } from "../domain/advice/advice.js";
import type { Review, TeamReview } from "../domain/advice/review.js";
import { paragraphs, wrap, wrapAfter } from "./columns.js";
import type { TerminalStyle } from "./terminal.js";

const IN_FULL = 10;
const INDENT = "    ";

export function renderAdvice(review: Review | TeamReview, style: TerminalStyle, { all }: { all?: boolean }): string {
  const items = review.advice.map((advice, index) => [
    ...headline(advice, index, style),
    ...(all || index < IN_FULL || isUrgent(advice) ? detail(advice, style) : []),
  ]);
  const isShortened = !all && items.length > IN_FULL;
  return paragraphs([
    heading(review, style),
    ...items,
    isShortened ? [style.paint("dim", "--all prints the evidence and snippets of every item.")] : [],
    review.gaps.flatMap((gap) => wrap(`! ${gap}`, style.width).map((line) => style.paint("yellow", line))),
  ]);
}

function heading(review: Review | TeamReview, { paint, width }: TerminalStyle): string[] {
  const { month, period, monthlySaving, advice } = review;
  const title = `Advice for ${"team" in review ? `${review.team}, ` : ""}${formatMonth(month)}`;
  const saving = monthlySaving === 0n ? "" : `, to save ${formatUsd(monthlySaving)} a month`;
  const minute = (time: string): string => time.slice(0, 16).replace("T", " ");
  const basis = period && `From ${minute(period.start)} to ${minute(period.end)} UTC.`;
  const rule = saving && " Savings count whole nodes that would leave the bill, and each dollar once.";
  return [
    paint("bold", `${title}: ${advice.length > 0 ? counted(advice.length, "change") + saving : noAdvice(review)}`),
    ...(basis ? wrap(basis + rule, width).map((line) => paint("dim", line)) : []),
  ];
}

function noAdvice({ gaps, isJudged }: Review | TeamReview): string {
  if (!isJudged) return "no pool could be judged";
  return gaps.length > 0 ? "no change found in what could be judged" : "nothing to change";
}

function headline(advice: Advice, index: number, { paint, width }: TerminalStyle): string[] {
  const { kind, message, monthlySaving, prepaid, team, cluster, pool } = advice;
  const amounts = [
    monthlySaving !== 0n && paint("green", `saves ${formatUsd(monthlySaving)} a month`),
    prepaid !== 0n && paint("yellow", `${formatUsd(prepaid)} a month is prepaid`),
  ];
  const place = [cluster, pool].filter(Boolean).join("/");
  const facts = [...amounts, paint("dim", [kind, team && `team ${team}`, place].filter(Boolean).join(" · "))];
  const number = `${index + 1}.`.padEnd(INDENT.length);
  return [
    ...wrapAfter(number, message, width, INDENT).map((line) => paint("bold", line)),
    INDENT + facts.filter(Boolean).join(" · "),
  ];
}

function detail({ evidence, snippet }: Advice, { paint, width }: TerminalStyle): string[] {
  const bullets = evidence.flatMap((sentence) => wrapAfter(`${INDENT}- `, sentence, width, `${INDENT}  `));
  if (!snippet) return bullets;
  // A snippet is not indented, so that it can be pasted as it stands.
  const title = wrap(`${snippet.title}:`, width, INDENT).map((line) => paint("dim", line));
  return [...bullets, ...title, "", snippet.text.trimEnd()];
}
