import * as z from "zod";
import { watchDeployment } from "../lib/adapters/aws/deployed-watch.js";
import { clock } from "../lib/adapters/clock.js";
import { formatMinute } from "../lib/core/time.js";
import { alertId } from "../lib/domain/alerts/lifecycle.js";
import { time } from "../lib/domain/policy/fields.js";
import { readDeployment } from "../lib/store/deployment.js";
import { WATCH_STATE_KEY } from "../lib/store/layout.js";
import { handlerOf, log } from "./runtime/handler.js";
import { store, stores } from "./runtime/stores.js";

/** Enough to judge, and to send a digest and a summary to every address that a stack can have. */
const RESERVE_MILLISECONDS = 5 * 60_000;

export const handler = handlerOf(z.strictObject({ asOf: time.optional() }), async (event, invocation) => {
  const { outcome, asOf, changes, open, delivery } = await watchDeployment(stores, await readDeployment(store), {
    asOf: event.asOf ?? clock(),
    outOfTime: () => invocation.getRemainingTimeInMillis() < RESERVE_MILLISECONDS,
  });
  const sent = delivery.sent.map(({ id }) => id);
  if (outcome === "judged") {
    // An alarm goes off when `watchesFinished` has not been logged for some hours.
    log.info("Watched", {
      watchesFinished: 1,
      open,
      changes: changes.map(({ state, alert }) => ({ state, alert: alertId(alert) })),
      sent,
    });
  } else if (outcome === "reading") {
    log.warn("There are more exports than one run can read. The next run goes on from here.");
  } else {
    log.warn(`A run stood at ${formatMinute(asOf)}. If that was a mistake, delete ${store.locate(WATCH_STATE_KEY)}.`);
  }
  return { outcome, open, sent: sent.length };
});
