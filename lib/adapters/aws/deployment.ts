import { parsePolicy, withKeys } from "../../domain/policy/parse.js";
import type { Policy } from "../../domain/policy/schema.js";
import type { Deployment } from "../../store/deployment.js";

/** The deployed policy, narrowed to the deployment's accounts, and with its name where there are several. */
export function deployedPolicy(deployment: Pick<Deployment, "policyBase64" | "accounts" | "name" | "group">): Policy {
  const { policyBase64, accounts, name, group } = deployment;
  const policy = parsePolicy(Buffer.from(policyBase64, "base64").toString(), "the deployed policy");
  const counted = accounts?.filter((account) => policy.accounts?.includes(account) ?? true);
  return withKeys(policy, {
    accounts: counted?.length === policy.accounts?.length ? undefined : counted,
    deployment: group && name,
    hub: group?.hub,
  });
}
