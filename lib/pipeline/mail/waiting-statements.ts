import * as z from "zod";
import type { Month } from "../../core/time.js";
import type { ObjectStore } from "../ports.js";
import { deliveriesPrefix } from "./deliver.js";
import { audienceKey, type Message, messageSchema, type TextMessage } from "./notifier.js";

const waitingSchema = z.object({ message: messageSchema });

/** A provisional statement that still waits would otherwise arrive after the final one. */
export async function withdrawProvisional(store: ObjectStore, month: Month): Promise<void> {
  const waiting = await waitingStatements(store);
  await store.delete(
    waiting.flatMap(({ key, message: { attributes } }) =>
      attributes?.month === month && attributes.status === "provisional" ? [key] : [],
    ),
  );
}

/** Leaves out those whose reader already has the same statement waiting, on whatever occasion. */
export async function notWaiting(store: ObjectStore, messages: readonly TextMessage[]): Promise<TextMessage[]> {
  const waiting = new Set((await waitingStatements(store)).map(({ message }) => statementIdentity(message)));
  return messages.filter((message) => !waiting.has(statementIdentity(message)));
}

/** Which statement a message holds, and for whom. */
export function statementIdentity(message: Message): string {
  const attributes = message.channel === "text" ? message.attributes : undefined;
  return [attributes?.month, attributes?.status, audienceKey(message.audience)].join("/");
}

async function waitingStatements(store: ObjectStore): Promise<{ key: string; message: TextMessage }[]> {
  const waiting = [];
  for (const { key } of await store.list(`${deliveriesPrefix("statements")}waiting/`)) {
    const message = messageIn((await store.get(key))?.body);
    if (message?.channel === "text") waiting.push({ key, message });
  }
  return waiting;
}

/** A file that cannot be read is reported by the delivery, and must not stop a close before that. */
function messageIn(body: Uint8Array | undefined): Message | undefined {
  try {
    return waitingSchema.parse(JSON.parse(new TextDecoder().decode(body))).message;
  } catch {
    return undefined;
  }
}
