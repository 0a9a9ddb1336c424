import { specOf } from "../../core/catalog.js";
import { groupBy, total } from "../../core/collections.js";
import { fromDollars, type Money, sumBy, toDollars } from "../../core/money.js";
import { HOUR } from "../../core/time.js";
import type { Kind, LedgerLine, Sharing } from "../ledger/line.js";
import { poolKey } from "../ledger/rules/usage-basis.js";
import { inForce } from "../policy/fields.js";
import type { Policy } from "../policy/schema.js";
import { blockStepsOf, costOfRows, gpuBillRows, type PricedRows, type Working } from "./bill-rows.js";
import { rateCardSteps } from "./rate-cards.js";
import { count, gpuTime, type HourFacts, partOf, perGpuHour, type Step, step, usd } from "./steps.js";

/** The kinds into which an observed node-hour is divided. */
export const NODE_KINDS: readonly Kind[] = ["gpu", "host", "idle", "reserved"];

const SHARING_NOTES: Readonly<Record<Sharing, string>> = {
  whole: "Cards held × the part of the hour for which the pod held them, to the second.",
  mig: "A MIG device counts as its share of the card's compute slices, × the time held.",
  "time-sliced": "A time-sliced device is shared among its slots as the policy's timeSlicing says, × the time held.",
  fraction: "The fraction of a card that the pod was given, × the time held.",
};

/** The working of a line whose kind is one of `NODE_KINDS`. */
export function nodeWorking(facts: HourFacts, line: LedgerLine): Working {
  const pool = facts.lines.filter((each) => NODE_KINDS.includes(each.kind) && poolKey(each) === poolKey(line));
  if (isWeighted(line)) return usageWorking(facts, line, pool);
  const node = pool.filter((each) => each.node === line.node && each.resourceId === line.resourceId);
  const blended = facts.policy.rate === "pool" && secondsOf(node) > 0;
  const { billRows, steps, cost } = blended ? blendedCost(facts, node, pool) : nodeCost(facts, line, node);
  const host = costOf(node.filter(isHostPart));
  const hostSteps = host === 0n ? [] : [partOf("CPU and memory", cost, host, hostNote(facts.policy))];
  const own = isHostPart(line) ? [hostShare(line, host)] : gpuSteps(facts, line, { cost, host, node });
  return { billRows, steps: [...steps, ...hostSteps, ...own] };
}

interface Cost extends Working {
  readonly cost: Money;
}

function nodeCost(facts: HourFacts, line: LedgerLine, node: readonly LedgerLine[]): Cost {
  if (line.purchaseOption === "rate-card") {
    const cost = unweightedCost(node);
    const steps = cost === undefined ? [] : rateCardSteps(facts, line, cost, secondsOf(node));
    return { billRows: [], steps, cost: cost ?? 0n };
  }
  const rows = instanceRows(facts, node);
  const billed = costOfRows(rows);
  const steps = [...blockStepsOf(facts, rows), step("Node-hour", [], usd(billed), "The sum of the bill rows above.")];
  const everywhere = secondsOf(facts.lines.filter((each) => each.resourceId === line.resourceId));
  const here = secondsOf(node);
  if (everywhere - here < 1e-6) return { billRows: gpuBillRows(rows), steps, cost: billed };
  const cost = fromDollars((toDollars(billed) * here) / everywhere);
  const note = "The instance was listed more than once in this hour, and is shared by the time listed.";
  steps.push(step("This listing", [usd(billed), ["*", gpuTime(here)], ["/", gpuTime(everywhere)]], usd(cost), note));
  return { billRows: gpuBillRows(rows), steps, cost };
}

/** The usage basis moves cost between nodes, so a node's own cost shows only in a rate that it left alone. */
function unweightedCost(node: readonly LedgerLine[]): Money | undefined {
  if (!node.some(isWeighted)) return costOf(node);
  const rate = node.find((each) => !isWeighted(each) && each.rate !== null)?.rate;
  if (rate === undefined || rate === null) return undefined;
  return fromDollars((rate * secondsOf(node)) / HOUR) + costOf(node.filter(isHostPart));
}

