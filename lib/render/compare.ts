import { Document, visit } from "yaml";
import { present } from "../core/collections.js";
import { atLeastZero, formatUsd, type Money, signedUsd, sumBy, toDollars } from "../core/money.js";
import { formatMonth } from "../core/time.js";
import { listed, signedPercent } from "../core/words.js";
import type { Comparison, TeamComparison } from "../domain/advice/comparison.js";
import type { Corrections } from "../domain/advice/corrections.js";
import type { Statement } from "../domain/statement/statement.js";
import { paragraphs, wrap } from "./columns.js";
import { type TerminalStyle, tableWithTotal } from "./terminal.js";

/** @param policyName What to call the other policy. */
export function renderComparison(
  { month, findings }: Statement,
  comparison: Comparison,
  policyName: string,
  style: TerminalStyle,
): string {
  const { storedStatus, inputsChanged, policyChanges, teams } = comparison;
  const moved = sumBy(teams, ({ change }) => atLeastZero(change));
  const notes = present([
    policyChanges.length > 0
      ? `It differs from the stored policy in ${listed(policyChanges, 10)}.`
      : "It is the same as the stored policy.",
    teams.every(({ change }) => change === 0n)
      ? "No team would pay more or less."
      : `Teams that would pay more would pay ${formatUsd(moved)} more.`,
    inputsChanged &&
      "The bill, the exports or the units are not those of the stored statement, so the change is measured from the " +
        "stored policy on these inputs.",
    "Nothing was written.",
  ]);
  const reasons = teams.flatMap(({ name, changeByKind }) => {
    const parts = Object.entries(changeByKind).map(([kind, amount]) => `${kind} ${signedUsd(amount)}`);
    return parts.length > 0 ? wrap(`${name}: ${parts.join(", ")}`, style.width, "  ") : [];
  });
  const blocking = findings.filter(({ blocksClose }) => blocksClose).map(({ code }) => code);
  const warning = `Under that policy, these would block the close: ${blocking.join(", ")}.`;
  return paragraphs([
    [style.paint("bold", `${formatMonth(month)} under ${policyName}, beside the ${storedStatus} statement`)],
    teamTable(comparison, style),
    reasons.length > 0 ? [style.paint("dim", "What changes"), ...reasons] : [],
    wrap(notes.join(" "), style.width),
    blocking.length > 0 ? wrap(warning, style.width) : [],
  ]);
}

function teamTable({ teams, inputsChanged }: Comparison, style: TerminalStyle): string[] {
  const amounts = (figureOf: (column: "paid" | "baseline" | "wouldPay" | "change") => Money): string[] => [
    formatUsd(figureOf("paid")),
    ...(inputsChanged ? [formatUsd(figureOf("baseline"))] : []),
    formatUsd(figureOf("wouldPay")),
    signedUsd(figureOf("change")),
  ];
  const rows = [
    ["Team", "Paid", ...(inputsChanged ? ["On these inputs"] : []), "Would pay", "Change", ""],
    ...teams.map((team) => [team.name, ...amounts((column) => team[column]), relativeChange(team)]),
    ["Total", ...amounts((column) => sumBy(teams, (team) => team[column]))],
  ];
  return tableWithTotal(rows, style);
}

function relativeChange({ change, changeShare }: TeamComparison): string {
  if (change === 0n) return "";
  return changeShare === null ? "new" : signedPercent(changeShare);
}

/** YAML for the policy, with all else as comments. */
export function renderCorrections({ month }: Statement, { entries, unmoved }: Corrections): string {
  const document = new Document({ corrections: entries.map((each) => ({ ...each, amount: toDollars(each.amount) })) });
  visit(document, { Map: (key, node) => void Object.assign(node, { flow: typeof key === "number" }) });
  const comments = present([
    entries.length > 0
      ? `Add these to the policy's corrections to put ${formatMonth(month)} right. Nothing was written.`
      : `No cost of ${formatMonth(month)} is left to move.`,
    unmoved !== 0n &&
      `The total would differ by ${signedUsd(unmoved)}. Corrections only move cost, so that much stays as it was closed.`,
  ]);
  return (
    comments.map((line) => `# ${line}\n`).join("") + (entries.length > 0 ? document.toString({ lineWidth: 0 }) : "")
  );
}
