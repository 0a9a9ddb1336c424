// Explains a node's cost at its pool's blended rate.

import { at, groupBy } from "../../core/collections.js";
import { fromDollars } from "../../core/money.js";
import { HOUR } from "../../core/time.js";
import { type LedgerLine, poolDevicesKey, ratePerGpuHour } from "../ledger/line.js";
import { poolCost, secondsOf, type WorkedCost } from "./node-hour.js";
import { gpuTime, type HourFacts, perGpuHour, step, usd } from "./steps.js";

export function blendedCost(facts: HourFacts, node: readonly LedgerLine[], lines: readonly LedgerLine[]): WorkedCost {
  const own = poolDevicesKey(at(node, 0));
  const alike = lines.filter((each) => poolDevicesKey(each) === own);
  // A node with cost and no capacity keeps its own cost.
  const nodes = [...groupBy(alike, (each) => each.resourceId ?? each.node).values()];
  const pool = nodes.filter((each) => secondsOf(each) > 0).flat();
  const whole = poolCost(facts, pool);
  const rate = perGpuHour(ratePerGpuHour(whole.cost, secondsOf(pool)) ?? 0);
  const cost = fromDollars((rate.value * secondsOf(node)) / HOUR);
  const note = "With `rate: pool`, every GPU of a pool costs the same in an hour.";
  const steps = [
    ...whole.steps,
    step("Pool rate", [usd(whole.cost), ["/", gpuTime(secondsOf(pool))]], rate, note),
    step("Node-hour", [gpuTime(secondsOf(node)), ["*", rate]], usd(cost)),
  ];
  return { billRows: whole.billRows, steps, cost };
}
