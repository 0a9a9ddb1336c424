import { Stack } from "aws-cdk-lib";
import { AccountPrincipal, Role } from "aws-cdk-lib/aws-iam";
import type { Construct } from "constructs";
import { acknowledge } from "./acknowledge.js";
import { allow } from "./allow.js";

export interface CapacityBlockReaderProps {
  /** The name and account of the deployment that reads through this role. */
  readonly name: string;
  readonly account: string;
}

/** The path of the one function role that may read, by which a reader trusts it without knowing its name. */
export function readingRolePath(name: string): string {
  return `/gpuledger/${name}/`;
}

export function readerRoleName(name: string): string {
  return `gpuledger-${name}-capacity-blocks`;
}

export function allowReadingBlocks(role: Role): void {
  allow(role, ["ec2:DescribeCapacityReservations", "ec2:DescribeCapacityBlockExtensionHistory"], ["*"]);
  allow(role, ["sagemaker:ListTrainingPlans"], ["*"]);
  const plans = role.stack.formatArn({ service: "sagemaker", region: "*", resource: "training-plan/*" });
  allow(role, ["sagemaker:DescribeTrainingPlanExtensionHistory"], [plans]);
}

/** For a member account that buys Capacity Blocks or training plans: lets the deployment in the payer read their terms. */
export class CapacityBlockReader extends Role {
  constructor(scope: Construct, id: string, { name, account }: CapacityBlockReaderProps) {
    const reading = `arn:${Stack.of(scope).partition}:iam::${account}:role${readingRolePath(name)}*`;
    super(scope, id, {
      roleName: readerRoleName(name),
      assumedBy: new AccountPrincipal(account).withConditions({ ArnLike: { "aws:PrincipalArn": reading } }),
    });
    allowReadingBlocks(this);
    acknowledge(
      this,
      "IAM5",
      "The calls that list take no resource, and any training plan of the account may be read.",
    );
  }
}
