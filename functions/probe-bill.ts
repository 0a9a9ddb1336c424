import * as z from "zod";
import { previewBlocks } from "../lib/adapters/aws/block-terms.js";
import { deployedPolicy } from "../lib/adapters/aws/deployment.js";
import { checkBlocks } from "../lib/checks/blocks.js";
import { examineAsRole } from "../lib/checks/check.js";
import { reportTotals } from "../lib/checks/probes/cost-explorer.js";
import { probeReport } from "../lib/checks/probes/report.js";
import { probeChangedFile, probeKnownFile, probeLedgerTable } from "../lib/checks/probes/twins.js";
import { readDeployment } from "../lib/store/deployment.js";
import { handlerOf, selfTestEvent } from "./runtime/handler.js";
import { bucket } from "./runtime/host.js";

const ON_TWINS = { "known-file": probeKnownFile, "changed-file": probeChangedFile, "ledger-table": probeLedgerTable };

const event = selfTestEvent.extend({
  point: z.enum(["queries", "known-file", "changed-file", "ledger-table"]),
  asOf: z.number(),
});

export const handler = handlerOf(event, async ({ point, asOf }, host) => {
  if (point !== "queries") {
    return { checks: await examineAsRole(point, async () => ON_TWINS[point](await host.deployment())) };
  }
  const deployment = await readDeployment(bucket);
  const blocks = await previewBlocks(bucket, deployment.capacityBlocks, deployedPolicy(deployment).include);
  const { checks, totals } = await probeReport(deployment, asOf, blocks.terms);
  return { checks: [...checks, ...checkBlocks(blocks)], totals: totals && z.encode(reportTotals, totals) };
});
