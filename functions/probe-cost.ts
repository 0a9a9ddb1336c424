import * as z from "zod";
import { CostExplorerApi } from "../lib/adapters/aws/cost-explorer.js";
import { deployedPolicy } from "../lib/adapters/aws/deployment.js";
import { examineAsRole } from "../lib/checks/check.js";
import { checkCostExplorer, reportTotals } from "../lib/checks/probes/cost-explorer.js";
import { readDeployment } from "../lib/store/deployment.js";
import { handlerOf, selfTestEvent } from "./runtime/handler.js";
import { bucket } from "./runtime/host.js";

const event = selfTestEvent.extend({ asOf: z.number(), totals: reportTotals.optional() });

export const handler = handlerOf(event, async ({ asOf, totals }, { store }) => {
  const deployment = await readDeployment(bucket);
  const costExplorer = deployment.costExplorer ? new CostExplorerApi(store, asOf) : undefined;
  const request = { asOf, policy: deployedPolicy(deployment), totals };
  return { checks: await examineAsRole("cost-explorer", () => checkCostExplorer(costExplorer, request)) };
});
