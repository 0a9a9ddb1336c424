// Alerts when an open month differs from Cost Explorer by more than their refresh times explain.

import { largestFirst } from "../../../core/collections.js";
import { abs, formatUsd, type Money, minus, sumBy, times } from "../../../core/money.js";
import { DAY, dayStart, formatMinute, formatMonth, monthInterval } from "../../../core/time.js";
import { type CostExplorerTieOut, isBillFinal, type Statement } from "../../statement/statement.js";
import type { Alert, AlertInputs, Verdict } from "../alert.js";
import { useOn } from "../history/cluster.js";
import { NO_COST } from "../words.js";

/** Cost Explorer and the report each refresh at least daily, at times of their own. */
const REFRESH_GAP = 2 * DAY;
/** By then both have the last hours of the month. */
const SETTLED_AFTER = 5 * DAY;

export function tieOut(inputs: AlertInputs): Verdict {
  const failing = inputs.statements.flatMap((statement) => {
    const { costExplorer } = statement.tieOut;
    return statement.status !== "closed" && costExplorer && !costExplorer.ok ? [{ statement, costExplorer }] : [];
  });
  return {
    firing: failing.flatMap(({ statement, costExplorer }) => alertFor(statement, costExplorer, inputs) ?? []),
    undecided: ({ key }) => failing.some(({ statement }) => statement.month === key),
  };
}

/** How far apart the two can be merely because one has hours that the other has yet to get. */
function timingGap(statement: Statement, { report, amount }: CostExplorerTieOut, inputs: AlertInputs): Money {
  const { start, end } = monthInterval(statement.month);
  const [made, billed] = [statement.generatedAt, statement.billedThrough ?? start];
  if (isBillFinal(statement) || made >= end + SETTLED_AFTER) return 0n;
  if (billed <= start) return abs(minus(amount, report));
  // A fleet that has just grown spends more in a day than the month's mean.
  const latest = [1, 2].map((age) =>
    sumBy(inputs.clusters, (cluster) => inputs.prices.cost(useOn(cluster, dayStart(made) - age * DAY)?.capacity ?? {})),
  );
  const [daily = 0n] = largestFirst([...latest, times(report, DAY / (billed - start))], (each) => each);
  return times(daily, Math.max(REFRESH_GAP, Math.min(made, end) - billed) / DAY);
}

function alertFor(statement: Statement, costExplorer: CostExplorerTieOut, inputs: AlertInputs): Alert | undefined {
  const { amount, report, difference } = costExplorer;
  if (abs(difference) <= timingGap(statement, costExplorer, inputs)) return undefined;
  const since = statement.generatedAt;
  return {
    kind: "tie-out",
    key: statement.month,
    team: inputs.policy.idle.to,
    since,
    title: `${formatMonth(statement.month)} is ${formatUsd(abs(difference))} apart from Cost Explorer`,
    detail:
      `At ${formatMinute(since)} Cost Explorer showed ${formatUsd(amount)} for GPU instance hours, and the report ` +
      `${formatUsd(report)}. Their refresh times do not explain that, and the month cannot close while it lasts.`,
    ...NO_COST,
    costSoFar: abs(difference),
    nextStep: "Check that both cover the same accounts, and that no file of the report is missing.",
  };
}
