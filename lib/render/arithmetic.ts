// An explanation's figures and steps in words, for the terminal and the portal alike.

import { type Hours, hoursFigure } from "../core/devices.js";
import { printable } from "../core/input/text.js";
import { amountOf, toDollars } from "../core/money.js";
import { counted, formatNumber, formatPercent } from "../core/words.js";
import type { BillRows } from "../domain/explain/bill-rows.js";
import type { KindExplanation, Subtotal } from "../domain/explain/explanation.js";
import type { LineTrace } from "../domain/explain/line.js";
import { type Figure, type Operator, type Step, USD, USD_PER } from "../domain/explain/steps.js";

const SIGNS: Readonly<Record<Operator, string>> = { "+": "+", "-": "−", "*": "×", "/": "÷" };
const ADDED_TO_ROWS = [
  ["Discount", "discount"],
  ["Block fee", "blockShare"],
  ["Hours to come", "comingHours"],
] as const;

export function arithmetic({ terms, result }: Step): string {
  const worked = terms.map((term, index) => (index === 0 ? figure(term) : `${SIGNS[term.op]} ${figure(term)}`));
  return [...worked, ...(terms.length > 0 ? ["="] : []), figure(result)].join(" ");
}

/** Where a line ran, and why its team pays. */
export function aboutLine(line: LineTrace): string {
  const { pod, namespace, node, instanceType, purchaseOption, resourceId, utilization } = line;
  const machine = [instanceType, purchaseOption, node && resourceId].filter(Boolean).join(", ");
  const about = [
    pod && `Pod ${namespace}/${pod}${utilization === null ? "" : `, ${formatPercent(utilization)} used`}.`,
    (node ?? resourceId) && `${node ? `Node ${node}` : resourceId}${machine && ` (${machine})`}.`,
    line.owner,
  ];
  return about.filter(Boolean).join(" ");
}

/** With its header. The first two columns are text. */
export function billTable(rows: readonly BillRows[]): string[][] {
  const added = ADDED_TO_ROWS.filter(([, field]) => rows.some((row) => amountOf(row[field]) !== 0n));
  const amounts = added.length > 0 ? ([["Row", "rowCost"], ...added] as const) : [];
  const cells = rows.map((row) => [
    row.resources > 1 ? counted(row.resources, "resource") : (row.resource ?? "(no resource)"),
    [row.lineType, row.usageType].filter(Boolean).join(" "),
    row.hours === null ? "" : number(row.hours),
    ...amounts.map(([, field]) => exactDollars(row[field])),
    exactDollars(row.cost),
  ]);
  return [["Bill rows of", "Type", "Hours", ...amounts.map(([name]) => name), "Net cost"], ...cells];
}

/** Empty for what has no hours. */
export function hoursCell(subtotal: Hours & Pick<Subtotal, "ratePerGpuHour">): string {
  const isEmpty = subtotal.ratePerGpuHour === null && !subtotal.neuronHours;
  return isEmpty ? "" : hoursFigure(subtotal, (hours) => formatNumber(hours, 4));
}

export function placeName({ cluster, pool, instanceType, detail }: KindExplanation["places"]["rows"][number]): string {
  const place = [cluster, pool].filter(Boolean).join("/");
  return [place, instanceType === pool ? null : instanceType, detail].filter(Boolean).join(", ") || "(no cluster)";
}

function figure({ value, unit }: Figure): string {
  if (unit === USD) return dollars(value);
  if (unit.startsWith(USD_PER)) return `${dollars(value)} per ${unit.slice(USD_PER.length)}`;
  const words =
    number(value) === "1" ? unit.replace(/^((?:Neuron )?\S*(?:hour|GPU|device|instance|year))s\b/, "$1") : unit;
  return `${number(value)} ${printable(words)}`.trim();
}

export function exactDollars(amount: string): string {
  return dollars(toDollars(amountOf(amount)));
}

/** With enough digits that the arithmetic comes out to the cent. */
export function dollars(value: number): string {
  const digits = Math.abs(value) < 0.001 ? 10 : 6;
  return value.toLocaleString("en-US", { style: "currency", currency: "USD", maximumFractionDigits: digits });
}

function number(value: number): string {
  return formatNumber(value, 6);
}
