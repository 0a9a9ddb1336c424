import { readdirSync } from "node:fs";
import { App, Stack } from "aws-cdk-lib";
import { Template } from "aws-cdk-lib/assertions";
import { Bucket } from "aws-cdk-lib/aws-s3";
import { AwsCustomResource, AwsCustomResourcePolicy, PhysicalResourceId } from "aws-cdk-lib/custom-resources";
import { AwsSolutionsChecks } from "cdk-nag";
import { afterAll, describe, expect, test } from "vitest";
import { addressesOf, recipientKey, roomOf } from "../../lib/pipeline/mail/notifier.js";
import { fleetDigests } from "../../lib/pipeline/watch/messages.js";
import { GpuLedger, parsePolicy } from "../../lib/stack/index.js";
import { allows, trusts } from "./iam.js";
import { ACCOUNT, appOf, oneDeployment, removeTemporaryFolders, synthesize } from "./synth.js";

afterAll(removeTemporaryFolders);

const POLICY = `
finance: { email: finance@example.com }
teams:
  platform: { email: platform@example.com }
  search: { email: ml@example.com }
  ads: { email: ml@example.com }
  quiet: {}
# {{resolve:ssm:secret}} \${Token[x]} é
`;
const MEMBER = "444455556666";
const COLLECTOR = `arn:aws:iam::${MEMBER}:role/collector`;
const WORKSPACE = `arn:aws:aps:us-east-1:${ACCOUNT}:workspace/ws-1`;

const [stack, reader] = synthesize(
  oneDeployment({
    covers: "organization",
    statementDay: 3,
    capacityBlocks: { accounts: [MEMBER] },
    unitWriters: [COLLECTOR],
    clusters: {
      prod: { prometheusWorkspace: WORKSPACE },
      "prod-eu": { oidcProvider: `arn:aws:iam::${ACCOUNT}:oidc-provider/oidc.example.com/id/1` },
      far: { viaRole: COLLECTOR },
    },
  }),
  POLICY,
);
const bucket = stack.one("AWS::S3::Bucket");
const FILES = readdirSync("functions").flatMap((file) => /^(.*)\.ts$/.exec(file)?.[1] ?? []);
/** The probes have no role of their own, two functions serve only a deploy, and the portal is off. */
const ENTRIES = FILES.filter((entry) => !/^(probe-|export$|upgrade$|portal$)/.test(entry));
const whoMay = (action: string, resource: string, of = stack) =>
  ENTRIES.filter((entry) => allows(of.statementsOf(of.lambda(entry).properties.Role), { action, resource }));
const bucketPolicy = stack.one("AWS::S3::BucketPolicy").properties.PolicyDocument.Statement;

describe("the bucket", () => {
  test("keeps its logical id, since another would leave the books behind", () => {
    expect(bucket.id).toBe("LedgerBucketE8D6A000");
  });

  test("is retained, versioned, private and reached over TLS only", () => {
    expect(bucket.raw).toMatchObject({ DeletionPolicy: "RetainExceptOnCreate", UpdateReplacePolicy: "Retain" });
    expect(bucket.properties.VersioningConfiguration).toEqual({ Status: "Enabled" });
    expect(Object.values(bucket.properties.PublicAccessBlockConfiguration)).toEqual([true, true, true, true]);
    expect(bucketPolicy).toContainEqual(
      expect.objectContaining({ Effect: "Deny", Condition: { Bool: { "aws:SecureTransport": "false" } } }),
    );
  });

  test("expires exports after 13 months query results and drafts after a week, a self-test after a day, and nothing else", () => {
    const expiring = bucket.properties.LifecycleConfiguration.Rules.filter((rule) => rule.ExpirationInDays);
    expect(expiring.map((rule) => [rule.Prefix, rule.ExpirationInDays])).toEqual([
      ["exports/", 403],
      ["athena/", 7],
      ["drafts/", 7],
      ["selftest/", 1],
    ]);
  });

  test("is written to only once all but the mail stands, so the rollback of a first deploy finds it empty", () => {
    const [record, report] = ["Custom::GpuLedgerDeployment", "AWS::BCMDataExports::Export"].map(
      (type) => stack.one(type).id,
    );
    // The CDK keeps its own provider, and its role for schedules, outside the construct.
    const own = stack.resources.map(({ id }) => id).filter((id) => id.startsWith("Ledger"));
    const notBefore = (id) => own.filter((each) => !stack.predecessorsOf(id).has(each));
    expect(notBefore(record)).toEqual([record]);
    expect(notBefore(report).filter((id) => !/^Ledger(Deployment|Topics\w+[0-9a-f]{12})/.test(id))).toEqual([report]);
  });

  test("takes unit files from the named role, and nothing else", () => {
    const own = bucketPolicy.filter(({ Principal }) => Principal.AWS === COLLECTOR);
    const may = (key: string) => allows(own, { action: "s3:PutObject", resource: `${bucket.arn}/${key}` });
    expect([may("units/tokens.csv"), may("deployment.json")]).toEqual([true, false]);
  });

  test("gets the policy's exact text, out of CloudFormation's sight", () => {
    expect(Buffer.from(stack.record.policyBase64, "base64").toString()).toBe(POLICY);
    expect(JSON.stringify(stack.artifact.template)).not.toContain("{{resolve");
  });
});

