import type { Instant } from "../../core/time.js";
import type { Policy } from "../../domain/policy/schema.js";
import { addressesOf, type Notifier } from "../../pipeline/mail/notifier.js";
import { outboxKey } from "../../store/layout.js";
import type { Message, Topic } from "../../store/messages.js";
import type { ObjectStore } from "../../store/object-store.js";
import { composeMail } from "../mime.js";

const SENDER = "gpuledger@localhost";

/** Writes each message into the store's `outbox/` as a file that mail programs open. Nothing is transmitted. */
export class Outbox implements Notifier {
  readonly idempotent = true;
  readonly atOnce = 3;

  constructor(
    private readonly store: ObjectStore,
    private readonly policy: Policy,
    private readonly now: Instant,
  ) {}

  async send(topic: Topic, message: Message): Promise<void> {
    const envelope = { from: SENDER, to: addressesOf(this.policy, message.audience), topic, date: this.now };
    const body = message.channel === "chat" ? message.body : await composeMail(this.store, message, envelope);
    await this.store.put(outboxKey(message), body);
  }
}
