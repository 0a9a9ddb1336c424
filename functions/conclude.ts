import * as z from "zod";
import { deployedPolicy } from "../lib/adapters/aws/deployment.js";
import { clock } from "../lib/adapters/clock.js";
import { conclude } from "../lib/pipeline/close/conclude.js";
import { closeAsRequested, requestedClose } from "../lib/pipeline/close/requested.js";
import { isDueToClose } from "../lib/pipeline/reconcile/schedule.js";
import { recordFailedClose } from "./portal/failed-close.js";
import { caught, monthJob } from "./runtime/events.js";
import { handlerOf, log } from "./runtime/handler.js";
import { orTasksFirst } from "./runtime/tasks-first.js";

/** A close from the portal. With `error`, every attempt at it has failed. */
const fromPortal = z.object({ request: requestedClose, error: caught.optional() });

const event = z.union([monthJob.omit({ attempt: true }), fromPortal]);

export const handler = handlerOf(event, (job, host) =>
  orTasksFirst(async (runTasks) => {
    const { store } = host;
    if ("request" in job && job.error) {
      await recordFailedClose(store, job.request, clock());
      return {};
    }
    const deployment = await host.deployment();
    const policy = deployedPolicy(deployment);
    if ("request" in job) {
      await closeAsRequested(store, { ...job.request, asOf: clock(), policy, runTasks });
      return {};
    }
    const { month, asOf, requested } = job;
    // A close cannot be undone, so a backfill leaves time to look at the month first.
    const isDue = !requested && isDueToClose(month, asOf, deployment.statementDay);
    const by = `the scheduled run of ${deployment.stack}`;
    const outcome = await conclude(store, { month, asOf, now: clock(), policy, isDue, by, runTasks });
    log.info("Concluded", { month, ...outcome });
    return {};
  }),
);
