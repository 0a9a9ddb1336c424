import { quote } from "shlex";
import { present } from "../../core/collections.js";
import { formatUsd, shareOf } from "../../core/money.js";
import { formatMonth } from "../../core/time.js";
import { formatHours, formatPercent } from "../../core/words.js";
import { costCenterIds } from "../../domain/activity/roll-ups.js";
import { byLabel } from "../../domain/activity/team-months.js";
import { isRunning, type Statement, type TeamStatement } from "../../domain/statement/statement.js";
import { type Headline, mailed, note, type Page, type Section, section, text } from "../page/page.js";
import { amountColumn, tableOf } from "../page/table.js";
import { adviceSection } from "./advice.js";
import { breakdown } from "./breakdowns.js";
import { hoursHeatMap, teamCostChart } from "./daily-charts.js";
import { againstBudget, kindsTable } from "./finance-teams.js";
import { productsSection } from "./fleet-tables.js";
import { changeNote, frame, provisionalNotice } from "./frame.js";
import type { MonthView } from "./month-view.js";
import { sharesTable } from "./movements.js";
import { rulesOf } from "./rules.js";

/** It holds no other team's figures, and names none but the shared services that this team pays for. */
export function teamPage(view: MonthView, team: TeamStatement): Page {
  const { statement } = view;
  const shared = frame(view);
  const centers = costCenterIds(team);
  const explain = `gpuledger explain --month ${statement.month} --team ${quote(team.name)} --store <store>`;
  const daily = teamCostChart(view, team.name);
  const products = statement.products.filter((product) => product.team === team.name);
  return {
    ...shared,
    kind: "Team GPU statement",
    title: `${team.name}, ${formatMonth(statement.month)}`,
    facts: present([centers.length > 0 && `Cost center ${centers.join(", ")}`, team.unit, ...shared.facts]),
    lead: present([{ type: "headlines", items: headlines(statement, team) }, provisionalNotice(statement)]),
    sections: present([
      mailed(chargeSection(statement, team)),
      section("Your shares and adjustments", [
        text("These are worked out once for the whole month, and are included in the total above."),
        sharesTable(statement, team),
      ]),
      adviceSection(view.review, team.name),
      section("Through the month", [
        daily,
        daily && team.movements.length > 0 && note("Days are shown before the shares and adjustments."),
        hoursHeatMap(view, team.name),
      ]),
      holdingsSection(view, team),
      productsSection(products, statement.month),
      section("The rules that apply to you", [{ type: "terms", items: rulesOf(view, team.name) }]),
      mailed(
        section("Check it yourself", [
          text(
            "The CSV that comes with this statement has every line of your charge, by pod and hour: its cost column adds up to your total. For the rate and the bill rows behind any line, run:",
          ),
          { type: "code", text: explain },
        ]),
      ),
    ]),
  };
}

function headlines(statement: Statement, team: TeamStatement): Headline[] {
  const { total, gpuHours, utilization, usageBasedCost, budget, costs } = team;
  const noun = statement.mode === "chargeback" ? "Your charge" : "Your cost";
  const spent = budget === null ? null : shareOf(total, budget);
  return present<Headline>([
    {
      label: isRunning(statement) ? `${noun} so far` : noun,
      text: formatUsd(total),
      note: changeNote(statement, team),
    },
    gpuHours > 0 && {
      label: `${formatHours(gpuHours)} GPU-hours`,
      text: utilization === null ? "Not measured" : `${formatPercent(utilization)} used`,
      note: signals(team),
    },
    gpuHours > 0 && {
      label: "If charged by usage",
      text: formatUsd(usageBasedCost),
      note: `against ${formatUsd(costs.gpu ?? 0n)} for the GPUs held`,
    },
    budget !== null && {
      label: "Budget",
      ...againstBudget(team),
      note: `${spent === null ? "" : `${formatPercent(spent)} of `}${formatUsd(budget)}`,
    },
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
  const { costs, total, costCenters } = team;
  const paysNoIdle = costs.idle === undefined && all.idle !== undefined && team.name !== platform;
  return section("What it is made of", [
    kindsTable(team),
    paysNoIdle && note("You pay no share of idle GPUs this month."),
    costCenters.length > 1 &&
      tableOf(costCenters, [
        { title: "Cost center", cell: ({ id }) => id ?? "Not set" },
        amountColumn("Amount", (center) => center.total, total),
      ]),
  ]);
}

function holdingsSection({ activity, policy }: MonthView, team: TeamStatement): Section | undefined {
  const month = activity.get(team.name);
  if (!month) return undefined;
  const charge = team.costs.gpu ?? 0n;
  const labels = policy.labels
    .map((label) => ({ label, values: byLabel(month, label) }))
    .filter(({ values }) => values.some(({ name }) => name !== ""));
  return section("The GPUs that you held", [
    breakdown("Workload", month.workloads.values(), charge),
    breakdown("Namespace", month.namespaces.values(), charge),
    ...labels.map(({ label, values }) => breakdown(`Label: ${label}`, values, charge)),
    breakdown("Pool", month.pools.values(), charge, { withRate: true }),
    note(
      "Used is the share of the time that a card was busy. GPU memory is the hourly peak, as a share of the card's. SM activity is how much of the card's compute was at work. All are means over the hours that have a reading.",
    ),
  ]);
}
