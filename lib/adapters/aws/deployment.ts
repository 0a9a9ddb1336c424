import { parseDocument, visit } from "yaml";
import * as z from "zod";
import { InputError } from "../../core/errors.js";
import { parsePolicy } from "../../domain/policy/parse.js";
import type { Policy } from "../../domain/policy/schema.js";
import type { ObjectStore } from "../../pipeline/ports.js";

export const DEPLOYMENT_KEY = "deployment.json";

/** The parts of the bucket that are not the store's own. */
export const EXPORTS_PREFIX = "exports/";
export const UNITS_PREFIX = "units/";
export const REPORT_PREFIX = "report/";
export const ATHENA_PREFIX = "athena/";
/** What the host remembers between runs. */
export const HOST_PREFIX = "host/";
export const COST_EXPLORER_PREFIX = `${HOST_PREFIX}cost-explorer/`;

const billSchema = z.object({
  database: z.string(),
  table: z.string(),
  /** The `s3://` prefix that the functions may read. */
  location: z.string(),
  /** Values for partition keys other than the month. */
  partitions: z.record(z.string(), z.string()),
  workGroup: z.string(),
  /** Whether the stack created the export, which then has no history. */
  ownExport: z.boolean(),
});
export type BillSettings = z.infer<typeof billSchema>;

const blocksSchema = z.object({
  regions: z.array(z.string()),
  /** Read roles in other accounts. */
  roles: z.array(z.string()),
});
export type BlockSettings = z.infer<typeof blocksSchema>;

const deploymentSchema = z.object({
  format: z.literal(1),
  version: z.string(),
  stack: z.string(),
  account: z.string(),
  region: z.string(),
  /** Whose usage counts; null for the whole organization. */
  accounts: z.array(z.string()).nullable(),
  bill: billSchema,
  costExplorer: z.boolean(),
  capacityBlocks: blocksSchema,
  topics: z.object({ statements: z.string(), alerts: z.string() }),
  /** Each chat room's topic. */
  chatTopics: z.record(z.string(), z.string()).optional(),
  clusters: z.array(z.string()),
  statementDay: z.number(),
  /** The address that SES sends statements from. Without one they go as text on the topic. */
  sender: z.string().optional(),
  keepExportsDays: z.number(),
  /** Encoded, so that CloudFormation cannot take any of its text for a reference. */
  policyBase64: z.string(),
});

/**
 * What `cdk deploy` leaves in the bucket for the functions and the CLI. A Lambda's environment holds 4 KB,
 * which a policy outgrows.
 */
export type Deployment = z.infer<typeof deploymentSchema>;

/** Undefined for a store that no stack manages. */
export async function findDeployment(store: ObjectStore): Promise<Deployment | undefined> {
  const object = await store.get(DEPLOYMENT_KEY);
  if (!object) return undefined;
  try {
    return deploymentSchema.parse(JSON.parse(Buffer.from(object.body).toString()));
  } catch {
    const mend = "Use the version of gpuledger that was deployed, or restore the object's previous version.";
    throw new InputError(store.locate(DEPLOYMENT_KEY), "this version of gpuledger cannot read it.", mend);
  }
}

export async function readDeployment(store: ObjectStore): Promise<Deployment> {
  const deployment = await findDeployment(store);
  if (deployment) return deployment;
  const mend = "Give the stack's StoreUrl output. If the object was deleted, restore its previous version.";
  throw new InputError(store.locate(DEPLOYMENT_KEY), "there is no such object, so this is no deployment.", mend);
}

/** The deployed policy, narrowed to the deployment's accounts in its text too, since a run stores only the text. */
export function deployedPolicy({ policyBase64, accounts }: Pick<Deployment, "policyBase64" | "accounts">): Policy {
  const source = Buffer.from(policyBase64, "base64").toString();
  const policy = parsePolicy(source, "the deployed policy");
  if (accounts === null) return policy;
  const counted = accounts.filter((account) => policy.accounts?.includes(account) ?? true);
  if (counted.length === policy.accounts?.length) return policy;
  const document = parseDocument(source, { merge: true });
  if (document.toJS() === null) document.contents = null;
  // Written out again as a number, a cost center such as 0042 would lose its zeros.
  visit(document, {
    Scalar(_, node) {
      if (typeof node.value === "number" && /^0\d+$/.test(node.source ?? "")) node.value = node.source;
    },
  });
  document.set("accounts", counted);
  return parsePolicy(document.toString(), "the deployed policy");
}
