import { at, groupBy, keyOf, largestFirst, total } from "../../core/collections.js";
import { formatUsd, type Money, minus, negated, shareOf, signedUsd, sumBy } from "../../core/money.js";
import { formatHours, formatPercent } from "../../core/words.js";
import { WASTE_KINDS } from "../../domain/activity/waste.js";
import { KINDS, type Kind } from "../../domain/ledger/line.js";
import { type CostsByKind, isRunning, type Statement, type TeamStatement } from "../../domain/statement/statement.js";
import { KIND_MEANINGS, KIND_NAMES } from "../kinds.js";
import type { Phrase, Table } from "../page/page.js";
import { type Column, tableOf } from "../page/table.js";
import { someOf } from "./fleet-tables.js";
import { previousMonthName } from "./frame.js";
import { movementName, roundToLine } from "./movements.js";
import { usdOrBlank } from "./words.js";

type Charged = Pick<TeamStatement, "name" | "unit" | "costCenters" | "costs" | "total" | "previousTotal">;

const OTHER = KINDS.filter((kind) => kind !== "gpu" && !WASTE_KINDS.includes(kind));
const NOT_SET = "Not set";

const costOf = (costs: CostsByKind, kinds: readonly Kind[]): Money => sumBy(kinds, (kind) => costs[kind] ?? 0n);

export function chargesTable(statement: Statement): Table {
  const kinds = (title: string, some: readonly Kind[]): Column<Charged> => ({
    title,
    cell: ({ costs }) => usdOrBlank(costOf(costs, some)),
    sum: formatUsd(costOf(statement.costs, some)),
  });
  const partial = isRunning(statement);
  const before = ({ total, previousTotal }: Pick<Charged, "total" | "previousTotal">): string => {
    if (previousTotal === null) return "";
    return partial ? formatUsd(previousTotal) : signedUsd(minus(total, previousTotal));
  };
  return tableOf<Charged>(
    [...statement.teams, ...departed(statement)],
    [
      { title: "Team", cell: ({ name }) => name },
      {
        title: "Cost center",
        holds: "text",
        cell: ({ costCenters }) => costCenters.flatMap(({ id }) => id ?? []).join(", "),
      },
      kinds(KIND_NAMES.gpu, ["gpu"]),
      kinds("Idle and unused", WASTE_KINDS),
      kinds("Other", OTHER),
      { title: "Total", holds: "main", cell: ({ total }) => formatUsd(total), sum: formatUsd(statement.total) },
      {
        title: `${partial ? "All of" : "Change on"} ${previousMonthName(statement)}`,
        cell: before,
        sum: before(statement),
      },
    ],
  );
}

/** A row without which last month's column would not add up. */
function departed({ teams, previousTotal }: Statement): Charged[] {
  const rest = minus(
    previousTotal ?? 0n,
    sumBy(teams, (team) => team.previousTotal ?? 0n),
  );
  const row = { name: "Teams with no charge this month", unit: null, costCenters: [], costs: {}, total: 0n as const };
  return rest === 0n ? [] : [{ ...row, previousTotal: rest }];
}

export function useTable(statement: Statement): Table {
  const teams = statement.teams.filter(({ gpuHours, budget }) => gpuHours > 0 || budget !== null);
  const ifHeld = (cell: (team: TeamStatement) => string) => (team: TeamStatement) =>
    team.gpuHours > 0 ? cell(team) : "";
  const usd = (of: (team: TeamStatement) => Money) => ({
    cell: ifHeld((team) => formatUsd(of(team))),
    sum: formatUsd(sumBy(teams, (team) => of(team))),
  });
  return tableOf(teams, [
    { title: "Team", cell: ({ name }) => name },
    {
      title: "GPU-hours",
      cell: ifHeld(({ gpuHours }) => formatHours(gpuHours)),
      sum: formatHours(total(teams, (team) => team.gpuHours)),
    },
    { title: "Used", cell: ifHeld(({ utilization }) => formatPercent(utilization)) },
    { title: "Charged for GPUs", holds: "main", ...usd(({ costs }) => costs.gpu ?? 0n) },
    { title: "If charged by usage", ...usd(({ usageBasedCost }) => usageBasedCost) },
    { title: "Budget", cell: ({ budget }) => (budget === null ? "" : formatUsd(budget)) },
    { title: "Total against budget", cell: againstBudget },
  ]);
}

