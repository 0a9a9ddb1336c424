// How a total compares with that of the like period before, and why it moved.
import { abs, formatUsd, type Money, minus, signedUsd } from "../../core/money.js";
import { addDays } from "../../core/time.js";
import { capitalized, dateFormat, listed } from "../../core/words.js";
import { type Change, changesOf } from "../../domain/costs/changes.js";
import { costsOf, is } from "../../domain/costs/costs.js";
import { isWholeMonths, monthsOf, type Period, periodTitle } from "../../domain/costs/period.js";
import { shortDay } from "../page/charts.js";
import { mailed, type Section, section, text } from "../page/page.js";
import { type Column, tableOf, titledTable } from "../page/table.js";
import { type CostView, totalIn } from "./cost-view.js";
import { growth } from "./words.js";

const monthName = dateFormat({ month: "long" });

const CAUSES: Readonly<Record<"volume" | "rate" | "rest", string>> = {
  volume: "More or fewer GPU-hours, at the earlier rates",
  rate: "A different price for a GPU-hour of the same type",
  rest: "Hosted models, storage, overhead, credits, adjustments and the like",
};

/** `September`, or `Sep 1 to Sep 14` */
export function briefTitle(period: Period): string {
  const [month = "", ...more] = monthsOf(period);
  if (isWholeMonths(period) && more.length === 0) return monthName(month);
  const isOneYear = period.from.slice(0, 4) === period.until.slice(0, 4) && more.length === 0;
  return isOneYear ? `${shortDay(period.from)} to ${shortDay(addDays(period.until, -1))}` : periodTitle(period);
}

/** Part of a month is compared with as much of the month before. */
export function changeNote(view: CostView, team?: string): string {
  const { period, previous, isComparable, missing } = view.like;
  const before = briefTitle(previous);
  if (!isComparable)
    return missing.length > 0
      ? `No statement for ${before} to compare with`
      : `Too little is billed to compare with ${before}`;
  const [now, then] = [totalIn(view, period, team), totalIn(view, previous, team)];
  const change = minus(now, then);
  const percent = growth(now, then);
  const words =
    change === 0n
      ? `The same as ${before}`
      : `${change > 0n ? "Up" : "Down"} ${formatUsd(abs(change))}${percent ? ` (${percent})` : ""} on ${before}`;
  return period.until === view.period.until ? words : `${words}, over the same days`;
}

/** Empty where there is nothing to compare with. */
export function changeByTeam({ summaries, like }: CostView): Map<string, Money> {
  const changes = new Map<string, Money>();
  for (const period of like.isComparable ? [like.period, like.previous] : []) {
    for (const { key, cost } of costsOf(summaries, { period, by: ["team"], beside: "nothing" }).rows) {
      changes.set(key.team ?? "", period === like.period ? cost : minus(changes.get(key.team ?? "") ?? 0n, cost));
    }
  }
  return changes;
}

export function changeSection({ summaries, like }: CostView, team?: string): Section | undefined {
  const { period, previous, isComparable, missing } = like;
  if (!isComparable) return undefined;
  const { total, moved } = changesOf(summaries, { period, by: [], where: is("team", team) }, previous);
  const causes = (["volume", "rate", "rest"] as const).filter((cause) => moved[cause] !== 0n);
  const inPart = [...new Set(missing.map(({ deployment }) => deployment))];
  const change = <T>(amountOf: (item: T) => Money): Column<T> => ({
    title: "Change",
    holds: "main",
    cell: (item) => signedUsd(amountOf(item)),
  });
  return mailed(
    section("What changed", [
      text(
        `From ${formatUsd(moved.previous)} in ${briefTitle(previous)} to ${formatUsd(total)} in ${briefTitle(period)}.`,
      ),
      tableOf(causes, [
        { title: "Cause", cell: (cause) => ({ text: capitalized(cause), note: CAUSES[cause] }) },
        { ...change((cause) => moved[cause]), sum: signedUsd(moved.change) },
      ]),
      titledTable<Change["movers"][number]>("The workloads that moved most", moved.movers, [
        { title: "Workload", cell: ({ workload, namespace }) => ({ text: workload, note: namespace ?? undefined }) },
        team === undefined && { title: "Team", holds: "text", cell: (mover) => mover.team ?? "" },
        { title: "Before", cell: (mover) => formatUsd(mover.previous) },
        { title: "Now", cell: ({ cost }) => formatUsd(cost) },
        change((mover) => mover.change),
      ]),
      inPart.length > 0 &&
        text(`Only part of this time has statements of ${listed(inPart)}, and that counts as a change too.`),
    ]),
  );
}
