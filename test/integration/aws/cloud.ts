import { randomUUID } from "node:crypto";
import { CloudWatchClient } from "@aws-sdk/client-cloudwatch";
import { GetTableCommand, GlueClient } from "@aws-sdk/client-glue";
import { PutObjectCommand, S3Client } from "@aws-sdk/client-s3";
import { SchedulerClient } from "@aws-sdk/client-scheduler";
import { SNSClient } from "@aws-sdk/client-sns";
import { SQSClient } from "@aws-sdk/client-sqs";
import { splitS3Url } from "../../../lib/adapters/aws/s3-url.js";
import { type Answer, type AwsRequest, failure, json, startEndpoint } from "../../adapters/aws/endpoint.js";
import { FakeAccount } from "../../adapters/aws/fake-account.js";
import { fakeEc2, fakeSts } from "../../adapters/aws/fake-ec2.js";
import { fakeSageMaker } from "../../adapters/aws/fake-sagemaker.js";
import { allows, type Call, trusts } from "../../stack/iam.js";
import { ACCOUNT, type ResolvedStack, type Resource } from "../../stack/synth.js";
import { AthenaFront } from "./athena-front.js";
import { callsOf } from "./calls.js";
import { startMoto } from "./moto.js";
import { forTrino, requireProjectedFormat } from "./projection.js";
import { startTrino, TRINO_KEY } from "./trino.js";

/** The access key of the tests themselves, which may do anything. */
const ADMINISTRATOR = "test";

/** A presigned link names its signer in its query. */
function withSigner(request: AwsRequest): AwsRequest {
  const [accessKey, , region, service] = request.input["X-Amz-Credential"]?.split("/") ?? [];
  return accessKey ? { ...request, accessKey, region, service } : request;
}

/**
 * AWS on one loopback address: Athena is Trino; the services that moto lacks are scripted; all else is moto.
 * A request made with a role's key, Trino's reads on its behalf included, is refused unless the role allows it.
 */
export class Cloud {
  /** Each permission that a role needed, and whether it had it. */
  calls: (Call & { role: string; allowed: boolean })[] = [];
  /** Replace an entry to script a service. One that has none goes to moto. */
  services: Record<string, Answer> = {};
  /** What Secrets Manager holds, by name or ARN. */
  secrets = new Map<string, string>();
  athena: AthenaFront;
  account: FakeAccount;
  moto: Awaited<ReturnType<typeof startMoto>>;
  endpoint: Awaited<ReturnType<typeof startEndpoint>>;
  #trino?: ReturnType<typeof startTrino>;
  #roles: { role: Resource; stack: ResolvedStack }[] = [];
  #workGroups = new Map<string, string>();