export function againstBudget({ budget, total }: TeamStatement): Phrase {
  if (budget === null) return { text: "" };
  const over = minus(total, budget);
  return over > 0n ? { text: `${formatUsd(over)} over`, tone: "bad" } : { text: `${formatUsd(negated(over))} under` };
}

export function kindsTable(statement: Statement): Table {
  const payers = (kind: Kind): TeamStatement[] => statement.teams.filter(({ costs }) => costs[kind] !== undefined);
  const owners = (kind: Kind): string =>
    someOf(
      payers(kind).map(({ name }) => name),
      "teams",
    );
  return tableOf(
    KINDS.filter((kind) => payers(kind).length > 0),
    [
      { title: "Kind of cost", cell: (kind) => ({ text: KIND_NAMES[kind], note: KIND_MEANINGS[kind] }) },
      { title: "Borne by", holds: "text", cell: owners },
      {
        title: "Amount",
        holds: "main",
        cell: (kind) => formatUsd(statement.costs[kind] ?? 0n),
        sum: formatUsd(statement.total),
      },
    ],
  );
}

/** What each month-level rule moved, and between whom. */
export function movementsTable({ teams, costs }: Statement): Table {
  const all = teams.flatMap(({ name, movements }) =>
    movements.map((movement) => ({ team: name, movement, amount: movement.amount })),
  );
  const rules = groupBy(all, ({ movement: { rule, subject } }) =>
    keyOf(rule, ["allowance", "storage"].includes(rule) ? "" : subject),
  );
  const side = (some: typeof all, sign: bigint): string =>
    someOf([...new Set(some.filter(({ amount }) => amount * sign > 0n).map(({ team }) => team))], "teams");
  const moved = (some: typeof all): Money => {
    const isNew = some.every(({ movement }) => movement.rule === "restatement");
    return sumBy(some, ({ amount }) => (isNew || amount > 0n ? amount : 0n));
  };

  const rows = [...groupBy(rules.values(), ([{ movement }]) => movement.kind)].flatMap(([kind, ofKind]) => {
    const cents = roundToLine(ofKind.map(moved), costs[kind]);
    return ofKind.map((some, index) => ({ some, amount: at(cents, index) }));
  });
  return tableOf(
    rows,
    [
      { title: "Rule", cell: ({ some }) => movementName(some[0].movement) },
      { title: "From", holds: "text", cell: ({ some }) => side(some, -1n) },
      { title: "To", holds: "text", cell: ({ some }) => side(some, 1n) },
      {
        title: "Divided by",
        holds: "text",
        cell: ({ some }) => some.find(({ movement }) => movement.key)?.movement.key?.by ?? "",
      },
      { title: "Amount", holds: "main", cell: ({ amount }) => formatUsd(amount) },
    ],
    "Shared out by the rules, and included above",
  );
}

export function rollUps({ teams, accounts, total: whole }: Statement): Table[] {
  const rollUp = (title: string, missing: string, parts: readonly { id: string | null; total: Money }[]): Table[] => {
    if (parts.every(({ id }) => id === null)) return [];
    const groups = [...groupBy(parts, ({ id }) => id)].map(([id, some]) => ({
      id,
      amount: sumBy(some, (each) => each.total),
    }));
    return [
      tableOf(
        largestFirst(groups, ({ amount }) => amount),
        [
          { title, cell: ({ id }) => id ?? missing },
          { title: "Share", cell: ({ amount }) => formatPercent(shareOf(amount, whole)) },
          { title: "Amount", holds: "main", cell: ({ amount }) => formatUsd(amount), sum: formatUsd(whole) },
        ],
      ),
    ];
  };
  const centers = teams.flatMap(({ costCenters }) => costCenters);
  // Where each team has one cost center of its own, the table of teams has said it all.
  const centersDiffer =
    centers.length > teams.length ||
    new Set(centers.flatMap(({ id }) => id ?? [])).size < centers.filter(({ id }) => id !== null).length;
  return [
    ...rollUp(
      "Business unit",
      NOT_SET,
      teams.map(({ unit, total }) => ({ id: unit, total })),
    ),
    ...(centersDiffer ? rollUp("Cost center", NOT_SET, centers) : []),
    ...rollUp(
      "AWS account",
      "Not on this month's AWS bill",
      accounts.map(({ account, total }) => ({ id: account, total })),
    ),
  ];
}
