import { parseDocument } from "yaml";
import { keepLeadingZeros } from "../../core/input/settings.js";
import { parsePolicy } from "../../domain/policy/parse.js";
import type { Policy } from "../../domain/policy/schema.js";
import type { Deployment } from "../../store/deployment.js";

/** The deployed policy, narrowed to the deployment's accounts in its text too, which a run stores beside its values. */
export function deployedPolicy({ policyBase64, accounts }: Pick<Deployment, "policyBase64" | "accounts">): Policy {
  const source = Buffer.from(policyBase64, "base64").toString();
  const policy = parsePolicy(source, "the deployed policy");
  if (accounts === null) return policy;
  const counted = accounts.filter((account) => policy.accounts?.includes(account) ?? true);
  if (counted.length === policy.accounts?.length) return policy;
  const document = parseDocument(source, { merge: true });
  if (document.toJS() === null) document.contents = null;
  keepLeadingZeros(document);
  document.set("accounts", counted);
  return parsePolicy(document.toString(), "the deployed policy");
}
