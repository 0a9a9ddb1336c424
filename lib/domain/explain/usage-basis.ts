// Explains a holding that was charged by its utilization.

import { total } from "../../core/collections.js";
import { minus } from "../../core/money.js";
import { HOUR } from "../../core/time.js";
import type { LedgerLine } from "../ledger/line.js";
import type { Working } from "./bill-rows.js";
import { costOfLines, isWeighted, poolCost, poolLines } from "./node-hour.js";
import { count, gpuTime, type HourFacts, step, usd } from "./steps.js";

export function usageWorking(facts: HourFacts, line: LedgerLine): Working {
  const pool = poolLines(facts, line);
  const { billRows, steps, cost } = poolCost(facts, pool);
  const measured = pool.filter(isWeighted);
  const pot = costOfLines(measured);
  const used = (each: LedgerLine): number => (each.gpuSeconds * (each.utilization ?? 0)) / HOUR;
  const [own, all] = [count(used(line), "GPU-hours used"), count(total(measured, used), "used in the pool")];
  const rest = "Less what is idle, reserved, held with no reading, or charged for CPU and memory.";
  const basis = "With `basis: usage`, a pool's measured holdings share their cost by card time × utilization.";
  return {
    billRows,
    steps: [
      ...steps,
      step("Measured holdings", [usd(cost), ["-", usd(minus(cost, pot))]], usd(pot), rest),
      step("Use", [gpuTime(line.gpuSeconds), ["*", count(line.utilization ?? 0, "utilization")]], own),
      step("Charge", [usd(pot), ["*", own], ["/", all]], usd(line.cost), basis),
    ],
  };
}
