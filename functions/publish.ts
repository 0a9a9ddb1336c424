import * as z from "zod";
import { deployedPolicy } from "../lib/adapters/aws/deployment.js";
import { statementNotifier } from "../lib/adapters/aws/ses-notifier.js";
import { clock } from "../lib/adapters/clock.js";
import { InputError, messageOf } from "../lib/core/errors.js";
import { isHub, isMember } from "../lib/domain/policy/schema.js";
import { finishCloses } from "../lib/pipeline/close/conclude.js";
import { queueStatements } from "../lib/pipeline/close/queue-statements.js";
import { openSummaries } from "../lib/pipeline/costs/read.js";
import { writeSummaries } from "../lib/pipeline/costs/summarize.js";
import { gather } from "../lib/pipeline/hub/gather.js";
import { runHub } from "../lib/pipeline/hub/hub.js";
import { sendWaiting } from "../lib/pipeline/mail/deliver.js";
import type { TaskRunner } from "../lib/pipeline/publish/document-tasks.js";
import { writeEndedPeriods } from "../lib/pipeline/publish/period-documents.js";
import type { Message } from "../lib/store/messages.js";
import { currentRun } from "../lib/store/runs.js";
import { agenda, causeOf, outcomes } from "./runtime/events.js";
import { handlerOf, log } from "./runtime/handler.js";
import type { Host } from "./runtime/host.js";
import { membersOfHub } from "./runtime/members.js";
import { notifierFor } from "./runtime/notifier.js";
import { orTasksFirst } from "./runtime/tasks-first.js";

/** Another run has claimed a message. Should that run have died, its claim runs out while this one retries. */
class StillSending extends Error {
  override readonly name: string = "StillSending";
}

/** Enough to summarize a large month that an earlier version wrote. */
const RESERVE_MILLISECONDS = 8 * 60_000;

const ids = (messages: readonly Message[]): string[] => messages.map(({ id }) => id);

/** After a close from the portal it is given nothing, and sends what that close has left waiting. */
const event = z.object({
  asOf: agenda.shape.asOf.default(clock),
  statements: agenda.shape.statements.default(null),
  outcomes,
});

export const handler = handlerOf(event, (job, host) => orTasksFirst((runTasks) => publish(job, host, runTasks)));

async function publish({ asOf, statements: due, outcomes }: z.output<typeof event>, host: Host, runTasks: TaskRunner) {
  const { store } = host;
  const deployment = await host.deployment();
  const policy = deployedPolicy(deployment);
  await finishCloses(store, { asOf, now: clock(), policy, runTasks });
  const failures = outcomes.flatMap(({ month, error }) =>
    error && month === due?.month ? [`Its latest reconcile failed: ${causeOf(error)}`] : [],
  );
  const request = { asOf, now: clock(), policy, occasion: due?.occasion, inForce: true, failures };
  // What goes wrong with another deployment fails the run, but only after the mail that waits has gone.
  let problems: string[] = [];
  // A former hub waits for its members no more.
  if (!isHub(policy)) await gather(store, []);
  if (isHub(policy)) {
    problems = await runHub(store, membersOfHub(deployment), request, due?.month).catch((error) => [messageOf(error)]);
  } else if (due && !isMember(policy)) {
    const current = await currentRun(store, due.month);
    if (current) await queueStatements(store, current.run, { ...request, runTasks });
    else log.info(`${due.month} has never been reconciled, so it has no statement.`);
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

  const outOfTime = (): boolean => host.remainingMilliseconds() < RESERVE_MILLISECONDS;
  await writeSummaries(store, outOfTime);
  if (problems.length > 0) throw new InputError("the hub", problems.join("\n"), "See docs/hub.md.");
  if (!isMember(policy) && !outOfTime()) await writeEndedPeriods(store, await openSummaries([store]), asOf);
  return { warnings };
}
