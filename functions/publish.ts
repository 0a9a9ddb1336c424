import { deployedPolicy } from "../lib/adapters/aws/deployment.js";
import { statementNotifier } from "../lib/adapters/aws/ses-notifier.js";
import { clock } from "../lib/adapters/clock.js";
import { finishCloses } from "../lib/pipeline/close/conclude.js";
import { queueStatements } from "../lib/pipeline/close/queue-statements.js";
import { sendWaiting } from "../lib/pipeline/mail/deliver.js";
import type { Message } from "../lib/store/messages.js";
import { currentRun } from "../lib/store/runs.js";
import { agenda, causeOf, outcomes } from "./runtime/events.js";
import { handlerOf, log } from "./runtime/handler.js";
import { notifierFor } from "./runtime/notifier.js";

/** Another run has claimed a message. Should that run have died, its claim runs out while this one retries. */
class StillSending extends Error {
  override readonly name: string = "StillSending";
}

const ids = (messages: readonly Message[]): string[] => messages.map(({ id }) => id);

const event = agenda.omit({ months: true }).extend({ outcomes });

export const handler = handlerOf(event, async ({ asOf, statements: due, outcomes }, host) => {
  const { store } = host;
  const deployment = await host.deployment();
  const request = { asOf, now: clock(), policy: deployedPolicy(deployment) };
  await finishCloses(store, request);

  const current = due && (await currentRun(store, due.month));
  if (due && current) {
    const failures = outcomes.flatMap(({ month, error }) =>
      error && month === due.month ? [`Its latest reconcile failed: ${causeOf(error)}`] : [],
    );
    await queueStatements(store, current.run, { ...request, occasion: due.occasion, inForce: true, failures });
  } else if (due) {
    log.info(`${due.month} has never been reconciled, so it has no statement.`);
  }

  const warnings: string[] = [];
  const notifier = await notifierFor(host, deployment, (real) =>
    statementNotifier(store, real, (text) => warnings.push(text)),
  );
  const { sent, unreachable, expired, claimed } = await sendWaiting({ store, notifier }, "statements", clock());
  // An alarm counts `unreachedStatements`.
  log[unreachable.length + warnings.length > 0 ? "warn" : "info"]("Delivered statements", {
    sent: ids(sent),
    expired: ids(expired),
    unreached: ids(unreachable),
    unreachedStatements: host.isSelfTest ? undefined : unreachable.length,
    warnings,
  });
  if (claimed.length > 0) throw new StillSending(`Another run is sending ${ids(claimed).join(", ")}.`);
  return { warnings };
});
