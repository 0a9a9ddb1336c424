import { at, total } from "../../../core/collections.js";
import { toDollars } from "../../../core/money.js";
import { HOUR, type Instant } from "../../../core/time.js";
import { addCosts, type Costs, NO_COSTS, splitCosts } from "../../bill/costs.js";
import type { Ownership } from "../../policy/ownership.js";
import type { Policy } from "../../policy/schema.js";
import type { ClusterHour } from "../../usage/cluster-hour.js";
import { holdingsOn } from "../../usage/holdings.js";
import type { PodRecord } from "../../usage/records.js";
import { type PodHour, podHours, readingOf } from "../holders.js";
import { type LedgerLine, ledgerLine } from "../line.js";
import { capacitySeconds, type Placement } from "../placement.js";
import { carveHost, type HostPart } from "./host-share.js";
import { addUnrequested } from "./unrequested.js";

/** Sevenths, eighths and thousandths of a card-second are whole numbers of these, so MIG slices add up exactly. */
const TICKS_A_SECOND = 840_000;

export interface LineContext {
  readonly policy: Policy;
  readonly owners: Ownership;
  withHolder(line: LedgerLine, holder: PodHour): LedgerLine;
  /** Told of each `gpu` line, for rules that look at labels which the line does not keep. */
  onHolding(line: LedgerLine, pod: PodRecord): void;
}

export function ratePerGpuHour(costs: Pick<Costs, "cost">, gpuSeconds: number): number | null {
  return gpuSeconds > 0 ? (toDollars(costs.cost) * HOUR) / gpuSeconds : null;
}

/** Divides an observed node-hour among its pods. What they do not hold is idle. */
export function nodeLines(hour: Instant, placement: Placement, usage: ClusterHour, context: LineContext): LedgerLine[] {
  const { policy, owners } = context;
  const { origin, node, cards, model } = placement;
  const capacity = capacitySeconds(placement);
  const holdings = node && cards && capacity > 0 ? holdingsOn(node, { cards, model }, policy.timeSlicing) : [];
  const pods = podHours(holdings, owners, { cluster: usage.cluster, account: origin.account, hour });
  if (policy.basis === "max") addUnrequested(pods, placement, usage.readings);
  const { gpu, parts } =
    pods.length > 0 || capacity > 0 ? carveHost(placement, policy.host) : { gpu: placement.costs, parts: [] };

  const holders = pods.filter((each) => each.gpuSeconds > 0);
  const { shares, rest, restSeconds, scale } = divide(
    gpu,
    capacity,
    holders.map((each) => each.gpuSeconds),
  );
  const rate = ratePerGpuHour(gpu, capacity);
  const lines = holders.map((holder, index) => {
    const line = context.withHolder(ledgerLine(hour, holder.owner.team, "gpu", at(shares, index), origin), holder);
    const reading = readingOf(holder, usage.readings);
    line.gpuSeconds = holder.gpuSeconds * scale;
    line.rate = rate;
    line.sharing = holder.sharing;
    line.utilization = reading.utilization;
    line.smActive = reading.smActive;
    line.memoryUsedMib = reading.memoryUsedMib;
    line.memoryTotalMib = reading.memoryTotalMib;
    context.onHolding(line, holder.pod);
    return line;
  });
  if (restSeconds > 0 || holders.length === 0) {
    const idle = ledgerLine(hour, owners.platform, "idle", rest, origin);
    idle.gpuSeconds = restSeconds;
    idle.rate = rate;
    idle.detail = node ? null : "billed while the cluster did not list it";
    lines.push(idle);
  }
  if (parts.length > 0) lines.push(...hostLines(hour, placement, pods, parts, context));
  return lines;
}

function hostLines(
  hour: Instant,
  placement: Placement,
  pods: readonly PodHour[],
  parts: readonly HostPart[],
  context: LineContext,
): LedgerLine[] {
  const divided = parts.map(({ costs, capacity, requested }) => {
    const held = pods.map(({ holdings }) => total(holdings, ({ pod }) => requested(pod) * (pod.end - pod.start)));
    return divide(costs, capacity * placement.seconds, held);
  });
  const lines = pods.map((holder, index) => {
    const costs = divided.reduce((all, { shares }) => addCosts(all, at(shares, index)), NO_COSTS);
    return context.withHolder(ledgerLine(hour, holder.owner.team, "host", costs, placement.origin), holder);
  });
  const rest = divided.reduce((all, each) => addCosts(all, each.rest), NO_COSTS);
  lines.push({
    ...ledgerLine(hour, context.owners.platform, "idle", rest, placement.origin),
    detail: "CPU and memory",
  });
  return lines.filter((line) => line.cost !== 0n || line.listCost !== 0n || line.billedCost !== 0n);
}

/** Splits costs by what is held of a capacity. Holdings above it are scaled down, so the rest is never negative. */
function divide(
  costs: Costs,
  capacity: number,
  held: readonly number[],
): { shares: Costs[]; rest: Costs; restSeconds: number; scale: number } {
  const ticks = held.map((seconds) => Math.ceil(seconds * TICKS_A_SECOND - 1e-3));
  const heldTicks = total(ticks, (each) => each);
  if (heldTicks <= 0) return { shares: held.map(() => NO_COSTS), rest: costs, restSeconds: capacity, scale: 1 };
  const spare = Math.round(capacity * TICKS_A_SECOND) - heldTicks;
  const restTicks = Math.max(0, spare);
  const shares = splitCosts(costs, (restTicks > 0 ? [...ticks, restTicks] : ticks).map(BigInt));
  const scale = spare < -held.length ? capacity / total(held, (seconds) => seconds) : 1;
  return { shares, rest: shares[held.length] ?? NO_COSTS, restSeconds: restTicks / TICKS_A_SECOND, scale };
}
