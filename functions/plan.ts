import { plan } from "../lib/pipeline/reconcile/plan.js";
import { billSources } from "./runtime/bill.js";
import { runEvent } from "./runtime/events.js";
import { handlerOf } from "./runtime/handler.js";

export const handler = handlerOf(runEvent, async ({ run }, host) => {
  const bills = billSources(await host.deployment(), JSON.stringify(run), host);
  return plan({ ...host, bills }, run);
});
