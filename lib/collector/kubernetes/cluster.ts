// Decides from the watched objects when each pod held its node, and under which labels and owner.

import { groupBy, keyOf } from "../../core/collections.js";
import type { Instant, Interval } from "../../core/time.js";
import type { Labels } from "../../domain/policy/labels.js";
import { clip, covers, cut, edgesOf } from "../intervals.js";
import { type LabelChoice, pickChosenLabels } from "../labels.js";
import { isGpuNode } from "../nodes.js";
import type { NodeState, Observation, Warn } from "../observation.js";
import type { Version, VersionHistory } from "../version-history.js";
import { type OwnerReference, owningWorkload } from "../workload.js";
import { Archive } from "./archive.js";
import { type ClaimingPod, Devices, withClaims } from "./claims.js";
import { readClaim, readSlice } from "./dra-objects.js";
import { readNode } from "./node.js";
import { anyObject, ownerOf } from "./objects.js";
import { type PodObject, readPod } from "./pod.js";
import { readQuota } from "./quota.js";

/** The recent past of a cluster, as its API told it. */
export class WatchedCluster {
  readonly nodes = new Archive(readNode);
  readonly pods = new Archive((object) => readPod(object, this.choice));
  readonly namespaces = new Archive((object) => {
    const { name, labels } = anyObject.parse(object).metadata;
    return { name, labels: pickChosenLabels(labels, this.choice) };
  });
  readonly replicaSets = new Archive((object) => readOwnerOf("ReplicaSet", object));
  readonly jobs = new Archive((object) => readOwnerOf("Job", object));
  readonly quotas = new Archive(readQuota);
  readonly claims = new Archive(readClaim);
  readonly slices = new Archive(readSlice);

  constructor(private readonly choice: LabelChoice) {}

  observe(hour: Interval, warn: Warn): Observation {
    const devices = new Devices(this.slices.versionsIn(hour));
    const nodes = this.#nodeStates(hour, devices);
    const pods = this.#podStates(hour, new Set(nodes.filter(isGpuNode).map(({ name }) => name)));
    const lastQuotas = this.quotas.versionsIn(hour).filter((span) => covers(span, hour.end - 1));
    return {
      hour,
      nodes,
      pods: withClaims(pods, this.claims.versionsIn(untilNow(hour)), devices, warn),
      quotas: lastQuotas.flatMap(({ value }) => value),
    };
  }

  /** A pod outlives its deleted Job or ReplicaSet by its grace period, so owners are kept for an hour more. */
  forgetBefore(hour: Interval): void {
    for (const archive of [this.nodes, this.pods, this.namespaces, this.quotas, this.slices])
      archive.forgetBefore(hour.end);
    for (const archive of [this.replicaSets, this.jobs, this.claims]) archive.forgetBefore(hour.start);
  }

  #nodeStates(hour: Interval, devices: Devices): NodeState[] {
    return this.nodes.histories().flatMap((history) =>
      history
        .versions()
        .flatMap((span) => clip(span, hour))
        .map(({ value, ...interval }) => ({
          ...value,
          ...interval,
          // The cloud controller sets it some seconds after the node registers, and it never changes.
          providerId: history.latest?.providerId,
          cards: value.cards ?? devices.cardsOn(value.name, interval),
        })),
    );
  }

  #podStates(hour: Interval, gpuNodes: ReadonlySet<string>): ClaimingPod[] {
    const namespaces = groupBy(this.namespaces.versionsIn(untilNow(hour)), ({ value }) => value.name);
    const owned = [...this.replicaSets.histories(), ...this.jobs.histories()].flatMap(({ latest }) => latest ?? []);
    const owners = new Map(owned.map(({ key, owner }) => [key, owner]));
    return this.pods.histories().flatMap((history) => {
      const { latest } = history;
      if (!latest || !gpuNodes.has(latest.node)) return [];
      const ofNamespace = namespaces.get(latest.namespace) ?? [];
      const { owner, sharing } = ownerAndSharingOf(history);
      const lasting = {
        sharing,
        workload: owningWorkload(owner, ({ kind, name }) => owners.get(keyOf(kind, latest.namespace, name))),
        daemon: owner?.kind === "DaemonSet",
      };
      return clip(timeOnNode(history), hour)
        .flatMap((held) => cut(held, [...history.changes(), ...edgesOf(ofNamespace)]))
        .map((interval) => ({
          ...(history.at(interval.start) ?? latest),
          ...lasting,
          ...interval,
          namespaceLabels: labelsAt(ofNamespace, interval.start),
        }));
    });
  }
}

/** Deleting a Job can orphan its pods, and schedulers write a pod's share after binding it and clear it at its end. */
function ownerAndSharingOf(history: VersionHistory<PodObject>): Pick<PodObject, "owner" | "sharing"> {
  const versions = history.versions().map(({ value }) => value);
  const stated = versions.flatMap(({ sharing }) => Object.entries(sharing)).filter(([, value]) => value !== "0");
  return { owner: versions.find(({ owner }) => owner)?.owner, sharing: Object.fromEntries(stated) };
}

/** Watches are not in step with each other, so what describes a pod can arrive after the hour that the pod was in. */
function untilNow({ start }: Interval): Interval {
  return { start, end: Number.POSITIVE_INFINITY };
}

function readOwnerOf(kind: string, object: unknown): { key: string; owner: OwnerReference } | undefined {
  const { metadata } = anyObject.parse(object);
  const owner = ownerOf(metadata);
  return owner && { key: keyOf(kind, metadata.namespace, metadata.name), owner };
}

function labelsAt(versions: readonly Version<{ labels: Labels }>[], instant: Instant): Labels {
  return (versions.find((version) => covers(version, instant)) ?? versions[0])?.value.labels ?? {};
}

/** From binding until the pod succeeded, failed or was deleted. A terminating pod still has its GPUs. */
function timeOnNode(history: VersionHistory<PodObject>): Interval {
  const versions = history.versions();
  const firstSeen = versions[0]?.start ?? 0;
  const finished = versions.find(({ value }) => value.finished);
  const start = versions.find(({ value }) => value.bound !== undefined)?.value.bound ?? firstSeen;
  const stopped = versions.findLast(({ value }) => value.stopped !== undefined)?.value.stopped;
  const end = Math.min(history.end, finished?.start ?? history.end, stopped ?? history.end);
  // A pod that was already finished when first seen, and does not say when, counts for no time.
  const isUntimed = finished === versions[0] && stopped === undefined;
  return { start: Math.min(start, firstSeen), end: isUntimed ? 0 : end };
}
