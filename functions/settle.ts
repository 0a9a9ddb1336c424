import * as z from "zod";
import { CostExplorerApi } from "../lib/adapters/aws/cost-explorer.js";
import { settle } from "../lib/pipeline/reconcile/settle.js";
import { runEvent } from "./runtime/events.js";
import { handlerOf } from "./runtime/handler.js";

export const handler = handlerOf(runEvent.extend({ asOf: z.number() }), async ({ run, asOf }, host) => {
  const deployment = await host.deployment();
  const costExplorer = deployment.costExplorer ? new CostExplorerApi(host.store, asOf) : undefined;
  await settle({ ...host, costExplorer }, run);
});
