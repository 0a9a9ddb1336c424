// Decides what counts as waste: capacity that was paid for and that nobody held or reserved. What a team holds and
// leaves idle is on that team's bill, so it is counted apart.

import { ratio, total } from "../../core/collections.js";
import { type Money, sumBy, times } from "../../core/money.js";
import { HOUR } from "../../core/time.js";
import type { Kind } from "../ledger/line.js";
import type { BusyTime } from "../usage/busy.js";
import type { WorkloadDay } from "./day-evidence.js";

export const WASTE_KINDS: readonly Kind[] = ["idle", "unused"];

export function wasteOf(costOfKind: (kind: Kind) => Money | undefined): Money {
  return sumBy(WASTE_KINDS, (kind) => costOfKind(kind) ?? 0n);
}

/** What a workload paid for the hours in which its pods were idle. */
export function heldIdleCost({ footprint, cost, use }: WorkloadDay): Money {
  const idleSeconds = footprint ? total(footprint.idle, Number) * footprint.cards * HOUR : 0;
  return idleSeconds > 0 ? times(cost, Math.min(1, idleSeconds / use.gpuSeconds)) : 0n;
}

/** What held GPUs cost while they were not busy. Time with no reading does not count. */
export function unusedCost({ cost, use }: { readonly cost: Money; readonly use: BusyTime }): Money {
  return times(cost, ratio(use.readSeconds - use.usedSeconds, use.gpuSeconds) ?? 0);
}