describe("the report", () => {
  const SETTINGS = {
    TIME_GRANULARITY: "HOURLY",
    INCLUDE_RESOURCES: "TRUE",
    INCLUDE_CAPACITY_RESERVATION_DATA: "TRUE",
    INCLUDE_STANDARDIZED_COST_AND_RATE: "TRUE",
    INCLUDE_SPLIT_COST_ALLOCATION_DATA: "FALSE",
    INCLUDE_MANUAL_DISCOUNT_COMPATIBILITY: "FALSE",
  };

  test("is exported with settings that no release may change, once the bucket admits it", () => {
    const { properties, raw } = stack.one("AWS::BCMDataExports::Export");
    expect(properties.Export.DataQuery.TableConfigurations).toEqual({ COST_AND_USAGE_REPORT: SETTINGS });
    expect(raw.DependsOn).toContain(stack.one("AWS::S3::BucketPolicy").id);
  });

  test("has a table with the export's columns, where the export writes", () => {
    const { Name, DataQuery, DestinationConfigurations } = stack.one("AWS::BCMDataExports::Export").properties.Export;
    const { S3Bucket, S3Prefix } = DestinationConfigurations.S3Destination;
    const { StorageDescriptor, Parameters } = stack.one("AWS::Glue::Table", "CatalogReport").properties.TableInput;
    const columns = StorageDescriptor.Columns.map((column) => column.Name).join(", ");
    expect(DataQuery.QueryStatement).toBe(`SELECT ${columns} FROM COST_AND_USAGE_REPORT`);
    expect(columns).not.toContain("split_line_item");
    expect(Parameters["storage.location.template"]).toBe(
      `s3://${S3Bucket}/${S3Prefix}/${Name}/data/BILLING_PERIOD=\${billing_period}/`,
    );
  });

  test("has its table named as written, under IAM's rule whatever Lake Formation's defaults are", () => {
    const record = JSON.stringify(stack.one("Custom::GpuLedgerDeployment").raw.Properties);
    expect([stack.record.bill.table, record.includes("CatalogReport")]).toEqual(["report", false]);
    expect(stack.one("AWS::Glue::Database").properties.DatabaseInput.CreateTableDefaultPermissions).toEqual([
      { Principal: { DataLakePrincipalIdentifier: "IAM_ALLOWED_PRINCIPALS" }, Permissions: ["ALL"] },
    ]);
  });

  test("that already exists gets no export, and only its own prefix is opened", () => {
    const [existing] = synthesize(oneDeployment({ bill: { database: "d", table: "t", location: "s3://cur/hourly" } }));
    expect(existing.resources.filter(({ type }) => type.includes("Export"))).toEqual([]);
    expect(whoMay("s3:GetObject", "arn:aws:s3:::cur/hourly/x", existing)).toEqual(
      expect.arrayContaining(["begin", "plan"]),
    );
    expect(whoMay("s3:GetObject", "arn:aws:s3:::cur/hourly-other/x", existing)).toEqual([]);
  });

  test("is queried under a scan cap that callers cannot lift", () => {
    expect(stack.one("AWS::Athena::WorkGroup").properties.WorkGroupConfiguration).toMatchObject({
      BytesScannedCutoffPerQuery: 100_000_000_000,
      EnforceWorkGroupConfiguration: true,
    });
  });
});

