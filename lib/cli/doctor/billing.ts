// Decides whether an account's billing is set up for gpuledger: its exports, Cost Explorer and the cost allocation tags.

import { BCMDataExportsClient } from "@aws-sdk/client-bcm-data-exports";
import { CostExplorerClient, paginateListCostAllocationTags } from "@aws-sdk/client-cost-explorer";
import { allOf } from "../../adapters/all-of.js";
import { bucketOf, differences, findExport, listExports } from "../../adapters/aws/data-exports.js";
import { isDenied } from "../../adapters/aws/denied.js";
import { BILLING_REGION } from "../../adapters/aws/regions.js";
import { CLUSTER_TAGS } from "../../adapters/sql/projection.js";
import { type Check, ok, problem, warning } from "../../checks/check.js";
import { messageOf } from "../../core/errors.js";
import { squash } from "../../core/input/text.js";
import { listed } from "../../core/words.js";
import type { ExportDefinition } from "../../store/schemas/export-definition.js";

const MAX_EXPORTS = 5;

const dataExports = (): BCMDataExportsClient => new BCMDataExportsClient({ region: BILLING_REGION });

/** @param bucket That of the stack, if it has been deployed before. */
export async function checkExportQuota(name: string, bucket: string | undefined): Promise<Check[]> {
  const reports = (await listExports(dataExports())).filter(({ definition }) =>
    /\bCOST_AND_USAGE_REPORT\b/.test(definition?.DataQuery?.QueryStatement ?? ""),
  );
  const namesakes = reports.filter(({ definition }) => definition?.Name === name);
  if (bucket && namesakes.some(({ definition }) => bucketOf(definition) === bucket)) {
    return [ok("export-quota", `The stack has its export, ${name}.`)];
  }
  if (namesakes[0]) {
    const message = `An export named ${name} exists, and writes to the bucket ${bucketOf(namesakes[0].definition)}.`;
    const mend = "If it is left from an earlier stack, delete it in Data Exports. If not, rename this deployment.";
    return [problem("export-quota", message, mend)];
  }
  const message = `The account has ${reports.length} of the ${MAX_EXPORTS} CUR 2.0 exports that AWS allows.`;
  const mend = "Delete one in Data Exports, or read one that is hourly and has resource ids with `bill`.";
  return [reports.length < MAX_EXPORTS ? ok("export-quota", message) : problem("export-quota", message, mend)];
}

export async function checkExport(wanted: ExportDefinition): Promise<Check[]> {
  const found = await findExport(dataExports(), wanted);
  const restore = "docs/operations.md has the command that restores it, under The export.";
  if (!found) return [problem("export", `The export ${wanted.Name} is gone, so no report arrives.`, restore)];
  const changed = differences(found.definition, wanted);
  if (changed.length > 0)
    return [problem("export", `The export ${wanted.Name} has another ${listed(changed)}.`, restore)];
  if (found.status?.StatusCode === "UNHEALTHY") {
    const mend = "Check that the bucket's policy is as the stack made it, then save the export again in Data Exports.";
    return [problem("export", `AWS calls the export ${wanted.Name} unhealthy: ${found.status.StatusReason}.`, mend)];
  }
  return [ok("export", `The export ${wanted.Name} is healthy, with the stack's settings, query and destination.`)];
}

/** Neither tag stops a deploy. But a tag counts only from its activation, so each day without it is lost. */
export async function checkTags(teamTag: string): Promise<Check[]> {
  const mend = "In the payer account, activate it under Billing, Cost allocation tags. It can take a day to show.";
  const client = new CostExplorerClient({ region: BILLING_REGION });
  let active: Set<string>;
  try {
    const pages = await allOf(paginateListCostAllocationTags({ client }, { Status: "Active" }));
    active = new Set(pages.flatMap((page) => page.CostAllocationTags ?? []).map(({ TagKey = "" }) => squash(TagKey)));
  } catch (error) {
    if (!isDenied(error)) throw error;
    const ask = `Only the payer account can see them. Check there that ${CLUSTER_TAGS[0]} and ${teamTag} are active.`;
    return [warning("tags", `The cost allocation tags cannot be listed: ${messageOf(error)}`, ask)];
  }
  const wanted = [
    { tags: CLUSTER_TAGS, loss: "a GPU instance that no export lists belongs to no cluster" },
    { tags: [teamTag], loss: "platform pays for GPU instances outside the clusters" },
  ];
  return wanted.map(({ tags, loss }) => {
    const found = tags.find((tag) => active.has(squash(tag)));
    return found
      ? ok("tags", `The cost allocation tag ${found} is active.`)
      : warning("tags", `The cost allocation tag ${tags[0]} is not active, so ${loss}.`, mend);
  });
}
