import { formatMonth } from "../core/time.js";
import { type Closed, close } from "../pipeline/close/close.js";
import { policyOf } from "../store/runs.js";
import { describePosted, type Posted, postedOf, postOf, sendStatements } from "./statement-post.js";
import { openExistingStore, type StoredMonthOptions } from "./stored-month.js";

export interface CloseOptions extends StoredMonthOptions {
  readonly force?: string;
}

export interface ClosedMonth extends Closed {
  /** The path or `s3://` URL of finance's page. */
  readonly financePage: string;
  readonly posted: readonly Posted[];
  /** What was done, and where the documents and the mail are, for a person. */
  readonly summary: string;
}

/** Closes a month in a folder or a bucket, and sends its statements the way that this store's go. */
export async function closeMonth(options: CloseOptions): Promise<ClosedMonth> {
  const { month, asOf, force } = options;
  const store = await openExistingStore(options);
  const post = await postOf(store, { store: options.store, asOf });
  const closed = await close(store, { month, asOf, force, policy: post.deployed, now: post.now });
  const policy = post.deployed ?? policyOf(closed.run);
  const delivery = await sendStatements(store, post, policy, `${month} is closed, and its documents are written.`);
  const posted = postedOf(store, post, policy, delivery);
  const financePage = store.locate(closed.documents.finance.page);
  const summary = [
    closed.wasOpen
      ? `${formatMonth(month)} is closed.`
      : `${formatMonth(month)} was already closed, at ${closed.run.statement.closed?.at}.`,
    ...(posted.length > 0
      ? describePosted(store, posted)
      : ["No mail was due. `gpuledger send` sends a statement again."]),
    `Finance's statement, with all other documents beside it: ${financePage}`,
  ];
  return { ...closed, financePage, posted, summary: summary.join("\n") };
}
