import { type Conditions, type IGrantable, PolicyStatement } from "aws-cdk-lib/aws-iam";

/** Adds a statement to the grantee's own policy, unless there is no resource to allow it on. */
export function allow(grantee: IGrantable, actions: string[], resources: string[], conditions?: Conditions): void {
  if (resources.length === 0) return;
  grantee.grantPrincipal.addToPrincipalPolicy(new PolicyStatement({ actions, resources, conditions }));
}