function poolCost(facts: HourFacts, pool: readonly LedgerLine[]): Cost {
  const rows = instanceRows(facts, pool);
  const [billed, cost] = [costOfRows(rows), costOf(pool)];
  const note = pool.some((each) => each.purchaseOption === "rate-card")
    ? "The bill rows of the pool's nodes, and the price of those that the policy's rateCards cover."
    : "The bill rows of the pool's nodes, less the time for which another pool listed them.";
  const whole =
    billed === cost
      ? step("Pool-hour", [], usd(cost), "The sum of the bill rows above: every node of the pool in this hour.")
      : step(
          "Pool-hour",
          [usd(billed), billed < cost ? ["+", usd(cost - billed)] : ["-", usd(billed - cost)]],
          usd(cost),
          note,
        );
  return { billRows: gpuBillRows(rows), steps: [...blockStepsOf(facts, rows), whole], cost };
}

function blendedCost(facts: HourFacts, node: readonly LedgerLine[], lines: readonly LedgerLine[]): Cost {
  // A node with cost and no capacity keeps its own cost.
  const nodes = [...groupBy(lines, (each) => each.resourceId ?? each.node).values()];
  const pool = nodes.filter((each) => secondsOf(each) > 0).flat();
  const whole = poolCost(facts, pool);
  const rate = perGpuHour((toDollars(whole.cost) * HOUR) / secondsOf(pool));
  const cost = fromDollars((rate.value * secondsOf(node)) / HOUR);
  const note = "With `rate: pool`, every GPU of a pool costs the same in an hour.";
  const steps = [
    ...whole.steps,
    step("Pool rate", [usd(whole.cost), ["/", gpuTime(secondsOf(pool))]], rate, note),
    step("Node-hour", [gpuTime(secondsOf(node)), ["*", rate]], usd(cost)),
  ];
  return { billRows: whole.billRows, steps, cost };
}

function usageWorking(facts: HourFacts, line: LedgerLine, pool: readonly LedgerLine[]): Working {
  const { billRows, steps, cost } = poolCost(facts, pool);
  const measured = pool.filter(isWeighted);
  const pot = costOf(measured);
  const used = (each: LedgerLine): number => (each.gpuSeconds * (each.utilization ?? 0)) / HOUR;
  const [own, all] = [count(used(line), "GPU-hours used"), count(total(measured, used), "used in the pool")];
  const rest = "Less what is idle, reserved, held with no reading, or charged for CPU and memory.";
  const basis = "With `basis: usage`, a pool's measured holdings share their cost by card time × utilization.";
  return {
    billRows,
    steps: [
      ...steps,
      step("Measured holdings", [usd(cost), ["-", usd(cost - pot)]], usd(pot), rest),
      step("Use", [gpuTime(line.gpuSeconds), ["*", count(line.utilization ?? 0, "utilization")]], own),
      step("Charge", [usd(pot), ["*", own], ["/", all]], usd(line.cost), basis),
    ],
  };
}

function gpuSteps(
  facts: HourFacts,
  line: LedgerLine,
  { cost, host, node }: { cost: Money; host: Money; node: readonly LedgerLine[] },
): Step[] {
  if (line.rate === null) return [step("Charge", [], usd(line.cost), "The bill gives it a cost and no time to hold.")];
  const capacity = gpuTime(secondsOf(node));
  const cards = specOf(facts.policy.catalog, line.instanceType)?.gpus;
  const rate = perGpuHour(line.rate);
  const held = secondsOf(node.filter((each) => each.kind !== "idle"));
  const own = gpuTime(line.gpuSeconds);
  return [
    ...(host === 0n ? [] : [step("GPUs", [usd(cost), ["-", usd(host)]], usd(cost - host))]),
    ...(cards
      ? [step("Capacity", [count(cards, "GPUs"), ["*", count(capacity.value / cards, "hours")]], capacity)]
      : []),
    step("Rate", [usd(cost - host), ["/", capacity]], rate),
    ...(line.kind === "idle" ? [step("Idle", [capacity, ["-", count(held / HOUR, "held or reserved")]], own)] : []),
    ...(line.kind === "reserved" ? reservationSteps(facts, line) : []),
    step("Charge", [own, ["*", rate]], usd(line.cost), holdingNote(facts.policy, line)),
  ];
}

