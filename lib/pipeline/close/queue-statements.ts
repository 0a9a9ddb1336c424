import { quote } from "shlex";
import type { Instant, Month } from "../../core/time.js";
import { shortened } from "../../core/words.js";
import type { Policy } from "../../domain/policy/schema.js";
import { RECEIPT, storedDocuments } from "../../store/documents.js";
import { receiptKey } from "../../store/layout.js";
import type { Audience } from "../../store/messages.js";
import { closedRun } from "../../store/months.js";
import type { ObjectStore } from "../../store/object-store.js";
import { currentRun } from "../../store/runs.js";
import type { Run } from "../../store/schemas/run.js";
import { enqueue } from "../mail/deliver.js";
import { audienceKey } from "../mail/notifier.js";
import {
  type Mailed,
  mailedAs,
  NO_NOTICES,
  type Notices,
  type Publication,
  type StatementHeader,
  statementHeaders,
  statementMessages,
} from "../mail/statement-messages.js";
import { stillDue, withdrawProvisional } from "../mail/waiting-statements.js";
import type { TaskRunner } from "../publish/document-tasks.js";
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
  readonly runTasks?: TaskRunner;
}

/**
 * Queues a month's statements as they stand: final, or provisional with the reason. Without an `occasion`, each
 * reader gets each of the two once. Returns all that were asked for, whether queued now or before.
 */
export async function queueStatements(store: ObjectStore, run: Run, request: SendRequest): Promise<StatementHeader[]> {
  const messages = headersAsked(mailedAs(run.statement), request);
  const due = await stillDue(store, messages);
  if (due.length === 0) return messages;

  const isClosed = run.statement.status === "closed";
  const index = (await storedDocuments(store, run)) ?? (await writeDocuments(store, run, request.runTasks));
  const latest = (await currentRun(store, run.month))?.run ?? run;
  // The text and the attachments must show the same figures.
  if (latest.generation !== run.generation) return queueStatements(store, latest, request);
  const notices = isClosed ? NO_NOTICES : await whyOpen(store, run, request);
  const composed = await statementMessages(store, { run, index, notices, portalUrl: request.policy.portalUrl }, due);
  await requireAsPublished(store, (await RECEIPT.find(store, receiptKey(run.month)))?.value.documents ?? [], composed);
  await enqueue(store, "statements", composed);
  if (!isClosed && (await closedRun(store, run.month))) await withdrawProvisional(store, run.month);
  return messages;
}

export function headersAsked(mailed: Mailed, request: SendRequest): StatementHeader[] {
  const wanted = request.only?.map(audienceKey);
  const all = statementHeaders(mailed, request.policy, request);
  return all.filter(({ audience }) => wanted?.includes(audienceKey(audience)) ?? true);
}

async function whyOpen(store: ObjectStore, run: Run, request: SendRequest): Promise<Notices> {
  const { asOf, policy, inForce, failures = [] } = request;
  const { obstacles } = await closeObstacles(store, run, { asOf, policy: inForce ? policy : undefined });
  const manual = policy.close === "manual" ? ["The policy leaves the close to a person."] : [];
  const notice = (reasons: readonly string[], next: string): string[] => [
    reasons.length > 0 ? "Why the month is not closed yet:" : "Nothing stands in the way of closing the month.",
    ...reasons.map((reason) => `- ${shortened(reason.replaceAll("\n", " "), MAX_REASON_CHARS)}`),
    inForce && policy.close === "auto"
      ? "The final statement follows by itself, with the first daily run that can close the month."
      : next,
  ];
  const failed = failures.length > 0 ? ["The figures could not be brought up to date."] : [];
  const next = "The final statement follows when it is closed";
  return {
    finance: notice([...failed, ...obstacles.map(({ message }) => message), ...manual], `${next}.`),
    platform: notice(
      [...failures, ...obstacles.map(({ message, action }) => `${message} ${action}`), ...manual],
      `${next} with: ${closeCommand(run.month, store.locate(""))}`,
    ),
  };
}

export function closeCommand(month: Month, store: string): string {
  return `gpuledger close --month ${month} --store ${quote(store)}`;
}
