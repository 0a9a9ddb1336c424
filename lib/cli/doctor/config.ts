// Checks, before a deploy, what would make it fail.

import {
  CloudFormationClient,
  paginateListStackResources,
  type StackResourceSummary,
} from "@aws-sdk/client-cloudformation";
import { GlueClient } from "@aws-sdk/client-glue";
import { GetCallerIdentityCommand, STSClient } from "@aws-sdk/client-sts";
import { allOf } from "../../adapters/all-of.js";
import { askCostExplorer } from "../../adapters/aws/cost-explorer.js";
import { describeTable, tableForMessages } from "../../adapters/aws/report-table.js";
import { S3Store, s3Client } from "../../adapters/aws/s3-store.js";
import { requireReportColumns } from "../../adapters/sql/compose.js";
import { type Check, examine, examineIfAllowed, ok, problem, warning } from "../../checks/check.js";
import { checkCostExplorer } from "../../checks/probes/cost-explorer.js";
import { type ConfiguredDeployment, DEFAULT_CONFIG, readConfig } from "../../config/config.js";
import { fullName } from "../../config/settings.js";
import { mapLimited, present } from "../../core/collections.js";
import { messageOf } from "../../core/errors.js";
import { DAY, type Instant, monthOf } from "../../core/time.js";
import { addressOf } from "../../pipeline/mail/notifier.js";
import { findDeployment } from "../../store/deployment.js";
import { checkBootstrap, checkLakeFormation, checkLambda } from "./account.js";
import { checkExportQuota, checkTags } from "./billing.js";
import { checkUpgrade } from "./upgrade.js";

export async function checkConfig(path: string, asOf: Instant): Promise<Check[]> {
  const deployments = readConfig(path);
  const checks = await mapLimited(deployments, 1, async (deployment) => {
    const found = [
      ...checkPolicy(deployment),
      ...(await examine("account", () => checkTarget(deployment, path, asOf))),
    ];
    return deployments.length > 1
      ? found.map((each) => ({ ...each, message: `${deployment.name}: ${each.message}` }))
      : found;
  });
  return [ok("config", `${path} and its policy are valid.`), ...checks.flat()];
}

function checkPolicy({ policy }: ConfiguredDeployment): Check[] {
  const unaddressed = (key: string, loss: string): Check =>
    warning("policy", `The policy has no ${key}, so nobody gets ${loss}.`, "Add it.");
  return present([
    ...policy.warnings.map((text) => warning("policy", text, "Correct it, unless it is meant.")),
    !addressOf(policy, { kind: "finance" }) && unaddressed("finance.email", "finance's statement"),
    !addressOf(policy, { kind: "platform" }) && unaddressed(`teams.${policy.idle.to}.email`, "the alarms"),
  ]);
}

async function checkTarget(deployment: ConfiguredDeployment, path: string, asOf: Instant): Promise<Check[]> {
  const { region, policy, bill } = deployment;
  const { Account: account = "", Arn = "" } = await new STSClient({ region }).send(new GetCallerIdentityCommand({}));
  const partition = Arn.split(":")[1];
  if (partition !== "aws") {
    const mend = "gpuledger runs only in the partition `aws`. Use the credentials of a commercial account.";
    return [problem("partition", `Your credentials are of the partition ${partition}.`, mend)];
  }
  if (account !== (deployment.account ?? account)) {
    const message = `It goes to the account ${deployment.account}, and your credentials are for ${account}.`;
    return [warning("account", message, "Nothing in it was checked. Run doctor again with its credentials.")];
  }

  const name = fullName(deployment.name);
  const resources = stackResources(name, region);
  const ofType = async (type: string): Promise<StackResourceSummary[]> =>
    (await resources).filter(
      ({ ResourceType, ResourceStatus }) => ResourceType === type && ResourceStatus !== "DELETE_COMPLETE",
    );
  const bucket = async (): Promise<string | undefined> => (await ofType("AWS::S3::Bucket"))[0]?.PhysicalResourceId;
  const checks = await Promise.all([
    examineIfAllowed("bootstrap", () => checkBootstrap({ account, region })),
    examineIfAllowed("lake-formation", () => checkLakeFormation({ account, region })),
    bill
      ? examineIfAllowed("report", async () => {
          const table = await describeTable(new GlueClient({ region }), bill);
          requireReportColumns(tableForMessages(bill), table.columns.keys());
          return [ok("report", `The columns of ${tableForMessages(bill)} are those of a report with resource ids.`)];
        })
      : examineIfAllowed("export-quota", async () => checkExportQuota(name, await bucket())),
    examineIfAllowed("lambda", () => checkLambda(region, deployment.memoryMb)),
    deployment.costExplorer
      ? examineIfAllowed("cost-explorer", () =>
          checkCostExplorer({ costs: askCostExplorer }, { month: monthOf(asOf - 2 * DAY), policy }),
        )
      : [],
    examineIfAllowed("tags", () => checkTags(policy.teamLabel)),
    examineIfAllowed("upgrade", async () => {
      const existing = await bucket();
      const deployed = existing && (await findDeployment(new S3Store(`s3://${existing}`, s3Client(region))));
      if (!deployed) return [];
      const subscriptions = (await ofType("AWS::SNS::Subscription")).map((each) => ({
        id: each.LogicalResourceId ?? "",
        arn: each.PhysicalResourceId ?? "",
      }));
      const deploy = ["npx", "cdk", "deploy", name, ...(path === DEFAULT_CONFIG ? [] : ["-c", `config=${path}`])];
      return checkUpgrade({ deployment: deployed, subscriptions, deploy }, policy);
    }),
  ]);
  return [
    ok("partition", `${name} goes to ${region} of the account ${account}, in the partition aws.`),
    ...checks.flat(),
  ];
}

/** None for a stack that has not been deployed. */
async function stackResources(StackName: string, region: string): Promise<StackResourceSummary[]> {
  try {
    const pages = await allOf(
      paginateListStackResources({ client: new CloudFormationClient({ region }) }, { StackName }),
    );
    return pages.flatMap((page) => page.StackResourceSummaries ?? []);
  } catch (error) {
    if (messageOf(error).includes("does not exist")) return [];
    throw error;
  }
}
