import { formatUsd, fromDollars, type Money, negated } from "../../core/money.js";
import { formatMonth } from "../../core/time.js";
import { exactNumber, formatPercent } from "../../core/words.js";
import { movedByRule, roundedMovements } from "../../domain/activity/roll-ups.js";
import { type Movement, SHARED_BY, type Statement, type TeamStatement } from "../../domain/statement/statement.js";
import type { Table } from "../page/page.js";
import { amountColumn, tableOf, titledTable } from "../page/table.js";
import { teamsInBrief } from "./words.js";

const NAMES: Readonly<Record<Movement["rule"], (subject: string) => string>> = {
  idle: (cluster) => `Idle GPUs${cluster && ` in ${cluster}`}`,
  overhead: (cluster) => `Cluster fees${cluster && ` in ${cluster}`}`,
  "fixed-cost": (name) => name,
  storage: () => "Volumes, by their namespace's main team",
  allowance: () => "Free allowance",
  shared: (team) => `Shared service ${team}`,
  restatement: (month) => `Restatement of ${formatMonth(month)}`,
  correction: (reason) => `Settled dispute: ${reason}`,
};

/** What each month-level rule moved, and between whom. */
export function movementsTable(statement: Statement): Table {
  const side = (movements: readonly { team: string; amount: Money }[], sign: bigint): string =>
    teamsInBrief([...new Set(movements.filter(({ amount }) => amount * sign > 0n).map(({ team }) => team))]);
  return titledTable("Shared out by the rules, and included above", movedByRule(statement), [
    { title: "Rule", cell: ([[{ rule, subject }]]) => NAMES[rule](subject) },
    { title: "From", holds: "text", cell: ([movements]) => side(movements, -1n) },
    { title: "To", holds: "text", cell: ([movements]) => side(movements, 1n) },
    { title: "Divided by", holds: "text", cell: ([movements]) => movements.find(({ key }) => key)?.key?.by ?? "" },
    amountColumn("Amount", ([, amount]) => amount),
  ]);
}

/** The arithmetic behind each of a team's month-level amounts. */
export function sharesTable(statement: Statement, team: TeamStatement): Table {
  const rows = roundedMovements(team).flatMap(([movement, amount]) => {
    const row = { what: NAMES[movement.rule](movement.subject), how: workings(movement, statement), amount };
    // What a team passes on is netted within its kind, so without its debit the credit would look like a refund.
    const isPassedOn = amount < 0n && !movement.key && ["idle", "overhead", "storage"].includes(movement.rule);
    return isPassedOn ? [{ ...row, how: "Booked to you as it arose", amount: negated(amount) }, row] : [row];
  });
  return tableOf(rows, [
    { title: "What", cell: ({ what }) => what },
    { title: "How it was worked out", holds: "text", cell: ({ how }) => how },
    amountColumn("Amount", ({ amount }) => amount),
  ]);
}

function workings({ rule, subject, amount, key, costCenter }: Movement, { restatements }: Statement): string {
  if (key) return shareInWords(key);
  const isRelief = amount < 0n;
  switch (rule) {
    case "allowance":
      return isRelief ? `${subject}, paid by the central budget` : "The free GPU-hours that teams took";
    case "storage":
      return `Volumes in ${subject} follow the team that held most GPUs there`;
    case "restatement":
      return `After that month closed, ${restatements.find(({ month }) => month === subject)?.cause ?? "its inputs changed"}`;
    case "correction":
      return `${isRelief ? "Credited" : "Charged"}${costCenter ? ` to ${costCenter}` : ""} as agreed`;
    case "fixed-cost":
      return "No team held GPUs to share it by";
    default:
      return "Passed on to the teams that share it";
  }
}

function shareInWords({ pot, by, share, of }: NonNullable<Movement["key"]>): string {
  const portion = `${formatPercent(share / of, 2)} of ${formatUsd(pot)}`;
  if (by === SHARED_BY.equalParts) return `${portion}: one of ${exactNumber(of)} equal parts`;
  if (by === SHARED_BY.weight) return `${portion}: your weight is ${exactNumber(share)} of ${exactNumber(of)}`;
  if (by !== SHARED_BY.gpuCost) return `${portion}: you used ${exactNumber(share)} of ${exactNumber(of)} ${by}`;
  return `${portion}: your GPUs cost ${formatUsd(fromDollars(share))}, of ${formatUsd(fromDollars(of))} for all who share it`;
}
