import { present } from "../../core/collections.js";
import { hasHours, hoursInWords } from "../../core/devices.js";
import { formatUsd } from "../../core/money.js";
import { formatMonth } from "../../core/time.js";
import { formatPercent } from "../../core/words.js";
import { poolTitle } from "../../domain/activity/pool-months.js";
import { costCenterIds } from "../../domain/activity/roll-ups.js";
import type { Dimension } from "../../domain/costs/dimensions.js";
import { isRunning, type Statement, type TeamStatement } from "../../domain/statement/statement.js";
import { type Headline, mailed, note, type Page, type Section, section, type Table, text } from "../page/page.js";
import { adviceSection } from "./advice.js";
import { breakdown, workloadsTable } from "./breakdowns.js";
import { changeNote, changeSection } from "./changes.js";
import { heldBy } from "./cost-view.js";
import { hoursHeatMap, teamCostChart } from "./daily-charts.js";
import { disputeSection, explainCommand } from "./disputes.js";
import { costCentersTable, kindsTable } from "./finance-teams.js";
import { productsSection } from "./fleet-tables.js";
import { frame, provisionalNotice } from "./frame.js";
import { modelsSection } from "./models.js";
import type { MonthView } from "./month-view.js";
import { sharesTable } from "./movements.js";
import { outcomesSection } from "./outcomes.js";
import { rulesOf } from "./rules.js";
import { budgetHeadline, trendSection, yearToDateSection } from "./trend.js";

/** It holds no other team's figures, and names none but the shared services that this team pays for. */
export function teamPage(view: MonthView, team: TeamStatement): Page {
  const { statement } = view;
  const shared = frame(view);
  const centers = costCenterIds(team);
  const daily = teamCostChart(view, team.name);
  const products = statement.products.filter((product) => product.team === team.name);
  return {
    ...shared,
    kind: "Team GPU statement",
    title: `${team.name}, ${formatMonth(statement.month)}`,
    facts: present([centers.length > 0 && `Cost center ${centers.join(", ")}`, team.unit, ...shared.facts]),
    lead: present([{ type: "headlines", items: headlines(view, team) }, provisionalNotice(statement)]),
    sections: present([
      mailed(chargeSection(statement, team)),
      section("Your shares and adjustments", [
        text("These are worked out once for the whole month, and are included in the total above."),
        sharesTable(statement, team),
      ]),
      changeSection(view, team.name),
      mailed(section("Your costliest workloads", [workloadsTable(view, team.name)])),
      outcomesSection(view, team),
      yearToDateSection(view, team.name),
      disputeSection(view.policy, statement.closed?.at),
      adviceSection(view, team.name),
      trendSection(view, team.name),
      section("Through the month", [
        daily,
        daily &&
          team.movements.length > 0 &&
          note("Shares are shown on the days when their cost arose. Adjustments are not shown."),
        hoursHeatMap(view, team.name),
      ]),
      holdingsSection(view, team),
      modelsSection([team]),
      productsSection(products, statement.month),
      section("The rules that apply to you", [{ type: "terms", items: rulesOf(view, team.name) }]),
      mailed(
        section("Check it yourself", [
          text(
            "The CSV that comes with this statement has every line of your charge, by pod and hour: its cost column adds up to your total. For the rate and the bill rows behind any line, run:",
          ),
          explainCommand(statement.month, team.name, view.store),
        ]),
      ),
    ]),
  };
}

function headlines(view: MonthView, team: TeamStatement): Headline[] {
  const { statement } = view;
  const { total, utilization, usageBasedCost, budget, costs } = team;
  const noun = statement.mode === "chargeback" ? "Your charge" : "Your cost";
  return present<Headline>([
    {
      label: isRunning(statement) ? `${noun} so far` : noun,
      text: formatUsd(total),
      note: changeNote(view, team.name),
    },
    hasHours(team) && {
      label: hoursInWords(team),
      text: utilization === null ? "Not measured" : `${formatPercent(utilization)} used`,
      note: signals(team),
    },
    hasHours(team) && {
      label: "If charged by usage",
      text: formatUsd(usageBasedCost),
      note: `against ${formatUsd(costs.gpu ?? 0n)} for the GPUs held`,
    },
    budget !== null && budgetHeadline(view, total, budget),
  ]);
}

function signals({ utilization, measured, memoryUtilization, smActive }: TeamStatement): string {
  if (utilization === null) return "No utilization was reported";
  return present([
    memoryUtilization !== null && `GPU memory ${formatPercent(memoryUtilization)}`,
    smActive !== null && `SM activity ${formatPercent(smActive)}`,
    measured !== null && measured < 0.995 && `${formatPercent(measured)} of hours measured`,
  ])
    .map((signal) => signal.replaceAll(" ", "\u00a0"))
    .join(", ");
}

function chargeSection({ platform, costs: all }: Statement, team: TeamStatement): Section | undefined {
  const { costs, costCenters } = team;
  const paysNoIdle = costs.idle === undefined && all.idle !== undefined && team.name !== platform;
  return section("What it is made of", [
    kindsTable(team),
    paysNoIdle && note("You pay no share of idle GPUs this month."),
    costCenters.length > 1 && costCentersTable(team),
  ]);
}

function holdingsSection(view: MonthView, { name: team }: TeamStatement): Section | undefined {
  const whereSet = (heading: string, dimension: Dimension): Table | false => {
    const rows = heldBy(view, [dimension], team);
    const isSet = rows.some(({ key }) => key[dimension] !== null);
    return isSet && breakdown(heading, rows, (key) => ({ text: key[dimension] ?? "(not set)" }));
  };
  return section("The GPUs that you held", [
    breakdown("Namespace", heldBy(view, ["cluster", "namespace"], team), ({ cluster, namespace }) => ({
      text: namespace ?? "(not set)",
      note: cluster ?? "",
    })),
    whereSet("User", "user"),
    whereSet("Queue", "queue"),
    ...view.policy.labels.map((label) => whereSet(`Label: ${label}`, `label:${label}`)),
    breakdown(
      "Pool",
      heldBy(view, ["cluster", "pool"], team),
      ({ cluster, pool }) => ({ text: poolTitle({ cluster: cluster ?? "", pool }) }),
      { withRate: true },
    ),
    note(
      "Used is the share of the time that a card was busy. GPU memory is the hourly peak, as a share of the card's. SM activity is how much of the card's compute was at work. All are means over the hours that have a reading.",
    ),
  ]);
}
