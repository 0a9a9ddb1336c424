// Decides whose usage a deployment books, and refuses two that would book the same dollar.

import type { Path } from "../core/input/settings.js";
import type { Policy } from "../domain/policy/schema.js";
import type { DeploymentSettings } from "./settings.js";

export interface Scoped extends Pick<DeploymentSettings, "covers" | "capacityBlocks" | "clusters"> {
  readonly name: string;
  /** Unknown until deployment, in a stack that is bound to no account. */
  readonly account?: string;
  readonly organization?: string;
  readonly policy: Policy;
}

export interface ScopeMistake {
  readonly path: Path;
  readonly problem: string;
  readonly mend: string;
}

/** The accounts whose usage a deployment books; undefined if it books all, or its account is not yet known. */
function accountsOf({ covers, account, policy }: Scoped): readonly string[] | undefined {
  const covered = Array.isArray(covers) ? covers : covers === "account" && account ? [account] : undefined;
  return covered?.filter((each) => policy.accounts?.includes(each) ?? true) ?? policy.accounts;
}

export function findScopeMistake(deployment: Scoped): ScopeMistake | undefined {
  const accounts = accountsOf(deployment);
  if (accounts?.length === 0) {
    const mend = "Add its accounts to the policy's `accounts`, or remove that key from the policy.";
    return { path: ["covers"], problem: "the policy's `accounts` leaves out every account that this covers", mend };
  }
  const stray = deployment.capacityBlocks.accounts.find((each) => accounts && !accounts.includes(each));
  if (stray !== undefined) {
    const problem = `the deployment does not cover the account ${stray}`;
    return { path: ["capacityBlocks", "accounts"], problem, mend: "Add it to `covers`, or remove it here." };
  }
  for (const [name, { oidcProvider }] of Object.entries(deployment.clusters)) {
    if (oidcProvider && deployment.account && oidcProvider.split(":")[4] !== deployment.account) {
      const problem = "a role can trust only an OIDC provider of its own account";
      const mend = `Register the cluster's issuer in the account ${deployment.account}, or use \`viaRole\`.`;
      return { path: ["clusters", name, "oidcProvider"], problem, mend };
    }
  }
  return undefined;
}

/** A way in which this deployment and an earlier one would book the same dollar. */
export function findOverlap(deployment: Scoped, earlier: readonly Scoped[]): ScopeMistake | undefined {
  for (const other of earlier) {
    const accounts = sharedAccounts(deployment, other);
    if (accounts !== undefined) {
      const problem = `this and the deployment ${other.name} both cover ${accounts}, whose cost would be booked twice`;
      const mend =
        "List each account under one deployment's `covers`. For separate payers, give each its `organization`.";
      return { path: ["covers"], problem, mend };
    }
    const charge = sharedCharge(deployment.policy, other.policy);
    if (charge !== undefined) {
      const problem = `this and the deployment ${other.name} would both book ${charge}`;
      const mend = "Give each deployment its own `policy` file, with that entry in only one of them.";
      return { path: ["policy"], problem, mend };
    }
  }
  return undefined;
}

function sharedAccounts(a: Scoped, b: Scoped): string | undefined {
  const [ours, theirs] = [accountsOf(a), accountsOf(b)];
  const apart = a.account !== b.account && a.organization && b.organization && a.organization !== b.organization;
  if (!(ours && theirs) && apart) return undefined;
  const shared = ours && theirs ? ours.filter((each) => theirs.includes(each)) : (ours ?? theirs);
  if (shared === undefined) return "the whole organization";
  return shared.length === 0 ? undefined : `the account ${shared.join(", ")}`;
}

/** These come from the policy and not from any account's bill, so no scope keeps them apart. */
function sharedCharge(a: Policy, b: Policy): string | undefined {
  const chargesOf = ({ fixedCosts, corrections, capacityBlocks }: Policy): string[] => [
    ...fixedCosts.map(({ name }) => `the fixed cost "${name}"`),
    ...corrections.map(({ month, reason }) => `the correction "${reason}" of ${month}`),
    ...capacityBlocks
      .filter(({ fee, account }) => fee !== undefined && account === undefined)
      .map(({ id }) => `the Capacity Block ${id}, which has a \`fee\` and no \`account\``),
  ];
  const theirs = chargesOf(b);
  return chargesOf(a).find((charge) => theirs.includes(charge));
}
