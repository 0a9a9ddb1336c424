import { readDeployment } from "../lib/adapters/aws/deployment.js";
import { plan } from "../lib/pipeline/reconcile/stages.js";
import { billOf } from "./runtime/bill.js";
import { runEvent } from "./runtime/events.js";
import { handlerOf } from "./runtime/handler.js";
import { store, stores } from "./runtime/stores.js";

export const handler = handlerOf(runEvent, async ({ run }, invocation) => {
  const bill = billOf(await readDeployment(store), JSON.stringify(run), invocation);
  return plan({ ...stores, bill }, run);
});
