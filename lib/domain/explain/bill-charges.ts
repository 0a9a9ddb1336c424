// Explains a line that no pod shares: an unobserved node-hour, an unused commitment or a credit.

import { specOf } from "../../core/catalog.js";
import { HOUR } from "../../core/time.js";
import type { LedgerLine } from "../ledger/line.js";
import {
  blockSteps,
  blockStepsOf,
  costOfRows,
  gpuBillRows,
  netBillRows,
  type PricedRows,
  type Working,
} from "./bill-rows.js";
import { rateCardSteps } from "./rate-cards.js";
import { count, type HourFacts, partOf, step, usd } from "./steps.js";

export function wholeCostWorking(facts: HourFacts, line: LedgerLine): Working {
  if (line.purchaseOption === "rate-card")
    return { billRows: [], steps: rateCardSteps(facts, line, line.cost, line.gpuSeconds) };
  const rows = rowsBehind(facts, line);
  if (rows.length === 0) return line.kind === "credit" ? loneDiscount(line) : unusedBlock(facts, line);
  const note = costOfRows(rows) === line.cost ? "The sum of the bill rows above." : "Its part of the bill rows above.";
  const steps = [...blockStepsOf(facts, rows), partOf("Charge", costOfRows(rows), line.cost, note)];
  return { billRows: gpuBillRows(rows), steps };
}

/** The rows of a line that has no holders: a charge that is no instance's, or else a whole node-hour. */
function rowsBehind({ bill }: HourFacts, line: LedgerLine): PricedRows {
  const billed = bill.rows.filter(({ row }) => row.account === line.account);
  const charged = billed.filter(
    ({ row }) =>
      row.role !== "instance" && (row.reservation ?? row.resource) === line.resourceId && row.detail === line.detail,
  );
  if (charged.length > 0 || line.kind === "unused" || line.kind === "credit") return charged;
  return billed.filter(
    ({ row }) =>
      row.role === "instance" &&
      row.resource === line.resourceId &&
      (row.resource !== null || row.instanceType === line.instanceType),
  );
}

function loneDiscount({ account, detail, cost }: LedgerLine): Working {
  const note = "The day's discounts or refunds for a usage type, as far as this month has no cost for them to lower.";
  const billRows = [netBillRows({ resource: null, account, usageType: detail ?? "" }, cost)];
  return { billRows, steps: [step("Charge", [], usd(cost), note)] };
}

function unusedBlock(facts: HourFacts, line: LedgerLine): Working {
  const steps = blockSteps(facts, ({ id }) => id === line.resourceId);
  const price = steps.length === 1 ? steps[0]?.result : undefined;
  const hours = line.gpuSeconds / HOUR / (specOf(facts.policy.catalog, line.instanceType)?.gpus ?? 1);
  // Where AWS amortizes the running instances itself, the remainder need not be a whole share of the fee.
  const even = price && Math.abs(price.value * hours - usd(line.cost).value) < 1e-6;
  const terms = even ? ([count(hours, "instance-hours unused"), ["*", price]] as const) : ([] as const);
  const note = "What no running instance took of the block's cost in this hour.";
  return { billRows: [], steps: [...steps, step("Charge", terms, usd(line.cost), note)] };
}
