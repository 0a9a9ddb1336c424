// Decides which node a dcgm-exporter series is from, and which pods held its device.

import { groupBy, keyOf, largestFirst, total } from "../../core/collections.js";
import { isReservationPod } from "../../domain/usage/holdings.js";
import type { Fleet } from "../fleet.js";
import { covers } from "../intervals.js";
import { specOfNode, statedCards } from "../nodes.js";
import type { PodState } from "../observation.js";
import { hasGpus } from "../resources.js";
import { DCGM_STEP, type DeviceSeries, type SampleGrid } from "./readings.js";

/** For up to two steps after a pod is replaced, its card is still reported under the name that both have. */
const LAG_STEPS = 2;
/** Five minutes. A pod can go unlisted for less, through that lag or by living between two scrapes. */
const UNLISTED_STEPS = 10;

/** A pod that held a device. It holds it for its whole life, even if only some scrapes name it. */
export interface DeviceHolder {
  readonly states: readonly [PodState, ...PodState[]];
  /** The series that name it. */
  readonly grids: readonly SampleGrid[];
}

/** The node that a series is from: by its host labels, else by the node of a pod that it names. */
export function nodeOf({ identity, grid }: DeviceSeries, fleet: Fleet): string | undefined {
  const named = identity.hosts.find((host) => fleet.nodes.has(host));
  if (named) return named;
  // Without NODE_NAME, the exporter takes its own pod's name for the host's.
  const exporters = [...identity.hosts, identity.scrapedPod].flatMap((name) => fleet.podsNamed(name));
  const pods = exporters.length > 0 ? exporters : fleet.podsNamed(identity.pod, identity.namespace);
  const [pod] = largestFirst(pods, (each) => stepsDuring([each], grid, fleet));
  const short = (name: string): string | undefined => name.split(".")[0];
  return (
    pod?.node ?? [...fleet.nodes.keys()].find((node) => identity.hosts.some((host) => short(host) === short(node)))
  );
}

/** Who held one device of a node, given all the series of that device. */
export function deviceHolders(
  readings: readonly [DeviceSeries, ...DeviceSeries[]],
  node: string,
  fleet: Fleet,
): DeviceHolder[] {
  const { uuid, migId } = readings[0].identity;
  const pods = [...groupBy(fleet.podsOn(node), (pod) => keyOf(pod.namespace, pod.name, pod.uid)).values()];
  const named = readings.flatMap((reading) => namedBy(reading, pods, fleet));
  const groups = named.flatMap(({ states: [pod] }) => (isReservationPod(pod) ? pod.gpuGroups : []));
  const onlyCard = fleet.nodes.get(node)?.every((each) => (specOfNode(each)?.gpus ?? statedCards(each) ?? 2) <= 1);
  const isImplied = (pod: PodState): boolean =>
    migId === undefined &&
    holdsGpus(pod) &&
    Boolean(onlyCard || pod.cardUuids?.includes(uuid) || pod.gpuGroups.some((group) => groups.includes(group)));
  return pods.flatMap((states) => {
    const grids = named.filter((each) => each.states === states).map(({ grid }) => grid);
    return !isReservationPod(states[0]) && (grids.length > 0 || states.some(isImplied)) ? [{ states, grids }] : [];
  });
}

/** A card that is long reported as held by a pod that the source never listed would be booked as idle. */
export function namesUnlistedPod({ identity, grid }: DeviceSeries, fleet: Fleet): boolean {
  const { pod, namespace } = identity;
  if (pod === undefined || pod.includes("dcgm") || fleet.podsNamed(pod, namespace).length > 0) return false;
  const steps = grid.steps();
  return (steps.at(-1) ?? 0) - (steps[0] ?? 0) > UNLISTED_STEPS;
}

function namedBy({ identity, grid }: DeviceSeries, pods: readonly DeviceHolder["states"][], fleet: Fleet) {
  const namesakes = pods.filter(
    ([pod]) => pod.name === identity.pod && pod.namespace === (identity.namespace ?? pod.namespace) && !isExporter(pod),
  );
  const least = namesakes.length > 1 ? LAG_STEPS : 0;
  return namesakes.filter((states) => stepsDuring(states, grid, fleet) > least).map((states) => ({ states, grid }));
}

function holdsGpus(pod: PodState): boolean {
  return pod.devices === undefined ? hasGpus(pod.requests) : pod.devices > 0;
}

/** Prometheus puts the scraped pod's own name on a series that has none, which is a free card's. */
function isExporter(pod: PodState): boolean {
  return !holdsGpus(pod) && (pod.daemon || pod.name.includes("dcgm"));
}

function stepsDuring(states: readonly PodState[], grid: SampleGrid, { hour }: Fleet): number {
  return total(grid.steps(), (step) => (states.some((state) => covers(state, hour.start + step * DCGM_STEP)) ? 1 : 0));
}
