import { Duration } from "aws-cdk-lib";
import type { PolicyStatement } from "aws-cdk-lib/aws-iam";
import type { ILogGroup } from "aws-cdk-lib/aws-logs";
import { AwsCustomResource, AwsCustomResourcePolicy, type AwsCustomResourceProps } from "aws-cdk-lib/custom-resources";
import { Construct } from "constructs";
import { acknowledge } from "./acknowledge.js";
import { underlying } from "./underlying.js";

/** Without it, a provider that dies holds the deploy for an hour. */
export const SERVICE_TIMEOUT = Duration.minutes(5);

export interface SdkCallProps extends Pick<AwsCustomResourceProps, "resourceType" | "onUpdate" | "onDelete"> {
  readonly permissions: PolicyStatement[];
  readonly logs: ILogGroup;
}

/** API calls made during deployment, where CloudFormation has no resource for the job. */
export class SdkCall extends AwsCustomResource {
  constructor(scope: Construct, id: string, { permissions, logs, ...calls }: SdkCallProps) {
    super(scope, id, {
      ...calls,
      policy: AwsCustomResourcePolicy.fromStatements(permissions),
      installLatestAwsSdk: false,
      logGroup: logs,
      serviceTimeout: SERVICE_TIMEOUT,
    });
    // The provider does not retry, and a policy attached just before its call may not have taken effect. Every function
    // waits for the log group. The provider itself may be the app's, which must not be made to wait.
    underlying(logs).addResourceDependency(underlying(this.node.findChild("CustomResourcePolicy")));
    const provider = Construct.isConstruct(this.grantPrincipal) && this.grantPrincipal.node.scope;
    if (!provider) return;
    acknowledge(provider, "IAM4", "The CDK's provider for API calls logs under AWS's basic execution policy.");
    acknowledge(provider, "L1", "The CDK chooses this provider's runtime.");
  }
}
