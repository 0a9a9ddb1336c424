import { plan } from "../lib/pipeline/reconcile/plan.js";
import { readDeployment } from "../lib/store/deployment.js";
import { billSources } from "./runtime/bill.js";
import { runEvent } from "./runtime/events.js";
import { handlerOf } from "./runtime/handler.js";
import { store, stores } from "./runtime/stores.js";

export const handler = handlerOf(runEvent, async ({ run }, invocation) => {
  const bills = billSources(await readDeployment(store), JSON.stringify(run), invocation);
  return plan({ ...stores, bills }, run);
});
