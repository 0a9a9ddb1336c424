import { deployedPolicy } from "../lib/adapters/aws/deployment.js";
import { clock } from "../lib/adapters/clock.js";
import { conclude } from "../lib/pipeline/close/conclude.js";
import { isDueToClose } from "../lib/pipeline/reconcile/schedule.js";
import { monthJob } from "./runtime/events.js";
import { handlerOf, log } from "./runtime/handler.js";

export const handler = handlerOf(monthJob.omit({ attempt: true }), async ({ month, asOf, requested }, host) => {
  const deployment = await host.deployment();
  // A close cannot be undone, so a backfill leaves time to look at the month first.
  const isDue = !requested && isDueToClose(month, asOf, deployment.statementDay);
  const by = `the scheduled run of ${deployment.stack}`;
  const outcome = await conclude(host.store, {
    month,
    asOf,
    now: clock(),
    policy: deployedPolicy(deployment),
    isDue,
    by,
  });
  log.info("Concluded", { month, ...outcome });
});
