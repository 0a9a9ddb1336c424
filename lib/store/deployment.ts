import * as z from "zod";
import { InputError } from "../core/errors.js";
import { Format, UnreadableFile } from "./files.js";
import { DEPLOYMENT_KEY } from "./layout.js";
import type { ObjectStore } from "./object-store.js";

const deploymentSchema = z.object({
  format: z.literal(1),
  version: z.string(),
  stack: z.string(),
  account: z.string(),
  region: z.string(),
  /** Whose usage counts; null for the whole organization. */
  accounts: z.array(z.string()).nullable(),
  bill: z.object({
    database: z.string(),
    table: z.string(),
    /** The `s3://` prefix that the functions may read. */
    location: z.string(),
    /** Values for partition keys other than the month. */
    partitions: z.record(z.string(), z.string()),
    workGroup: z.string(),
    /** Whether the stack created the export, which then has no history. */
    ownExport: z.boolean(),
  }),
  costExplorer: z.boolean(),
  /** Where to look for them. `roles` are read roles in other accounts. */
  capacityBlocks: z.object({ regions: z.array(z.string()), roles: z.array(z.string()) }),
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
export type BillSettings = Deployment["bill"];
export type BlockSettings = Deployment["capacityBlocks"];

/** Undefined for a store that no stack manages. */
export async function findDeployment(store: ObjectStore): Promise<Deployment | undefined> {
  try {
    return (await new Format(deploymentSchema, { format: 1 }).find(store, DEPLOYMENT_KEY))?.value;
  } catch (error) {
    if (!(error instanceof UnreadableFile)) throw error;
    const mend = "Use the version of gpuledger that was deployed, or restore the object's previous version.";
    throw new InputError(error.place, `this version of gpuledger cannot read it: it ${error.problem}.`, mend);
  }
}

export async function readDeployment(store: ObjectStore): Promise<Deployment> {
  const deployment = await findDeployment(store);
  if (deployment) return deployment;
  const mend = "Give the stack's StoreUrl output. If the object was deleted, restore its previous version.";
  throw new InputError(store.locate(DEPLOYMENT_KEY), "there is no such object, so this is no deployment.", mend);
}
