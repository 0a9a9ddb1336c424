// Decides when a node's cards were out of service, how many, and what shows that.

import { total } from "../core/collections.js";
import { type Interval, MINUTE } from "../core/time.js";
import { roughNumber } from "../core/words.js";
import { covers, joinEqual, union } from "./intervals.js";
import { HYPERPOD_HEALTH } from "./labels.js";
import { advertisedNeuronDevices, cardsOf, deviceLayouts } from "./nodes.js";
import type { NodeCondition, NodeState, Outage } from "./observation.js";
import { rounded } from "./records.js";
import { isGpuResource } from "./resources.js";

/** A node that starts, or a device plugin that restarts, is out for less. */
export const BRIEF_OUTAGE = 5 * MINUTE;

/** The conditions that take a whole node out of service unless they are true. */
export const HEALTH_CONDITIONS = ["AcceleratedHardwareReady", "Ready"];

type Loss = Omit<Outage, keyof Interval>;

/** @param states One instance's, with a margin around the hour, so that an outage at its edge is seen to last. */
export function outagesOf(states: readonly NodeState[]): Outage[] {
  const all = joinEqual(
    states.flatMap((node) => {
      const loss = lossOf(node);
      return loss?.cards ? [{ start: node.start, end: node.end, ...loss }] : [];
    }),
  );
  const lasting = union(all).filter(({ start, end }) => end - start > BRIEF_OUTAGE);
  return all.filter(({ start }) => lasting.some((run) => covers(run, start)));
}

function lossOf(node: NodeState): Loss | undefined {
  const cards = cardsOf(node);
  if (!cards) return undefined;
  const reason = conditionFault(node.conditions ?? []) ?? hyperPodFault(node);
  return reason ? { cards, reason } : deviceLoss(node, cards);
}

function conditionFault(conditions: readonly NodeCondition[]): string | undefined {
  // `DCGMError` means only that monitoring is down, and so does a hardware check with no result.
  const isFault = ({ type, status, reason }: NodeCondition): boolean =>
    type === "Ready" ? status !== "true" : status === "false" && reason !== "DCGMError";
  const [fault] = HEALTH_CONDITIONS.flatMap((type) => conditions.filter((each) => each.type === type && isFault(each)));
  return fault && `${fault.type} is ${fault.status}${fault.reason ? `: ${fault.reason}` : ""}`;
}

function hyperPodFault({ labels }: NodeState): string | undefined {
  const health = labels[HYPERPOD_HEALTH];
  return health?.startsWith("Unschedulable") ? `HyperPod marks it ${health}` : undefined;
}

/** A node that has never advertised a device may be starting or use DRA, and tells nothing. */
function deviceLoss(node: NodeState, cards: number): Loss | undefined {
  const { capacity, allocatable } = node;
  const names = Object.keys(capacity).filter(isGpuResource);
  if (names.length === 0) return undefined;
  if (!names.some((name) => capacity[name])) {
    return node.cards?.length ? undefined : { cards, reason: "the device plugin advertises no GPU" };
  }
  const layouts = deviceLayouts(node, cards);
  const healthyShare = (name: string): number => Math.min(1, (allocatable?.[name] ?? Infinity) / (capacity[name] || 1));
  const cardsIn = (share: (name: string) => number): number =>
    layouts.length > 0
      ? total(layouts, ({ name, cards: each, devices }) => each * devices * share(name))
      : (advertisedNeuronDevices(node) ?? cards) * Math.min(...names.filter((name) => capacity[name]).map(share));
  const [advertised, healthy] = [cardsIn(() => 1), cardsIn(healthyShare)];
  const isCarved = layouts.some(({ mig }) => mig);
  // A profile that is no longer carved lingers with none allocatable, beside those that have taken its slices.
  if (isCarved && rounded(advertised) > cards) return undefined;
  // What MIG leaves uncarved is not missing.
  const whole = isCarved ? advertised : cards;
  const reason =
    healthy < advertised
      ? `${roughNumber(healthy)} of ${roughNumber(cards)} GPUs allocatable`
      : `the device plugin finds ${roughNumber(advertised)} of ${roughNumber(cards)} GPUs`;
  return { cards: rounded(Math.max(0, whole - healthy), 6), reason };
}
