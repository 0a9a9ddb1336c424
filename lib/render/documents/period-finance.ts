import { present } from "../../core/collections.js";
import { formatUsd } from "../../core/money.js";
import { formatMonth } from "../../core/time.js";
import { capitalized } from "../../core/words.js";
import { budgetsOf } from "../../domain/costs/budgets.js";
import { monthsOf, periodTitle } from "../../domain/costs/period.js";
import { monthsWithin } from "../../domain/costs/summaries.js";
import { type Block, type Callout, mailed, type Page, section } from "../page/page.js";
import { amountColumn, tableOf, titledTable } from "../page/table.js";
import { changeNote, changeSection } from "./changes.js";
import { tieOutHeadline } from "./finance-bill.js";
import { chargesTable, kindsTable, rollUps } from "./finance-teams.js";
import { wasteHeadline } from "./fleet-tables.js";
import { statusBadge } from "./frame.js";
import { journalSection } from "./journal.js";
import { modelsSection } from "./models.js";
import { outcomesSection } from "./outcomes.js";
import {
  coverageNotice,
  findingsSections,
  isUnderWay,
  type PeriodView,
  partTitle,
  periodFrame,
} from "./period-frame.js";
import { budgetBlocks, trendSection, yearToDateSection } from "./trend.js";

export function periodFinancePage(view: PeriodView): Page {
  const { statement, summaries, period } = view;
  const months = monthsWithin(summaries, period);
  const isMonth = monthsOf(period).length === 1;
  const total = {
    label: isUnderWay(view) ? "Total so far" : "Total",
    text: formatUsd(statement.total),
    note: changeNote(view),
  };
  const forced = months.flatMap(({ statement: { month, closed }, deployment }) =>
    closed?.forcedBecause ? `${partTitle(view, deployment.name, month)}: ${closed.forcedBecause}` : [],
  );
  const notes: Callout = { type: "callout", tone: "warning", title: "The journal", lines: view.journalNotes };
  return {
    ...periodFrame(view),
    kind: summaries.length > 1 ? "Consolidated GPU cost statement" : "GPU cost statement",
    title: periodTitle(period),
    lead: present<Block>([
      { type: "headlines", items: [total, wasteHeadline(statement)] },
      coverageNotice(view),
      forced.length > 0 && { type: "callout", tone: "bad", title: "Closed by force", lines: forced },
      view.journalNotes.length > 0 && notes,
    ]),
    sections: present([
      mailed(section("Charges by team", [chargesTable(view, statement)])),
      mailed(
        section("The statements that it adds up", [
          tableOf(months, [
            {
              title: "Statement",
              cell: ({ deployment, statement }) => partTitle(view, deployment.name, statement.month),
            },
            { title: "Status", holds: "text", cell: ({ statement }) => statusBadge(statement) },
            { title: "Closed by", holds: "text", cell: ({ statement }) => statement.closed?.by ?? "" },
            { title: "Tie-out", holds: "text", cell: ({ statement }) => tieOutHeadline(statement) },
            amountColumn("Total", (each) => each.statement.total, statement.total),
          ]),
        ]),
      ),
      changeSection(view),
      isMonth ? yearToDateSection(view) : undefined,
      mailed(section("Against budget", budgetBlocks(view, budgetsOf(summaries, period)))),
      trendSection(view),
      section("What the total is made of", [kindsTable(statement, statement.teams), restatementsTable(view)]),
      outcomesSection(view, statement),
      modelsSection(statement.teams),
      section("Roll-ups", rollUps(statement)),
      journalSection(view.journal),
      ...(isMonth ? findingsSections(view, "finance") : []),
    ]),
  };
}

function restatementsTable(view: PeriodView): Block {
  const all = monthsWithin(view.summaries, view.period).flatMap(({ statement, deployment }) =>
    statement.restatements.map((each) => ({ ...each, carriedIn: partTitle(view, deployment.name, statement.month) })),
  );
  return titledTable("Restatements, which count in the month that carried them", all, [
    { title: "Closed month", cell: ({ month, cause }) => ({ text: formatMonth(month), note: capitalized(cause) }) },
    { title: "Carried in", holds: "text", cell: ({ carriedIn }) => carriedIn },
    amountColumn("Amount", ({ amount }) => amount),
  ]);
}
