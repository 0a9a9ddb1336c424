// Decides which pods held each device of a node, and says so where that cannot be known.

import { largestFirst, total } from "../../core/collections.js";
import { coveredSeconds, MINUTE, overlapSeconds } from "../../core/time.js";
import { isReservationPod } from "../../domain/usage/holdings.js";
import type { Fleet } from "../fleet.js";
import { cardsOf, deviceLayouts, specOfNode, statedCards } from "../nodes.js";
import type { PodState, Warn } from "../observation.js";
import { holderNameIn, holdsGpus, overlap, type PodStates, podsNamedBy, podsOf, stepsDuring } from "./named-pods.js";
import { DCGM_STEP, type DeviceSeries, SampleGrid } from "./readings.js";

/** A pod can go unlisted or unnamed for less, through the exporter's lag or by living between two scrapes. */
const BRIEF = 5 * MINUTE;
/** The driver alone takes less. */
const LOADED_MIB = 1024;

/** A pod that held a device. It holds it for its whole life, even if only some scrapes name it. */
export interface DeviceHolder {
  readonly states: PodStates;
  /** The series that name it. */
  readonly grids: readonly SampleGrid[];
}

/** All the series of one card, or of one MIG instance. */
export type Device = readonly [DeviceSeries, ...DeviceSeries[]];

export function holdersOf(
  devices: readonly Device[],
  node: string,
  fleet: Fleet,
  warn: Warn,
): Map<Device, DeviceHolder[]> {
  const pods = podsOf(node, fleet);
  const holders = new Map(devices.map((device) => [device, knownHolders(device, pods, node, fleet)]));
  const placed = new Set([...holders.values()].flat().map(({ states }) => states));
  const unplaced = pods.filter(
    (states) => states.some(holdsGpus) && !isReservationPod(states[0]) && !placed.has(states),
  );
  const isAllRead = fleet.nodes.get(node)?.every((each) => devices.length >= (cardsOf(each) ?? 0)) ?? false;
  // A card that still has an old pod's name on it may be the one that an unnamed pod holds.
  if (unplaced.length === 0 || !isAllRead) warnOfUnlistedHolder(holders, fleet, warn);
  for (const states of unplaced) {
    const isBrief = coveredSeconds(states) <= BRIEF;
    const isUnnamed = (holder: DeviceHolder): boolean => !placed.has(holder.states) || !overlap(holder.states, states);
    const left = devices.filter((device) => holders.get(device)?.every(isUnnamed));
    const canChoose = isAllRead && unplaced.every((other) => other === states || !overlap(other, states));
    const cards = isBrief && placed.size > 0 ? [] : inferCards(states, { left, canChoose }, fleet);
    for (const device of cards) holders.get(device)?.push({ states, grids: [] });
    if (isBrief || placed.size > 0 || cards.length === devices.length) continue;
    warn(
      "nameless-readings",
      `dcgm-exporter names none of the GPU pods of node ${node}, so pods that share a node have no utilization and no ` +
        "idle alerts, and a pod that is alone is given the busiest cards. Set DCGM_EXPORTER_KUBERNETES=true on it, list " +
        "any renamed resource in NVIDIA_RESOURCE_NAMES, and keep the series' pod and namespace labels.",
    );
  }
  return holders;
}

/** Those that the device's series name, and those that the scheduler put on its card. */
function knownHolders(device: Device, pods: readonly PodStates[], node: string, fleet: Fleet): DeviceHolder[] {
  const { uuid, migId } = device[0].identity;
  const named = device.flatMap((series) =>
    podsNamedBy(series, pods, fleet).map((states) => ({ states, grid: series.grid })),
  );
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

/** What a pod that no series names can have held. */
interface Choice {
  /** The devices that no other pod is known to have held at the time. */
  readonly left: readonly Device[];
  /** Whether every card has readings, and no other pod is unnamed at the time. */
  readonly canChoose: boolean;
}

/**
 * A pod that asks for every card has them all. One that is alone is given the busiest of those left, since any work
 * on them is its own: so it is never called idle for a card that it did not hold.
 */
function inferCards(states: PodStates, { left, canChoose }: Choice, fleet: Fleet): readonly Device[] {
  const [pod] = states;
  const node = fleet.nodes.get(pod.node)?.find((each) => overlapSeconds(each, pod) > 0);
  const cards = node && cardsOf(node);
  if (!cards || pod.devices !== undefined || left.some(([{ identity }]) => identity.migId !== undefined)) return [];
  const layouts = deviceLayouts(node, cards);
  if (layouts.some(({ mig, replicas }) => mig || replicas > 1)) return [];
  const held = total(layouts, ({ name }) => pod.requests[name] ?? 0);
  if (held >= cards) return left;
  if (!canChoose) return [];
  const sumOf = (device: Device, valueAt: (grid: SampleGrid, step: number) => number): number => {
    const grid = SampleGrid.highest(device.map((series) => series.grid));
    return total(stepsDuring(states, grid, fleet), (step) => valueAt(grid, step));
  };
  const fullest = largestFirst(left, (device) => sumOf(device, memoryAt));
  return largestFirst(fullest, (device) => sumOf(device, workAt)).slice(0, held);
}

/** A label can linger after its pod has gone. Only a card that stays in use, with no holder, shows a gap. */
function warnOfUnlistedHolder(holders: ReadonlyMap<Device, readonly DeviceHolder[]>, fleet: Fleet, warn: Warn): void {
  for (const { identity, grid } of [...holders].flatMap(([device, known]) => (known.length > 0 ? [] : device))) {
    const name = holderNameIn(identity, fleet);
    if (name === undefined || fleet.lists(name)) continue;
    const inUse = grid.steps().filter((step) => workAt(grid, step) >= 1 || memoryAt(grid, step) > LOADED_MIB);
    if (((inUse.at(-1) ?? 0) - (inUse[0] ?? 0)) * DCGM_STEP <= BRIEF) continue;
    warn(
      "unlisted-holder",
      `dcgm-exporter says that pod ${[...identity.namespaces.slice(0, 1), name].join("/")} is using a card, but no such pod is listed, so ` +
        "the card counts as idle. Check that kube-state-metrics watches every namespace, and that all its shards are up.",
    );
  }
}

/** That of the busiest engine, from 0 to 100. */
function workAt(grid: SampleGrid, step: number): number {
  const percents = (["gpu_util", "enc_util", "dec_util"] as const).map((field) => grid.get(field, step) || 0);
  return Math.max(...percents, 100 * grid.get("gr_engine_active", step) || 0);
}

function memoryAt(grid: SampleGrid, step: number): number {
  return grid.get("fb_used_mib", step) || 0;
}
