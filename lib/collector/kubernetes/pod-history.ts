// Decides from a pod's versions when it held its node, and what holds for its whole life.

import type { Instant } from "../../core/time.js";
import type { PodLife } from "../pod-life.js";
import type { VersionHistory } from "../version-history.js";
import type { PodObject } from "./pod.js";

/** Deleting a Job can orphan its pods, and schedulers write a pod's share after binding it and clear it at its end. */
export function lastingTraitsOf(history: VersionHistory<PodObject>): Pick<PodObject, "owner" | "marks" | "sharing"> {
  const versions = history.versions().map(({ value }) => value);
  const stated = versions.flatMap(({ sharing }) => Object.entries(sharing)).filter(([, value]) => value !== "0");
  const marks = Object.fromEntries(versions.flatMap(({ marks }) => Object.entries(marks)));
  return { owner: versions.find(({ owner }) => owner)?.owner, marks, sharing: Object.fromEntries(stated) };
}

/** It holds its node from binding until it succeeded, failed or was deleted. A terminating pod still has its GPUs. */
export function lifeOf(history: VersionHistory<PodObject>): PodLife & { readonly seenToFinish?: Instant } {
  const versions = history.versions();
  const firstSeen = versions[0]?.start ?? 0;
  const finished = versions.find(({ value }) => value.phase);
  const start = versions.find(({ value }) => value.bound !== undefined)?.value.bound ?? firstSeen;
  const stopped = versions.findLast(({ value }) => value.stopped !== undefined)?.value.stopped;
  const end = Math.min(history.end, finished?.start ?? history.end, stopped ?? history.end);
  const wasFinished = finished === versions[0];
  const { created, phase, deleted = false, reasons = [] } = finished?.value ?? history.latest ?? {};
  return {
    // A pod that was already finished when first seen, and does not say when, counts for no time.
    held: { start: Math.min(start, firstSeen), end: wasFinished && stopped === undefined ? 0 : end },
    seenToFinish: wasFinished ? undefined : finished?.start,
    ...{ created, phase, deleted, reasons },
  };
}
