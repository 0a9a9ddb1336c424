// Decides what each pod pays for the GPUs of its node: its card time's share of the cost. What no pod holds is idle,
// unless it is out of service.

import { at, total } from "../../../core/collections.js";
import { type Costs, NO_COSTS, splitCosts } from "../../bill/costs.js";
import { scaleToCapacity } from "../../usage/holdings.js";
import { readingOf } from "../holders.js";
import type { HourLedger } from "../hour-ledger.js";
import { DETAIL, ledgerLine, ratePerGpuHour } from "../line.js";
import { capacitySeconds } from "../placement.js";

/** Sevenths, eighths and thousandths of a card-second are whole numbers of these, so MIG slices add up exactly. */
const TICKS_A_SECOND = 840_000;

export function chargeHoldings({ hour, owners, nodes, lines, held, podLine }: HourLedger): void {
  for (const { placement, readings, pods, costs, unavailable } of nodes) {
    const capacity = capacitySeconds(placement);
    const holders = pods.filter((each) => each.gpuSeconds > 0);
    const heldSeconds = holders.map((each) => each.gpuSeconds);
    const { shares, rest, restSeconds } = divideByTime(costs, capacity, heldSeconds);
    const scale = scaleToCapacity(total(heldSeconds, Number), capacity);
    const rate = ratePerGpuHour(costs.cost, capacity);
    for (const [index, holder] of holders.entries()) {
      const line = podLine(holder, "gpu", at(shares, index), placement.origin);
      const reading = readingOf(holder, readings);
      line.gpuSeconds = holder.gpuSeconds * scale;
      line.rate = rate;
      line.sharing = holder.sharing;
      line.utilization = reading.utilization;
      line.smActive = reading.smActive;
      line.memoryUsedMib = reading.memoryUsedMib;
      line.memoryTotalMib = reading.memoryTotalMib;
      lines.push(line);
      held.push({ line, placement, pod: holder.pod, rows: reading.rows });
    }
    const addUnheld = (kind: "idle" | "unavailable", share: Costs, gpuSeconds: number): void => {
      const line = ledgerLine(hour, owners.platform, kind, share, placement.origin);
      line.gpuSeconds = gpuSeconds;
      line.rate = rate;
      line.detail = placement.node ? null : DETAIL.billedNotListed;
      lines.push(line);
    };
    const idle = divideByTime(rest, restSeconds, [Math.min(unavailable.gpuSeconds, restSeconds)]);
    if (idle.restSeconds < restSeconds) addUnheld("unavailable", at(idle.shares, 0), restSeconds - idle.restSeconds);
    if (idle.restSeconds > 0 || capacity <= 0) addUnheld("idle", idle.rest, idle.restSeconds);
  }
}

export interface Divided {
  readonly shares: readonly Costs[];
  /** What nobody held. */
  readonly rest: Costs;
  readonly restSeconds: number;
}

/** Splits costs by what is held of a capacity. Where more is held than there is, the holders share all of it. */
export function divideByTime(costs: Costs, capacity: number, held: readonly number[]): Divided {
  const ticks = held.map((seconds) => Math.ceil(seconds * TICKS_A_SECOND - 1e-3));
  const heldTicks = total(ticks, Number);
  if (heldTicks <= 0) return { shares: held.map(() => NO_COSTS), rest: costs, restSeconds: capacity };
  const restTicks = Math.max(0, Math.round(capacity * TICKS_A_SECOND) - heldTicks);
  const shares = splitCosts(costs, (restTicks > 0 ? [...ticks, restTicks] : ticks).map(BigInt));
  return { shares, rest: shares[held.length] ?? NO_COSTS, restSeconds: restTicks / TICKS_A_SECOND };
}
