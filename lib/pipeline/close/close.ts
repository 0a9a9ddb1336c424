import type { Instant } from "../../core/time.js";
import { type DocumentIndex, RECEIPT } from "../../store/documents.js";
import { receiptKey } from "../../store/layout.js";
import type { ObjectStore } from "../../store/object-store.js";
import type { Run } from "../../store/schemas/run.js";
import { enqueue } from "../mail/deliver.js";
import { mailedAs, NO_NOTICES, statementHeaders, statementMessages } from "../mail/statement-messages.js";
import { withdrawProvisional } from "../mail/waiting-statements.js";
import type { TaskRunner } from "../publish/document-tasks.js";
import { writeDocuments } from "../publish/pages.js";
import { receiptFor } from "../publish/published.js";
import { type FreezeRequest, freeze } from "./freeze.js";

export interface CloseRequest extends FreezeRequest {
  /** The clock by which mail expires, where `asOf` only stands in for it. */
  readonly now?: Instant;
  readonly runTasks?: TaskRunner;
}

export interface Closed {
  readonly run: Run;
  /** False if it had been closed before. */
  readonly wasOpen: boolean;
  readonly documents: DocumentIndex;
}

/**
 * Freezes a month, writes its documents and queues its statements for `sendWaiting`, unless a hub sends them. Run again, it does only what
 * is left to do, so a close that died at any point is finished by the next.
 *
 * @throws CannotClose
 */
export async function close(store: ObjectStore, request: CloseRequest): Promise<Closed> {
  const { run, wasOpen } = await freeze(store, request);
  const documents = await writeDocuments(store, run, request.runTasks);
  if (!(await RECEIPT.find(store, receiptKey(run.month)))) {
    if (run.policy.hub === undefined) {
      const { policy = run.policy, now = request.asOf } = request;
      const headers = statementHeaders(mailedAs(run.statement), policy, { now });
      await withdrawProvisional(store, run.month);
      const closed = { run, index: documents, notices: NO_NOTICES, portalUrl: policy.portalUrl };
      await enqueue(store, "statements", await statementMessages(store, closed, headers));
    }
    await store.put(receiptKey(run.month), await receiptFor(store, documents), { ifAbsent: true });
  }
  return { run, wasOpen, documents };
}
