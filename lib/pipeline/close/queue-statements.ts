import type { Instant } from "../../core/time.js";
import { shortened } from "../../core/words.js";
import type { Policy } from "../../domain/policy/schema.js";
import { storedDocuments } from "../../store/documents.js";
import type { Audience } from "../../store/messages.js";
import { closedRun } from "../../store/months.js";
import type { ObjectStore } from "../../store/object-store.js";
import { currentRun } from "../../store/runs.js";
import type { Run } from "../../store/schemas/run.js";
import { enqueue, wasSent } from "../mail/deliver.js";
import { audienceKey } from "../mail/notifier.js";
import {
  type Publication,
  type StatementHeader,
  statementHeaders,
  statementMessages,
} from "../mail/statement-messages.js";
import { notWaiting, withdrawProvisional } from "../mail/waiting-statements.js";
import { writeDocuments } from "../publish/pages.js";
import { requireAsPublished } from "../publish/published.js";
import { closeObstacles } from "./freeze.js";

const MAX_REASON_CHARS = 600;

export interface SendRequest extends Publication {
  readonly asOf: Instant;
  /** Whose addresses count, and whether an open month closes by itself. */
  readonly policy: Policy;
  /** Whether that policy is the one in force, under which an open month must be reconciled before it closes. */
  readonly inForce: boolean;
  /** By default, finance and every team that has a charge and an address. */
  readonly only?: readonly Audience[];
  /** What has gone wrong in this run, as whole sentences. */
  readonly failures?: readonly string[];
}

/**
 * Queues a month's statements as they stand: final, or provisional with the reason. Without an `occasion`, each
 * reader gets each of the two once. Returns all that were asked for, whether queued now or before.
 */
export async function queueStatements(store: ObjectStore, run: Run, request: SendRequest): Promise<StatementHeader[]> {
  const wanted = request.only?.map(audienceKey);
  const messages = statementHeaders(run.statement, request.policy, request).filter(
    ({ audience }) => wanted?.includes(audienceKey(audience)) ?? true,
  );
  const due = [];
  for (const message of await notWaiting(store, messages)) {
    if (!(await wasSent(store, "statements", message.id))) due.push(message);
  }
  if (due.length === 0) return messages;

  const isClosed = run.statement.status === "closed";
  const index = (await storedDocuments(store, run)) ?? (await writeDocuments(store, run));
  const latest = (await currentRun(store, run.month))?.run ?? run;
  // The text and the attachments must show the same figures.
  if (latest.generation !== run.generation) return queueStatements(store, latest, request);
  const reasons = isClosed ? [] : await whyOpen(store, run, request);
  const composed = await statementMessages(store, { run, index, reasons }, due);
  const attached = composed.flatMap(({ mail }) => mail?.attachments.map(({ key }) => key) ?? []);
  await requireAsPublished(store, run.month, new Set(attached));
  await enqueue(store, "statements", composed);
  if (!isClosed && (await closedRun(store, run.month))) await withdrawProvisional(store, run.month);
  return messages;
}

async function whyOpen(store: ObjectStore, run: Run, request: SendRequest): Promise<string[]> {
  const { asOf, policy, inForce, failures = [] } = request;
  const { obstacles } = await closeObstacles(store, run, { asOf, policy: inForce ? policy : undefined });
  const reasons = [...failures, ...obstacles.map(({ message }) => message)];
  if (policy.close === "manual") reasons.push("The policy leaves the close to a person.");
  const command = `gpuledger close --month ${run.month} --store ${store.locate("")}`;
  const next =
    inForce && policy.close === "auto"
      ? "The final statement follows by itself, with the first daily run that can close the month."
      : `The final statement follows when it is closed with: ${command}`;

  return [
    reasons.length > 0 ? "Why the month is not closed yet:" : "Nothing stands in the way of closing the month.",
    ...reasons.map((reason) => `- ${shortened(reason.replaceAll("\n", " "), MAX_REASON_CHARS)}`),
    next,
  ];
}
