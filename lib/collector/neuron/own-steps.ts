// Decides whose work neuron-monitor's samples show. A pod is given them only where that is sure.

import type { Instant } from "../../core/time.js";
import { holderNameIn, holdsGpus, type PodStates, podsNamedBy, stepsDuring } from "../dcgm/named-pods.js";
import { DCGM_STEP, type SampleGrid } from "../dcgm/readings.js";
import type { Fleet } from "../fleet.js";
import { clip } from "../intervals.js";
import { highestIn, reportsAt, type Source } from "./samples.js";

/** A core under this percentage does no work. */
const IDLE_BELOW = 1;

/** What is known of one node. */
export interface MonitoredNode {
  readonly pods: readonly PodStates[];
  readonly sources: readonly Source[];
  /** It has a reading at each step that tells of every core. */
  readonly heard: SampleGrid;
}

/** The sources of a pod's work at one step. With none, it ran no process. */
export interface OwnStep {
  readonly step: number;
  readonly sources: readonly Source[];
  /** The node has memory in use, and it is not known whose. */
  readonly isMemoryUnknown?: boolean;
}

/** The steps of a pod's life at which its work is known, and those at which it is not. */
export function stepsOf(
  states: PodStates,
  { pods, sources, heard }: MonitoredNode,
  fleet: Fleet,
): { readonly known: OwnStep[]; readonly unknown: number[] } {
  const own = sources.filter((source) => podsNamedBy(source, pods, fleet).includes(states));
  const nameless = sources.filter(({ identity }) => holderNameIn(identity, fleet) === undefined);
  const ofOthers = sources.filter((source) => !own.includes(source) && !nameless.includes(source));
  const neighbours = pods.flatMap((other) => (other === states ? [] : other.filter(holdsGpus)));
  const works = (some: readonly Source[], step: number): boolean => highestIn(some, "gpu_util", step) >= IDLE_BELOW;
  const isAlone = (start: Instant): boolean =>
    neighbours.every((other) => clip(other, { start, end: start + DCGM_STEP }).length === 0);

  const known: OwnStep[] = [];
  const unsure: number[] = [];
  const steps = stepsDuring(states, heard, fleet);
  for (const step of steps) {
    const isNamed = own.some((source) => reportsAt(source, step)) || (own.length > 0 && !works(nameless, step));
    if (isNamed) known.push({ step, sources: own });
    else if (isAlone(fleet.hour.start + step * DCGM_STEP) && !works(ofOthers, step))
      known.push({ step, sources: nameless });
    else unsure.push(step);
  }
  // To keep only the moments at which the whole node pauses would make a busy pod look idle.
  if (unsure.some((step) => works(sources, step))) {
    // The ledger takes a pod's mean for its whole hour, which a few quiet minutes at its start cannot stand for.
    return known.length >= unsure.length ? { known, unknown: unsure } : { known: [], unknown: steps };
  }
  const idle = unsure.map((step) => ({
    step,
    sources: [],
    isMemoryUnknown: highestIn(sources, "fb_used_mib", step) > 0,
  }));
  return { known: [...known, ...idle], unknown: [] };
}
