import { DAY, type Instant, type Interval } from "../../core/time.js";
import type { Labels } from "../policy/labels.js";
import type { FieldReader, Quantities, RawRecord } from "./fields.js";

export interface NodeRecord extends Interval {
  readonly node: string;
  /** The EC2 instance, if the node is one. */
  readonly instanceId: string | null;
  readonly instanceType: string | null;
  readonly pool: string | null;
  readonly capacity: Quantities;
  readonly labels: Labels;
  readonly gpus: number | null;
  readonly gpuModel: string | null;
  /** Cards out of service, and what shows that. */
  readonly unavailableGpus: number | null;
  readonly unavailableReason: string | null;
}

export const OUTCOMES = ["succeeded", "failed", "preempted", "evicted"] as const;
export type Outcome = (typeof OUTCOMES)[number];

export interface PodRecord extends Interval {
  readonly namespace: string;
  readonly pod: string;
  readonly uid: string | null;
  readonly node: string;
  readonly requests: Quantities;
  readonly gpus: number | null;
  readonly labels: Labels;
  readonly namespaceLabels: Labels;
  readonly workload: string | null;
  /** What owns the pod in Kubernetes, where `workload` names a job above that. A policy may name either. */
  readonly controller: string | null;
  readonly user: string | null;
  readonly queue: string | null;
  /** Null until the pod has ended, and where its end is none of these. */
  readonly outcome: Outcome | null;
  /** How long it waited for a node before this record began. Only its first record has it. */
  readonly waitedSeconds: number | null;
}

/** One device, holder and window. A null reading is one that is missing or impossible. */
export interface DcgmRecord extends Interval {
  readonly node: string | null;
  readonly uuid: string | null;
  readonly migId: string | null;
  readonly namespace: string | null;
  readonly pod: string | null;
  /** From 0 to 100. */
  readonly gpuUtil: number | null;
  readonly grEngineActive: number | null;
  readonly smActive: number | null;
  /** The video engines, from 0 to 100. */
  readonly encUtil: number | null;
  readonly decUtil: number | null;
  readonly fbUsedMib: number | null;
  readonly fbFreeMib: number | null;
  readonly powerW: number | null;
}

export interface QuotaRecord extends Interval {
  readonly namespace: string;
  readonly gpus: number | null;
}

/** How to read one kind of export. */
export interface RecordFormat<T extends Interval> {
  readonly fields: readonly string[];
  /** A CSV header needs one name out of each of these lists. */
  readonly required: readonly (readonly string[])[];
  read(raw: RawRecord, field: FieldReader): T;
}

/** HyperPod's provider id ends in an instance id too, but SageMaker bills it. */
const EC2_PROVIDER_ID = /^(?:aws:\/\/\/?[^/]*\/)?(i-[0-9a-z]+)$/i;
const MAX_MEMORY_MIB = 1e7;
const MAX_POWER_W = 5000;
const MAX_WAIT_SECONDS = 366 * DAY;

export const NODES: RecordFormat<NodeRecord> = {
  fields: [
    "node",
    "provider_id",
    "instance_type",
    "pool",
    "capacity",
    "labels",
    "gpus",
    "gpu_model",
    "unavailable_gpus",
    "unavailable_reason",
  ],
  required: [["node"], ["provider_id", "gpus", "capacity", "instance_type"]],
  read: (raw, field) => ({
    start: field.start(raw.start),
    end: field.end(raw.end),
    node: field.name(raw.node, "node"),
    instanceId:
      EC2_PROVIDER_ID.exec(field.optionalName(raw.provider_id, "provider_id") ?? "")?.[1]?.toLowerCase() ?? null,
    instanceType: field.optionalName(raw.instance_type, "instance_type"),
    pool: field.optionalName(raw.pool, "pool"),
    capacity: field.quantities(raw.capacity, "capacity"),
    labels: field.labels(raw.labels, "labels"),
    gpus: field.count(raw.gpus, "gpus"),
    gpuModel: field.optionalName(raw.gpu_model, "gpu_model"),
    unavailableGpus: field.count(raw.unavailable_gpus, "unavailable_gpus"),
    unavailableReason: field.optionalName(raw.unavailable_reason, "unavailable_reason"),
  }),
};

