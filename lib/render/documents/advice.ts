import { quote } from "shlex";
import { present } from "../../core/collections.js";
import { hasHours, hoursFigure } from "../../core/devices.js";
import { formatUsd, sum } from "../../core/money.js";
import { capitalized, counted, formatHours, formatPercent, signedPercent, UNKNOWN } from "../../core/words.js";
import { type Advice, isUrgent } from "../../domain/advice/advice.js";
import type { PoolTrend } from "../../domain/advice/outlook/trends.js";
import { trendTitle } from "../../domain/advice/outlook/trends.js";
import type { PageOutlook } from "../../domain/advice/page-review.js";
import { adviceForTeam } from "../../domain/advice/review.js";
import type { Statement } from "../../domain/statement/statement.js";
import { type Callout, mailed, note, type Section, section, text } from "../page/page.js";
import { amountColumn, type Column, hoursColumn, tableOf, titledTable, usdColumn } from "../page/table.js";
import type { MonthView } from "./month-view.js";
import { date } from "./words.js";

const SHOWN = { platform: 5, team: 3 };
const MAX_SNIPPET_LINES = 24;
const COSTLIEST_RUNS = 5;

/** The largest savings: one team's, or with no team the whole fleet's. */
export function adviceSection({ review, store, statement: { month } }: MonthView, team?: string): Section | undefined {
  const { advice: all, gaps } = team === undefined ? review : adviceForTeam(review, team);
  const most = team === undefined ? SHOWN.platform : SHOWN.team;
  const shown = all.filter((each, index) => index < most || isUrgent(each));
  const savings = all.map(({ monthlySaving }) => monthlySaving).filter((saving) => saving > 0n);
  const command = `gpuledger advise --month ${month} --store ${quote(store)}${team === undefined ? "" : ` --team ${quote(team)}`}`;
  const more =
    all.length > shown.length && `${shown.length} of ${all.length} items are below, and \`${command}\` lists all.`;
  const together = `Together, ${counted(savings.length, "change")} would take about ${formatUsd(sum(savings))} a month off the bill.`;
  const opening = present([savings.length > 1 && together, more]).join(" ");
  return mailed(
    section("What to do next", [
      opening !== "" && text(opening),
      ...shown.map((each) => adviceCallout(each, team === undefined)),
      ...(shown.length > 0 ? gaps.map(note) : []),
      shown.length === 0 &&
        gaps.length > 0 && { type: "callout", title: "Not everything could be judged", lines: gaps },
    ]),
  );
}

function adviceCallout({ message, monthlySaving, evidence, snippet, team }: Advice, nameTeam: boolean): Callout {
  const fits = snippet !== null && snippet.text.split("\n").length <= MAX_SNIPPET_LINES;
  return {
    type: "callout",
    title: message,
    aside: monthlySaving > 0n ? `${formatUsd(monthlySaving)} a month` : undefined,
    lines: present([
      present([nameTeam && team !== null && `For the team ${team}.`, ...evidence]).join(" "),
      snippet && !fits && `\`gpuledger advise\` has a snippet to apply: ${snippet.title}.`,
    ]),
    code: fits ? { title: snippet.title, text: snippet.text.trimEnd() } : undefined,
  };
}

export function forecastSentence({ forecast }: PageOutlook): string | false {
  if (forecast === null) return false;
  const { total, low, high } = forecast;
  const range = low === high ? "" : ` (between ${formatUsd(low)} and ${formatUsd(high)})`;
  return `At the last week's pace the month ends at about ${formatUsd(total)}${range}.`;
}

export function outlookSection({ trends, readiness }: PageOutlook, { mode }: Statement): Section | undefined {
  const weeks = Math.max(0, ...trends.map(({ weeklyGpus }) => weeklyGpus.length));
  const columns = Array.from({ length: weeks }, (_, week): Column<PoolTrend> => {
    const cell = ({ weeklyGpus }: PoolTrend): string => weeklyGpus[week]?.toFixed(1) ?? UNKNOWN;
    const age = weeks - 1 - week;
    return age === 0 ? { title: "Last week", holds: "main", cell } : { title: `${counted(age, "week")} before`, cell };
  });
  const items = present([
    mode === "showback" && { term: "Chargeback", lines: [readiness.chargeback.message] },
    { term: "Commitments", lines: [readiness.commitment.message, readiness.commitment.replay.message] },
  ]);
  return section("Outlook", [
    titledTable("Demand: the mean number of GPUs held", trends, [
      { title: "Pool", cell: trendTitle },
      ...columns,
      { title: "Change", cell: ({ change }) => (change === null ? "" : signedPercent(change)) },
    ]),
    { type: "terms", items },
  ]);
}

export function purposeSection({ purposes, trainingRuns: runs }: PageOutlook): Section | undefined {
  const held = purposes.filter(hasHours);
  const median = runs.medianCost === null ? "" : `; the median is ${formatUsd(runs.medianCost)}`;
  const runsTitle = `The costliest of ${counted(runs.count, "training run")}${median}`;
  return section("What GPUs were held for", [
    tableOf(held, [
      { title: "Purpose", cell: ({ purpose }) => capitalized(purpose) },
      hoursColumn("GPU-hours", (purpose) => purpose),
      { title: "Share of cost", cell: ({ share }) => formatPercent(share) },
      usdColumn("Cost", ({ cost }) => cost, "main"),
    ]),
    titledTable(runsTitle, runs.costliest.slice(0, COSTLIEST_RUNS), [
      {
        title: "Run",
        cell: ({ workload, start, runs }) => ({
          text: workload,
          note: runs > 1 ? `The mean of ${runs} runs, from ${date(start)}` : `From ${date(start)}`,
        }),
      },
      { title: "Team", holds: "text", cell: ({ team }) => team },
      { title: "GPU-hours", cell: (run) => hoursFigure(run, (hours) => formatHours(hours / run.runs)) },
      { title: "Used", cell: ({ utilization }) => formatPercent(utilization) },
      amountColumn("Cost", ({ costPerRun }) => costPerRun),
    ]),
  ]);
}
