import { largestFirst, present, ratio, total } from "../../core/collections.js";
import { formatUsd, fromDollars, toDollars } from "../../core/money.js";
import { formatMonth } from "../../core/time.js";
import { formatHours, formatPercent } from "../../core/words.js";
import type { PoolMonth } from "../../domain/activity/pool-months.js";
import { sumUse } from "../../domain/ledger/use.js";
import { type Block, type Headline, mailed, note, type Page, type Section, section, text } from "../page/page.js";
import { tableOf } from "../page/table.js";
import { adviceSection, forecastSentence, outlookSection, purposeSection } from "./advice.js";
import { useColumns } from "./breakdowns.js";
import { idleByPoolChart, idleHeatMap, teamsHeatMap } from "./daily-charts.js";
import {
  findingCallouts,
  ownedSection,
  poolsTable,
  ratesTable,
  utilizationHeadline,
  wasteHeadline,
} from "./fleet-tables.js";
import { frame, pendingHours, provisionalNotice } from "./frame.js";
import type { MonthView } from "./month-view.js";
import { date, hoursOf } from "./words.js";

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
      provisionalNotice(statement, [...pendingHours(statement), ...forecastSentence(review)]),
    ]),
    sections: present([
      mailed(section("Idle GPUs by pool", [poolsTable(view)])),
      adviceSection(review),
      section("Idle GPUs by day", [
        idleByPoolChart(view),
        idleHeatMap(view),
        ...pools.map(poolDays),
        note("idle.csv has the GPU-hours and the cost of every pool and day."),
      ]),
      leastUsedSection(view),
      purposeSection(review),
      outlookSection(review, statement),
      section("What the capacity cost", [ratesTable(view)]),
      ownedSection(statement),
      mailed(section("Findings", findingCallouts(statement))),
    ]),
  };
}

function headlines(view: MonthView): Headline[] {
  const { pools, ownerCoverage } = view.statement;
  const idle = total(pools, (pool) => pool.idleGpuHours);
  const capacity = total(pools, (pool) => pool.capacityGpuHours);
  return [
    wasteHeadline(view.statement),
    {
      label: "Capacity idle",
      text: formatPercent(ratio(idle, capacity)),
      note: `${formatHours(idle)} of ${formatHours(capacity)} GPU-hours observed`,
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
      cell: ({ capacitySeconds }) => hoursOf(capacitySeconds),
      sum: formatHours(pool.capacityGpuHours),
    },
    { title: "Idle GPU-hours", cell: ({ idleSeconds }) => hoursOf(idleSeconds), sum: formatHours(pool.idleGpuHours) },
    { title: "Share idle", cell: ({ idleShare }) => formatPercent(idleShare), sum: formatPercent(pool.idleShare) },
    {
      title: "Idle cost",
      holds: "main",
      cell: ({ idleCost }) => formatUsd(idleCost),
      sum: formatUsd(pool.idleCost),
    },
  ]);
  return { type: "folded", title: `${name}, day by day`, table };
}

function leastUsedSection(view: MonthView): Section | undefined {
  const workloads = [...view.activity].flatMap(([team, { workloads }]) =>
    [...workloads.values()].flatMap((named) => {
      const { readSeconds, usedSeconds, gpuSeconds } = named.use;
      const unused = toDollars(named.cost) * (ratio(readSeconds - usedSeconds, gpuSeconds) ?? 0);
      return unused >= 0.01 ? [{ team, named, use: named.use, unused }] : [];
    }),
  );
  const worst = largestFirst(workloads, ({ unused }) => unused).slice(0, LEAST_USED);
  const use = useColumns(sumUse(worst.map((each) => each.use))).map((column) => ({ ...column, sum: undefined }));
  return section("Held and not used", [
    worst.length > 0 &&
      text(
        "The workloads whose GPUs cost most while they were not busy. Their teams pay for this time: it is not part of idle.",
      ),
    tableOf(worst, [
      { title: "Workload", cell: ({ named }) => ({ text: named.name, note: named.place }) },
      { title: "Team", holds: "text", cell: ({ team }) => team },
      ...use,
      { title: "Cost", cell: ({ named }) => formatUsd(named.cost) },
      { title: "Not used", holds: "main", cell: ({ unused }) => formatUsd(fromDollars(unused)) },
    ]),
    teamsHeatMap(view),
  ]);
}