describe("the functions", () => {
  test("each have a role of their own, Node 24 on arm64, and logs that expire", () => {
    const lambdas = ENTRIES.map((entry) => stack.lambda(entry).properties);
    expect(new Set(lambdas.map(({ Role }) => Role)).size).toBe(ENTRIES.length);
    const logs = stack.one("AWS::Logs::LogGroup");
    expect(logs.properties.RetentionInDays).toBe(90);
    const LoggingConfig = { LogFormat: "JSON", LogGroup: logs.ref };
    for (const lambda of lambdas) {
      expect(lambda).toMatchObject({ Runtime: "nodejs24.x", Architectures: ["arm64"], LoggingConfig });
    }
  });

  test.each([
    ["s3:PutObject", "deployment.json"],
    ["s3:PutObject", "exports/cluster=prod/x"],
    ["s3:PutObject", "report/x"],
    ["s3:DeleteObject", "ledger/month=2026-10/manifest"],
    ["s3:DeleteObjectVersion", "runs/2026-10/x"],
  ])("are all refused %s on %s", (action, key) => {
    expect(whoMay(action, `${bucket.arn}/${key}`)).toEqual([]);
  });

  test("have under the self-test's prefix what they have in the bucket, and no more", () => {
    const keys = ["ledger/x", "runs/x", "exports/x", "statements/x", "alerts/state.json.gz", "host/last-run.json"];
    for (const key of [...keys, "report/gpuledger-main/x", "deliveries/alerts/sent/x", "lock.json"]) {
      for (const action of ["s3:GetObject", "s3:PutObject", "s3:DeleteObject"]) {
        expect(whoMay(action, `${bucket.arn}/selftest/${key}`)).toEqual(whoMay(action, `${bucket.arn}/${key}`));
      }
    }
    expect(whoMay("s3:PutObject", `${bucket.arn}/selftest/alarm.json`)).toEqual(["alarm"]);
  });

  test("that probe run as the stages whose permissions they try", () => {
    const roleOf = (entry) => stack.lambda(entry).properties.Role;
    expect(FILES.filter((entry) => entry.startsWith("probe-")).map(roleOf)).toEqual(
      ["begin", "settle", "conclude"].map(roleOf),
    );
  });

  test("are each told by the state machine whether its execution is a self-test", () => {
    const definition = stack.one("AWS::StepFunctions::StateMachine").properties.DefinitionString;
    expect(definition.split('"input.$":"$$.Execution.Input"').length).toBe(definition.split('"Type":"Task"').length);
  });

  test("that read what clusters wrote cannot move the ledger, mail a statement or read the report", () => {
    const powerful = [
      ...whoMay("s3:PutObject", `${bucket.arn}/ledger/month=2026-10/manifest`),
      ...whoMay("sns:Publish", stack.outputs.StatementsTopicArn),
      ...whoMay("s3:GetObject", `${bucket.arn}/report/gpuledger-main/data/x`),
    ];
    expect(powerful).toEqual(expect.arrayContaining(["commit", "publish", "plan"]));
    expect(powerful.filter((entry) => ["scan", "allocate", "watch"].includes(entry))).toEqual([]);
  });

  test("reach Cost Explorer from settle only, and not at all when it is switched off", () => {
    expect(whoMay("ce:GetCostAndUsage", "*")).toEqual(["settle"]);
    expect(whoMay("ce:GetCostAndUsage", "*", synthesize(oneDeployment({ costExplorer: false }))[0])).toEqual([]);
  });

  test("reach a member's Capacity Blocks from begin only, by both sides' policies", () => {
    const role = reader.one("AWS::IAM::Role");
    expect(reader.account).toBe(MEMBER);
    expect(whoMay("sts:AssumeRole", role.arn)).toEqual(["begin"]);
    expect(ENTRIES.filter((entry) => trusts(role, stack.lambda(entry).properties.Role))).toEqual(["begin"]);
  });

  test("read training plans from begin and a member's reader only, and can buy none", () => {
    const member = reader.statementsOf(reader.one("AWS::IAM::Role").arn);
    const mayAsk = (call: string, resource: string) => {
      const action = `sagemaker:${call}`;
      return [...whoMay(action, resource), ...(allows(member, { action, resource }) ? ["reader"] : [])];
    };
    const planOf = (account: string) => `arn:aws:sagemaker:us-west-2:${account}:training-plan/llm`;
    expect(mayAsk("ListTrainingPlans", "*")).toEqual(["begin", "reader"]);
    expect(mayAsk("DescribeTrainingPlanExtensionHistory", planOf(ACCOUNT))).toEqual(["begin"]);
    expect(mayAsk("DescribeTrainingPlanExtensionHistory", planOf(MEMBER))).toEqual(["reader"]);
    expect(mayAsk("ExtendTrainingPlan", planOf(ACCOUNT))).toEqual([]);
  });
});

