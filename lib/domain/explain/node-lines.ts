// Explains a share of an observed node-hour: the node's cost, its rate, and the card time charged.

import { specOf } from "../../core/catalog.js";
import { present } from "../../core/collections.js";
import { type Money, minus } from "../../core/money.js";
import { HOUR } from "../../core/time.js";
import { DETAIL, type LedgerLine } from "../ledger/line.js";
import type { Policy } from "../policy/schema.js";
import type { Sharing } from "../usage/holdings.js";
import type { Working } from "./bill-rows.js";
import { billedAs } from "./billing-keys.js";
import { hostNote, hostShare } from "./host-share.js";
import { costOfLines, isHostPart, nodeCost, poolLines, secondsOf } from "./node-hour.js";
import { blendedCost } from "./pool-rate.js";
import { reservationSteps } from "./reservations.js";
import { count, gpuTime, type HourFacts, partOf, perGpuHour, type Step, step, usd } from "./steps.js";

const SHARING_NOTES: Readonly<Record<Sharing, string>> = {
  whole: "Cards held × the part of the hour for which the pod held them, to the second.",
  mig: "A MIG device counts as its share of the card's compute slices, × the time held.",
  "time-sliced": "A time-sliced device is shared among its slots as the policy's timeSlicing says, × the time held.",
  fraction: "The fraction of a card that the pod was given, × the time held.",
};

export function nodeWorking(facts: HourFacts, line: LedgerLine): Working {
  const pool = poolLines(facts, line);
  const node = pool.filter((each) => each.node === line.node && billedAs(each) === billedAs(line));
  const blended = facts.policy.rate === "pool" && secondsOf(node) > 0;
  const { billRows, steps, cost } = blended ? blendedCost(facts, node, pool) : nodeCost(facts, line, node);
  const host = costOfLines(node.filter(isHostPart));
  const hostSteps = host === 0n ? [] : [partOf("CPU and memory", cost, host, hostNote(facts.policy))];
  const own = isHostPart(line) ? [hostShare(line, host)] : gpuSteps(facts, line, node, cost, host);
  return { billRows, steps: [...steps, ...hostSteps, ...own] };
}

function gpuSteps(facts: HourFacts, line: LedgerLine, node: readonly LedgerLine[], cost: Money, host: Money): Step[] {
  if (line.rate === null) return [step("Charge", [], usd(line.cost), "The bill gives it a cost and no time to hold.")];
  const capacity = gpuTime(secondsOf(node));
  const cards = specOf(facts.policy.catalog, line.instanceType)?.gpus ?? 0;
  const rate = perGpuHour(line.rate);
  const held = secondsOf(node.filter(({ kind }) => kind === "gpu" || kind === "reserved"));
  const broken = secondsOf(node.filter(({ kind }) => kind === "unavailable"));
  const lessBroken = broken > 0 ? [["-", count(broken / HOUR, "out of service")] as const] : [];
  const own = gpuTime(line.gpuSeconds);
  const gpuCost = usd(minus(cost, host));
  return present([
    host !== 0n && step("GPUs", [usd(cost), ["-", usd(host)]], gpuCost),
    cards > 0 && step("Capacity", [count(cards, "GPUs"), ["*", count(capacity.value / cards, "hours")]], capacity),
    step("Rate", [gpuCost, ["/", capacity]], rate),
    line.kind === "idle" && step("Idle", [capacity, ["-", count(held / HOUR, "held or reserved")], ...lessBroken], own),
    ...(line.kind === "reserved" ? reservationSteps(facts, line) : []),
    step("Charge", [own, ["*", rate]], usd(line.cost), holdingNote(facts.policy, line)),
  ]);
}

function holdingNote({ basis }: Policy, { kind, sharing, detail }: LedgerLine): string | null {
  if (kind === "idle")
    return detail === DETAIL.billedNotListed ? "The node was billed while the cluster did not list it." : null;
  if (kind === "unavailable") return "The node's cards out of service × the time for which no pod held them.";
  if (kind !== "gpu") return null;
  const byBasis = {
    requests: "",
    usage: " With no reading above zero to weigh it by, it keeps that cost under `basis: usage`.",
    max: " With `basis: max`, that includes cards which the pod used without requesting them.",
  };
  return SHARING_NOTES[sharing ?? "whole"] + byBasis[basis];
}
