import { BadValue } from "../../core/input/values.js";
import { type ProviderId, parseProviderId } from "../../core/machines.js";
import { DAY, type Instant, type Interval } from "../../core/time.js";
import type { Labels } from "../policy/labels.js";
import type { FieldReader, Quantities, RawRecord, Read } from "./fields.js";

export interface NodeRecord extends Interval, ProviderId {
  readonly node: string;
  readonly instanceType: string | null;
  readonly pool: string | null;
  readonly capacity: Quantities;
  readonly labels: Labels;
  readonly gpus: number | null;
  readonly gpuModel: string | null;
  /** Cards out of service, and what shows that. */
  readonly unavailableGpus: number | null;
  readonly unavailableReason: string | null;
  /** A field that could not be read, and was left out. */
  readonly ignored: string | null;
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
  /** A field that could not be read, and was left out. */
  readonly ignored: string | null;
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
  /** Further fields, whose names another exporter may use for something else. They never make a file unreadable. */
  readonly lenient?: readonly string[];
  /** A CSV header needs one name out of each of these lists. */
  readonly required: readonly (readonly string[])[];
  read(raw: RawRecord, field: FieldReader): T;
  /** Whether a record tells something even if it has no time within the hour. */
  isTimeless?(record: T): boolean;
}

const MAX_MEMORY_MIB = 1e7;
const MAX_POWER_W = 5000;
const MAX_WAIT_SECONDS = 366 * DAY;

const asName: Read<string> = (reader, value, field) => reader.optionalName(value, field);
const asCount: Read<number> = (reader, value, field) => reader.count(value, field);
const asPercent: Read<number> = (reader, value, field) => reader.reading(value, field, 100);
const asWait: Read<number> = (reader, value, field) => reader.reading(value, field, MAX_WAIT_SECONDS);
const asOutcome: Read<Outcome> = (reader, value, field) => {
  const text = reader.optionalName(value, field)?.toLowerCase();
  const outcome = OUTCOMES.find((each) => each === text);
  if (text && !outcome) throw new BadValue(`${field} is not an outcome`);
  return outcome ?? null;
};

export const NODES: RecordFormat<NodeRecord> = {
  fields: ["node", "provider_id", "instance_type", "pool", "capacity", "labels", "gpus", "gpu_model"],
  lenient: ["unavailable_gpus", "unavailable_reason"],
  required: [["node"], ["provider_id", "gpus", "capacity", "instance_type"]],
  read: (raw, field) => ({
    start: field.start(raw.start),
    end: field.end(raw.end),
    node: field.name(raw.node, "node"),
    ...parseProviderId(field.optionalName(raw.provider_id, "provider_id")),
    instanceType: field.optionalName(raw.instance_type, "instance_type"),
    pool: field.optionalName(raw.pool, "pool"),
    capacity: field.quantities(raw.capacity, "capacity"),
    labels: field.labels(raw.labels, "labels"),
    gpus: field.count(raw.gpus, "gpus"),
    gpuModel: field.optionalName(raw.gpu_model, "gpu_model"),
    unavailableGpus: field.ifReadable(raw.unavailable_gpus, "unavailable_gpus", asCount),
    unavailableReason: field.ifReadable(raw.unavailable_reason, "unavailable_reason", asName),
    ignored: field.takeIgnored(),
  }),
};

export const PODS: RecordFormat<PodRecord> = {
  fields: ["namespace", "pod", "uid", "node", "requests", "gpus", "labels", "namespace_labels", "workload"],
  lenient: ["controller", "user", "queue", "outcome", "waited_seconds"],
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
    controller: field.ifReadable(raw.controller, "controller", asName),
    user: field.ifReadable(raw.user, "user", asName),
    queue: field.ifReadable(raw.queue, "queue", asName),
    outcome: field.ifReadable(raw.outcome, "outcome", asOutcome),
    waitedSeconds: field.ifReadable(raw.waited_seconds, "waited_seconds", asWait),
    ignored: field.takeIgnored(),
  }),
  isTimeless: ({ outcome, ignored }) => outcome !== null || ignored !== null,
};

const READINGS = ["gpu_util", "gr_engine_active", "sm_active", "fb_used_mib", "fb_free_mib", "power_w"];

const VIDEO_READINGS = ["enc_util", "dec_util"];

export const DCGM: RecordFormat<DcgmRecord> = {
  fields: ["node", "uuid", "mig_id", "namespace", "pod", ...READINGS],
  lenient: VIDEO_READINGS,
  required: [
    ["node", "pod"],
    [...READINGS, ...VIDEO_READINGS],
  ],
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
    encUtil: field.ifReadable(raw.enc_util, "enc_util", asPercent),
    decUtil: field.ifReadable(raw.dec_util, "dec_util", asPercent),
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
