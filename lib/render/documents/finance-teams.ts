import { largestFirst, present } from "../../core/collections.js";
import { formatUsd, type Money, minus, negated, shareOf, signedUsd, sumBy } from "../../core/money.js";
import { formatPercent } from "../../core/words.js";
import { costCenterIds, costOfKinds, totalsById } from "../../domain/activity/roll-ups.js";
import { WASTE_KINDS } from "../../domain/activity/waste.js";
import { KINDS, type Kind } from "../../domain/ledger/line.js";
import { isRunning, type Statement, type TeamStatement } from "../../domain/statement/statement.js";
import { KIND_MEANINGS, KIND_NAMES } from "../kinds.js";
import type { Phrase, Table } from "../page/page.js";
import { amountColumn, type Column, hoursColumn, tableOf, usdColumn } from "../page/table.js";
import { previousMonthName } from "./frame.js";
import { teamsInBrief, usdOrBlank } from "./words.js";

type Charged = Pick<TeamStatement, "name" | "costCenters" | "costs" | "total" | "previousTotal">;

const OTHER = KINDS.filter((kind) => kind !== "gpu" && !WASTE_KINDS.includes(kind));

export function chargesTable(statement: Statement): Table {
  const kinds = (title: string, some: readonly Kind[]): Column<Charged> => ({
    title,
    cell: ({ costs }) => usdOrBlank(costOfKinds(costs, some)),
    sum: formatUsd(costOfKinds(statement.costs, some)),
  });
  const partial = isRunning(statement);
  const before = ({ total, previousTotal }: Pick<Charged, "total" | "previousTotal">): string => {
    if (previousTotal === null) return "";
    return partial ? formatUsd(previousTotal) : signedUsd(minus(total, previousTotal));
  };
  const rows: Charged[] = [...statement.teams, ...departed(statement)];
  const beforeTitle = `${partial ? "All of" : "Change on"} ${previousMonthName(statement)}`;
  return tableOf(rows, [
    { title: "Team", cell: ({ name }) => name },
    { title: "Cost center", holds: "text", cell: (team) => costCenterIds(team).join(", ") },
    kinds(KIND_NAMES.gpu, ["gpu"]),
    kinds("Idle and unused", WASTE_KINDS),
    kinds("Other", OTHER),
    amountColumn("Total", ({ total }) => total, statement.total),
    { title: beforeTitle, cell: before, sum: before(statement) },
  ]);
}

/** One row for the teams that were charged last month and not in this one, so that last month's column adds up. */
function departed({ teams, previousTotal }: Statement): Charged[] {
  const stayed = sumBy(teams, (team) => team.previousTotal ?? 0n);
  const rest = minus(previousTotal ?? 0n, stayed);
  if (rest === 0n) return [];
  return [{ name: "Teams with no charge this month", costCenters: [], costs: {}, total: 0n, previousTotal: rest }];
}

export function utilizationTable(statement: Statement): Table {
  const teams = statement.teams.filter(({ gpuHours, budget }) => gpuHours > 0 || budget !== null);
  const ifHeld = (column: Column<TeamStatement>): Column<TeamStatement> => ({
    ...column,
    cell: (team) => (team.gpuHours > 0 ? column.cell(team) : ""),
  });
  return tableOf(teams, [
    { title: "Team", cell: ({ name }) => name },
    ifHeld(hoursColumn("GPU-hours", ({ gpuHours }) => gpuHours)),
    ifHeld({ title: "Used", cell: ({ utilization }) => formatPercent(utilization) }),
    ifHeld(usdColumn("Charged for GPUs", ({ costs }) => costs.gpu ?? 0n, "main")),
    ifHeld(usdColumn("If charged by usage", ({ usageBasedCost }) => usageBasedCost)),
    { title: "Budget", cell: ({ budget }) => (budget === null ? "" : formatUsd(budget)) },
    { title: "Total against budget", cell: againstBudget },
  ]);
}

export function againstBudget({ budget, total }: TeamStatement): Phrase {
  if (budget === null) return { text: "" };
  const over = minus(total, budget);
  return over > 0n ? { text: `${formatUsd(over)} over`, tone: "bad" } : { text: `${formatUsd(negated(over))} under` };
}

/** What a total is made of. With `teams`, it also says which of them bear each kind. */
export function kindsTable({ costs, total }: Statement | TeamStatement, teams?: readonly TeamStatement[]): Table {
  const payers = (kind: Kind): string[] =>
    teams?.flatMap((team) => (team.costs[kind] === undefined ? [] : team.name)) ?? [];
  const kinds = KINDS.filter((kind) => (teams ? payers(kind).length > 0 : costs[kind] !== undefined));
  return tableOf(kinds, [
    { title: "Kind of cost", cell: (kind) => ({ text: KIND_NAMES[kind], note: KIND_MEANINGS[kind] }) },
    { title: "Borne by", holds: "text", cell: (kind) => teamsInBrief(payers(kind)) },
    amountColumn("Amount", (kind) => costs[kind] ?? 0n, total),
  ]);
}

export function rollUps({ teams, accounts, total: whole }: Statement): Table[] {
  const rollUp = (title: string, parts: readonly { id: string | null; total: Money }[], missing = "Not set") => {
    if (parts.every(({ id }) => id === null)) return undefined;
    const rows = largestFirst(totalsById(parts), ({ total }) => total);
    return tableOf(rows, [
      { title, cell: ({ id }) => id ?? missing },
      { title: "Share", cell: ({ total }) => formatPercent(shareOf(total, whole)) },
      amountColumn("Amount", ({ total }) => total, whole),
    ]);
  };
  const byUnit = teams.map(({ unit, total }) => ({ id: unit, total }));
  const byAccount = accounts.map(({ account, total }) => ({ id: account, total }));
  const centers = teams.flatMap(({ costCenters }) => costCenters);
  // Where each team has one cost center of its own, the table of teams has said it all.
  const ids = teams.flatMap(costCenterIds);
  const centersDiffer = centers.length > teams.length || new Set(ids).size < ids.length;
  return present([
    rollUp("Business unit", byUnit),
    centersDiffer && rollUp("Cost center", centers),
    rollUp("AWS account", byAccount, "Not on this month's AWS bill"),
  ]);
}
