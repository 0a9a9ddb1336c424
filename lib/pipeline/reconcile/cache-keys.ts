import { hashOf } from "../../core/hash.js";
import type { Month } from "../../core/time.js";
import { DAY_CODE_VERSION } from "../../core/version.js";
import { dayPolicy } from "../../domain/ledger/day-slice.js";
import type { Policy } from "../../domain/policy/schema.js";
import type { FileRef } from "../../store/files.js";
import { Superseded } from "../../store/object-store.js";
import type { BillSource } from "../ports.js";

/** A stored scan serves again while this stays the same. */
export function scanKey(policy: Policy, nodesHash: string): string {
  return hashOf([DAY_CODE_VERSION, policy.catalog, nodesHash]);
}

/** A stored day serves again while this stays the same. Neither invoice ids nor the clock go into it. */
export function dayKey(
  policy: Policy,
  inputs: { readonly slice: FileRef; readonly related: FileRef },
  exportsHash: string,
): string {
  return hashOf([DAY_CODE_VERSION, dayPolicy(policy), inputs.slice.sha256, inputs.related.sha256, exportsHash]);
}

/** Changes whenever one of the sources rewrites the month. Null with no source. */
export async function billVersion(bills: readonly BillSource[], month: Month): Promise<string | null> {
  return (await Promise.all(bills.map((source) => source.version(month)))).filter(Boolean).join() || null;
}

/** @throws Superseded */
export async function requireBillVersion(
  bills: readonly BillSource[],
  month: Month,
  version: string | null,
): Promise<void> {
  if ((await billVersion(bills, month)) !== version)
    throw new Superseded(`The report for ${month} was rewritten while it was read.`);
}
