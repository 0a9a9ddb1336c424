import { largestFirst, present, ratio } from "../../core/collections.js";
import { allHours, type Hours, hoursFigure, hoursInWords, sumHours } from "../../core/devices.js";
import { CENT, formatUsd } from "../../core/money.js";
import { formatMonth } from "../../core/time.js";
import { formatPercent } from "../../core/words.js";
import type { PoolMonth } from "../../domain/activity/pool-months.js";
import { unusedCost } from "../../domain/activity/waste.js";
import { poolHours } from "../../domain/statement/pools.js";
import type { PoolPart } from "../../domain/statement/statement.js";
import { type Block, type Headline, mailed, note, type Page, type Section, section, text } from "../page/page.js";
import { amountColumn, tableOf } from "../page/table.js";
import { adviceSection, forecastSentence, outlookSection, purposeSection } from "./advice.js";
import { utilizationColumns, workloadName } from "./breakdowns.js";
import { heldBy } from "./cost-view.js";
import { idleByPoolChart, idleHeatMap, teamsHeatMap } from "./daily-charts.js";
import { ownedSection, poolsTable, ratesTable, utilizationHeadline, wasteHeadline } from "./fleet-tables.js";
import { findingsSection, frame, pendingHours, provisionalNotice } from "./frame.js";
import type { MonthView } from "./month-view.js";
import { outcomesSection } from "./outcomes.js";
import { date } from "./words.js";

const LEAST_USED = 10;

/** For the owner of the clusters: where capacity stood idle, and what to do about it. */
export function platformPage(view: MonthView): Page {
  const { statement, pools, review } = view;
  return {
    ...frame(view),
    kind: "GPU platform report",
    title: formatMonth(statement.month),
    lead: present([
      { type: "headlines", items: headlines(view) },
      provisionalNotice(statement, [pendingHours(statement), forecastSentence(review)]),
    ]),
    sections: present([
      mailed(section("Idle GPUs by pool", [poolsTable(view)])),
      adviceSection(view),
      section("Idle GPUs by day", [
        idleByPoolChart(view),
        idleHeatMap(view),
        ...pools.map(poolDays),
        note("idle.csv has the GPU-hours and the cost of every pool and day."),
      ]),
      leastUsedSection(view),
      outcomesSection(view, statement),
      purposeSection(review),
      outlookSection(review, statement),
      section("What the capacity cost", [ratesTable(view)]),
      ownedSection(statement),
      statement.findings.length > 0 && findingsSection(statement, "platform"),
    ]),
  };
}

function headlines(view: MonthView): Headline[] {
  const { pools, ownerCoverage } = view.statement;
  const sumOf = (part: PoolPart): Hours => sumHours(pools.map((pool) => poolHours(pool, part)));
  const [idle, capacity] = [sumOf("idle"), sumOf("capacity")];
  return [
    wasteHeadline(view.statement),
    {
      label: "Capacity idle",
      text: formatPercent(ratio(allHours(idle), allHours(capacity))),
      note: `${hoursFigure(idle)} of ${hoursInWords(capacity)} observed`,
    },
    utilizationHeadline(view),
    { label: "Owner coverage", text: formatPercent(ownerCoverage), note: "of held GPU-hours have a named team" },
  ];
}

function poolDays({ name, pool, days }: PoolMonth): Block {
  const table = tableOf(days, [
    { title: "Day", cell: ({ day }) => date(day) },
    {
      title: "GPU-hours",
      cell: ({ hours }) => hoursFigure(hours.capacity),
      sum: hoursFigure(poolHours(pool, "capacity")),
    },
    {
      title: "Idle GPU-hours",
      cell: ({ hours }) => hoursFigure(hours.idle),
      sum: hoursFigure(poolHours(pool, "idle")),
    },
    { title: "Share idle", cell: ({ idleShare }) => formatPercent(idleShare), sum: formatPercent(pool.idleShare) },
    amountColumn("Idle cost", ({ idleCost }) => idleCost, pool.idleCost),
  ]);
  return { type: "folded", title: `${name}, day by day`, table };
}

function leastUsedSection(view: MonthView): Section | undefined {
  const held = heldBy(view, ["team", "cluster", "namespace", "workload"]).map((row) => ({
    ...row,
    unused: unusedCost(row),
  }));
  const worst = largestFirst(
    held.filter(({ unused }) => unused >= CENT),
    ({ unused }) => unused,
  ).slice(0, LEAST_USED);
  return section("Held and not used", [
    worst.length > 0 &&
      text(
        "The workloads whose GPUs cost most while they were not busy. Their teams pay for this time: it is not part of idle.",
      ),
    tableOf(worst, [
      { title: "Workload", cell: ({ key }) => workloadName(key) },
      { title: "Team", holds: "text", cell: ({ key }) => key.team ?? "" },
      ...utilizationColumns(worst).map((column) => ({ ...column, sum: undefined })),
      { title: "Cost", cell: ({ cost }) => formatUsd(cost) },
      amountColumn("Not used", ({ unused }) => unused),
    ]),
    teamsHeatMap(view),
  ]);
}
