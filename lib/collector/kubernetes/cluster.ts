// Decides from the watched objects which nodes and pods an hour had, and under which labels and owner.

import { groupBy, keyOf } from "../../core/collections.js";
import type { Instant, Interval } from "../../core/time.js";
import type { Labels } from "../../domain/policy/labels.js";
import { clip, covers, cut, edgesOf } from "../intervals.js";
import { jobOf, type MarkPicker, markPicker, type Origin } from "../jobs.js";
import { type LabelChoice, pickChosenLabels } from "../labels.js";
import { isGpuNode } from "../nodes.js";
import type { NodeState, Observation, Warn } from "../observation.js";
import { BRIEF_OUTAGE, outagesOf } from "../outages.js";
import { waitAndOutcome } from "../pod-life.js";
import type { Version } from "../version-history.js";
import { Archive } from "./archive.js";
import { type ClaimingPod, Devices, withClaims } from "./claims.js";
import { readClaim, readSlice } from "./dra-objects.js";
import { readNode } from "./node.js";
import { anyObject, originOf } from "./objects.js";
import { readPod } from "./pod.js";
import { lastingTraitsOf, lifeOf } from "./pod-history.js";
import { readQuota } from "./quota.js";

/** The recent past of a cluster, as its API told it. */
export class WatchedCluster {
  readonly nodes = new Archive(readNode);
  readonly pods = new Archive((object) => readPod(object, this.choice, this.#marksIn));
  readonly namespaces = new Archive((object) => {
    const { name, labels } = anyObject.parse(object).metadata;
    return { name, labels: pickChosenLabels(labels, this.choice) };
  });
  /** The kinds that own pods, and say more of them than the pods do. */
  readonly owners = {
    ReplicaSet: this.#archiveOf("ReplicaSet"),
    Job: this.#archiveOf("Job"),
    RayCluster: this.#archiveOf("RayCluster"),
    Workflow: this.#archiveOf("Workflow"),
  };
  readonly quotas = new Archive(readQuota);
  readonly claims = new Archive(readClaim);
  readonly slices = new Archive(readSlice);

  readonly #marksIn: MarkPicker;

  constructor(private readonly choice: LabelChoice) {
    this.#marksIn = markPicker(choice);
  }

  observe(hour: Interval, warn: Warn): Observation {
    const devices = new Devices(this.slices.versionsIn(hour));
    const nodes = this.#nodeStates(hour, devices);
    const pods = this.#podStates(hour, new Set(nodes.filter(isGpuNode).map(({ name }) => name)));
    const lastQuotas = this.quotas.versionsIn(hour).filter((span) => covers(span, hour.end - 1));
    return {
      hour,
      nodes,
      pods: withClaims(pods, this.claims.versionsIn(untilNow(hour)), devices, warn),
      listedPods: new Set(this.pods.histories().flatMap(({ latest }) => latest?.name ?? [])),
      quotas: lastQuotas.flatMap(({ value }) => value),
    };
  }

  /** A pod outlives its deleted Job or ReplicaSet by its grace period, so owners are kept for an hour more. */
  forgetBefore(hour: Interval): void {
    for (const archive of [this.pods, this.namespaces, this.quotas, this.slices]) archive.forgetBefore(hour.end);
    for (const archive of [...Object.values(this.owners), this.claims]) archive.forgetBefore(hour.start);
    this.nodes.forgetBefore(hour.end - BRIEF_OUTAGE);
  }

  #archiveOf(kind: string): Archive<Origin & { readonly key: string }> {
    return new Archive((object) => {
      const { metadata } = anyObject.parse(object);
      return { key: keyOf(kind, metadata.namespace, metadata.name), ...originOf(metadata, this.#marksIn) };
    });
  }

  #nodeStates(hour: Interval, devices: Devices): NodeState[] {
    return this.nodes.histories().flatMap((history) => {
      const states = history
        .versions()
        .flatMap((span) => clip(span, { start: hour.start - BRIEF_OUTAGE, end: hour.end }))
        .map(({ value, ...interval }) => ({
          ...value,
          ...interval,
          // The cloud controller sets it some seconds after the node registers, and it never changes.
          providerId: history.latest?.providerId,
          cards: value.cards ?? devices.cardsOn(value.name, interval),
        }));
      const outages = outagesOf(states);
      return states.flatMap((state) => clip({ ...state, outages }, hour));
    });
  }

  #podStates(hour: Interval, gpuNodes: ReadonlySet<string>): ClaimingPod[] {
    const namespaces = groupBy(this.namespaces.versionsIn(untilNow(hour)), ({ value }) => value.name);
    const owners = Object.values(this.owners).flatMap((each) => each.histories().flatMap(({ latest }) => latest ?? []));
    const origins = new Map(owners.map((origin) => [origin.key, origin]));
    return this.pods.histories().flatMap((history) => {
      const { latest } = history;
      if (!latest || !gpuNodes.has(latest.node)) return [];
      const ofNamespace = namespaces.get(latest.namespace) ?? [];
      const { sharing, ...origin } = lastingTraitsOf(history);
      const { owner } = origin;
      const life = lifeOf(history);
      const lasting = {
        sharing,
        job: jobOf(origin, origins.get(keyOf(owner?.kind, latest.namespace, owner?.name)), this.choice),
        ...waitAndOutcome({ ...life, ownerKind: owner?.kind }, hour),
        daemon: owner?.kind === "DaemonSet",
      };
      // The hour before was written without this outcome if the pod stopped just before its end.
      const isLateNews = lasting.outcome && life.held.end <= hour.start && covers(hour, life.seenToFinish ?? 0);
      return (isLateNews ? [{ start: hour.start, end: hour.start }] : clip(life.held, hour))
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

/** Watches are not in step with each other, so what describes a pod can arrive after the hour that the pod was in. */
function untilNow({ start }: Interval): Interval {
  return { start, end: Number.POSITIVE_INFINITY };
}

function labelsAt(versions: readonly Version<{ labels: Labels }>[], instant: Instant): Labels {
  return (versions.find((version) => covers(version, instant)) ?? versions[0])?.value.labels ?? {};
}
