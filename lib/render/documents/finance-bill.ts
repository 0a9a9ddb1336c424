import { present } from "../../core/collections.js";
import { formatUsd, type Money, signedUsd } from "../../core/money.js";
import { formatMonth } from "../../core/time.js";
import { capitalized } from "../../core/words.js";
import type { NamedAmount, Statement } from "../../domain/statement/statement.js";
import { type Headline, note, type Section, section, type Table, text } from "../page/page.js";
import { titledTable } from "../page/table.js";

type Row = Table["rows"][number];

const row = (name: string, amount: string): Row => ({ cells: [{ text: name }, { text: amount }] });
const item = ({ name, amount }: NamedAmount): Row => row(name, formatUsd(amount));
const step = ({ name, amount }: NamedAmount): Row => row(name, signedUsd(amount));
const level = (name: string, amount: Money): Row => ({ ...item({ name, amount }), isSum: true });

function amounts(heading: string, rows: readonly (Row | false)[]): Table {
  const columns = [
    { title: heading, holds: "text" },
    { title: "Amount", holds: "figure" },
  ] as const;
  return { type: "table", columns, rows: present(rows) };
}

/** A fleet that rate cards alone price has no bill to tie to. */
function hasBill({ bridge, tieOut }: Statement): boolean {
  return [bridge.list, bridge.invoiced, tieOut.billed].some((amount) => amount !== 0n);
}

export function tieOutHeadline(statement: Statement): Headline {
  const { costExplorer, billed } = statement.tieOut;
  const label = "Tie-out";
  if (!hasBill(statement)) return { label, text: "No AWS bill", note: "All cost is priced by the policy" };
  if (costExplorer?.ok === false) {
    const note = `Cost Explorer differs by ${formatUsd(costExplorer.difference)}`;
    return { label, tone: "bad", text: "Does not agree", note };
  }
  if (statement.findings.some(({ code }) => code === "unpriced-hours" || code === "unbilled-node")) {
    const note = `${formatUsd(billed)} ties to the bill, but some GPU-hours have no price`;
    return { label, tone: "warning", text: "See findings", note };
  }
  const checked = costExplorer ? "and with Cost Explorer" : "(Cost Explorer not checked)";
  return { label, tone: "good", text: "Agrees", note: `with the AWS bill ${checked}` };
}

export function bridgeSection(statement: Statement): Section | undefined {
  if (!hasBill(statement)) return undefined;
  const { list, toInvoiced, invoiced, invoices, toTotal, leftOut } = statement.bridge;
  const isInvoiced = invoices.every(({ id }) => id !== null);
  const invoiceRows = invoices.map(({ id, amount }) =>
    item({ name: id === null ? "Not yet invoiced" : `Invoice ${id}`, amount }),
  );
  return section("From list price to the invoice, and to this statement", [
    text(
      "An invoice shows commitments and Capacity Blocks when they are paid for. This statement shows them as they are used.",
    ),
    amounts("Step", [
      level("At AWS list prices", list),
      ...toInvoiced.map(step),
      level(`${isInvoiced ? "Invoiced by AWS" : "Billed by AWS so far"} (unblended)`, invoiced),
      ...toTotal.map(step),
      level("Allocated in this statement", statement.total),
    ]),
    amounts("The GPU part of each invoice", [...invoiceRows, invoices.length > 1 && level("Total", invoiced)]),
    amounts("On the bill, and left out of this statement", leftOut.map(item)),
    leftOut.length === 0 &&
      note(
        "Tax, unused Compute and SageMaker Savings Plans, and any accelerators that the policy does not include would be left out of this statement. This bill has none.",
      ),
  ]);
}

export function tieOutSection(statement: Statement): Section | undefined {
  const { billed, rateCards, adjustments, costExplorer } = statement.tieOut;
  const sources = [
    { name: "AWS Cost and Usage Report, net and amortized", amount: billed },
    { name: "Rate cards and fixed costs in the policy", amount: rateCards },
    { name: "Restatements of closed months", amount: adjustments },
  ].filter(({ amount }) => amount !== 0n);
  return section("Tie-out", [
    amounts("Source", [...sources.map(item), level("Allocated to teams", statement.total)]),
    costExplorer &&
      amounts(`GPU instance hours${statement.costs.hosted ? " and tokens" : ""}, checked against Cost Explorer`, [
        item({ name: "In the Cost and Usage Report", amount: costExplorer.report }),
        item({ name: "In Cost Explorer", amount: costExplorer.amount }),
        level(
          `Difference, ${costExplorer.ok ? "within" : "OUTSIDE"} the tolerance of $1 or 0.1%`,
          costExplorer.difference,
        ),
      ]),
    costExplorer && amounts("In Cost Explorer, and set aside for that check", costExplorer.explained.map(item)),
    !costExplorer && hasBill(statement) && note("This month has not been checked against Cost Explorer."),
    titledTable("Restatements", statement.restatements, [
      { title: "Closed month", cell: ({ month }) => formatMonth(month) },
      { title: "Cause", holds: "text", cell: ({ cause }) => capitalized(cause) },
      { title: "Carried here", holds: "main", cell: ({ amount }) => signedUsd(amount) },
    ]),
  ]);
}