function reservationSteps({ policy, lines }: HourFacts, line: LedgerLine): Step[] {
  const headroom = line.detail === "headroom";
  const entries = policy.reservations.filter(
    (each) =>
      each.team === line.team &&
      each.cluster === line.cluster &&
      each.headroom === headroom &&
      inForce(each, line.hour),
  );
  const covered = lines.filter(
    (each) =>
      each.team === line.team &&
      each.cluster === line.cluster &&
      entries.some(({ pool }) => pool === undefined || pool === each.pool),
  );
  const reserved = total(entries, (each) => each.gpus) * HOUR;
  const held = headroom ? 0 : Math.min(reserved, secondsOf(covered.filter((each) => each.kind === "gpu")));
  const charged = secondsOf(covered.filter((each) => each.kind === "reserved" && each.detail === line.detail));
  const asked = count(reserved / HOUR, "GPU-hours reserved");
  const short = charged < reserved - held - 1e-3 ? "The cluster had no more idle GPUs than this to give it. " : "";
  return [
    headroom
      ? step("Headroom", [], asked, "The policy's reservations keep these free on top of what the team holds.")
      : step(
          "Not held",
          [asked, ["-", count(held / HOUR, "held")]],
          gpuTime(reserved - held),
          "A minimum, from the policy's reservations.",
        ),
    step(
      "On this node",
      [gpuTime(charged), ["*", count(charged > 0 ? line.gpuSeconds / charged : 0, "")]],
      gpuTime(line.gpuSeconds),
      `${short}Each node gives in proportion to its idle GPUs.`,
    ),
  ];
}

function hostShare(line: LedgerLine, host: Money): Step {
  const note =
    line.kind === "host"
      ? "The pod's CPU and memory requests × time, over the node's capacity."
      : "The CPU and memory that no pod requested.";
  return partOf("Charge", host, line.cost, note);
}

function hostNote({ host }: Policy): string {
  const percent = (share: number): string => `${Number((share * 100).toFixed(4))}%`;
  return typeof host === "string"
    ? "With `host: aws`, a GPU weighs 9, a vCPU 0.9 and a GiB of memory 0.1."
    : `The policy's host share: ${percent(host.cpu)} for CPU and ${percent(host.memory)} for memory.`;
}

function holdingNote({ basis }: Policy, { kind, sharing, detail }: LedgerLine): string | null {
  if (kind === "idle") return detail && `The node was ${detail}.`;
  if (kind !== "gpu") return null;
  const byBasis = {
    requests: "",
    usage: " With no reading above zero to weigh it by, it keeps that cost under `basis: usage`.",
    max: " With `basis: max`, that includes cards which the pod used without requesting them.",
  };
  return SHARING_NOTES[sharing ?? "whole"] + byBasis[basis];
}

function instanceRows({ bill }: HourFacts, lines: readonly LedgerLine[]): PricedRows {
  const instances = new Set(lines.flatMap((each) => each.resourceId ?? []));
  return bill.rows.filter(({ row }) => row.role === "instance" && row.resource && instances.has(row.resource));
}

function isWeighted({ kind, detail }: LedgerLine): boolean {
  return kind === "gpu" && detail === "weighted by utilization";
}

function isHostPart({ kind, detail }: LedgerLine): boolean {
  return kind === "host" || (kind === "idle" && detail === "CPU and memory");
}

function costOf(lines: readonly LedgerLine[]): Money {
  return sumBy(lines, (each) => each.cost);
}

function secondsOf(lines: readonly LedgerLine[]): number {
  return total(lines, (each) => each.gpuSeconds);
}
