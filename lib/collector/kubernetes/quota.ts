import * as z from "zod";
import type { QuotaLimit } from "../observation.js";
import { listOrEmpty, metadata, quantities } from "./objects.js";

const quotaSpec = z.object({
  hard: quantities,
  scopes: listOrEmpty(z.string()),
  scopeSelector: z.unknown().optional(),
});
const quotaSchema = z.object({ metadata, spec: quotaSpec.prefault({}) });

/** A quota with a scope binds only some of a namespace's pods, so it is not the namespace's limit. */
export function readQuota(object: unknown): QuotaLimit[] {
  const { metadata, spec } = quotaSchema.parse(object);
  if (spec.scopes.length > 0 || spec.scopeSelector) return [];
  return Object.entries(spec.hard).map(([resource, hard]) => ({ namespace: metadata.namespace, resource, hard }));
}