describe("a cluster's role", () => {
  const roleOf = (output: string) => stack.all("AWS::IAM::Role").find(({ arn }) => arn === stack.outputs[output]);
  const trustOf = (output: string) => roleOf(output).properties.AssumeRolePolicyDocument.Statement;
  const may = (action: string, resource: string, context = {}) =>
    allows(stack.statementsOf(stack.outputs.CollectorRoleprod), { action, resource, context });

  test.each([
    ["exports/cluster=prod/date=2026-10-01/", true],
    ["exports/cluster=prod-eu/date=2026-10-01/", false],
    ["exports/", false],
    ["ledger/", false],
  ])("may write and list %s: %s", (prefix, allowed) => {
    expect(may("s3:PutObject", `${bucket.arn}/${prefix}x`)).toBe(allowed);
    expect(may("s3:ListBucket", bucket.arn, { "s3:prefix": prefix })).toBe(allowed);
    expect(may("s3:GetObject", `${bucket.arn}/${prefix}x`)).toBe(false);
  });

  test("may query its own Prometheus workspace only", () => {
    expect([may("aps:QueryMetrics", WORKSPACE), may("aps:QueryMetrics", `${WORKSPACE}2`)]).toEqual([true, false]);
  });

  test("trusts one service account of one cluster under Pod Identity", () => {
    expect(trustOf("CollectorRoleprod")).toEqual([
      {
        Effect: "Allow",
        Action: ["sts:AssumeRole", "sts:TagSession"],
        Principal: { Service: "pods.eks.amazonaws.com" },
        Condition: {
          StringEquals: {
            "aws:SourceAccount": ACCOUNT,
            "aws:RequestTag/eks-cluster-name": "prod",
            "aws:RequestTag/kubernetes-namespace": "gpuledger",
            "aws:RequestTag/kubernetes-service-account": "gpuledger-collector",
          },
        },
      },
    ]);
  });

  test("trusts one service account under IRSA", () => {
    expect(trustOf("CollectorRoleprodeu")[0].Condition.StringEquals).toEqual({
      "oidc.example.com/id/1:aud": "sts.amazonaws.com",
      "oidc.example.com/id/1:sub": "system:serviceaccount:gpuledger:gpuledger-collector",
    });
  });

  test("trusts one role of another account", () => {
    const role = roleOf("CollectorRolefar");
    expect([trusts(role, COLLECTOR), trusts(role, `${COLLECTOR}2`)]).toEqual([true, false]);
  });
});

