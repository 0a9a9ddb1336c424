// Decides how long a pod waited for its node and how it ended, and which hour tells each.

import type { Instant, Interval } from "../core/time.js";
import type { Outcome } from "../domain/usage/records.js";
import { covers } from "./intervals.js";
import type { PodState } from "./observation.js";

export interface PodLife {
  /** From binding until it ended. */
  readonly held: Interval;
  readonly created?: Instant;
  readonly ownerKind?: string;
  /** `Succeeded` or `Failed`, if it was seen to get that far. */
  readonly phase?: string;
  /** Whether it was told to stop before that. */
  readonly deleted: boolean;
  /** Of its status, and of the conditions that announce a disruption. */
  readonly reasons: readonly string[];
}

/** Their pods are replaced when they stop, and the work that they did until then is not lost. */
const SERVICES = ["ReplicaSet", "ReplicationController", "StatefulSet", "DaemonSet"];
const PREEMPTED = /Preempt/;
/** By a drain, by the kubelet, or with its node. */
const EVICTED = /Evict|^DeletionBy|^TerminationByKubelet$|^NodeLost$|Shutdown$|^Terminated$/;

export function waitAndOutcome(life: PodLife, hour: Interval): Pick<PodState, "waitedSeconds" | "outcome"> {
  const { held, created } = life;
  return {
    waitedSeconds: created !== undefined && covers(hour, held.start) ? Math.max(0, held.start - created) : undefined,
    outcome: held.end <= hour.end ? outcomeOf(life) : undefined,
  };
}

function outcomeOf({ ownerKind = "", phase, deleted, reasons }: PodLife): Outcome | undefined {
  if (SERVICES.includes(ownerKind)) return undefined;
  if (phase === "Succeeded" && !deleted) return "succeeded";
  if (reasons.some((reason) => PREEMPTED.test(reason))) return "preempted";
  if (reasons.some((reason) => EVICTED.test(reason))) return "evicted";
  // A deleted pod gets its last phase from how its containers took the signal, which says nothing of its work.
  return phase === "Failed" && !deleted ? "failed" : undefined;
}