export const PODS: RecordFormat<PodRecord> = {
  fields: [
    "namespace",
    "pod",
    "uid",
    "node",
    "requests",
    "gpus",
    "labels",
    "namespace_labels",
    "workload",
    "controller",
    "user",
    "queue",
    "outcome",
    "waited_seconds",
  ],
  required: [["namespace"], ["pod"], ["node"], ["requests", "gpus"]],
  read: (raw, field) => ({
    start: field.start(raw.start),
    end: field.end(raw.end),
    namespace: field.name(raw.namespace, "namespace"),
    pod: field.name(raw.pod, "pod"),
    uid: field.optionalName(raw.uid, "uid"),
    node: field.name(raw.node, "node"),
    requests: field.quantities(raw.requests, "requests"),
    gpus: field.count(raw.gpus, "gpus"),
    labels: field.labels(raw.labels, "labels"),
    namespaceLabels: field.labels(raw.namespace_labels, "namespace_labels"),
    workload: field.optionalName(raw.workload, "workload"),
    controller: field.optionalName(raw.controller, "controller"),
    user: field.optionalName(raw.user, "user"),
    queue: field.optionalName(raw.queue, "queue"),
    outcome: outcomeOf(field.optionalName(raw.outcome, "outcome")),
    waitedSeconds: field.reading(raw.waited_seconds, "waited_seconds", MAX_WAIT_SECONDS),
  }),
};

function outcomeOf(text: string | null): Outcome | null {
  return OUTCOMES.find((outcome) => outcome === text?.toLowerCase()) ?? null;
}

const READINGS = [
  "gpu_util",
  "gr_engine_active",
  "sm_active",
  "enc_util",
  "dec_util",
  "fb_used_mib",
  "fb_free_mib",
  "power_w",
];

export const DCGM: RecordFormat<DcgmRecord> = {
  fields: ["node", "uuid", "mig_id", "namespace", "pod", ...READINGS],
  required: [["node", "pod"], READINGS],
  read: (raw, field) => ({
    start: field.start(raw.start),
    end: field.end(raw.end),
    node: field.optionalName(raw.node, "node"),
    uuid: field.optionalName(raw.uuid, "uuid"),
    migId: field.optionalName(raw.mig_id, "mig_id"),
    namespace: field.optionalName(raw.namespace, "namespace"),
    pod: field.optionalName(raw.pod, "pod"),
    gpuUtil: field.reading(raw.gpu_util, "gpu_util", 100),
    grEngineActive: field.reading(raw.gr_engine_active, "gr_engine_active", 1),
    smActive: field.reading(raw.sm_active, "sm_active", 1),
    encUtil: field.reading(raw.enc_util, "enc_util", 100),
    decUtil: field.reading(raw.dec_util, "dec_util", 100),
    fbUsedMib: field.reading(raw.fb_used_mib, "fb_used_mib", MAX_MEMORY_MIB),
    fbFreeMib: field.reading(raw.fb_free_mib, "fb_free_mib", MAX_MEMORY_MIB),
    powerW: field.reading(raw.power_w, "power_w", MAX_POWER_W),
  }),
};

export const QUOTAS: RecordFormat<QuotaRecord> = {
  fields: ["namespace", "gpus"],
  required: [["namespace"], ["gpus"]],
  read: (raw, field) => ({
    start: field.start(raw.start),
    end: field.end(raw.end),
    namespace: field.name(raw.namespace, "namespace"),
    gpus: field.count(raw.gpus, "gpus"),
  }),
};

export const EXPORT_KINDS = ["nodes", "pods", "dcgm", "quotas"] as const;

export type ExportKind = (typeof EXPORT_KINDS)[number];

export interface ExportName {
  readonly cluster: string;
  readonly hour: Instant;
  readonly kind: ExportKind;
  readonly isCsv: boolean;
}
