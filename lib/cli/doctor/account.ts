// Decides whether an account and region can take a deploy: the CDK's bootstrap, Lake Formation and Lambda's limits.

import {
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

export interface Bootstrap {
  readonly qualifier: string;
  readonly version: number;
}

/** The one under the CDK's default qualifier, or else any. */
export async function findBootstrap(region: string): Promise<Bootstrap | undefined> {
  const request = { Path: "/cdk-bootstrap", Recursive: true };
  const pages = await allOf(paginateGetParametersByPath({ client: new SSMClient({ region }) }, request));
  const found = pages
    .flatMap((page) => page.Parameters ?? [])
    .flatMap(({ Name = "", Value }) => {
      const qualifier = /^\/cdk-bootstrap\/([^/]+)\/version$/.exec(Name)?.[1];
      return qualifier ? [{ qualifier, version: Number(Value) }] : [];
    });
  return found.find(({ qualifier }) => qualifier === QUALIFIER) ?? found[0];
}

export function checkBootstrap({ account, region }: Target, bootstrap: Bootstrap | undefined): Check[] {
  if (!bootstrap || bootstrap.version < OLDEST_BOOTSTRAP) {
    const message = `The CDK's bootstrap in ${region} is ${bootstrap ? "too old" : "missing"}.`;
    return [problem("bootstrap", message, `Run: npx cdk bootstrap aws://${account}/${region}`)];
  }
  const { qualifier, version } = bootstrap;
  if (qualifier === QUALIFIER) return [ok("bootstrap", `The CDK's bootstrap, version ${version}, is in ${region}.`)];
  const mend = `Set "@aws-cdk/core:bootstrapQualifier" to "${qualifier}" in the context of cdk.json, if it is not.`;
  return [warning("bootstrap", `${region} is bootstrapped under the qualifier ${qualifier} alone.`, mend)];
}

export async function lakeFormationSettings(
  region: string,
): Promise<{ isEnforced: boolean; administrators: string[] }> {
  const reply = await new LakeFormationClient({ region }).send(new GetDataLakeSettingsCommand({}));
  const { CreateDatabaseDefaultPermissions: defaults = [], DataLakeAdmins = [] } = reply.DataLakeSettings ?? {};
  const administrators = DataLakeAdmins.flatMap((each) => each.DataLakePrincipalIdentifier ?? []);
  return { isEnforced: defaults.length === 0, administrators };
}

/** @param caller The ARN of the credentials. Only an administrator is shown every grant. */
export async function checkLakeFormation(target: Target, caller: string, bootstrap?: Bootstrap): Promise<Check[]> {
  const { account, region } = target;
  const { isEnforced, administrators } = await lakeFormationSettings(region);
  const role = `arn:aws:iam::${account}:role/cdk-${bootstrap?.qualifier ?? QUALIFIER}-cfn-exec-role-${account}-${region}`;
  const callerName = /assumed-role\/([^/]+)/.exec(caller)?.[1];
  const seesAll = administrators.some((each) => each === caller || each.endsWith(`/${callerName}`));
  if (!isEnforced && !seesAll) return [ok("lake-formation", "Lake Formation leaves new databases to IAM.")];
  if (administrators.includes(role) || (await mayCreateDatabases(region, [role, "IAM_ALLOWED_PRINCIPALS"]))) {
    return [ok("lake-formation", "Lake Formation lets the CDK's role create a database.")];
  }
  const grant = shellCommand([
    ...["aws", "lakeformation", "grant-permissions", "--region", region, "--permissions", "CREATE_DATABASE"],
    ...["--principal", `DataLakePrincipalIdentifier=${role}`, "--resource", '{"Catalog":{}}'],
  ]);
  const mend = `As a data lake administrator, run: ${grant}`;
  return isEnforced && (seesAll || administrators.length === 0)
    ? [problem("lake-formation", "Lake Formation is enforced, and the CDK's role may not create a database.", mend)]
    : [
        warning(
          "lake-formation",
          "Lake Formation shows you no grant by which the CDK's role may create a database.",
          mend,
        ),
      ];
}

async function mayCreateDatabases(region: string, principals: readonly string[]): Promise<boolean> {
  const listing = paginateListPermissions(
    { client: new LakeFormationClient({ region }) },
    { Resource: { Catalog: {} } },
  );
  const pages = await allOf(listing).catch((error: unknown) => (isDenied(error) ? [] : Promise.reject(error)));
  return pages
    .flatMap((page) => page.PrincipalResourcePermissions ?? [])
    .filter(({ Principal }) => principals.includes(Principal?.DataLakePrincipalIdentifier ?? ""))
    .some(({ Permissions = [] }) => Permissions.includes("CREATE_DATABASE") || Permissions.includes("ALL"));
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
