import { Stack } from "aws-cdk-lib";
import { PolicyStatement } from "aws-cdk-lib/aws-iam";
import { PhysicalResourceId } from "aws-cdk-lib/custom-resources";
import type { Construct } from "constructs";
import { InputError } from "../core/errors.js";
import type { Deployment } from "../store/deployment.js";
import { DEPLOYMENT_KEY } from "../store/layout.js";
import type { FunctionHost } from "./ledger-function.js";
import { SdkCall } from "./sdk-call.js";

/** The template holds the record twice, and a custom resource's request holds it four times on an update. */
const MAX_POLICY_KB = 150;

/** Writes the policy and the settings into the bucket on every deployment, and the earlier ones on a rollback. */
export class DeploymentRecord extends SdkCall {
  constructor(scope: Construct, id: string, { bucket, logs }: FunctionHost, deployment: Deployment) {
    if (Buffer.byteLength(deployment.policyBase64, "base64") > MAX_POLICY_KB * 1000) {
      const mend = "Shorten it: one `owners` rule with a pattern can stand for many.";
      throw new InputError("the policy", `it is over the ${MAX_POLICY_KB} KB that a stack can carry.`, mend);
    }
    super(scope, id, {
      resourceType: "Custom::GpuLedgerDeployment",
      logs,
      onUpdate: {
        service: "@aws-sdk/client-s3",
        action: "PutObject",
        parameters: {
          Bucket: bucket.bucketName,
          Key: DEPLOYMENT_KEY,
          ContentType: "application/json",
          Body: Stack.of(scope).toJsonString(deployment),
        },
        physicalResourceId: PhysicalResourceId.of(DEPLOYMENT_KEY),
        outputPaths: ["ETag"],
      },
      permissions: [
        new PolicyStatement({ actions: ["s3:PutObject"], resources: [bucket.arnForObjects(DEPLOYMENT_KEY)] }),
      ],
    });
  }
}
