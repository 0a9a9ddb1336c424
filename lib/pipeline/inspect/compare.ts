import { type Comparison, compareTeams } from "../../domain/advice/comparison.js";
import type { Policy } from "../../domain/policy/schema.js";
import type { Statement } from "../../domain/statement/statement.js";
import { encode, toJson } from "../../store/files.js";
import { type CurrentRun, policyOf, type Run } from "../../store/runs.js";
import type { ObjectStore } from "../ports.js";

/**
 * Reconciles the month with every write kept in a fresh scratch store.
 *
 * @param prepare Called on that store first.
 */
export type WhatIf = (policy: Policy, prepare: (scratch: ObjectStore) => Promise<unknown>) => Promise<Run>;

/** The month's statement under another policy, with each team's total beside the stored one. */
export async function compare(
  current: CurrentRun,
  other: Policy,
  whatIf: WhatIf,
): Promise<Statement & { comparison: Comparison }> {
  const stored = current.run;
  // A closed month is reconciled by the policy in its run, so the scratch store's copy of that run gets the other one.
  // The month then keeps the adjustments and Capacity Block terms that it closed with.
  const under = (policy: Policy): Promise<Run> =>
    whatIf(policy, (scratch) =>
      scratch.put(current.key, encode({ ...stored, policy: { source: policy.source, catalog: policy.catalog } })),
    );
  const run = await under(other);
  const storedPolicy = policyOf(stored);
  // Newer inputs would otherwise pass for an effect of the policy.
  const baseline = inputsOf(run) === inputsOf(stored) ? stored : await under(storedPolicy);
  const teams = compareTeams({ stored: stored.statement, baseline: baseline.statement, other: run.statement });
  const comparison = {
    storedStatus: stored.statement.status,
    inputsChanged: teams.some((team) => team.baseline !== team.paid),
    policyChanges: changedKeys(storedPolicy, other),
    teams,
  };
  return { ...run.statement, comparison };
}

function inputsOf({ version, billVersion, days, units, carries }: Run): string {
  return toJson([version, billVersion, days.map(({ day, exports }) => [day, exports]), units, carries]);
}

function changedKeys(before: Policy, after: Policy): string[] {
  const texts = ({ source: _, catalog: __, ...fields }: Policy): Map<string, string> =>
    new Map(Object.entries(fields).map(([key, value]) => [key, toJson(value)]));
  const [was, is] = [texts(before), texts(after)];
  return [...new Set([...was.keys(), ...is.keys()])].filter((key) => was.get(key) !== is.get(key));
}
