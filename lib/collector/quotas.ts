// Decides how many GPUs a namespace's ResourceQuotas allow it.

import { migSlices } from "../core/catalog.js";
import { groupBy, total } from "../core/collections.js";
import { gpuResource } from "../domain/usage/devices.js";
import type { QuotaLimit } from "./observation.js";
import { type ExportedQuota, rounded } from "./records.js";

const DRA_GPUS = "gpu.nvidia.com.deviceclass.resource.k8s.io/devices";
/** Only the A30 and the RTX PRO 6000 have these, and both are cut in four. */
const QUARTER_PROFILES = /mig-(1g\.6gb|2g\.12gb|4g\.24gb|1g\.24gb|2g\.48gb|4g\.96gb)/;

/**
 * All of a namespace's quotas apply, so the lowest limit on each resource is the one that binds.
 * Neuron quotas are left out: advice holds the one number against the GPUs that pods request.
 */
export function quotaRecords(limits: readonly QuotaLimit[]): ExportedQuota[] {
  const onGpus = limits
    .map((limit) => ({ ...limit, resource: deviceOf(limit.resource) }))
    .filter(({ resource, hard }) => gpuResource(resource) && hard >= 0);
  return [...groupBy(onGpus, (limit) => limit.namespace)].map(([namespace, own]) => {
    const byResource = groupBy(own, (limit) => limit.resource);
    const cards = total(byResource, ([name, each]) => Math.min(...each.map(({ hard }) => hard)) * cardsIn(name));
    return { namespace, gpus: rounded(cards) };
  });
}

function deviceOf(resource: string): string {
  return resource === DRA_GPUS ? "nvidia.com/gpu" : resource.replace(/^requests\./, "");
}

function cardsIn(resource: string): number {
  const slices = /\/mig-(\d)g/.exec(resource)?.[1];
  return slices ? Number(slices) / migSlices(QUARTER_PROFILES.test(resource) ? "A30" : undefined) : 1;
}
