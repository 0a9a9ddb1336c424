import { amountOf, formatCents, formatUsd, sumBy } from "../core/money.js";
import { formatMonth } from "../core/time.js";
import type { Comparison, TeamComparison } from "../domain/advice/comparison.js";
import { listed } from "../domain/advice/words.js";
import type { Amount, Statement } from "../domain/statement/statement.js";
import { wrap } from "./columns.js";
import { type TerminalStyle, table } from "./terminal.js";

/** @param policyName What to call the other policy. */
export function renderComparison(
  { month, findings, comparison }: Statement & { readonly comparison: Comparison },
  policyName: string,
  style: TerminalStyle,
): string {
  const { storedStatus, inputsChanged, policyChanges, teams } = comparison;
  const moved = sumBy(teams, ({ change }) => (amountOf(change) > 0n ? amountOf(change) : 0n));
  const notes = [
    policyChanges.length > 0
      ? `It differs from the stored policy in ${listed(policyChanges, 10)}.`
      : "It is the same as the stored policy.",
    teams.every(({ change }) => change === "0.00")
      ? "No team would pay more or less."
      : `Teams that would pay more would pay ${formatUsd(moved)} more.`,
    inputsChanged &&
      "The bill, the exports or the units are not those of the stored statement, so the change is measured from the " +
        "stored policy on these inputs.",
    "Nothing was written.",
  ].filter((note) => note !== false);
  const reasons = teams.flatMap(({ name, changeByKind }) => {
    const parts = Object.entries(changeByKind).map(([kind, amount]) => `${kind} ${signed(amount)}`);
    return parts.length > 0 ? wrap(`${name}: ${parts.join(", ")}`, style.width, "  ") : [];
  });
  const blocking = findings.filter(({ blocksClose }) => blocksClose).map(({ code }) => code);
  return [
    [style.paint("bold", `${formatMonth(month)} under ${policyName}, beside the ${storedStatus} statement`)],
    teamTable(comparison, style),
    reasons.length > 0 ? [style.paint("dim", "What changes"), ...reasons] : [],
    wrap(notes.join(" "), style.width),
    blocking.length > 0
      ? wrap(`Under that policy, these would block the close: ${blocking.join(", ")}.`, style.width)
      : [],
  ]
    .filter((lines) => lines.length > 0)
    .map((lines) => lines.join("\n"))
    .join("\n\n");
}

function teamTable({ teams, inputsChanged }: Comparison, style: TerminalStyle): string[] {
  const amounts = (figureOf: (column: "paid" | "baseline" | "wouldPay" | "change") => Amount): string[] => [
    formatUsd(figureOf("paid")),
    ...(inputsChanged ? [formatUsd(figureOf("baseline"))] : []),
    formatUsd(figureOf("wouldPay")),
    signed(figureOf("change")),
  ];
  const lines = table(
    [
      ["Team", "Paid", ...(inputsChanged ? ["On these inputs"] : []), "Would pay", "Change", ""],
      ...teams.map((team) => [team.name, ...amounts((column) => team[column]), shareOf(team)]),
      ["Total", ...amounts((column) => formatCents(sumBy(teams, (team) => amountOf(team[column]))))],
    ],
    style,
  );
  return lines.map((line, index) => (index === lines.length - 1 ? style.paint("bold", line) : line));
}

function signed(amount: Amount): string {
  return `${amountOf(amount) > 0n ? "+" : ""}${formatUsd(amount)}`;
}

function shareOf({ change, changeShare }: TeamComparison): string {
  if (change === "0.00") return "";
  return changeShare === null ? "new" : `${changeShare > 0 ? "+" : ""}${(changeShare * 100).toFixed(1)}%`;
}
