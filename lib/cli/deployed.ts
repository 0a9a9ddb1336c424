import { deployedPolicy } from "../adapters/aws/deployment.js";
import { isS3Url } from "../adapters/open-store.js";
import { InputError } from "../core/errors.js";
import type { Policy } from "../domain/policy/schema.js";
import { type Deployment, findDeployment } from "../store/deployment.js";
import type { ObjectStore } from "../store/object-store.js";

export interface ManagingStack {
  readonly deployment: Deployment;
  readonly policy: Policy;
}

/**
 * The stack that manages a store, if one does. A copy of its bucket in a folder holds the deployment's record too,
 * and must mail nobody.
 */
export async function stackOf(
  store: ObjectStore,
  options: { readonly store: string; readonly policy?: string },
): Promise<ManagingStack | undefined> {
  if (!isS3Url(options.store)) return undefined;
  const deployment = await findDeployment(store);
  if (deployment && options.policy) {
    const mend = "Leave the flag out, or change the deployment's policy and deploy it.";
    throw new InputError("--policy", "a deployment sends mail only under the policy that it was deployed with.", mend);
  }
  return deployment && { deployment, policy: deployedPolicy(deployment) };
}
