import { randomUUID } from "node:crypto";
import { mapLimited, present } from "../../core/collections.js";
import { messageOf } from "../../core/errors.js";
import { DAY, type Instant, MINUTE } from "../../core/time.js";
import { UnreadableFile } from "../../store/files.js";
import { deliveriesPrefix, deliveryKey } from "../../store/layout.js";
import { type Message, SENT, type Topic, WAITING } from "../../store/messages.js";
import { keysUnder, type ObjectStore, replace } from "../../store/object-store.js";
import { type Notifier, Unreachable } from "./notifier.js";

/** Longer than a Lambda can live, so a claim this old belongs to a run that has died. */
export const CLAIM_SECONDS = 16 * MINUTE;

/** By then later mail has taken its place, and the address may have left the policy. */
export const WORTH_SENDING = 35 * DAY;

export interface DeliveryPorts {
  readonly store: ObjectStore;
  readonly notifier: Notifier;
}

/** What became of each message that waited. Only `sent` and `expired` ones have stopped waiting. */
export interface Delivery {
  readonly sent: Message[];
  /** Another run is sending them, or died doing so less than `CLAIM_SECONDS` ago. */
  readonly claimed: Message[];
  readonly unreachable: Message[];
  readonly expired: Message[];
}

/** Sending failed. The message still waits, and the next delivery tries it again. */
class NotSent extends Error {
  override readonly name: string = "NotSent";
}

/** Once this returns, no crash can lose the messages. Of two with one id, the first stands. */
export async function enqueue(store: ObjectStore, topic: Topic, messages: readonly Message[]): Promise<void> {
  for (const message of messages) {
    if (await wasSent(store, topic, message.id)) continue;
    await store.put(deliveryKey(topic, "waiting", message.id), WAITING.encode({ message }), { ifAbsent: true });
  }
}

export async function wasSent(store: ObjectStore, topic: Topic, id: string): Promise<boolean> {
  return (await store.get(deliveryKey(topic, "sent", id))) !== undefined;
}

/**
 * A message goes twice, with the same id, only if a run dies or loses the reply between sending and recording it.
 * One that cannot be sent holds up no other: its error is thrown after all have been tried.
 */
export async function sendWaiting(ports: DeliveryPorts, topic: Topic, now: Instant): Promise<Delivery> {
  const delivery: Delivery = { sent: [], claimed: [], unreachable: [], expired: [] };
  const failures: Error[] = [];
  const keys = await keysUnder(ports.store, deliveriesPrefix(topic, "waiting"));
  const tried = await mapLimited(keys, ports.notifier.atOnce ?? 1, async (key) => {
    try {
      const waiting = await WAITING.find(ports.store, key);
      const outcome = waiting && (await sendOnce(ports, topic, { ...waiting.value, etag: waiting.etag }, now));
      return waiting && outcome && { outcome, message: waiting.value.message };
    } catch (error) {
      if (!(error instanceof NotSent || error instanceof UnreadableFile)) throw error;
      failures.push(error);
      return undefined;
    }
  });
  for (const { outcome, message } of present(tried)) delivery[outcome].push(message);
  if (failures[0]) throw failures[0];
  return delivery;
}

async function sendOnce(
  { store, notifier }: DeliveryPorts,
  topic: Topic,
  { message, claim, etag }: { message: Message; claim?: { at: Instant }; etag: string },
  now: Instant,
): Promise<keyof Delivery | undefined> {
  const key = deliveryKey(topic, "waiting", message.id);
  const taken = claim !== undefined && !notifier.idempotent && now < claim.at + CLAIM_SECONDS;
  const claimed = WAITING.encode({ message, claim: { by: randomUUID(), at: now } });
  const mine = taken ? undefined : (await replace(store, key, claimed, etag))?.etag;
  // Checked after claiming: a slow run can enqueue a message again just after another has sent and removed it.
  const { id, replacedBy } = message;
  if ((await wasSent(store, topic, id)) || (replacedBy !== undefined && (await wasSent(store, topic, replacedBy)))) {
    await store.delete([key]);
    return undefined;
  }
  if (!mine) return "claimed";
  if (message.expires !== undefined && now >= message.expires) {
    await store.delete([key]);
    return "expired";
  }
  try {
    await notifier.send(topic, message);
  } catch (cause) {
    await store.put(key, WAITING.encode({ message }), { ifMatch: mine });
    if (cause instanceof Unreachable) return "unreachable";
    throw new NotSent(`The message ${message.id} was not sent, and waits for the next run: ${messageOf(cause)}`, {
      cause,
    });
  }
  await store.put(deliveryKey(topic, "sent", message.id), SENT.encode({ id: message.id, at: now }));
  await store.delete([key]);
  return "sent";
}
