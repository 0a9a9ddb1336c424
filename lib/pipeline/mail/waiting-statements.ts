import type { Month } from "../../core/time.js";
import { unlessUnreadable } from "../../store/files.js";
import { deliveriesPrefix, deliveryKey } from "../../store/layout.js";
import { type TextMessage, WAITING } from "../../store/messages.js";
import { keysUnder, type ObjectStore } from "../../store/object-store.js";
import { wasSent } from "./deliver.js";
import { audienceKey } from "./notifier.js";
import type { StatementHeader } from "./statement-messages.js";

/** A provisional statement that still waits would otherwise arrive after the final one. */
export async function withdrawProvisional(store: ObjectStore, month: Month): Promise<void> {
  const waiting = await waitingStatements(store);
  const provisional = waiting.filter(
    ({ attributes }) => attributes?.month === month && attributes.status === "provisional",
  );
  await store.delete(provisional.map(({ id }) => deliveryKey("statements", "waiting", id)));
}

/** Leaves out those that were sent, and those whose reader has the same statement waiting, on whatever occasion. */
export async function stillDue(store: ObjectStore, headers: readonly StatementHeader[]): Promise<StatementHeader[]> {
  const waiting = new Set((await waitingStatements(store)).map(statementIdentity));
  const due = [];
  for (const header of headers) {
    if (!waiting.has(statementIdentity(header)) && !(await wasSent(store, "statements", header.id))) due.push(header);
  }
  return due;
}

/** Which statement a message holds, and for whom. */
export function statementIdentity({ attributes, audience }: Pick<TextMessage, "attributes" | "audience">): string {
  return [attributes?.month, attributes?.status, attributes?.deployment, audienceKey(audience)].join("/");
}

async function waitingStatements(store: ObjectStore): Promise<TextMessage[]> {
  const waiting = [];
  for (const key of await keysUnder(store, deliveriesPrefix("statements", "waiting"))) {
    // A file that cannot be read is reported by the delivery, and must not stop a close before that.
    const message = (await WAITING.find(store, key).catch(unlessUnreadable))?.value.message;
    if (message?.channel === "text") waiting.push(message);
  }
  return waiting;
}