describe("subscriptions", () => {
  const subscriptionsOf = (of) =>
    Object.fromEntries(of.all("AWS::SNS::Subscription").map(({ id, raw }) => [id, raw.Properties]));

  test("are one for each address and topic, and admit only that address's mail", () => {
    for (const TopicArn of [stack.outputs.StatementsTopicArn, stack.outputs.AlertsTopicArn]) {
      const all = stack.all("AWS::SNS::Subscription").map(({ properties }) => properties);
      expect(
        all.filter((each) => each.TopicArn === TopicArn).sort((a, b) => a.Endpoint.localeCompare(b.Endpoint)),
      ).toEqual(
        ["finance@example.com", "ml@example.com", "platform@example.com"].map((Endpoint) => ({
          ...{ TopicArn, Endpoint, Protocol: "email", FilterPolicyScope: "MessageAttributes" },
          FilterPolicy: { recipient: [recipientKey(Endpoint)] },
        })),
      );
    }
  });

  test("stay as they are when teams are added, renamed and moved between addresses", () => {
    const changed = POLICY.replace("search: { email: ml@", "find: { email: platform@").replace(
      "quiet: {}",
      "quiet: { email: finance@example.com }",
    );
    expect(subscriptionsOf(synthesize(oneDeployment(), changed)[0])).toEqual(subscriptionsOf(stack));
  });

  test("would not, were an address spelt in two ways, so synth warns of that", () => {
    const [{ artifact }] = synthesize(oneDeployment(), POLICY.replace("ads: { email: ml", "ads: { email: ML"));
    expect(artifact.messages.map(({ entry }) => entry.data).join()).toContain("both ml@example.com and ML@example.com");
  });
});

test("runs start daily, and with statements on the configured day", () => {
  const scheduleOf = (name: string) => {
    const { ScheduleExpression, Target } = stack.one("AWS::Scheduler::Schedule", name).properties;
    return [ScheduleExpression, Target.Input, Target.Arn];
  };
  expect(scheduleOf("Daily")).toEqual(["cron(0 6 * * ? *)", "{}", stack.outputs.StateMachineArn]);
  expect(scheduleOf("Statements")).toEqual(["cron(0 8 3 * ? *)", '{"statements":true}', stack.outputs.StateMachineArn]);
});

test("the watch runs at twenty past every hour", () => {
  const { ScheduleExpression, Target } = stack.one("AWS::Scheduler::Schedule", "Hourly").properties;
  expect([ScheduleExpression, Target.Arn]).toEqual(["cron(20 * * * ? *)", stack.lambda("watch").arn]);
});

test("the watch alone reads the snoozes, and no function can change them", () => {
  const snoozes = `${bucket.arn}/alerts/snoozes.json`;
  expect(whoMay("s3:GetObject", snoozes)).toEqual(["watch"]);
  expect([...whoMay("s3:PutObject", snoozes), ...whoMay("s3:DeleteObject", snoozes)]).toEqual([]);
});

test("the fleet's digest has a way to platform's address, and to its own and the shared chat topic alone", () => {
  const source = `${POLICY}alerts: { chat: { shared: true, teams: [platform, search] } }\n`;
  const [chatty] = synthesize(oneDeployment(), source);
  const week = { start: 0, cost: null, costBefore: null, pools: [], teams: [], gaps: [], open: [], endingBlocks: [] };
  const [mail, ...posts] = fleetDigests(week, parsePolicy(source), 0);
  const { AlertsTopicArn } = chatty.outputs;
  const admitted = addressesOf(parsePolicy(source), mail.audience).map(recipientKey);
  const reached = chatty
    .all("AWS::SNS::Subscription")
    .map(({ properties }) => properties)
    .filter(
      ({ TopicArn, FilterPolicy }) => TopicArn === AlertsTopicArn && admitted.includes(FilterPolicy.recipient[0]),
    );
  expect(reached.map(({ Endpoint }) => Endpoint)).toEqual(["platform@example.com"]);
  expect(posts.map(roomOf)).toEqual(["shared", "platform"]);
  const rooms = ["Chatshared", "Chatplatform"].map((name) => chatty.one("AWS::SNS::Topic", name).ref);
  for (const topic of [AlertsTopicArn, ...rooms]) expect(whoMay("sns:Publish", topic, chatty)).toContain("watch");
});

test("only publish may send mail, and only as the configured sender", () => {
  const [mailing] = synthesize(oneDeployment({ sender: "gpu@example.com" }));
  const resource = `arn:aws:ses:us-east-1:${ACCOUNT}:identity/example.com`;
  const senders = (of, from: string) =>
    ENTRIES.filter((entry) =>
      allows(of.statementsOf(of.lambda(entry).properties.Role), {
        action: "ses:SendRawEmail",
        resource,
        context: { "ses:FromAddress": from },
      }),
    );
  expect(senders(mailing, "gpu@example.com")).toEqual(["publish"]);
  expect([...senders(mailing, "ceo@example.com"), ...senders(stack, "gpu@example.com")]).toEqual([]);
});

