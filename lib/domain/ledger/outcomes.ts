// Decides a pod's outcome: the last one that the exports give in a month stands for all the pod's hours in that month.
// A day's lines are made without the days after it, so each day keeps the outcomes that it was given.

import { compareText, keyOf, remembered } from "../../core/collections.js";
import { sha256 } from "../../core/hash.js";
import type { ClusterHour } from "../usage/cluster-hour.js";
import type { Outcome } from "../usage/records.js";
import type { LedgerLine } from "./line.js";

/** The outcomes of work that did not finish. */
export const SETBACKS = ["failed", "preempted", "evicted"] as const;

/** By `podId`. Of two entries for one pod, the later counts. */
export type PodOutcomes = ReadonlyMap<string, Outcome>;

type Named = Readonly<Pick<LedgerLine, "cluster" | "namespace" | "pod" | "podUid">>;

const digest = remembered((name: string) => Buffer.from(sha256(name), "hex").toString("base64", 0, 9));

/** Short, since a month can hold a million. Stored days hold these, so the form is fixed. */
export function podId({ cluster, namespace, pod, podUid }: Named): string {
  return digest(keyOf(cluster, namespace, pod, podUid));
}

/** Takes in the outcomes of the next hour. */
export function addOutcomes(outcomes: Map<string, Outcome>, clusters: readonly ClusterHour[]): void {
  for (const { cluster, ended } of clusters) {
    const inOrder = ended.toSorted((a, b) => a.end - b.end || compareText(a.outcome ?? "", b.outcome ?? ""));
    for (const { namespace, pod, uid: podUid, outcome } of inOrder) {
      if (outcome) outcomes.set(podId({ cluster, namespace, pod, podUid }), outcome);
    }
  }
}

export function outcomeOf(line: Named, outcomes: PodOutcomes): Outcome | null {
  return (outcomes.size > 0 && line.pod !== null && outcomes.get(podId(line))) || null;
}

export function isSetback(outcome: string | null): boolean {
  return SETBACKS.some((each) => each === outcome);
}
