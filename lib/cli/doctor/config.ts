// Checks, before a deploy, what would make it fail.

import { GlueClient } from "@aws-sdk/client-glue";
import { GetCallerIdentityCommand, STSClient } from "@aws-sdk/client-sts";
import { askCostExplorer } from "../../adapters/aws/cost-explorer.js";
import { describeTable, tableForMessages } from "../../adapters/aws/report-table.js";
import { S3Store, s3Client } from "../../adapters/aws/s3-store.js";
import { stackResources } from "../../adapters/aws/stack-resources.js";
import { requireReportColumns } from "../../adapters/sql/compose.js";
import { type Check, examine, examineIfAllowed, ok, problem, warning } from "../../checks/check.js";
import { checkCostExplorer } from "../../checks/probes/cost-explorer.js";
import { checkUpgrade } from "../../checks/upgrade.js";
import { type ConfiguredDeployment, DEFAULT_CONFIG, readConfig } from "../../config/config.js";
import { portalOf } from "../../config/portal.js";
import { fullName } from "../../config/settings.js";
import { mapLimited, present } from "../../core/collections.js";
import type { Instant } from "../../core/time.js";
import { hasAddress } from "../../pipeline/mail/notifier.js";
import { findDeployment } from "../../store/deployment.js";
import { checkBootstrap, checkLakeFormation, checkLambda, findBootstrap } from "./account.js";
import { checkExportQuota, checkTags } from "./billing.js";
import { checkSignIn } from "./portal.js";

export async function checkConfig(path: string, asOf: Instant): Promise<Check[]> {
  const deployments = readConfig(path);
  const checks = await mapLimited(deployments, 1, async (deployment) => {
    const portal = portalOf(deployment);
    const found = [
      ...checkPolicy(deployment),
      ...(portal ? await checkSignIn(deployment.policy, portal.oidc?.issuer) : []),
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
    !hasAddress(policy, { kind: "finance" }) && unaddressed("finance.email", "finance's statement"),
    !hasAddress(policy, { kind: "platform" }) && unaddressed(`teams.${policy.idle.to}.email`, "the alarms"),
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
  const bucket = async (): Promise<string | undefined> =>
    (await resources).find(({ type }) => type === "AWS::S3::Bucket")?.physicalId;
  const bootstrap = findBootstrap(region);
  const checks = await Promise.all([
    examineIfAllowed("bootstrap", async () => checkBootstrap({ account, region }, await bootstrap)),
    examineIfAllowed("lake-formation", async () =>
      checkLakeFormation({ account, region }, Arn, await bootstrap.catch(() => undefined)),
    ),
    bill
      ? examineIfAllowed("report", async () => {
          const table = await describeTable(new GlueClient({ region }), bill);
          requireReportColumns(tableForMessages(bill), table.columns.keys());
          return [ok("report", `The columns of ${tableForMessages(bill)} are those of a Cost and Usage Report.`)];
        })
      : examineIfAllowed("export-quota", async () => checkExportQuota(name, await bucket())),
    examineIfAllowed("lambda", () => checkLambda(region, deployment.memoryMb)),
    deployment.costExplorer
      ? examineIfAllowed("cost-explorer", () => checkCostExplorer({ costs: askCostExplorer }, { asOf, policy }))
      : [],
    examineIfAllowed("tags", () => checkTags(policy.teamLabel)),
    examineIfAllowed("upgrade", async () => {
      const existing = await bucket();
      const deployed = existing && (await findDeployment(new S3Store(`s3://${existing}`, s3Client(region))));
      if (!deployed) return [];
      const deploy = ["npx", "cdk", "deploy", name, ...(path === DEFAULT_CONFIG ? [] : ["-c", `config=${path}`])];
      return checkUpgrade({ deployment: deployed, resources: await resources }, policy, deploy);
    }),
  ]);
  return [
    ok("partition", `${name} goes to ${region} of the account ${account}, in the partition aws.`),
    ...checks.flat(),
  ];
}
