// Explains what a node or a pool cost in an hour, from its bill rows.

import { total } from "../../core/collections.js";
import { abs, fromDollars, type Money, minus, plus, sumBy, toDollars } from "../../core/money.js";
import { HOUR } from "../../core/time.js";
import { DETAIL, type LedgerLine, NODE_KINDS, poolKey } from "../ledger/line.js";
import { blockStepsOf, costOfRows, gpuBillRows, type Working } from "./bill-rows.js";
import { billedAs, dailySteps, nodeHoursOf, rowsOfKeys, shareSteps } from "./billing-keys.js";
import { rateCardSteps } from "./rate-cards.js";
import { gpuTime, type HourFacts, step, usd } from "./steps.js";

export interface WorkedCost extends Working {
  readonly cost: Money;
}

export function nodeCost(facts: HourFacts, line: LedgerLine, node: readonly LedgerLine[]): WorkedCost {
  if (line.purchaseOption === "rate-card") {
    const cost = unweightedCost(node);
    const steps = cost === undefined ? [] : rateCardSteps(facts, line, cost, secondsOf(node));
    return { billRows: [], steps, cost: cost ?? 0n };
  }
  const nodeHours = nodeHoursOf(facts, node);
  const rows = rowsOfKeys(facts, nodeHours);
  const billed = sumBy(nodeHours, ({ costs }) => costs.cost);
  const shares = shareSteps(nodeHours, rows);
  const sum = step("Node-hour", [], usd(billed), `The sum of the ${shares.length > 0 ? "shares" : "bill rows"} above.`);
  const steps = [...blockStepsOf(facts, rows), ...dailySteps(rows), ...shares, sum];
  const everywhere = secondsOf(
    facts.lines.filter((each) => each.resourceId === line.resourceId && billedAs(each) === billedAs(line)),
  );
  const here = secondsOf(node);
  if (everywhere - here < 1e-6) return { billRows: gpuBillRows(rows), steps, cost: billed };
  const cost = fromDollars((toDollars(billed) * here) / everywhere);
  const note = "The instance was listed more than once in this hour, and is shared by the time listed.";
  steps.push(step("This listing", [usd(billed), ["*", gpuTime(here)], ["/", gpuTime(everywhere)]], usd(cost), note));
  return { billRows: gpuBillRows(rows), steps, cost };
}

/** The usage basis moves cost between nodes, so a node's own cost is worked back from a line that was not weighted. */
function unweightedCost(node: readonly LedgerLine[]): Money | undefined {
  if (!node.some(isWeighted)) return costOfLines(node);
  const [rate] = node.flatMap((each) => (isWeighted(each) ? [] : (each.rate ?? [])));
  if (rate === undefined) return undefined;
  return plus(fromDollars((rate * secondsOf(node)) / HOUR), costOfLines(node.filter(isHostPart)));
}

export function poolCost(facts: HourFacts, pool: readonly LedgerLine[]): WorkedCost {
  const rows = rowsOfKeys(facts, nodeHoursOf(facts, pool));
  const [billed, cost] = [costOfRows(rows), costOfLines(pool)];
  const note = pool.some((each) => each.purchaseOption === "rate-card")
    ? "The bill rows of the pool's nodes, and the price of those that the policy's rateCards cover."
    : "The bill rows of the pool's nodes, less the time that they bill outside this pool.";
  const rest = [billed < cost ? "+" : "-", usd(abs(minus(cost, billed)))] as const;
  const whole =
    billed === cost
      ? step("Pool-hour", [], usd(cost), "The sum of the bill rows above: every node of the pool in this hour.")
      : step("Pool-hour", [usd(billed), rest], usd(cost), note);
  return { billRows: gpuBillRows(rows), steps: [...blockStepsOf(facts, rows), ...dailySteps(rows), whole], cost };
}

/** The lines of the observed nodes in a line's pool. */
export function poolLines({ lines }: HourFacts, line: LedgerLine): LedgerLine[] {
  return lines.filter((each) => NODE_KINDS.includes(each.kind) && poolKey(each) === poolKey(line));
}

export function isWeighted({ detail }: LedgerLine): boolean {
  return detail === DETAIL.weightedByUsage;
}

export function isHostPart({ kind, detail }: LedgerLine): boolean {
  return kind === "host" || detail === DETAIL.unrequestedHost;
}

export function costOfLines(lines: readonly LedgerLine[]): Money {
  return sumBy(lines, (each) => each.cost);
}

export function secondsOf(lines: readonly LedgerLine[]): number {
  return total(lines, (each) => each.gpuSeconds);
}
