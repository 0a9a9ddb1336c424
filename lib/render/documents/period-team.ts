import { present } from "../../core/collections.js";
import { hasHours, hoursInWords } from "../../core/devices.js";
import { formatUsd } from "../../core/money.js";
import { formatPercent } from "../../core/words.js";
import { budgetsOf } from "../../domain/costs/budgets.js";
import { costsOf, is } from "../../domain/costs/costs.js";
import { monthsOf, periodTitle } from "../../domain/costs/period.js";
import type { PeriodTeam } from "../../domain/costs/period-statement.js";
import { monthsWithin, teamNames } from "../../domain/costs/summaries.js";
import { type Block, type Headline, mailed, type Page, section, text } from "../page/page.js";
import { amountColumn, tableOf } from "../page/table.js";
import { workloadsTable } from "./breakdowns.js";
import { changeNote, changeSection } from "./changes.js";
import { disputeSection, explainCommand } from "./disputes.js";
import { costCentersTable, kindsTable } from "./finance-teams.js";
import { modelsSection } from "./models.js";
import { sharesTable } from "./movements.js";
import { outcomesSection } from "./outcomes.js";
import { coverageNotice, isUnderWay, type PeriodView, partTitle, periodFrame } from "./period-frame.js";
import { budgetHeadline, trendSection, yearToDateSection } from "./trend.js";

/** Like a month's, it holds no other team's figures. */
export function periodTeamPage(view: PeriodView, team: PeriodTeam): Page {
  const { summaries, period, policy, statement } = view;
  const { name, total, utilization, costCenters } = team;
  const shared = periodFrame(view);
  const nameNow = teamNames(summaries);
  const months = monthsWithin(summaries, period);
  const own = months.flatMap((month) =>
    month.statement.teams.flatMap((each) => (nameNow(each.name) === name ? { ...month, team: each } : [])),
  );
  const parts = costsOf(summaries, {
    period,
    by: ["month", "deployment"],
    where: is("team", name),
    beside: "nothing",
  }).rows;
  const budget = budgetsOf(summaries, period).find((each) => each.team === name);
  const isMonth = monthsOf(period).length === 1;
  const headlines = present<Headline>([
    {
      label: isUnderWay(view) ? "Your cost so far" : "Your cost",
      text: formatUsd(total),
      note: changeNote(view, name),
    },
    hasHours(team) && {
      label: hoursInWords(team),
      text: utilization === null ? "Not measured" : `${formatPercent(utilization)} used`,
    },
    budget && budgetHeadline(view, budget.cost, budget.budget),
  ]);
  const closedAt = Math.max(...months.map((month) => month.statement.closed?.at ?? 0));
  return {
    ...shared,
    kind: "Team GPU statement",
    title: `${name}, ${periodTitle(period)}`,
    lead: present<Block>([{ type: "headlines", items: headlines }, coverageNotice(view)]),
    sections: present([
      mailed(
        section("What it is made of", [
          kindsTable(team),
          tableOf(parts, [
            { title: "Statement", cell: ({ key }) => partTitle(view, key.deployment ?? "", key.month ?? "") },
            amountColumn("Amount", ({ cost }) => cost, total),
          ]),
          costCenters.some(({ id }) => id !== null) && costCentersTable(team),
        ]),
      ),
      section(
        "Your shares and adjustments",
        isMonth
          ? own.map((each) => ({ ...sharesTable(each.statement, each.team), title: `In ${each.deployment.name}` }))
          : [],
      ),
      changeSection(view, name),
      mailed(section("Your costliest workloads", [workloadsTable(view, name)])),
      outcomesSection(view, team),
      modelsSection([team]),
      isMonth && yearToDateSection(view, name),
      isMonth && disputeSection(policy, statement.status === "closed" ? closedAt : undefined),
      trendSection(view, name),
      mailed(
        section("Check it yourself", [
          text(
            "The CSV that comes with this statement adds up to your total. For the rate and the bill rows behind any line, run:",
          ),
          ...own.map((each) => explainCommand(each.statement.month, each.team.name, each.deployment.store)),
        ]),
      ),
    ]),
  };
}
