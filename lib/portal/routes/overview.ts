import { largestFirst, present } from "../../core/collections.js";
import { neuronPart } from "../../core/devices.js";
import { shareOf } from "../../core/money.js";
import { addMonths } from "../../core/time.js";
import { funnelOf, funnelQueries } from "../../domain/activity/funnel.js";
import { isBillAlone } from "../../domain/costs/first-look.js";
import { isOver, monthOutlook } from "../../domain/costs/month-outlook.js";
import { monthPeriod } from "../../domain/costs/period.js";
import { withoutOverlaps } from "../../domain/costs/same-dollar.js";
import { monthsWithin } from "../../domain/costs/summaries.js";
import { timelineOf, timelineQueries } from "../../domain/costs/timeline.js";
import { month } from "../../domain/policy/fields.js";
import { isRunning, type Statement } from "../../domain/statement/statement.js";
import { caveatsOf } from "../../render/costs.js";
import { name, pageOf, parsed } from "../parameters.js";
import type { Visit } from "../visit.js";
import { answerTo, askedOf } from "./costs.js";

const ROWS_SHOWN = 8;

/** One month at a glance, of the whole company or of one team. By default it is the latest. */
export async function overview(whole: Visit, query: unknown) {
  const given = parsed({ month: month.optional(), team: name }, query);
  const visit = whole.narrowedTo(given.team);
  const isOneTeam = !visit.seesAll && (given.team !== undefined || visit.reader.teams.length === 1);
  const asked = askedOf(visit, { period: given.month, by: isOneTeam ? ["namespace,workload"] : ["team"] });
  const { period } = asked;
  const answer = await answerTo(visit, asked);
  const before = addMonths(period.name, -1);
  const comparable = withoutOverlaps(visit.summaries);
  const hasBefore = monthsWithin(comparable, monthPeriod(before)).length > 0;
  const compared = await answerTo(
    visit,
    askedOf(visit, { period: period.name, by: ["kind"], compare: hasBefore ? "previous" : undefined }),
  );
  const [days, daysBefore] = [
    timelineQueries({ period, by: [] }),
    timelineQueries({ period: monthPeriod(before), by: [] }),
  ];
  const summaries = await visit.withTables([...days, ...(hasBefore ? daysBefore : []), ...funnelQueries(period)]);

  const months = monthsWithin(summaries, period);
  const running = months.filter(({ statement }) => isRunning(statement));
  const expected = await Promise.all(running.map(({ open }) => open(async ({ summary }) => summary.toCome)));
  const isForeseen = running.length > 0 && expected.every(Boolean) && answer.missing.every((each) => !each.isAwaited);
  const toCome = present(expected).flatMap(({ teams }) => teams.filter(({ team }) => visit.mayRead(team)));
  const { teams, ...outlook } = monthOutlook(summaries, period.name, isForeseen ? toCome : null);
  const { comparison } = compared;
  const figures = new Map(answer.rows.map((row) => [row.key.team, row]));
  // Where not all fit, those over budget must not be among the hidden.
  const ranked = teams.length > ROWS_SHOWN ? largestFirst(teams, (each) => Number(isOver(each))) : teams;
  return {
    ...{ month: period.name, provisional: answer.provisional, isRunning: running.length > 0, ...outlook },
    ...{
      gpuHours: answer.gpuHours,
      ...neuronPart(answer.neuronHours),
      utilization: answer.utilization,
      notes: [...caveatsOf(answer, summaries), ...doubtsOn(months)],
    },
    team: isOneTeam ? visit.teamName(given.team ?? visit.reader.teams[0] ?? "") : null,
    comparison: comparison?.moved && {
      ...{ ...comparison.moved, period: comparison.previous, isCut: comparison.period.until < period.until },
      cost: compared.total,
      share: shareOf(comparison.moved.change, comparison.moved.previous),
    },
    days: timelineOf(summaries, days).steps,
    daysBefore: hasBefore ? timelineOf(summaries, daysBefore).steps : [],
    isBillAlone: months.every(({ statement }) => isBillAlone(statement)),
    funnel: funnelOf(summaries, period),
    teams: pageOf(
      (isOneTeam ? [] : ranked).map((each) => {
        const { gpuHours = 0, neuronHours, utilization = null } = figures.get(each.team) ?? {};
        return { gpuHours, ...neuronPart(neuronHours), utilization, ...each };
      }),
      1,
      ROWS_SHOWN,
    ),
    workloads: pageOf(isOneTeam ? answer.rows.filter(({ key }) => key.workload) : [], 1, ROWS_SHOWN),
  };
}

/** Only the findings' codes, since their words can be of any team. */
function doubtsOn(months: readonly { statement: Statement }[]): string[] {
  const findings = months.flatMap(({ statement }) => statement.findings);
  const codes = new Set(
    findings.flatMap(({ code, blocksClose }) => (blocksClose && code !== "bill-not-final" ? code : [])),
  );
  if (codes.size === 0) return [];
  return [
    `Some figures may be wrong or incomplete: the month has findings that finance and the platform team must look at (${[...codes].join(", ")}).`,
  ];
}
