import { randomUUID } from "node:crypto";
import * as z from "zod";
import { messageOf } from "../../core/errors.js";
import { formatTime, type Instant, MINUTE } from "../../core/time.js";
import { sha256 } from "../../store/files.js";
import type { ObjectStore } from "../ports.js";
import { type Message, messageSchema, type Notifier, type Topic, Unreachable } from "./notifier.js";

/** Longer than a Lambda can live, so a claim this old belongs to a run that has died. */
export const CLAIM_SECONDS = 16 * MINUTE;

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

const waitingSchema = z.object({
  format: z.literal(1),
  message: messageSchema,
  claim: z.object({ by: z.string(), at: z.number() }).optional(),
});
type Waiting = z.infer<typeof waitingSchema>;

/** Sending failed. The message still waits, and the next delivery tries it again. */
class NotSent extends Error {
  override readonly name: string = "NotSent";
}

/** Where a topic's messages wait, and where those that were sent are recorded. */
export function deliveriesPrefix(topic: Topic): string {
  return `deliveries/${topic}/`;
}

/** A name that is safe as a file or an object, whatever the id holds, and still says what the message is. */
export function fileNameOf(id: string): string {
  const readable = id.toLowerCase().replace(/[^a-z0-9]+/g, "-");
  return `${readable.slice(0, 80)}-${sha256(id).slice(0, 16)}`;
}

/** Once this returns, no crash can lose the messages. Of two with one id, the first stands. */
export async function enqueue(store: ObjectStore, topic: Topic, messages: readonly Message[]): Promise<void> {
  for (const message of messages) {
    if (await wasSent(store, topic, message.id)) continue;
    const waiting: Waiting = { format: 1, message };
    await store.put(keyOf(topic, "waiting", message.id), JSON.stringify(waiting), { ifAbsent: true });
  }
}

export async function wasSent(store: ObjectStore, topic: Topic, id: string): Promise<boolean> {
  return (await store.get(keyOf(topic, "sent", id))) !== undefined;
}

/**
 * A message goes twice, with the same id, only if a run dies or loses the reply between sending and recording it.
 * One that cannot be sent holds up no other: its error is thrown after all have been tried.
 */
export async function sendWaiting(ports: DeliveryPorts, topic: Topic, now: Instant): Promise<Delivery> {
  const delivery: Delivery = { sent: [], claimed: [], unreachable: [], expired: [] };
  const failures: NotSent[] = [];
  for (const { key } of await ports.store.list(`${deliveriesPrefix(topic)}waiting/`)) {
    try {
      const waiting = await read(ports.store, key);
      if (!waiting) continue;
      const outcome = await sendOnce(ports, topic, waiting, now);
      if (outcome) delivery[outcome].push(waiting.message);
    } catch (error) {
      if (!(error instanceof NotSent)) throw error;
      failures.push(error);
    }
  }
  if (failures[0]) throw failures[0];
  return delivery;
}

async function sendOnce(
  { store, notifier }: DeliveryPorts,
  topic: Topic,
  { message, claim, etag }: Waiting & { etag: string },
  now: Instant,
): Promise<keyof Delivery | undefined> {
  const key = keyOf(topic, "waiting", message.id);
  const taken = claim !== undefined && !notifier.idempotent && now < claim.at + CLAIM_SECONDS;
  const mine = taken ? undefined : await takeClaim(store, key, etag, message, now);
  // Checked after claiming: a slow run can enqueue a message again just after another has sent and removed it.
  if (await wasSent(store, topic, message.id)) {
    await store.delete([key]);
    return undefined;
  }
  if (mine === undefined) return "claimed";
  if (message.expires !== undefined && now >= message.expires) {
    await store.delete([key]);
    return "expired";
  }
  try {
    await notifier.send(topic, message);
  } catch (cause) {
    await store.put(key, JSON.stringify({ format: 1, message } satisfies Waiting), { ifMatch: mine });
    if (cause instanceof Unreachable) return "unreachable";
    throw new NotSent(`The message ${message.id} was not sent, and waits for the next run: ${messageOf(cause)}`, {
      cause,
    });
  }
  await store.put(keyOf(topic, "sent", message.id), JSON.stringify({ format: 1, id: message.id, at: formatTime(now) }));
  await store.delete([key]);
  return "sent";
}

/** The claim's ETag, if this run won it. */
async function takeClaim(
  store: ObjectStore,
  key: string,
  etag: string,
  message: Message,
  now: Instant,
): Promise<string | undefined> {
  const by = randomUUID();
  const claimed: Waiting = { format: 1, message, claim: { by, at: now } };
  // A write whose reply was lost is retried, and then refused because it worked. Only reading back tells.
  await store.put(key, JSON.stringify(claimed), { ifMatch: etag });
  const current = await read(store, key);
  return current?.claim?.by === by ? current.etag : undefined;
}

async function read(store: ObjectStore, key: string): Promise<(Waiting & { etag: string }) | undefined> {
  const object = await store.get(key);
  if (!object) return undefined;
  try {
    return { ...waitingSchema.parse(JSON.parse(Buffer.from(object.body).toString())), etag: object.etag };
  } catch (cause) {
    const mend = "Upgrade gpuledger, or delete the file to drop its message.";
    throw new NotSent(`${store.locate(key)} is not a message that this version can send. ${mend}`, { cause });
  }
}

function keyOf(topic: Topic, state: "waiting" | "sent", id: string): string {
  return `${deliveriesPrefix(topic)}${state}/${fileNameOf(id)}.json`;
}
