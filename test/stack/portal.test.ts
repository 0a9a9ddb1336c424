import { App, Stack } from "aws-cdk-lib";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { deployedPolicy } from "../../lib/adapters/aws/deployment.js";
import { sampleDeployment } from "../../lib/checks/sample.js";
import { GpuLedger, parsePolicy } from "../../lib/stack/index.js";
import { allows, trusts } from "./iam.js";
import { ACCOUNT, oneDeployment, type ResolvedStack, removeTemporaryFolders, synthesize } from "./synth.js";

afterAll(removeTemporaryFolders);

const KEYS = [
  ...["ledger/x", "runs/x", "restatements/x", "closes/x", "statements/x", "showback/x", "summaries/x", "periods/x"],
  ...["consolidated/x", "members/x", "alerts/state.json.gz", "deployment.json"],
];
const WRITTEN = ["alerts/snoozes.json", "actions/x", "disputes/disputes.json", "downloads/x"];
const HIDDEN = ["exports/x", "report/x", "units/x", "athena/x", "deliveries/x", "host/last-run.json"];

const may = (stack: ResolvedStack, role: string, action: string, resource: string) =>
  allows(stack.statementsOf(role), { action, resource });

function expectPortalRights(stack: ResolvedStack, role: string) {
  const bucket = stack.one("AWS::S3::Bucket").arn;
  const keys = (action) =>
    [...KEYS, ...WRITTEN, ...HIDDEN].filter((key) => may(stack, role, action, `${bucket}/${key}`));
  expect(keys("s3:GetObject")).toEqual([...KEYS, ...WRITTEN]);
  expect(keys("s3:PutObject")).toEqual(WRITTEN);
  expect(keys("s3:DeleteObject")).toEqual([]);
  const machines = stack.all("AWS::StepFunctions::StateMachine").map(({ arn }) => arn);
  expect(machines.filter((arn) => may(stack, role, "states:StartExecution", arn))).toEqual([stack.record.closeMachine]);
  expect(stack.record.closeMachine).not.toBe(stack.outputs.StateMachineArn);
}

test("with no portal, nothing of one is in the stack, and a run can read the disputes", () => {
  const [stack] = synthesize(oneDeployment());
  expect(JSON.stringify(stack.artifact.template)).not.toMatch(/portal|ApiGateway|Cognito|SecretsManager|CloseFailed/i);
  expect(deployedPolicy(stack.record).portalUrl).toBeUndefined();
  const disputes = `${stack.one("AWS::S3::Bucket").arn}/disputes/disputes.json`;
  for (const entry of ["settle", "conclude", "publish", "watch"]) {
    const role = stack.lambda(entry).properties.Role;
    expect(["s3:GetObject", "s3:PutObject"].map((action) => may(stack, role, action, disputes))).toEqual([true, false]);
  }
});

describe("a portal with the defaults", () => {
  let stack: ResolvedStack;
  beforeAll(() => {
    [stack] = synthesize(oneDeployment({ portal: true }));
  });

  test("has a pool that nobody can join, where an address changes only once it is verified", () => {
    const { properties, raw } = stack.one("AWS::Cognito::UserPool");
    expect(properties).toMatchObject({
      AdminCreateUserConfig: { AllowAdminCreateUserOnly: true },
      UserAttributeUpdateSettings: { AttributesRequireVerificationBeforeUpdate: ["email"] },
      MfaConfiguration: "ON",
    });
    expect(raw.DeletionPolicy).toBe("RetainExceptOnCreate");
    const { Domain } = stack.one("AWS::Cognito::UserPoolDomain").properties;
    expect(Domain).toMatch(/^gpuledger-[0-9a-f-]{36,53}$/);
  });

  test("is that pool's one client, by the code flow, under the addresses in the outputs", () => {
    const client = stack.one("AWS::Cognito::UserPoolClient");
    const { PortalUrl, PortalRedirectUrl, PortalSignOutUrl, PortalUserPoolId } = stack.outputs;
    expect(client.properties).toMatchObject({
      ...{ UserPoolId: PortalUserPoolId, AllowedOAuthFlows: ["code"], AllowedOAuthScopes: ["openid", "email"] },
      ...{ CallbackURLs: [PortalRedirectUrl], LogoutURLs: [PortalSignOutUrl] },
    });
    expect(PortalRedirectUrl).toBe(`${PortalUrl}/auth/callback`);
    expect(stack.record.portal).toMatchObject({
      url: PortalUrl,
      sessionMinutes: 60,
      oidc: { issuer: expect.stringContaining(PortalUserPoolId), clientId: client.ref, scopes: ["email"] },
    });
  });

  test("is throttled, logs no query or header, and answers before the API gives up", () => {
    const { DefaultRouteSettings, AccessLogSettings, StageName } = stack.one("AWS::ApiGatewayV2::Stage").properties;
    expect([StageName, DefaultRouteSettings]).toEqual([
      "$default",
      { ThrottlingRateLimit: 20, ThrottlingBurstLimit: 60 },
    ]);
    expect(AccessLogSettings.Format).toContain("$context.status");
    expect(AccessLogSettings.Format).not.toMatch(/query|header|cookie/i);
    expect(stack.lambda("portal").properties).toMatchObject({ Timeout: 29, MemorySize: 2048 });
  });

  test("can read the books, and write only what people do", () => {
    expectPortalRights(stack, stack.lambda("portal").properties.Role);
  });

  test("alone reads its key, which is in no function's environment", () => {
    const key = stack.one("AWS::SecretsManager::Secret");
    expect(Object.keys(key.properties)).toEqual(["Description", "GenerateSecretString"]);
    const readers = stack
      .all("AWS::IAM::Role")
      .filter(({ arn }) => may(stack, arn, "secretsmanager:GetSecretValue", key.arn));
    const { Role, Environment } = stack.lambda("portal").properties;
    expect(readers.map(({ arn }) => arn)).toEqual([Role]);
    expect(Object.keys(Environment.Variables)).toEqual([
      "GPULEDGER_STORE",
      "GPULEDGER_FUNCTION",
      "MALLOC_MMAP_THRESHOLD_",
    ]);
    expect(JSON.stringify(stack.artifact.template)).not.toContain("{{resolve");
  });

  test("keeps its downloads for a day", () => {
    expect(stack.one("AWS::S3::Bucket").properties.LifecycleConfiguration.Rules).toContainEqual(
      expect.objectContaining({ Prefix: "downloads/", ExpirationInDays: 1 }),
    );
  });

  test("has its closes alarmed, and not counted as daily runs", () => {
    const watched = (name) => JSON.stringify(stack.one("AWS::CloudWatch::Alarm", name).properties);
    expect(["CloseFailed", "RunMissing"].map((name) => watched(name).includes(stack.record.closeMachine))).toEqual([
      true,
      false,
    ]);
  });

  test("is linked to from the deployment's mail, but not from a self-test's", () => {
    expect(deployedPolicy(stack.record).portalUrl).toBe(stack.outputs.PortalUrl);
    expect(deployedPolicy(sampleDeployment(stack.record)).portalUrl).toBeUndefined();
  });
});

