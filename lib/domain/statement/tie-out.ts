import { type Catalog, isGpuType } from "../../core/catalog.js";
import { groupBy } from "../../core/collections.js";
import { squash } from "../../core/input/text.js";
import { abs, DOLLAR, formatCents, type Money, roundToCents, sumBy } from "../../core/money.js";
import { HOURLY_METERS, type Overview } from "../bill/aws/overview.js";
import { parseUsageType } from "../bill/aws/usage-type.js";
import type { CostExplorerTieOut } from "./statement.js";

/** Cost Explorer's net amortized cost for one usage type and record type. */
export interface CostGroup {
  readonly usageType: string;
  readonly recordType: string;
  readonly amount: Money;
}

const COMPARED = "compared";

/** Keeps the groups that name a GPU type, which is all that the tie-out reads. */
export function gpuGroups(groups: readonly CostGroup[], catalog: Catalog): CostGroup[] {
  return groups.filter(({ usageType }) => isGpuType(catalog, parseUsageType(usageType).subject));
}

/**
 * Compares the hourly GPU usage types of the report with Cost Explorer's, and lists what was set aside to do so.
 *
 * @param blockCost What the statement amortized from Capacity Blocks.
 */
export function tieOut(groups: readonly CostGroup[], overview: Overview, blockCost: Money): CostExplorerTieOut {
  const parts = new Map(
    [...groupBy(groups, partOf)].map(([name, some]) => [name, sumBy(some, (group) => group.amount)]),
  );
  const report = roundToCents(overview.hourlyCost);
  const hourly = (parts.get(COMPARED) ?? 0n) - overview.surcharges;
  const agrees = (amount: Money): boolean =>
    abs(amount - report) <= DOLLAR || abs(amount - report) * 1000n <= abs(report);
  // Cost Explorer has shown blocks only as fees. Should it amortize them, the gap is exactly that amount.
  const amortized = [0n, overview.amortized, blockCost].find((amount) => agrees(hourly - amount)) ?? 0n;
  const amount = roundToCents(hourly - amortized);

  parts.delete(COMPARED);
  parts.set("Other services billed under EC2's usage types", overview.surcharges);
  parts.set("Capacity Block hours that Cost Explorer amortizes", amortized);
  return {
    amount: formatCents(amount),
    report: formatCents(report),
    difference: formatCents(amount - report),
    ok: agrees(amount),
    explained: [...parts].flatMap(([name, each]) =>
      roundToCents(each) === 0n ? [] : [{ name, amount: formatCents(each) }],
    ),
  };
}

/** Cost Explorer spells record types its own way, as in `Savings Plan Negation`. */
function partOf({ usageType, recordType }: CostGroup): string {
  const { meter } = parseUsageType(usageType);
  const record = squash(recordType);
  if (record === "credit" || record === "refund") return "Credits and refunds, which arrive at different times";
  if (record === "tax") return "Tax";
  if (meter === "CapacityBlockFee") return "Capacity Block fees, which the statement spreads over their terms";
  if (meter === "HeavyUsage" || meter === "EC2SP" || record === "savingsplannegation") {
    return "Commitment fees and offsets, which are dated differently";
  }
  return HOURLY_METERS.has(meter) ? COMPARED : "Other usage types that name a GPU instance";
}
