import type { LedgerLine } from "./line.js";

export interface LedgerColumn {
  readonly name: string;
  readonly field: keyof LedgerLine;
  /** As Glue and Athena spell it. */
  readonly type: "timestamp" | "string" | "decimal(18,10)" | "double";
  readonly comment: string;
}

const MONEY = "decimal(18,10)";

/** The ledger's Parquet columns. Stored months are read by name, so a column may be added but never changed. */
export const LEDGER_COLUMNS: readonly LedgerColumn[] = [
  { name: "hour", field: "hour", type: "timestamp", comment: "Start of the hour, UTC" },
  { name: "team", field: "team", type: "string", comment: "Who pays" },
  { name: "kind", field: "kind", type: "string", comment: "gpu, idle, unobserved and so on" },
  { name: "cost", field: "cost", type: MONEY, comment: "Net amortized dollars" },
  { name: "list_cost", field: "listCost", type: MONEY, comment: "At the public on-demand price" },
  { name: "billed_cost", field: "billedCost", type: MONEY, comment: "Unblended, as invoiced" },
  { name: "usage_cost", field: "usageCost", type: MONEY, comment: "What the usage basis would charge" },
  {
    name: "gpu_seconds",
    field: "gpuSeconds",
    type: "double",
    comment: "Physical cards, or Neuron devices, times seconds",
  },
  { name: "rate", field: "rate", type: "double", comment: "Dollars per GPU-hour" },
  { name: "detail", field: "detail", type: "string", comment: "The usage type or rule behind the line" },
  { name: "account", field: "account", type: "string", comment: "AWS usage account, subscription or project" },
  { name: "region", field: "region", type: "string", comment: "Region" },
  { name: "cluster", field: "cluster", type: "string", comment: "As its exports name it" },
  { name: "pool", field: "pool", type: "string", comment: "Node pool" },
  { name: "node", field: "node", type: "string", comment: "Kubernetes node name" },
  { name: "resource_id", field: "resourceId", type: "string", comment: "Instance, reservation, volume or bucket" },
  { name: "instance_type", field: "instanceType", type: "string", comment: "Instance type or size" },
  { name: "purchase_option", field: "purchaseOption", type: "string", comment: "on-demand, spot and so on" },
  { name: "namespace", field: "namespace", type: "string", comment: "Kubernetes namespace" },
  { name: "pod", field: "pod", type: "string", comment: "Pod name" },
  { name: "pod_uid", field: "podUid", type: "string", comment: "Pod uid" },
  { name: "workload", field: "workload", type: "string", comment: "Such as Deployment/ranker" },
  { name: "labels", field: "labels", type: "string", comment: "The chosen pod labels, as JSON" },
  { name: "owner_source", field: "ownerSource", type: "string", comment: "What decided the team" },
  { name: "sharing", field: "sharing", type: "string", comment: "whole, mig, time-sliced or fraction" },
  { name: "utilization", field: "utilization", type: "double", comment: "0 to 1; null with no reading" },
  { name: "sm_active", field: "smActive", type: "double", comment: "0 to 1; null with no reading" },
  { name: "memory_used_mib", field: "memoryUsedMib", type: "double", comment: "Peak GPU memory on one device" },
  { name: "memory_total_mib", field: "memoryTotalMib", type: "double", comment: "Memory of that device" },
  { name: "user", field: "user", type: "string", comment: "Who submitted the pod" },
  { name: "queue", field: "queue", type: "string", comment: "The queue that it came through" },
  { name: "outcome", field: "outcome", type: "string", comment: "How the pod ended; only in the hour that gave it" },
  { name: "controller", field: "controller", type: "string", comment: "What owns the pod, if not the workload" },
  { name: "pod_start", field: "podStart", type: "timestamp", comment: "When the pod came, if within the hour" },
  { name: "pod_end", field: "podEnd", type: "timestamp", comment: "When the pod left, if within the hour" },
  { name: "model", field: "model", type: "string", comment: "The hosted model" },
  { name: "token_kind", field: "tokenKind", type: "string", comment: "input, output, cache-read or cache-write" },
  { name: "tokens", field: "tokens", type: "double", comment: "Null where the bill's unit is not known" },
  { name: "provider", field: "provider", type: "string", comment: "aws, azure, gcp, or owned for a rate card" },
];

/** `line[field]` with a changing field is several times slower than a function for each. */
export const FIELD_READERS: { readonly [F in keyof LedgerLine]: (line: LedgerLine) => LedgerLine[F] } = {
  hour: (line) => line.hour,
  team: (line) => line.team,
  kind: (line) => line.kind,
  cost: (line) => line.cost,
  listCost: (line) => line.listCost,
  billedCost: (line) => line.billedCost,
  usageCost: (line) => line.usageCost,
  gpuSeconds: (line) => line.gpuSeconds,
  rate: (line) => line.rate,
  detail: (line) => line.detail,
  provider: (line) => line.provider,
  account: (line) => line.account,
  region: (line) => line.region,
  cluster: (line) => line.cluster,
  pool: (line) => line.pool,
  node: (line) => line.node,
  resourceId: (line) => line.resourceId,
  instanceType: (line) => line.instanceType,
  purchaseOption: (line) => line.purchaseOption,
  namespace: (line) => line.namespace,
  pod: (line) => line.pod,
  podUid: (line) => line.podUid,
  workload: (line) => line.workload,
  labels: (line) => line.labels,
  ownerSource: (line) => line.ownerSource,
  sharing: (line) => line.sharing,
  utilization: (line) => line.utilization,
  smActive: (line) => line.smActive,
  memoryUsedMib: (line) => line.memoryUsedMib,
  memoryTotalMib: (line) => line.memoryTotalMib,
  user: (line) => line.user,
  queue: (line) => line.queue,
  outcome: (line) => line.outcome,
  controller: (line) => line.controller,
  podStart: (line) => line.podStart,
  podEnd: (line) => line.podEnd,
  model: (line) => line.model,
  tokenKind: (line) => line.tokenKind,
  tokens: (line) => line.tokens,
};