describe("a hub with the company's provider and a domain", () => {
  const oidc = { issuer: "https://id.example.com", clientId: "portal", clientSecret: "gpuledger/oidc" };
  const domain = { name: "gpu.example.com", certificate: "arn:aws:acm:us-east-1:111111111111:certificate/1" };
  const deployments = {
    us: { account: "111111111111", region: "us-east-1", portal: { oidc, domain, sessionMinutes: 15 } },
    eu: { account: "222222222222", region: "eu-west-1" },
  };
  let [hub, member]: ResolvedStack[] = [];
  beforeAll(() => {
    const stacks = synthesize(JSON.stringify({ hub: "us", deployments }));
    [hub, member] = ["us", "eu"].map((name) => stacks.find(({ record }) => record.name === name));
  });

  test("makes no pool, and may read the one secret that is named", () => {
    expect(hub.resources.filter(({ type }) => type.includes("Cognito"))).toEqual([]);
    expect(hub.record.portal).toMatchObject({ oidc, sessionMinutes: 15 });
    const reads = (name) =>
      may(
        hub,
        hub.lambda("portal").properties.Role,
        "secretsmanager:GetSecretValue",
        `arn:aws:secretsmanager:us-east-1:111111111111:secret:${name}-Ab12Cd`,
      );
    expect(["gpuledger/oidc", "gpuledger/oidc-admin", "other"].map(reads)).toEqual([true, false, false]);
  });

  test("answers on that domain alone, to which the member's mail links too", () => {
    expect(hub.one("AWS::ApiGatewayV2::Api").properties.DisableExecuteApiEndpoint).toBe(true);
    expect(hub.one("AWS::ApiGatewayV2::ApiMapping").properties.ApiMappingKey).toBeUndefined();
    expect(hub.outputs).toMatchObject({ PortalUrl: "https://gpu.example.com", PortalDnsTarget: expect.any(String) });
    expect(deployedPolicy(member.record).portalUrl).toBe("https://gpu.example.com");
  });

  test("has from the member a role with a portal's rights, which only its portal can take", () => {
    const roles = [hub, member].flatMap((stack) => stack.all("AWS::IAM::Role"));
    const takers = (role) => roles.filter(({ arn }) => trusts(role, arn)).map(({ arn }) => arn);
    const [granted, portal] = [member.one("AWS::IAM::Role", "HubPortalRole"), hub.lambda("portal").properties.Role];
    expect(takers(granted)).toEqual([portal]);
    expect(takers(member.one("AWS::IAM::Role", "SummaryReader"))).not.toContain(portal);
    expect(may(hub, portal, "sts:AssumeRole", granted.arn)).toBe(true);
    expect(hub.record.group.members[0].portalRole).toBe(granted.arn);
    expectPortalRights(member, granted.arn);
  });

  test("gives the member no public address", () => {
    expect(member.resources.filter(({ type }) => /ApiGateway|Cognito/.test(type))).toEqual([]);
  });

  test("in an app of one's own is refused if its members are not told of the portal", () => {
    const group = { hub: "us", deployments: { us: { account: ACCOUNT, region: "us-east-1" } } };
    const props = { policy: parsePolicy(""), name: "us", group, portal: true };
    expect(() => new GpuLedger(new Stack(new App()), "Ledger", props)).toThrow("`hubPortal: {}`");
  });
});
