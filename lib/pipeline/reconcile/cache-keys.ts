import { CODE_VERSION } from "../../core/version.js";
import { dayPolicy } from "../../domain/ledger/day-slice.js";
import type { Policy } from "../../domain/policy/schema.js";
import { type FileRef, sha256, toJson } from "../../store/files.js";

/** A stored scan serves again while this stays the same. */
export function scanKey(policy: Policy, nodesHash: string): string {
  return sha256(toJson([CODE_VERSION, policy.catalog, nodesHash]));
}

/** A stored day serves again while this stays the same. Neither invoice ids nor the clock go into it. */
export function dayKey(
  policy: Policy,
  inputs: { readonly slice: FileRef; readonly related: FileRef },
  exportsHash: string,
): string {
  return sha256(toJson([CODE_VERSION, dayPolicy(policy), inputs.slice.sha256, inputs.related.sha256, exportsHash]));
}
