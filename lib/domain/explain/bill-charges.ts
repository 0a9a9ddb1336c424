// Explains a line that no pod shares: an unobserved node-hour, an unused commitment, a credit or a hosted model.

import { specOf } from "../../core/catalog.js";
import { sumBy, toDollars } from "../../core/money.js";
import { HOUR } from "../../core/time.js";
import { perMillionTokens } from "../bill/hosted.js";
import { resourceOfCharge } from "../bill/priced-hour.js";
import type { LedgerLine } from "../ledger/line.js";
import { ownership } from "../policy/ownership.js";
import {
  blockSteps,
  blockStepsOf,
  costOfRows,
  gpuBillRows,
  netBillRows,
  type PricedRows,
  type Working,
} from "./bill-rows.js";
import { dailySteps, nodeHoursOf, rowsOfKeys, shareSteps } from "./billing-keys.js";
import { rateCardSteps } from "./rate-cards.js";
import { count, type HourFacts, partOf, type Step, step, USD, usd } from "./steps.js";

export function wholeCostWorking(facts: HourFacts, line: LedgerLine): Working {
  if (line.purchaseOption === "rate-card")
    return { billRows: [], steps: rateCardSteps(facts, line, line.cost, line.gpuSeconds) };
  const owners = ownership(facts.policy);
  const isByTag = line.kind === "outside" || line.kind === "hosted";
  // What a tag gives to another team is not this one's to see.
  const isOwn = ({ teamTag }: { teamTag: string | null }): boolean => !isByTag || owners.ofTag(teamTag) === line.team;
  const charged = rowsOfCharge(facts, line).filter(({ row }) => isOwn(row));
  const isOfNode = charged.length === 0 && line.kind !== "unused" && line.kind !== "credit";
  const nodes = isOfNode ? nodeHoursOf(facts, [line]).filter(isOwn) : [];
  const rows = isOfNode ? rowsOfKeys(facts, nodes) : charged;
  if (rows.length === 0) return line.kind === "credit" ? loneDiscount(line) : unusedBlock(facts, line);
  const shares = isOfNode ? shareSteps(nodes, rows) : [];
  const whole = isOfNode ? sumBy(nodes, ({ costs }) => costs.cost) : costOfRows(rows);
  const note = `${whole === line.cost ? "The sum" : "Its part"} of the ${shares.length > 0 ? "shares" : "bill rows"} above.`;
  const charge = partOf("Charge", whole, line.cost, note);
  const steps = [...blockStepsOf(facts, rows), ...dailySteps(rows), ...shares, charge, ...tokenPrice(line)];
  return { billRows: gpuBillRows(rows), steps };
}

/** The rows of a line that is no node's. */
function rowsOfCharge({ bill }: HourFacts, line: LedgerLine): PricedRows {
  return bill.rows.filter(
    ({ row }) =>
      row.key === null &&
      row.account === line.account &&
      resourceOfCharge(row) === line.resourceId &&
      row.detail === line.detail,
  );
}

function tokenPrice({ cost, tokens, tokenKind, model }: LedgerLine): Step[] {
  const price = perMillionTokens(toDollars(cost), tokens);
  if (price === null || tokens === null) return [];
  const millions = count(tokens / 1e6, `million ${tokenKind} tokens`);
  return [step("Price", [usd(cost), ["/", millions]], count(price, USD), model && `For each million of ${model}.`)];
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
