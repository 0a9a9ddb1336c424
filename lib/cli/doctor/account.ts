// Decides whether an account and region can take a deploy: the CDK's bootstrap, Lake Formation and Lambda's limits.

import {
  type DataLakeSettings,
  GetDataLakeSettingsCommand,
  LakeFormationClient,
  paginateListPermissions,
} from "@aws-sdk/client-lakeformation";
import { GetAccountSettingsCommand, LambdaClient } from "@aws-sdk/client-lambda";
import { paginateGetParametersByPath, SSMClient } from "@aws-sdk/client-ssm";
import { join as shellCommand } from "shlex";
import { allOf } from "../../adapters/all-of.js";
import { isDenied } from "../../adapters/aws/denied.js";
import { type Check, ok, problem, warning } from "../../checks/check.js";
import { FUNCTIONS_AT_ONCE } from "../../config/settings.js";

export interface Target {
  readonly account: string;
  readonly region: string;
}

/** The CDK's default, and the oldest bootstrap that its templates accept. */
const QUALIFIER = "hnb659fds";
const OLDEST_BOOTSTRAP = 6;
/** A new account starts below Lambda's usual concurrency, and with less memory. No API tells how much less. */
const USUAL_CONCURRENCY = 1000;
const NEW_ACCOUNT_MB = { least: 512, most: 3008 };

export async function checkBootstrap({ account, region }: Target): Promise<Check[]> {
  const request = { Path: "/cdk-bootstrap", Recursive: true };
  const pages = await allOf(paginateGetParametersByPath({ client: new SSMClient({ region }) }, request));
  const versions = pages.flatMap((page) => page.Parameters ?? []).filter(({ Name }) => Name?.endsWith("/version"));
  const version = Number(versions.find(({ Name }) => Name?.includes(`/${QUALIFIER}/`))?.Value ?? 0);
  if (version >= OLDEST_BOOTSTRAP)
    return [ok("bootstrap", `The CDK's bootstrap, version ${version}, is in ${region}.`)];
  const mend = `Run: npx cdk bootstrap aws://${account}/${region}`;
  const other = version === 0 && versions[0]?.Name?.split("/")[2];
  if (other) {
    const set = `Set "@aws-cdk/core:bootstrapQualifier" to "${other}" in the context of cdk.json, if it is not.`;
    return [warning("bootstrap", `${region} is bootstrapped under the qualifier ${other} alone.`, set)];
  }
  return [problem("bootstrap", `The CDK's bootstrap in ${region} is ${version ? "too old" : "missing"}.`, mend)];
}

/** Undefined unless Lake Formation decides who may create a database. */
export async function enforcedLakeFormation(region: string): Promise<DataLakeSettings | undefined> {
  const reply = await new LakeFormationClient({ region }).send(new GetDataLakeSettingsCommand({}));
  return reply.DataLakeSettings?.CreateDatabaseDefaultPermissions?.length ? undefined : reply.DataLakeSettings;
}

export async function checkLakeFormation({ account, region }: Target): Promise<Check[]> {
  const enforced = await enforcedLakeFormation(region);
  if (!enforced) return [ok("lake-formation", "Lake Formation leaves new databases to IAM.")];
  const role = `arn:aws:iam::${account}:role/cdk-${QUALIFIER}-cfn-exec-role-${account}-${region}`;
  const Principal = { DataLakePrincipalIdentifier: role };
  const isAdministrator = enforced.DataLakeAdmins?.some((each) => each.DataLakePrincipalIdentifier === role);
  const client = new LakeFormationClient({ region });
  const mayCreate =
    isAdministrator ||
    (await allOf(paginateListPermissions({ client }, { Principal, Resource: { Catalog: {} } })).then(
      (pages) =>
        pages
          .flatMap((page) => page.PrincipalResourcePermissions ?? [])
          .some(({ Permissions = [] }) => Permissions.includes("CREATE_DATABASE") || Permissions.includes("ALL")),
      (error: unknown) => (isDenied(error) ? undefined : Promise.reject(error)),
    ));
  if (mayCreate) return [ok("lake-formation", "Lake Formation is enforced, and the CDK's role may create a database.")];
  const grant = shellCommand([
    ...["aws", "lakeformation", "grant-permissions", "--region", region, "--permissions", "CREATE_DATABASE"],
    ...["--principal", `DataLakePrincipalIdentifier=${role}`, "--resource", '{"Catalog":{}}'],
  ]);
  const mend = `As a data lake administrator, run: ${grant}`;
  return mayCreate === undefined
    ? [warning("lake-formation", "Lake Formation is enforced, and you may not see the CDK's role's grants.", mend)]
    : [problem("lake-formation", "Lake Formation is enforced, and the CDK's role may not create a database.", mend)];
}

/** @param memoryMb Left out for a stack that Lambda has already taken. */
export async function checkLambda(region: string, memoryMb = 0): Promise<Check[]> {
  const { AccountLimit: limits = {} } = await new LambdaClient({ region }).send(new GetAccountSettingsCommand({}));
  const { ConcurrentExecutions: all = 0, UnreservedConcurrentExecutions: free = 0 } = limits;
  const faults: Check[] = [];
  if (free < FUNCTIONS_AT_ONCE) {
    const message = `Lambda runs ${free} functions at once here, and a run uses ${FUNCTIONS_AT_ONCE}, so it will be slow.`;
    faults.push(warning("lambda", message, "Raise Lambda's concurrent executions in Service Quotas."));
  }
  if (all < USUAL_CONCURRENCY && memoryMb > NEW_ACCOUNT_MB.least) {
    const message = `The account has a new account's limits, which hold Lambda to ${NEW_ACCOUNT_MB.most} MB or less. \`memoryMb\` is ${memoryMb}.`;
    const mend =
      "If the deploy refuses the memory size, ask AWS Support for more, or lower `memoryMb` to what it names.";
    faults.push((memoryMb > NEW_ACCOUNT_MB.most ? problem : warning)("lambda", message, mend));
  }
  return faults.length > 0 ? faults : [ok("lambda", `Lambda runs up to ${free} functions at once.`)];
}
