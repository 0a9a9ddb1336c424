// Decides which pods of a Neuron node have readings, on which devices and for which times.

import { keyOf, sortedBy } from "../../core/collections.js";
import { coveredSeconds, HOUR, type Interval, MINUTE } from "../../core/time.js";
import { holderNameIn, overlap, type PodStates } from "../dcgm/named-pods.js";
import { DCGM_STEP } from "../dcgm/readings.js";
import type { Fleet } from "../fleet.js";
import { clip, union, without } from "../intervals.js";
import type { NodeState, Warn } from "../observation.js";
import { NEURON_CORES } from "../resources.js";
import { type DeviceGrid, devicesOf, devicesSeen } from "./devices.js";
import { coresHeld, type NeuronLayout } from "./layout.js";
import { type MonitoredNode, stepsOf } from "./own-steps.js";

/** One pod hands a node over to the next in less. */
const BRIEF = 5 * MINUTE;

/** A pod, the devices that stand for its own, and the times for which its readings are sure. */
export interface Holder {
  readonly states: PodStates;
  readonly devices: readonly DeviceGrid[];
  readonly windows: readonly Interval[];
}

/** @param windows The times for which the node has readings. */
export function holdersOf(
  node: NodeState,
  monitored: MonitoredNode,
  layout: NeuronLayout,
  windows: readonly Interval[],
  fleet: Fleet,
  warn: Warn,
): Holder[] {
  const heard = monitored.heard.steps();
  const instantOf = (step = HOUR / DCGM_STEP): number => fleet.hour.start + step * DCGM_STEP;
  const isNameless = monitored.sources.every(({ identity }) => holderNameIn(identity, fleet) === undefined);
  // Pods come in any order, and the same devices should stand for a pod's from hour to hour.
  const holdings = sortedBy(monitored.pods, ([pod]) => keyOf(pod.namespace, pod.name)).flatMap((states) => {
    const cores = Math.max(...states.map((pod) => coresHeld(pod, node, layout)));
    if (cores === 0) return [];
    const { known, unknown } = stepsOf(states, monitored, fleet);
    const isByCore = Boolean(states[0].requests[NEURON_CORES]);
    return [{ states, cores, isByCore, steps: known, unknown, taken: new Set(devicesSeen(known, layout)) }];
  });
  return holdings.map((holding) => {
    const { states, unknown, taken } = holding;
    const unsure = union(
      unknown.map((step) => ({ start: instantOf(step), end: instantOf(heard.find((next) => next > step)) })),
    );
    if (isNameless && coveredSeconds(unsure) > BRIEF) {
      warn(
        "nameless-neuron-readings",
        `neuron-monitor names none of the pods that share node ${node.name}, so while any of them works they have no ` +
          "utilization and no idle alerts. Run it with --enable-k8s-info, and keep the series' pod and namespace labels.",
      );
    }
    const neighbours = holdings.filter((other) => other !== holding && overlap(other.states, states));
    const devices = devicesOf(holding, layout, (device) => neighbours.some((other) => other.taken.has(device)));
    for (const { device } of devices) taken.add(device);
    const held = union(states).flatMap((life) => without(life, unsure));
    return { states, devices, windows: windows.flatMap((window) => held.flatMap((part) => clip(part, window))) };
  });
}
