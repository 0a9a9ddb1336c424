// Decides who is expected to pay for the rest of a running month: the teams, as they paid for its last week.

import { largestFirst, sortedBy, zip } from "../../core/collections.js";
import { atLeastZero, type Money, minus, splitCents, sumBy } from "../../core/money.js";
import { addDays } from "../../core/time.js";
import { lastBookingIn } from "../policy/teams.js";
import type { CostToCome } from "../statement/postings.js";
import type { MonthTables } from "./month-tables.js";
import { type MonthSummary, reachOf } from "./summaries.js";
import { CostSums } from "./table.js";

const DAYS = 7;

/** @param forecast The statement's total at the month's end. */
export function costToCome(
  { statement, policy }: Omit<MonthSummary, "tables">,
  { byDay, moves }: MonthTables,
  forecast: Money,
): CostToCome | null {
  const until = reachOf(statement);
  const all = new CostSums(["day", "team", "kind", "provider"]).addTable(byDay).addTable(moves).rows;
  // Fixed costs are on the statement in whole already, and credits and adjustments do not recur.
  const recent = all.filter(({ key: { day, kind, provider } }) => {
    const recurs = kind !== "credit" && (provider !== null || kind === "shared" || kind === "allowance");
    return recurs && day !== null && addDays(until, -DAYS) <= day && day <= until;
  });
  const amount = atLeastZero(minus(forecast, statement.total));
  const sharesBy = (field: "team" | "provider") => {
    const paying = new CostSums([field]).add(recent).rows.filter(({ cost }) => cost > 0n);
    const byName = sortedBy(paying, ({ key }) => key[field] ?? "");
    const rows = largestFirst(byName, ({ cost }) => cost);
    const cents =
      rows.length > 0
        ? splitCents(
            amount,
            rows.map(({ cost }) => cost),
          )
        : [];
    return zip(rows, cents).map(([{ key }, amount]) => ({ name: key[field] ?? "", amount }));
  };
  const teams = sharesBy("team").map(({ name, amount }) => ({
    team: name,
    ...lastBookingIn(policy, name, statement.month),
    amount,
  }));
  const rateCards = sumBy(sharesBy("provider"), ({ name, amount }) => (name === "owned" ? amount : 0n));
  return teams.length > 0 ? { teams, rateCards } : null;
}
