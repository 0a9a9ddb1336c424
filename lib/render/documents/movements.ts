import { at, groupBy } from "../../core/collections.js";
import {
  abs,
  CENT,
  formatUsd,
  fromDollars,
  type Money,
  minus,
  roundToCents,
  roundToward,
  sum,
  sumBy,
} from "../../core/money.js";
import { formatMonth } from "../../core/time.js";
import { exactNumber, formatPercent } from "../../core/words.js";
import { type Movement, SHARED_BY, type Statement, type TeamStatement } from "../../domain/statement/statement.js";
import type { Table } from "../page/page.js";
import { tableOf } from "../page/table.js";

export function movementName({ rule, subject }: Movement): string {
  const where = subject === "" ? "" : ` in ${subject}`;
  const names: Record<Movement["rule"], string> = {
    idle: `Idle GPUs${where}`,
    overhead: `Cluster fees${where}`,
    "fixed-cost": subject,
    storage: "Volumes, by their namespace's main team",
    allowance: "Free allowance",
    shared: `Shared service ${subject}`,
    restatement: rule === "restatement" ? `Restatement of ${formatMonth(subject)}` : "",
    correction: `Settled dispute: ${subject}`,
  };
  return names[rule];
}

/** The arithmetic behind each of a team's month-level amounts. */
export function sharesTable(statement: Statement, team: TeamStatement): Table {
  return tableOf(roundedMovements(team), [
    { title: "What", cell: ({ movement }) => movementName(movement) },
    { title: "How it was worked out", holds: "text", cell: ({ movement }) => workings(movement, statement) },
    { title: "Amount", holds: "main", cell: ({ amount }) => formatUsd(amount) },
  ]);
}

/** Whole cents. Where the amounts are all that a line of the statement is made of, they add up to it. */
export function roundToLine(exact: readonly Money[], line: Money = 0n): Money[] {
  return abs(minus(sum(exact), line)) < 2n * CENT ? roundToward(exact, line) : exact.map(roundToCents);
}

/** The allowances that a central budget pays become one, which names no team. */
function roundedMovements({ movements, costs }: TeamStatement): { movement: Movement; amount: Money }[] {
  return [...groupBy(movements, ({ kind }) => kind)].flatMap(([kind, some]) => {
    const merged = kind === "allowance" ? [some[0]] : some;
    const exact = kind === "allowance" ? [sumBy(some, (each) => each.amount)] : some.map((each) => each.amount);
    const amounts = roundToLine(exact, costs[kind]);
    return merged.map((movement, index) => ({ movement, amount: at(amounts, index) }));
  });
}

function workings({ rule, subject, amount, key }: Movement, { restatements }: Statement): string {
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
      return isRelief ? "Credited as agreed" : "Charged as agreed";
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
