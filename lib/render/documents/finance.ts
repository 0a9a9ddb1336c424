import { present } from "../../core/collections.js";
import { formatUsd } from "../../core/money.js";
import { formatMonth } from "../../core/time.js";
import { counted } from "../../core/words.js";
import { isRunning } from "../../domain/statement/statement.js";
import { type Block, mailed, note, type Page, section } from "../page/page.js";
import { forecastSentence } from "./advice.js";
import { changeNote, changeSection } from "./changes.js";
import { costByTeamChart, teamsHeatMap } from "./daily-charts.js";
import { bridgeSection, tieOutHeadline, tieOutSection } from "./finance-bill.js";
import { chargesTable, kindsTable, rollUps, utilizationTable } from "./finance-teams.js";
import { firstLookSection } from "./first-look.js";
import {
  ownedSection,
  poolsTable,
  productsSection,
  ratesTable,
  utilizationHeadline,
  wasteHeadline,
} from "./fleet-tables.js";
import { findingsSection, frame, pendingHours, provisionalNotice } from "./frame.js";
import { journalSection } from "./journal.js";
import { modelsSection } from "./models.js";
import type { MonthView } from "./month-view.js";
import { movementsTable } from "./movements.js";
import { outcomesSection } from "./outcomes.js";
import { rulesOf } from "./rules.js";
import { trendSection, yearToDateSection } from "./trend.js";

export function financePage(view: MonthView): Page {
  const { statement } = view;
  const total = {
    label: isRunning(statement) ? "Total so far" : "Total",
    text: formatUsd(statement.total),
    note: changeNote(view),
  };
  const daily = costByTeamChart(view);
  const findings = findingsSection(statement, "finance");
  const blockers = statement.findings.filter(({ blocksClose }) => blocksClose).length;
  const headlines = [total, tieOutHeadline(statement), wasteHeadline(statement), utilizationHeadline(view)];
  const forced = statement.closed?.forcedBecause;
  return {
    ...frame(view),
    kind: "GPU cost statement",
    title: formatMonth(statement.month),
    lead: present<Block>([
      { type: "headlines", items: headlines },
      provisionalNotice(statement, [
        pendingHours(statement),
        forecastSentence(view.review),
        blockers > 0 && `${counted(blockers, "finding")} below must be settled before it can close.`,
      ]),
      !!forced && {
        type: "callout",
        tone: "bad",
        title: "The close was forced",
        lines: [`The reason given: ${forced}`],
      },
    ]),
    sections: present([
      mailed(firstLookSection(view)),
      mailed(
        section("Charges by team", [
          chargesTable(view, statement),
          daily,
          daily && note("Days are shown as the cost arose, without credits and adjustments."),
        ]),
      ),
      blockers > 0 && findings,
      changeSection(view),
      yearToDateSection(view),
      trendSection(view),
      section("What the total is made of", [kindsTable(statement, statement.teams), movementsTable(statement)]),
      section("Roll-ups", rollUps(statement)),
      bridgeSection(statement),
      tieOutSection(statement),
      journalSection(view.journal),
      blockers === 0 && findings,
      outcomesSection(view, statement),
      section("Use beside the charge", [
        utilizationTable(statement),
        note(
          "By usage, each pool's hourly cost is divided by card time × utilization. Holdings with no reading keep their cost.",
        ),
        teamsHeatMap(view),
      ]),
      section("Pools and rates", [
        poolsTable(view),
        ratesTable(view),
        note("Pools count only the hours in which their cluster was observed."),
      ]),
      ownedSection(statement),
      modelsSection(statement.teams),
      productsSection(statement.products, statement.month),
      section("The rules behind these figures", [{ type: "terms", items: rulesOf(view) }]),
    ]),
  };
}