test("a failed or missing run or watch, and an unreached statement, each alarm the alerts topic and the platform team", () => {
  for (const name of ["RunFailed", "RunMissing", "StatementUnreached", "WatchFailed", "WatchMissing"]) {
    const { properties } = stack.one("AWS::CloudWatch::Alarm", `Alarms${name}`);
    expect(properties.AlarmActions).toEqual([stack.outputs.AlertsTopicArn, stack.lambda("alarm").arn]);
    expect(properties.TreatMissingData).toBe(name.endsWith("Missing") ? "breaching" : "notBreaching");
  }
  expect(stack.one("AWS::SNS::TopicPolicy", "Alerts").properties.PolicyDocument.Statement).toContainEqual(
    expect.objectContaining({ Effect: "Allow", Principal: { Service: "cloudwatch.amazonaws.com" } }),
  );
});

test("the alarms about what has not yet run are silent at first, and all are repeated daily while they last", () => {
  const alarms = stack.all("AWS::CloudWatch::Alarm").filter(({ id }) => !id.includes("SelfTest"));
  const minutes = (name) =>
    stack.one("AWS::CloudWatch::Alarm", name).properties.WarmUpConfiguration.WarmUpPeriodDurationInMinutes;
  expect(["RunMissing", "WatchMissing", "WatchFailed"].map(minutes)).toEqual([26 * 60, 4 * 60, 3 * 60]);
  const { Target } = stack.one("AWS::Scheduler::Schedule", "Reminder").properties;
  expect([Target.Arn, JSON.parse(Target.Input).repeat]).toEqual([
    stack.lambda("alarm").arn,
    alarms.map(({ ref }) => ref),
  ]);
  expect(stack.one("AWS::CloudWatch::Alarm", "SelfTest").properties.AlarmActions).toEqual([stack.lambda("alarm").arn]);
});

test("synth warns when nobody would get finance's statement or the alarms", () => {
  const warnings = ({ artifact }) => artifact.messages.map(({ entry }) => entry.data).join();
  expect(warnings(synthesize(oneDeployment())[0])).toMatch(/no finance\.email.*no teams\.platform\.email/);
  expect(warnings(stack)).toBe("");
});

test("synth passes on the policy's warnings", () => {
  const [{ artifact }] = synthesize(oneDeployment(), "tolerance: 1");
  expect(artifact.messages.map(({ entry }) => entry.data).join()).toContain("line 1: tolerance: this is a fraction");
});

test("can be made to wait for an API call of the app that embeds it", () => {
  const host = new Stack(new App(), "Host", { env: { region: "eu-west-1" } });
  const call = new AwsCustomResource(host, "Grant", {
    onCreate: {
      service: "LakeFormation",
      action: "GrantPermissions",
      physicalResourceId: PhysicalResourceId.of("grant"),
    },
    policy: AwsCustomResourcePolicy.fromSdkCalls({ resources: ["*"] }),
    installLatestAwsSdk: false,
  });
  new GpuLedger(host, "Ledger", { policy: parsePolicy(POLICY) }).node.addDependency(call);
  // This refuses a template with a cycle.
  expect(() => Template.fromStack(host)).not.toThrow();
});

describe("cdk-nag", () => {
  const findings = (app: App) => {
    const { violations } = new AwsSolutionsChecks().validateScope(app);
    return violations.map(({ ruleName, violatingResources }) => `${ruleName} ${violatingResources[0].constructPath}`);
  };

  test.each(readdirSync("examples/deployments"))("has no unexplained finding in %s", (file) => {
    expect(findings(appOf(`examples/deployments/${file}`))).toEqual([]);
  });

  test("still sees the other resources of a stack that embeds the construct", () => {
    const app = new App();
    const host = new Stack(app, "Host");
    new GpuLedger(host, "Ledger", { policy: parsePolicy(POLICY) });
    new Bucket(host, "Other", { enforceSSL: true });
    expect(findings(app)).toEqual(["AwsSolutions-S1 Host/Other/Resource"]);
  });
});
