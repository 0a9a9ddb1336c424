import * as z from "zod";
import type { Instant } from "../../core/time.js";
import type { Quantities } from "../../domain/usage/fields.js";
import { sharingAnnotations } from "../fractions.js";
import type { MarkPicker, Origin } from "../jobs.js";
import { gpuGroupsOf, type LabelChoice, pickChosenLabels } from "../labels.js";
import type { PodState } from "../observation.js";
import type { PodLife } from "../pod-life.js";
import { effectiveRequests, isKeptResource, pickResources, sumOfEach } from "../resources.js";
import { conditions, listOrEmpty, metadata, optionalTime, originOf, quantities } from "./objects.js";

/** Kubernetes's, and Kueue's for the pods that it manages itself. */
const DISRUPTIONS = ["DisruptionTarget", "TerminationTarget"];

const resources = z.object({ requests: quantities }).prefault({});
const container = z.object({
  resources,
  restartPolicy: z.string().optional(),
  ports: listOrEmpty(z.object({ name: z.string().optional(), containerPort: z.number() })),
});
const terminated = z.object({ finishedAt: optionalTime });
const containerState = z.object({ running: z.object({}).optional(), terminated: terminated.optional() });
const statuses = listOrEmpty(z.object({ state: containerState.prefault({}) }));
const claims = listOrEmpty(z.object({ resourceClaimName: z.string().optional() }));

/** Environment variables, commands and volumes are dropped here, on arrival. */
const podSchema = z.object({
  metadata,
  spec: z.object({
    nodeName: z.string().default(""),
    containers: listOrEmpty(container),
    initContainers: listOrEmpty(container),
    overhead: quantities,
    resources,
    resourceClaims: claims,
  }),
  status: z
    .object({
      phase: z.string().default("Pending"),
      podIP: z.string().optional(),
      startTime: optionalTime,
      reason: z.string().optional(),
      conditions,
      containerStatuses: statuses,
      initContainerStatuses: statuses,
      resourceClaimStatuses: claims,
    })
    .prefault({}),
});

type Pod = z.output<typeof podSchema>;

/** What is kept of a Pod. */
export interface PodObject
  extends Pick<PodState, "namespace" | "name" | "uid" | "node" | "requests" | "labels" | "sharing" | "gpuGroups">,
    Pick<PodLife, "created" | "phase" | "deleted" | "reasons">,
    Origin {
  readonly bound?: Instant;
  /** When the last container of a finished pod stopped, if the pod says. */
  readonly stopped?: Instant;
  readonly claims: readonly string[];
  /** Where a running DaemonSet pod would serve metrics. */
  readonly address?: { readonly host: string; readonly port?: number };
}

export function readPod(object: unknown, choice: LabelChoice, marksIn: MarkPicker): PodObject {
  const pod = podSchema.parse(object);
  const { metadata, spec, status } = pod;
  const origin = originOf(metadata, marksIn);
  const holding = status.conditions.filter(({ status }) => status === "True");
  const scheduled = holding.find(({ type }) => type === "PodScheduled");
  const disruptions = holding.filter(({ type }) => DISRUPTIONS.includes(type));
  const finished = status.phase === "Succeeded" || status.phase === "Failed";
  return {
    namespace: metadata.namespace,
    name: metadata.name,
    uid: metadata.uid,
    node: spec.nodeName,
    requests: requestsOf(pod),
    labels: pickChosenLabels(metadata.labels, choice),
    sharing: sharingAnnotations(metadata.annotations),
    gpuGroups: gpuGroupsOf(metadata.labels),
    ...origin,
    created: metadata.creationTimestamp,
    bound: scheduled?.lastTransitionTime ?? status.startTime,
    phase: finished ? status.phase : undefined,
    deleted: metadata.deletionTimestamp !== undefined,
    reasons: [status, ...disruptions].flatMap(({ reason }) => reason ?? []),
    stopped: finished ? stoppedAt(pod) : undefined,
    claims: [...spec.resourceClaims, ...status.resourceClaimStatuses].flatMap((each) => each.resourceClaimName ?? []),
    address: origin.owner?.kind === "DaemonSet" && status.phase === "Running" ? metricsAddressOf(pod) : undefined,
  };
}

/** A pod's own requests replace its containers', and the runtime's overhead comes on top. */
function requestsOf({ spec }: Pod): Quantities {
  const ofContainers = effectiveRequests(
    spec.containers.map(({ resources }) => resources.requests),
    spec.initContainers.map((init) => ({
      requests: init.resources.requests,
      sidecar: init.restartPolicy === "Always",
    })),
  );
  const all = sumOfEach([{ ...ofContainers, ...spec.resources.requests }, spec.overhead]);
  return pickResources(all, isKeptResource);
}

/** A pod that failed with its node still shows containers as running, and an old exit is then not its end. */
function stoppedAt({ status }: Pod): Instant | undefined {
  const states = [...status.initContainerStatuses, ...status.containerStatuses].map(({ state }) => state);
  // A container that the kubelet lost track of is terminated with no time, or with the epoch.
  if (states.some(({ running, terminated }) => running || (terminated && !terminated.finishedAt))) return undefined;
  const times = states.flatMap(({ terminated }) => terminated?.finishedAt ?? []);
  return times.length > 0 ? Math.max(...times) : undefined;
}

function metricsAddressOf({ spec, status: { podIP } }: Pod): PodObject["address"] {
  const ports = spec.containers.flatMap((each) => each.ports);
  const port = ports.find(({ name }) => name?.includes("metrics")) ?? ports[0];
  return podIP ? { host: podIP.includes(":") ? `[${podIP}]` : podIP, port: port?.containerPort } : undefined;
}
