// Runs the cost-anomaly rule on a trace: a table with a column `hour`, and one for each team with the GPUs that it held.

import { max, range } from "d3-array";
import { at, total } from "../lib/core/collections.js";
import { decodeText } from "../lib/core/input/decode.js";
import { atLine, BadLine, findHeader, readRows } from "../lib/core/input/table.js";
import { squash } from "../lib/core/input/text.js";
import { BadValue, decimalMarkOf, readNumber } from "../lib/core/input/values.js";
import { toDollars } from "../lib/core/money.js";
import { MIN_HISTORY_DAYS } from "../lib/domain/alerts/baseline.js";
import { type Hours, POLICY, WatchedTeam } from "./anomaly-team.js";

/** One day of a team, after the trace's first week. */
export interface TraceTrial {
  readonly fired: boolean;
  /** Whether the rule fires on three times the highest day so far, in its place. Null where the policy rules that out. */
  readonly caught: boolean | null;
}

/** The rule leaves a cluster's first week alone. */
const UNJUDGED_DAYS = 7;
const MAX_HOURS = 24 * 3660;

/**
 * Each team's GPUs in each hour from hour 0. An empty cell, or an hour with no row, is a gap in the exports.
 *
 * @throws BadLine
 */
export function readTrace(bytes: Uint8Array): Map<string, Hours> {
  const text = decodeText(bytes);
  const header = findHeader(text, new Set(["hour"]));
  if (!header || header.names.length < 2) throw new BadLine(1, "it needs a column `hour`, and one for each team");
  const hourColumn = header.names.map(squash).indexOf("hour");
  const teams = range(header.names.length).filter((column) => column !== hourColumn);
  const rows = readRows(text, header, [hourColumn, ...teams]);
  const mark = decimalMarkOf(rows.flatMap(({ cells }) => cells));
  const byHour = new Map<number, Hours>();
  for (const { line, cells } of rows) {
    try {
      const [hour = null, ...gpus] = cells.map((cell) => (cell === "" ? null : readNumber(cell, mark)));
      if (hour === null || !Number.isInteger(hour) || hour < 0 || hour > MAX_HOURS || byHour.has(hour)) {
        throw new BadValue(`the hour must be a whole number from 0 to ${MAX_HOURS} that no other row has`);
      }
      if (gpus.some((count) => (count ?? 0) < 0)) throw new BadValue("a number of GPUs is below zero");
      byHour.set(hour, gpus);
    } catch (error) {
      throw atLine(line, error);
    }
  }
  const hours = range((max(byHour.keys()) ?? -1) + 1);
  return new Map(
    teams.map((column, index) => [at(header.names, column), hours.map((hour) => byHour.get(hour)?.[index] ?? null)]),
  );
}

/** A day is planted once the team has three days behind it, and where the rise would reach `minRise`. */
export function traceTrials(gpus: Hours, gpuHourPrice: number): TraceTrial[] {
  const dollars = gpus.map((count) => count && count * gpuHourPrice);
  const days = range(0, dollars.length - 23, 24).map((hour) => dollars.slice(hour, hour + 24));
  const costs = days.map((hourly) => total(hourly, Number));
  const team = new WatchedTeam();
  return days.flatMap((hourly, index) => {
    const highest = max(costs.slice(0, index)) ?? 0;
    const isEligible =
      index - costs.findIndex(Boolean) >= MIN_HISTORY_DAYS &&
      2 * highest >= toDollars(POLICY.alerts.costAnomaly.minRise);
    const caught = isEligible ? team.alertsOn(hourly.map(() => (3 * highest) / 24)) : null;
    const fired = team.alertsOn(hourly);
    team.add(hourly);
    return index < UNJUDGED_DAYS ? [] : [{ fired, caught }];
  });
}
