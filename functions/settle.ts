import * as z from "zod";
import { CostExplorerApi } from "../lib/adapters/aws/cost-explorer.js";
import { settle } from "../lib/pipeline/reconcile/settle.js";
import { readDeployment } from "../lib/store/deployment.js";
import { runEvent } from "./runtime/events.js";
import { handlerOf } from "./runtime/handler.js";
import { store, stores } from "./runtime/stores.js";

export const handler = handlerOf(runEvent.extend({ asOf: z.number() }), async ({ run, asOf }) => {
  const deployment = await readDeployment(store);
  const costExplorer = deployment.costExplorer ? new CostExplorerApi(store, asOf) : undefined;
  await settle({ ...stores, costExplorer }, run);
});