  static async start(): Promise<Cloud> {
    const cloud = new Cloud();
    cloud.moto = await startMoto();
    cloud.endpoint = await startEndpoint((request) => cloud.#answer(withSigner(request)));
    await cloud.reset([]);
    return cloud;
  }

  /** Started on first use. */
  trino() {
    this.#trino ??= startTrino(this.endpoint.url);
    return this.#trino;
  }

  /** Empties every service, and takes its roles and workgroups from these stacks. */
  async reset(stacks: readonly ResolvedStack[]) {
    await this.moto.reset();
    this.calls = [];
    this.endpoint.requests.length = 0;
    this.#roles = stacks.flatMap((stack) => stack.all("AWS::IAM::Role").map((role) => ({ role, stack })));
    this.#workGroups = new Map(
      stacks
        .flatMap((stack) => stack.all("AWS::Athena::WorkGroup"))
        .map(({ ref, properties }) => [ref, properties.WorkGroupConfiguration.ResultConfiguration.OutputLocation]),
    );
    const engine = {
      query: async (sql, database) => {
        for (const [, DatabaseName = database, Name] of sql.matchAll(/FROM (?:"(\w+)"\.)?"(\w+)"/g)) {
          const { Table } = await this.clients().glue.send(new GetTableCommand({ DatabaseName, Name }));
          requireProjectedFormat(sql, Table.Parameters);
        }
        return (await this.trino()).query(sql, database);
      },
      write: (url, csv, accessKey) => this.put(url, csv, accessKey),
    };
    this.athena = new AthenaFront(engine, this.#workGroups);
    this.account = new FakeAccount();
    const generated = stacks.flatMap((stack) => stack.all("AWS::SecretsManager::Secret"));
    this.secrets = new Map(generated.map(({ arn }) => [arn, randomUUID()]));
    this.services = {
      lakeformation: this.account.services.lakeformation,
      "bcm-data-exports": this.account.dataExports.answer,
      athena: this.athena.answer,
      ce: () => json({ ResultsByTime: [] }),
      ec2: fakeEc2(() => ({})),
      glue: async (request) => {
        const reply = await this.moto.forward(request);
        if (request.operation === "GetTable" && request.accessKey === TRINO_KEY && reply.status === 200) {
          const { Table } = JSON.parse(reply.body.toString());
          return json({ Table: { ...Table, Parameters: forTrino(Table.Parameters) } });
        }
        if (request.operation !== "BatchGetPartition") return reply;
        // moto leaves out an empty list here, on which Trino fails.
        return json({ UnprocessedKeys: [], ...JSON.parse(reply.body.toString()) }, reply.status);
      },
      sagemaker: fakeSageMaker(() => []),
      secretsmanager: (request) => {
        const SecretString = this.secrets.get(request.input.SecretId);
        return SecretString ? json({ SecretString }) : failure(request, 400, "ResourceNotFoundException");
      },
      ssm: ({ input }) => {
        const { properties } = stacks
          .flatMap((stack) => stack.all("AWS::SSM::Parameter"))
          .find(({ ref }) => ref === input.Name);
        return json({ Parameter: { Value: properties.Value } });
      },
      sts: fakeSts((roleArn) => this.keyOf(roleArn)),
    };
  }

  keyOf(roleArn: string): string {
    return `role${this.#roles.findIndex(({ role }) => role.arn === roleArn)}`;
  }

  /** The whole environment of a process that runs as the role, or as an administrator. */
  environment(roleArn?: string, region = "us-east-1"): Record<string, string> {
    const inherited = Object.entries(process.env).filter(([name]) => name.startsWith("AWS_") || name === "PATH");
    return {
      ...Object.fromEntries(inherited),
      AWS_ACCESS_KEY_ID: roleArn ? this.keyOf(roleArn) : ADMINISTRATOR,
      AWS_ENDPOINT_URL: this.endpoint.url,
      AWS_REGION: region,
    };
  }

  clients(accessKeyId = ADMINISTRATOR) {
    const config = { endpoint: this.endpoint.url, credentials: { accessKeyId, secretAccessKey: "test" } };
    return {
      s3: new S3Client(config),
      glue: new GlueClient(config),
      sns: new SNSClient(config),
      sqs: new SQSClient(config),
      scheduler: new SchedulerClient(config),
      cloudWatch: new CloudWatchClient(config),
    };
  }

  put(url: string, Body: string | Uint8Array, accessKey?: string) {
    const { bucket, key } = splitS3Url(url);
    return this.clients(accessKey).s3.send(new PutObjectCommand({ Bucket: bucket, Key: key, Body }));
  }

  /** The permissions that some role lacked. */
  refused() {
    return this.calls.filter(({ allowed }) => !allowed);
  }

  async stop() {
    await (await this.#trino)?.stop();
    await this.endpoint.stop();
    await this.moto.stop();
  }

  #answer(request: AwsRequest) {
    const key = request.accessKey === TRINO_KEY ? (this.athena.caller ?? ADMINISTRATOR) : request.accessKey;
    const refusal = key === ADMINISTRATOR ? undefined : this.#refusal(request, key);
    if (!refusal) return (this.services[request.service] ?? this.moto.forward)(request);
    const code = request.headers["x-amz-target"] ? "AccessDeniedException" : "AccessDenied";
    return failure(
      request,
      403,
      code,
      `${refusal.role} is not authorized to perform ${refusal.action} on ${refusal.resource}`,
    );
  }

  #refusal(request: AwsRequest, key: string) {
    const { role, stack } = this.#roles[Number(key.replace("role", ""))];
    const statements = stack.statementsOf(role.arn);
    const workGroup = stack.all("AWS::Athena::WorkGroup")[0]?.ref;
    const checked = callsOf(request, { account: ACCOUNT, workGroup }).map((call) => {
      const assumed = this.#roles.find((each) => each.role.arn === call.resource)?.role;
      const trusted = call.action !== "sts:AssumeRole" || (assumed !== undefined && trusts(assumed, role.arn));
      return { ...call, role: role.id, allowed: trusted && allows(statements, call) };
    });
    this.calls.push(...checked);
    return checked.find(({ allowed }) => !allowed);
  }
}
