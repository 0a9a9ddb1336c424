import { mapLimited } from "../../core/collections.js";
import { hashOf } from "../../core/hash.js";
import { addMonths, type Month } from "../../core/time.js";
import { CODE_VERSION, DAY_CODE_VERSION } from "../../core/version.js";
import { dayPolicy } from "../../domain/ledger/day-slice.js";
import { type Policy, settingsOf } from "../../domain/policy/schema.js";
import { isRunning } from "../../domain/statement/statement.js";
import type { Attempt } from "../../store/attempts.js";
import type { FileRef } from "../../store/files.js";
import { Superseded } from "../../store/object-store.js";
import type { Run } from "../../store/schemas/run.js";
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

/**
 * The days' stored parts of the bills serve again while this stays the same, which spares the largest queries. The months
 * on either side count, since they tell a lingering node from an unbilled one.
 *
 * @param listed What the exports say of the month's machines.
 * @returns Undefined if a version cannot be told.
 */
export async function planKeyOf(
  sources: readonly BillSource[],
  month: Month,
  { policy, bills }: Pick<Attempt, "policy" | "bills">,
  listed: unknown,
): Promise<string | undefined> {
  const months = [-1, 0, 1].map((count) => addMonths(month, count));
  // Another month's report may be damaged or half written, which is for its own reconcile to say.
  const versions = await mapLimited(months, 1, (each) => billVersion(sources, each)).catch(() => undefined);
  return versions && hashOf([CODE_VERSION, settingsOf(policy), policy.catalog, versions, bills, listed]);
}

/** The tables of a month's summary serve again while this stays the same. */
export function tablesKeyOf({ days, transfers, policy, statement }: Run): string {
  return hashOf([CODE_VERSION, days, transfers.sha256, settingsOf(policy), statement.teams]);
}

/**
 * A month's advice and outlook serve again while this stays the same. Of the clock and of a close, they depend only on
 * whether a month is still running.
 *
 * @param runs The month's, and those of the months before it that the review looks at.
 */
export function reviewKeyOf(runs: readonly Run[]): string {
  const inputs = runs.map(({ days, bills, policy, statement }) => {
    const { generatedAt, status, closed, ...figures } = statement;
    return [days, bills, settingsOf(policy), policy.catalog, figures, isRunning(statement)];
  });
  return hashOf([CODE_VERSION, inputs]);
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
