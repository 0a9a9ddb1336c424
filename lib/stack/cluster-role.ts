import { Stack } from "aws-cdk-lib";
import { AccountPrincipal, type IPrincipal, Role, ServicePrincipal, WebIdentityPrincipal } from "aws-cdk-lib/aws-iam";
import type { IBucket } from "aws-cdk-lib/aws-s3";
import type { Construct } from "constructs";
import type { ClusterSettings } from "../config/settings.js";
import { clusterPrefix } from "../store/export-keys.js";
import { EXPORTS_PREFIX } from "../store/layout.js";
import { acknowledge } from "./acknowledge.js";
import { allow } from "./allow.js";

export interface ClusterRoleProps extends ClusterSettings {
  /** As the cluster's exports name it. */
  readonly name: string;
  readonly bucket: IBucket;
}

/** What one cluster's collector runs as. It can write and list its own exports, and read nothing. */
export class ClusterRole extends Role {
  constructor(scope: Construct, id: string, props: ClusterRoleProps) {
    const { name, bucket, prometheusWorkspace } = props;
    super(scope, id, {
      assumedBy: collectorPrincipal(props, Stack.of(scope).account),
      description: `The gpuledger collector of the cluster ${name}`,
    });
    const ownKeys = `${EXPORTS_PREFIX}${clusterPrefix(name)}*`;
    allow(this, ["s3:PutObject"], [bucket.arnForObjects(ownKeys)]);
    allow(this, ["s3:ListBucket"], [bucket.bucketArn], { StringLike: { "s3:prefix": ownKeys } });
    if (prometheusWorkspace) allow(this, ["aps:QueryMetrics"], [prometheusWorkspace]);
    acknowledge(this, "IAM5", "The wildcard stands for the hours under this cluster's own prefix.");
  }
}

function collectorPrincipal(cluster: ClusterRoleProps, account: string): IPrincipal {
  const { name, eksName, oidcProvider, viaRole, namespace, serviceAccount } = cluster;
  if (oidcProvider) {
    const issuer = oidcProvider.replace(/^.*?:oidc-provider\//, "");
    return new WebIdentityPrincipal(oidcProvider, {
      StringEquals: {
        [`${issuer}:aud`]: "sts.amazonaws.com",
        [`${issuer}:sub`]: `system:serviceaccount:${namespace}:${serviceAccount}`,
      },
    });
  }
  if (viaRole) {
    // Named in a condition, the role need not exist yet, and can be made anew without breaking the trust.
    const isThatRole = { ArnEquals: { "aws:PrincipalArn": viaRole } };
    return new AccountPrincipal(viaRole.split(":")[4]).withConditions(isThatRole).withSessionTags();
  }
  const tags = {
    "aws:SourceAccount": account,
    "aws:RequestTag/eks-cluster-name": eksName ?? name,
    "aws:RequestTag/kubernetes-namespace": namespace,
    "aws:RequestTag/kubernetes-service-account": serviceAccount,
  };
  return new ServicePrincipal("pods.eks.amazonaws.com").withConditions({ StringEquals: tags }).withSessionTags();
}
