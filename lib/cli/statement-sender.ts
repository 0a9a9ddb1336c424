import { clock } from "../adapters/clock.js";
import { Outbox } from "../adapters/local/outbox.js";
import { messageOf } from "../core/errors.js";
import { printable } from "../core/input/text.js";
import type { Instant } from "../core/time.js";
import type { Policy } from "../domain/policy/schema.js";
import { type Delivery, sendWaiting } from "../pipeline/mail/deliver.js";
import { addressOf, type Notifier } from "../pipeline/mail/notifier.js";
import { OUTBOX_PREFIX, outboxKey } from "../store/layout.js";
import type { Message } from "../store/messages.js";
import type { ObjectStore } from "../store/object-store.js";
import { stackOf } from "./deployed.js";

/** How a store's statements leave: to the stack's subscribers, or into the store's own outbox. */
export interface StatementSender {
  /** The deployed policy; undefined where no stack manages the store. */
  readonly deployed: Policy | undefined;
  /** The clock by which mail is claimed and expires. A stack shares it, so there it is the real one. */
  readonly now: Instant;
  notifier(policy: Policy): Notifier;
}

export async function statementSender(
  store: ObjectStore,
  options: { readonly store: string; readonly policy?: string; readonly asOf: Instant },
): Promise<StatementSender> {
  const { asOf } = options;
  const stack = await stackOf(store, options);
  if (!stack) return { deployed: undefined, now: asOf, notifier: (policy) => new Outbox(store, policy, asOf) };
  const { statementNotifier } = await import("../adapters/aws/ses-notifier.js");
  const notifier = () => statementNotifier(store, stack.deployment, (warning) => process.stderr.write(`${warning}\n`));
  return { deployed: stack.policy, now: clock(), notifier };
}

/** Sends every statement that waits. @param done What has been achieved even if this fails, as a sentence. */
export async function sendStatements(
  store: ObjectStore,
  sender: StatementSender,
  policy: Policy,
  done: string,
): Promise<Delivery> {
  try {
    return await sendWaiting({ store, notifier: sender.notifier(policy) }, "statements", sender.now);
  } catch (cause) {
    const next = sender.deployed
      ? "The stack's next daily run sends what waits."
      : "Run this again to send what waits.";
    throw new Error(`${done} ${messageOf(cause)}\n${next}`, { cause });
  }
}

export interface ReportedDelivery {
  readonly audience: Message["audience"];
  readonly address: string | null;
  /** `unreachable` and `claimed` ones still wait. */
  readonly state: keyof Delivery;
  /** Where the outbox keeps it. */
  readonly file: string | null;
}

export function deliveryReport(
  store: ObjectStore,
  sender: StatementSender,
  policy: Policy,
  delivery: Delivery,
): ReportedDelivery[] {
  return (["sent", "claimed", "unreachable", "expired"] as const).flatMap((state) =>
    delivery[state].map((message) => ({
      audience: message.audience,
      address: addressOf(policy, message.audience) ?? null,
      state,
      file: state === "sent" && !sender.deployed ? store.locate(outboxKey(message)) : null,
    })),
  );
}

export function describeDeliveries(store: ObjectStore, deliveries: readonly ReportedDelivery[]): string[] {
  const sent = deliveries.some(({ file }) => file) ? `In the outbox, ${store.locate(OUTBOX_PREFIX)}, for` : "Sent to";
  const headings: Record<keyof Delivery, string> = {
    sent,
    claimed: "Another run is sending to",
    unreachable: "Waiting, until the address has confirmed its subscription (see `gpuledger doctor`), for",
    expired: "Dropped, having waited too long, for",
  };
  return Object.entries(headings).flatMap(([state, heading]) => {
    const readers = deliveries
      .filter((each) => each.state === state)
      .map(({ audience }) => (audience.kind === "team" ? printable(audience.team) : audience.kind));
    return readers.length > 0 ? [`${heading}: ${readers.join(", ")}.`] : [];
  });
}
