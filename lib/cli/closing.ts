import { formatMonth, formatTime } from "../core/time.js";
import { type Closed, close } from "../pipeline/close/close.js";
import { openExistingStore, type StoredMonthOptions } from "./open-month.js";
import { describeDelivery, sendStatements, statementSender } from "./statement-sender.js";

export interface CloseOptions extends StoredMonthOptions {
  readonly force?: string;
}

export interface ClosedMonth extends Closed {
  /** The path or `s3://` URL of finance's page. */
  readonly financePage: string;
  /** What was done, and where the documents and the mail are, for a person. */
  readonly summary: string;
}

/** Closes a month in a folder or a bucket, and sends its statements the way that this store's go. */
export async function closeMonth(options: CloseOptions): Promise<ClosedMonth> {
  const { month, asOf, force } = options;
  const store = await openExistingStore(options);
  const sender = await statementSender(store, { store: options.store, asOf });
  const closed = await close(store, { month, asOf, force, policy: sender.stack?.policy, now: sender.now });
  const policy = sender.stack?.policy ?? closed.run.policy;
  const delivery = await sendStatements(sender, policy, `${month} is closed, and its documents are written.`);
  const mail = describeDelivery(sender, delivery);
  const financePage = store.locate(closed.documents.finance.page);
  const summary = [
    closed.wasOpen
      ? `${formatMonth(month)} is closed.`
      : `${formatMonth(month)} was already closed, at ${formatTime(closed.run.statement.closed?.at ?? asOf)}.`,
    ...(force && closed.wasOpen && !closed.run.statement.closed?.forcedBecause
      ? ["Nothing blocked it, so --force was not needed, and the statement does not show the reason."]
      : []),
    ...(mail.length > 0 ? mail : ["No mail was due. `gpuledger send` sends a statement again."]),
    `Finance's statement, with all other documents beside it: ${financePage}`,
  ];
  return { ...closed, financePage, summary: summary.join("\n") };
}
