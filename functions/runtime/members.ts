import { GetParameterCommand, SSMClient } from "@aws-sdk/client-ssm";
import { fromTemporaryCredentials } from "@aws-sdk/credential-providers";
import { S3Store, s3Client } from "../../lib/adapters/aws/s3-store.js";
import { invariant } from "../../lib/core/errors.js";
import type { MemberPort } from "../../lib/pipeline/hub/gather.js";
import { type Deployment, storeParameterOf } from "../../lib/store/deployment.js";

/** A hub's members, each through the role that it grants. A parameter there names its bucket. */
export function membersOfHub({ group }: Deployment): MemberPort[] {
  return (group?.members ?? []).map(({ name, region, role }) => ({
    name,
    async open() {
      const credentials = fromTemporaryCredentials({ params: { RoleArn: role, RoleSessionName: "gpuledger" } });
      const ssm = new SSMClient({ region, credentials, maxAttempts: 5 });
      const url = (await ssm.send(new GetParameterCommand({ Name: storeParameterOf(name) }))).Parameter?.Value;
      invariant(url, `the parameter of ${name} is empty`);
      return new S3Store(url, s3Client(region, credentials));
    },
  }));
}
