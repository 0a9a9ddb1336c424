import { formatUsd, shareOf, sum } from "../../core/money.js";
import { capitalized, formatPercent, UNKNOWN } from "../../core/words.js";
import { costsOf, is } from "../../domain/costs/costs.js";
import { isSetback, SETBACKS } from "../../domain/ledger/outcomes.js";
import { setbackCost } from "../../domain/statement/outcomes.js";
import type { CostsByOutcome, TeamStatement } from "../../domain/statement/statement.js";
import { mailed, note, type Section, section, type Table, text } from "../page/page.js";
import { amountColumn, type Column, tableOf, titledTable } from "../page/table.js";
import { workloadName } from "./breakdowns.js";
import type { CostView } from "./cost-view.js";
import { asGpuHours } from "./words.js";

const TITLE = "Failed and interrupted work";
const RUNS_SHOWN = 5;

type Charged = Pick<TeamStatement, "costs" | "outcomes">;
type Team = Charged & { readonly name: string };

/** Of one team, or of a whole statement with a row for each of its teams. */
export function outcomesSection(
  view: CostView,
  of: Team | (Charged & { readonly teams: readonly Team[] }),
): Section | undefined {
  const { outcomes, costs } = of;
  const team = "name" in of ? of.name : undefined;
  const pods = team === undefined ? "pods" : "your pods";
  if (costs.gpu === undefined) return undefined;
  if (!outcomes) {
    return {
      title: TITLE,
      blocks: [
        note(
          `Its cost is not known: the exports give no outcome for any of the ${team === undefined ? "pods" : "team's pods"}.`,
        ),
      ],
    };
  }
  const unknown =
    outcomes.unknown !== 0n
      ? [note(`Pods that still run, or whose end was not reported, cost ${formatUsd(outcomes.unknown)}.`)]
      : [];
  if (setbackCost(outcomes) === 0n) {
    return {
      title: TITLE,
      blocks: [text("No pod is known to have failed, or to have been preempted or evicted."), ...unknown],
    };
  }
  const share = formatPercent(shareOf(setbackCost(outcomes), sum(Object.values(outcomes))), 1);
  return mailed(
    section(TITLE, [
      text(
        `${setbackSentence(outcomes)} That is ${share} of what ${pods} cost, and is part of the total. Work that was saved in a checkpoint counts too.`,
      ),
      "teams" in of && teamsTable(of.teams, outcomes),
      runsTable(view, team),
      ...unknown,
    ]),
  );
}

export function setbackSentence(outcomes: CostsByOutcome): string {
  const found = SETBACKS.filter((each) => outcomes[each] !== 0n);
  const parts = found.map((each) => `${formatUsd(outcomes[each])} ${each}`).join(", ");
  const how = found.length === 1 ? `, all of it ${found[0]}` : `: ${parts}`;
  return `Work that did not finish cost ${formatUsd(setbackCost(outcomes))}${how}.`;
}

function teamsTable(teams: readonly Team[], whole: CostsByOutcome): Table {
  const column = (title: string, costOf: typeof setbackCost): Column<Team> => ({
    title,
    cell: ({ outcomes }) => (outcomes ? formatUsd(costOf(outcomes)) : UNKNOWN),
    sum: formatUsd(costOf(whole)),
  });
  return tableOf(
    teams.filter(({ costs }) => costs.gpu !== undefined),
    [
      {
        title: "Team",
        cell: ({ name, outcomes }) => ({ text: name, note: outcomes ? undefined : "No outcome reported" }),
      },
      ...SETBACKS.map((each) => column(capitalized(each), (outcomes) => outcomes[each])),
      { ...column("Together", setbackCost), holds: "main" },
    ],
  );
}

function runsTable({ summaries, period }: CostView, team: string | undefined): Table {
  const { rows } = costsOf(summaries, {
    period,
    by: ["team", "cluster", "namespace", "workload", "outcome"],
    where: [...is("team", team), { dimension: "outcome", passes: isSetback }],
  });
  return titledTable("The costliest such runs", rows.slice(0, RUNS_SHOWN), [
    { title: "Workload", cell: ({ key }) => workloadName(key) },
    team === undefined && { title: "Team", holds: "text", cell: ({ key }) => key.team ?? "" },
    { title: "Outcome", holds: "text", cell: ({ key }) => capitalized(key.outcome ?? "") },
    { title: "GPU-hours", cell: ({ use }) => asGpuHours(use) },
    amountColumn("Cost", ({ cost }) => cost),
  ]);
}
