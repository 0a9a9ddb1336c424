import { present } from "../core/collections.js";
import { printable } from "../core/input/text.js";
import { formatUsd } from "../core/money.js";
import { formatMonth, formatTime } from "../core/time.js";
import type { Statement } from "../domain/statement/statement.js";
import { type Closed, close } from "../pipeline/close/close.js";
import { closeEffects, hubNote } from "../pipeline/close/effects.js";
import { asClosed, type FreezeRequest } from "../pipeline/close/freeze.js";
import type { ManagingStack } from "./deployed.js";
import { openExistingStore, type StoredMonthOptions } from "./open-month.js";
import { describeDelivery, type StatementSender, sendStatements, statementSender } from "./statement-sender.js";
import { withTaskThreads } from "./threads/threads.js";

export interface CloseOptions extends StoredMonthOptions {
  readonly force?: string;
  readonly by?: string;
}

export interface ClosedMonth extends Closed {
  /** The path or `s3://` URL of finance's page. */
  readonly financePage: string;
  /** What was done, and where the documents and the mail are, for a person. */
  readonly summary: string;
}

/** What a close would do, as its statement and in words. It writes nothing. */
export async function rehearseClose(options: CloseOptions): Promise<{ statement: Statement; summary: string }> {
  const store = await openExistingStore(options);
  const sender = await statementSender(store, options);
  const { current, settled } = await asClosed(store, await requestOf(options, sender));
  const { statement, policy } = settled ?? current.run;
  const month = formatMonth(options.month);
  if (!settled) return { statement, summary: `${month} is closed already. Nothing was written.` };
  const summary = present([
    `Nothing was written. Without --dry-run, ${month} would be closed for good at ${formatUsd(statement.total)}, by ${statement.closed?.by}.`,
    statement.closed?.forcedBecause != null && "It would be closed by force, and the statement would show the reason.",
    ...closeEffects({ statement, policy }, sender.stack?.policy ?? policy, sender.now),
  ]);
  // Only a close may call a statement closed.
  return { statement: { ...statement, status: "provisional", closed: undefined }, summary: summary.join("\n") };
}

async function requestOf({ month, asOf, force, by }: CloseOptions, { stack }: StatementSender): Promise<FreezeRequest> {
  const own = await whoAsks(stack);
  return { month, asOf, force, by: by && stack ? `${by} (${own})` : (by ?? own), policy: stack?.policy };
}

/** On a stack, AWS vouches for who it is. In a folder, only the machine does. */
export async function whoAsks(stack: ManagingStack | undefined): Promise<string> {
  const caller = stack && (await (await import("../adapters/aws/caller.js")).callerArn(stack.deployment.region));
  return printable(caller ?? process.env.USER ?? process.env.USERNAME ?? `user ${process.getuid?.()}`);
}

/** Closes a month in a folder or a bucket, and sends its statements the way that this store's go. */
export async function closeMonth(options: CloseOptions): Promise<ClosedMonth> {
  const { month, asOf, force } = options;
  const store = await openExistingStore(options);
  const sender = await statementSender(store, { store: options.store, asOf });
  const request = { ...(await requestOf(options, sender)), now: sender.now };
  const closed = await withTaskThreads(store, (runTasks) => close(store, { ...request, runTasks }));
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
    ...(closed.run.policy.hub === undefined && mail.length === 0
      ? ["No mail was due. `gpuledger send` sends a statement again."]
      : mail),
    ...hubNote(closed.run.policy),
    `Finance's statement, with all other documents beside it: ${financePage}`,
  ];
  return { ...closed, financePage, summary: summary.join("\n") };
}
