// Explains how a node's hour comes out of a bill that is coarser than one instance and hour.

import { keyOf, total } from "../../core/collections.js";
import { sumBy, toDollars } from "../../core/money.js";
import type { NodeHour } from "../bill/priced-hour.js";
import type { LedgerLine } from "../ledger/line.js";
import { costOfRows, type PricedRows } from "./bill-rows.js";
import { count, type HourFacts, partOf, type Step, step, usd } from "./steps.js";

/** What tells one billed node-hour from another. Time that no machine explains has no id of its own. */
export function billedAs(each: NodeHour | LedgerLine): string {
  return keyOf(
    "key" in each ? (each.machine ?? each.resourceId) : each.resourceId,
    each.account,
    each.instanceType,
    each.purchaseOption,
  );
}

export function nodeHoursOf({ bill }: HourFacts, lines: readonly LedgerLine[]): NodeHour[] {
  const wanted = new Set(lines.map(billedAs));
  return bill.nodes.filter((node) => wanted.has(billedAs(node)));
}

export function rowsOfKeys({ bill }: HourFacts, nodes: readonly NodeHour[]): PricedRows {
  const keys = new Set<string | null>(nodes.flatMap(({ key, drawn }) => drawn?.map((each) => each.key) ?? key));
  return bill.rows.filter(({ row }) => keys.has(row.key));
}

/** From the rows of a daily report to their part in this hour. */
export function dailySteps(rows: PricedRows): Step[] {
  const parts = rows.flatMap(({ row }) => (row.whole ? [{ ...row, whole: row.whole }] : []));
  const [cost, wholeCost] = [sumBy(parts, (row) => row.cost), sumBy(parts, ({ whole }) => whole.cost)];
  if (wholeCost === 0n) return [];
  const [hours, wholeHours] = [total(parts, (row) => row.billedHours), total(parts, ({ whole }) => whole.billedHours)];
  const note =
    "The report has these rows by the day, and above is their part in this hour. A node's cost lies in the hours in " +
    "which it was listed, and other cost evenly over the row's hours.";
  const isAtOneRate = Math.abs((toDollars(wholeCost) * hours) / wholeHours - toDollars(cost)) < 1e-6;
  if (!isAtOneRate) return [partOf("Of the day", wholeCost, cost, note)];
  const terms = [
    usd(wholeCost),
    ["/", count(wholeHours, "hours billed")],
    ["*", count(hours, "in this hour")],
  ] as const;
  return [step("Of the day", terms, usd(cost), note)];
}

/** The part that some node-hours took of each key that prices other time too. */
export function shareSteps(nodes: readonly NodeHour[], rows: PricedRows): Step[] {
  if (sumBy(nodes, ({ costs }) => costs.cost) === costOfRows(rows)) return [];
  return nodes.flatMap(({ machine, drawn = [] }) =>
    drawn.map(({ key, billedHours, cost }) => {
      const ofKey = rows.filter(({ row }) => row.key === key);
      const billed = count(
        total(ofKey, ({ row }) => row.billedHours),
        "hours billed",
      );
      const own = count(billedHours, machine === null ? "that no node explains" : "of this node");
      const note = "The bill prices these instances together, so each hour of them has the same rate.";
      return step("Share of the bill", [usd(costOfRows(ofKey)), ["/", billed], ["*", own]], usd(cost), note);
    }),
  );
}
