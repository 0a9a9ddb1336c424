import { largestFirst } from "../core/collections.js";
import { printable } from "../core/input/text.js";
import { amountOf, formatUsd, sumBy } from "../core/money.js";
import { addMonths, formatMinute, formatMonth, parseTime } from "../core/time.js";
import { formatNumber } from "../core/words.js";
import { KINDS } from "../domain/ledger/line.js";
import type { Amount, CostsByKind, Movement, Statement, TeamStatement } from "../domain/statement/statement.js";
import { formatHours, formatPercent, formatRate } from "./figures.js";
import { KIND_NAMES } from "./kinds.js";

/** Plain text that is a whole statement in itself. Mail programs show it in any font, so it has no columns. */
export interface Letter {
  readonly subject: string;
  readonly body: string;
}

/** Names come from labels, in any number and length. These bounds keep a letter within SNS's 256 KB. */
const MAX_TEAMS = 250;
const MAX_ITEMS = 30;
const MAX_NAME = 64;
const MAX_SENTENCE = 400;

export function financeMessage(statement: Statement): Letter {
  const { month, total, status, pools, accounts, restatements, products, bridge, findings } = statement;
  return letter(`GPU statement, ${formatMonth(month)}: ${formatUsd(total)} (${status})`, [
    [`GPU statement for ${formatMonth(month)}`, ...standing(statement)],
    [`Total: ${formatUsd(total)}${change(statement, statement.previousTotal, month)}`],
    section("By team", teamLines(statement.teams)),
    section("By kind of cost", kindLines(statement.costs)),
    list("By account", accounts, (each) => `${each.account ?? "Not on an AWS bill"}: ${formatUsd(each.total)}`),
    list(
      "Idle GPUs by pool",
      largestFirst(pools, (pool) => amountOf(pool.idleCost)).filter((pool) => pool.idleGpuHours > 0),
      ({ cluster, pool, idleCost, idleGpuHours, capacityGpuHours }) =>
        `${name(cluster)}/${name(pool)}: ${formatUsd(idleCost)}, ${formatHours(idleGpuHours)} of ${formatHours(capacityGpuHours)} GPU-hours`,
    ),
    list("Carried from closed months", restatements, (each) => {
      return `${formatMonth(each.month)}: ${formatUsd(each.amount)} (${sentence(each.cause)})`;
    }),
    list("Unit costs", products, unitCostLine),
    section("Tie-out", tieOutLines(statement)),
    list("Invoiced for these GPUs", bridge.invoices, (each) => {
      return `${each.id === null ? "Not yet invoiced" : `Invoice ${name(each.id)}`}: ${formatUsd(each.amount)}`;
    }),
    list("On the bill, and not in this statement", bridge.leftOut, (each) => `${each.name}: ${formatUsd(each.amount)}`),
    list(
      "Findings",
      largestFirst(findings, (finding) => Number(finding.blocksClose)),
      ({ blocksClose, message, action }) =>
        `${blocksClose ? "Blocks the close: " : ""}${sentence(`${message} ${action}`)}`,
    ),
    [footer(statement)],
  ]);
}

/** Holds no other team's figures. */
export function teamMessage(statement: Statement, team: TeamStatement): Letter {
  const { month, status } = statement;
  const products = statement.products.filter((product) => product.team === team.name);
  const centers = team.costCenters.flatMap(({ id, total }) => (id === null ? [] : [{ id, total }]));
  return letter(`GPU statement, ${formatMonth(month)}: ${formatUsd(team.total)} (${status}) for ${name(team.name)}`, [
    [`GPU statement of ${name(team.name)} for ${formatMonth(month)}`, ...standing(statement)],
    [`Total: ${formatUsd(team.total)}${change(team, team.previousTotal, month)}`, ...budgetLines(team)],
    section("By kind of cost", kindLines(team.costs)),
    section("Use", useLines(team)),
    list("Shares and adjustments within the total", team.movements, movementLine),
    list("Cost center", centers, ({ id, total }) => `${name(id)}: ${formatUsd(total)}`),
    list("Unit costs", products, unitCostLine),
    [
      "For the arithmetic, down to each pod and hour:",
      `gpuledger explain --month ${month} --team ${shellWord(team.name)} --store <the deployment's StoreUrl>`,
    ],
    [footer(statement)],
  ]);
}

function standing({ status, mode, billedThrough, closed }: Statement): string[] {
  const billed = billedThrough === null ? "" : ` AWS has billed GPUs through ${minute(billedThrough)}.`;
  const forced = closed?.forcedBecause ? ` The close was forced: ${sentence(closed.forcedBecause)}` : "";
  return [
    status === "closed"
      ? `Closed: these figures will not change.${forced}`
      : `Provisional: these figures can change until the month is closed.${billed}`,
    mode === "chargeback"
      ? "Chargeback: teams are charged these amounts."
      : "Showback: for information; nobody is charged.",
  ];
}

function change({ total }: { total: Amount }, previous: Amount | null, month: string): string {
  if (previous === null) return "";
  const difference = amountOf(total) - amountOf(previous);
  const before = formatMonth(addMonths(month, -1));
  if (difference === 0n) return `, the same as in ${before}`;
  const direction = difference > 0n ? `up ${formatUsd(difference)}` : `down ${formatUsd(-difference)}`;
  return `, ${direction} from ${formatUsd(previous)} in ${before}`;
}

