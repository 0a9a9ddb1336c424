/** The CDK's feature flags for gpuledger's own app, whichever `cdk.json` starts it. */
export const APP_CONTEXT = { "@aws-cdk/aws-iam:minimizePolicies": true, "@aws-cdk/core:enablePartitionLiterals": true };
