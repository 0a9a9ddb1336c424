import * as z from "zod";
import { watchDeployment } from "../lib/adapters/aws/deployed-watch.js";
import { deployedPolicy } from "../lib/adapters/aws/deployment.js";
import { SnsNotifier } from "../lib/adapters/aws/sns-notifier.js";
import { clock } from "../lib/adapters/clock.js";
import { formatMinute } from "../lib/core/time.js";
import { alertId } from "../lib/domain/alerts/alert.js";
import { time } from "../lib/domain/policy/fields.js";
import { WATCH_STATE_KEY } from "../lib/store/layout.js";
import { handlerOf, log, selfTestEvent, unalarmed } from "./runtime/handler.js";
import { notifierFor } from "./runtime/notifier.js";

/** Enough to judge, and to send a digest and a summary to every address that a stack can have. */
const RESERVE_MILLISECONDS = 5 * 60_000;

const event = z.strictObject({ asOf: time.optional(), input: selfTestEvent.shape.input.optional() });

export const handler = unalarmed(
  handlerOf(event, async ({ asOf: given }, host) => {
    const deployment = await host.deployment();
    const notifier = await notifierFor(host, deployment, (real) => new SnsNotifier(real, deployedPolicy(real)));
    const { outcome, asOf, changes, open, delivery } = await watchDeployment({ ...host, notifier }, deployment, {
      asOf: given ?? clock(),
      outOfTime: () => host.remainingMilliseconds() < RESERVE_MILLISECONDS,
    });
    const sent = delivery.sent.map(({ id }) => id);
    if (outcome === "judged") {
      // An alarm goes off when `watchesFinished` has not been logged for some hours.
      log.info("Watched", {
        [host.isSelfTest ? "selfTestWatchesFinished" : "watchesFinished"]: 1,
        open,
        changes: changes.map(({ state, alert }) => ({ state, alert: alertId(alert) })),
        sent,
        unreached: delivery.unreachable.map(({ id }) => id),
      });
    } else if (outcome === "reading") {
      log.warn("There are more exports than one run can read. The next run goes on from here.");
    } else {
      log.warn(
        `A run stood at ${formatMinute(asOf)}. If that was a mistake, delete ${host.store.locate(WATCH_STATE_KEY)}.`,
      );
    }
    return { outcome, open, sent: sent.length };
  }),
);