/** The lines add up to the total, however many teams there are. */
function teamLines(teams: readonly TeamStatement[]): string[] {
  const lines = teams.slice(0, MAX_TEAMS).map((team) => {
    const centers = team.costCenters.flatMap(({ id, total }) => {
      return id === null ? [] : [team.costCenters.length > 1 ? `${name(id)} ${formatUsd(total)}` : name(id)];
    });
    const booked = centers.length > 0 ? ` (${centers.join(", ")})` : "";
    return `${name(team.name)}${booked}: ${formatUsd(team.total)}${team.gpuHours > 0 ? `; ${held(team)}` : ""}`;
  });
  const rest = teams.slice(MAX_TEAMS);
  if (rest.length === 0) return lines;
  return [...lines, `${rest.length} smaller teams: ${formatUsd(sumBy(rest, (team) => amountOf(team.total)))}`];
}

function kindLines(costs: CostsByKind): string[] {
  return KINDS.flatMap((kind) => (costs[kind] === undefined ? [] : [`${KIND_NAMES[kind]}: ${formatUsd(costs[kind])}`]));
}

function held({ gpuHours, utilization }: TeamStatement): string {
  return `${formatHours(gpuHours)} GPU-hours, ${utilization === null ? "use not measured" : `${formatPercent(utilization)} used`}`;
}

function useLines(team: TeamStatement): string[] {
  if (team.gpuHours === 0) return [];
  const { measured, memoryUtilization, smActive } = team;
  return [
    held(team),
    ...(measured && measured < 0.995 ? [`Use was measured for ${formatPercent(measured)} of those hours`] : []),
    ...(memoryUtilization === null ? [] : [`GPU memory used: ${formatPercent(memoryUtilization)}`]),
    ...(smActive === null ? [] : [`SM activity: ${formatPercent(smActive)}`]),
  ];
}

function budgetLines({ budget, total }: TeamStatement): string[] {
  if (budget === null) return [];
  const left = amountOf(budget) - amountOf(total);
  return [
    `Budget: ${formatUsd(budget)}, ${left < 0n ? `exceeded by ${formatUsd(-left)}` : `with ${formatUsd(left)} left`}`,
  ];
}

function movementLine({ kind, subject, amount, key }: Movement): string {
  const share =
    key && key.of !== 0 ? `, which is ${formatPercent(key.share / key.of)} of ${formatUsd(amountOf(key.pot))}` : "";
  return `${KIND_NAMES[kind]} (${sentence(subject)}): ${formatUsd(amountOf(amount))}${share}`;
}

function unitCostLine({ name: product, unitCost, per, metric }: Statement["products"][number]): string {
  if (unitCost === null) return `${name(product)}: no ${name(metric)} were reported`;
  return `${name(product)}: ${formatRate(unitCost)} per ${formatNumber(per)} ${name(metric)}`;
}

function tieOutLines({ tieOut: { billed, rateCards, adjustments, costExplorer } }: Statement): string[] {
  const unlessZero = (label: string, amount: Amount): string[] =>
    amountOf(amount) === 0n ? [] : [`${label}: ${formatUsd(amount)}`];
  const parts = [
    `From the AWS bill, net and amortized: ${formatUsd(billed)}`,
    ...unlessZero("Priced by the policy", rateCards),
    ...unlessZero("Adjustments", adjustments),
  ];
  if (costExplorer === null) return [...parts, "Not compared with Cost Explorer"];
  const { ok, amount, report, explained } = costExplorer;
  return [
    ...parts,
    `Cost Explorer ${ok ? "agrees" : "does NOT agree"}: ${formatUsd(amount)} for GPU instances, against ${formatUsd(report)} in the report`,
    ...explained
      .slice(0, MAX_ITEMS)
      .map((each) => `Set aside in that comparison: ${each.name}, ${formatUsd(each.amount)}`),
  ];
}

function footer({ currency, generatedAt }: Statement): string {
  return `Amounts are in ${currency} and before tax. Worked out by gpuledger at ${minute(generatedAt)}.`;
}

function letter(subject: string, paragraphs: readonly (readonly string[])[]): Letter {
  const texts = paragraphs.filter((lines) => lines.length > 0).map((lines) => lines.map(printable).join("\n"));
  return { subject: printable(subject), body: `${texts.join("\n\n")}\n` };
}

function section(heading: string, lines: readonly string[]): string[] {
  return lines.length === 0 ? [] : [heading.toUpperCase(), ...lines.map((line) => `- ${line}`)];
}

function list<T>(heading: string, items: readonly T[], lineOf: (item: T) => string): string[] {
  const more = items.length > MAX_ITEMS ? [`and ${items.length - MAX_ITEMS} more`] : [];
  return section(heading, [...items.slice(0, MAX_ITEMS).map(lineOf), ...more]);
}

function shortened(text: string, length: number): string {
  const characters = [...text];
  return characters.length > length ? `${characters.slice(0, length - 3).join("")}...` : text;
}

function shellWord(text: string): string {
  return /^\w[\w.-]*$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
}

const name = (text: string): string => shortened(text, MAX_NAME);
const sentence = (text: string): string => shortened(text, MAX_SENTENCE);
const minute = (time: string): string => formatMinute(parseTime(time) ?? 0);
