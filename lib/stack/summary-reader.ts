import { Stack } from "aws-cdk-lib";
import { AccountPrincipal, Role } from "aws-cdk-lib/aws-iam";
import { StringParameter } from "aws-cdk-lib/aws-ssm";
import type { Construct } from "constructs";
import type { Group } from "../config/settings.js";
import { type Deployment, storeParameterOf } from "../store/deployment.js";
import { SUMMARIES_PREFIX } from "../store/layout.js";
import { acknowledge } from "./acknowledge.js";
import { allow } from "./allow.js";
import type { LedgerBucket } from "./ledger-bucket.js";

/** The path of the one function role of a hub that may read, by which members trust it without knowing its name. */
export const hubRolePath = (hub: string): string => `/gpuledger-hub/${hub}/`;

const readerName = (member: string): string => `gpuledger-${member}-summaries`;

/** What a deployment's record says of the others. Only a hub has members. */
export function recordedGroup(scope: Construct, name: string, group: Group | undefined): Deployment["group"] {
  if (!group) return undefined;
  const others = Object.entries(group.hub === name ? group.deployments : {}).filter(([other]) => other !== name);
  const members = others.map(([name, { account, region }]) => {
    return { name, region, role: `arn:${Stack.of(scope).partition}:iam::${account}:role/${readerName(name)}` };
  });
  return { hub: group.hub, members };
}

export interface SummaryReaderProps {
  readonly name: string;
  readonly bucket: LedgerBucket;
  readonly hub: { readonly name: string; readonly account: string };
}

/** Lets the hub read this deployment's summaries, and nothing else of its bucket. */
export class SummaryReader extends Role {
  constructor(scope: Construct, id: string, { name, bucket, hub }: SummaryReaderProps) {
    const reading = `arn:${Stack.of(scope).partition}:iam::${hub.account}:role${hubRolePath(hub.name)}*`;
    super(scope, id, {
      roleName: readerName(name),
      assumedBy: new AccountPrincipal(hub.account).withConditions({ ArnLike: { "aws:PrincipalArn": reading } }),
    });
    const store = new StringParameter(this, "Store", {
      parameterName: storeParameterOf(name),
      stringValue: bucket.s3UrlForObject(),
    });
    allow(this, ["ssm:GetParameter"], [store.parameterArn]);
    allow(this, ["s3:GetObject"], [bucket.arnForObjects(`${SUMMARIES_PREFIX}*`)]);
    allow(this, ["s3:ListBucket"], [bucket.bucketArn], { StringLike: { "s3:prefix": `${SUMMARIES_PREFIX}*` } });
    acknowledge(this, "IAM5", "The wildcard ends the prefix of the summaries.");
  }
}
