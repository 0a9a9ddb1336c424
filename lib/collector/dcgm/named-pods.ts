// Decides which node an exporter's series is from, and which pod it names.

import { groupBy, keyOf, largestFirst } from "../../core/collections.js";
import { type Interval, overlapSeconds } from "../../core/time.js";
import type { Fleet } from "../fleet.js";
import { covers } from "../intervals.js";
import type { PodState } from "../observation.js";
import { hasGpus } from "../resources.js";
import { DCGM_STEP, type DeviceSeries, type SampleGrid, type SeriesIdentity } from "./readings.js";

/** For up to two steps after a pod is replaced, its card is still reported under the name that both have. */
const LAG_STEPS = 2;
const EXPORTER_NAME = /dcgm|neuron-monitor/;

/** One pod's states in the hour. */
export type PodStates = readonly [PodState, ...PodState[]];

export function podsOf(node: string, fleet: Fleet): PodStates[] {
  return [...groupBy(fleet.podsOn(node), (pod) => keyOf(pod.namespace, pod.name, pod.uid)).values()];
}

/** The node that a series is from: by its host labels, else by the node of a pod that it names. */
export function nodeOf({ identity, grid }: DeviceSeries, fleet: Fleet): string | undefined {
  const named = identity.hosts.find((host) => fleet.nodes.has(host));
  if (named) return named;
  const namesakes = identity.pods.flatMap((name) => fleet.podsNamed(name));
  // Without NODE_NAME, the exporter takes its own pod's name for the host's.
  const exporters = [...identity.hosts.flatMap((name) => fleet.podsNamed(name)), ...namesakes.filter(isExporter)];
  const pods = exporters.length > 0 ? exporters : namesakes.filter((pod) => isInNamespace(pod, identity));
  const [pod] = largestFirst(pods, (each) => stepsDuring([each], grid, fleet).length);
  const short = (name: string): string | undefined => name.split(".")[0];
  return (
    pod?.node ?? [...fleet.nodes.keys()].find((node) => identity.hosts.some((host) => short(host) === short(node)))
  );
}

/** The first name on a series that is not the exporter's own. A free card has none. */
export function holderNameIn({ pods }: SeriesIdentity, fleet: Fleet): string | undefined {
  return pods.find((name) => {
    const listed = fleet.podsNamed(name);
    return listed.length > 0 ? !listed.every(isExporter) : !EXPORTER_NAME.test(name);
  });
}

/** Those of a node's pods that a series names as its device's holder. */
export function podsNamedBy({ identity, grid }: DeviceSeries, pods: readonly PodStates[], fleet: Fleet): PodStates[] {
  const name = holderNameIn(identity, fleet);
  const namesakes = pods.filter(([pod]) => pod.name === name && isInNamespace(pod, identity) && !isExporter(pod));
  const least = namesakes.length > 1 ? LAG_STEPS : 0;
  return namesakes.filter((states) => stepsDuring(states, grid, fleet).length > least);
}

export function holdsGpus(pod: PodState): boolean {
  return pod.devices === undefined ? hasGpus(pod.requests) : pod.devices > 0;
}

export function overlap(one: PodStates, other: PodStates): boolean {
  return one.some((state) => other.some((each) => overlapSeconds(state, each) > 0));
}

/** The steps of a grid that have a reading within these times. */
export function stepsDuring(times: readonly Interval[], grid: SampleGrid, { hour }: Fleet): number[] {
  return grid.steps().filter((step) => times.some((time) => covers(time, hour.start + step * DCGM_STEP)));
}

function isInNamespace({ namespace }: PodState, { namespaces }: SeriesIdentity): boolean {
  return namespaces.length === 0 || namespaces.includes(namespace);
}

/** Prometheus puts the scraped pod's own name on a series that has none, which is a free card's. */
function isExporter(pod: PodState): boolean {
  return !holdsGpus(pod) && (pod.daemon || EXPORTER_NAME.test(pod.name));
}
