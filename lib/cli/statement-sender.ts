import { clock } from "../adapters/clock.js";
import { Outbox } from "../adapters/local/outbox.js";
import { messageOf } from "../core/errors.js";
import { printable } from "../core/input/text.js";
import type { Instant } from "../core/time.js";
import type { Policy } from "../domain/policy/schema.js";
import { type Delivery, sendWaiting } from "../pipeline/mail/deliver.js";
import { OUTBOX_PREFIX } from "../store/layout.js";
import type { ObjectStore } from "../store/object-store.js";
import { type ManagingStack, stackOf } from "./deployed.js";

/** How a store's statements leave: to the subscribers of the stack that manages it, or else into its own outbox. */
export interface StatementSender {
  readonly store: ObjectStore;
  readonly stack: ManagingStack | undefined;
  /** The clock by which mail is claimed and expires. A stack shares it, so there it is the real one. */
  readonly now: Instant;
}

export async function statementSender(
  store: ObjectStore,
  options: { readonly store: string; readonly policy?: string; readonly asOf: Instant },
): Promise<StatementSender> {
  const stack = await stackOf(store, options);
  return { store, stack, now: stack ? clock() : options.asOf };
}

/** Sends every statement that waits. @param done What has been achieved even if this fails, as a sentence. */
export async function sendStatements(sender: StatementSender, policy: Policy, done: string): Promise<Delivery> {
  const { store, stack, now } = sender;
  const warn = (warning: string) => process.stderr.write(`${warning}\n`);
  try {
    const notifier = stack
      ? (await import("../adapters/aws/ses-notifier.js")).statementNotifier(store, stack.deployment, warn)
      : new Outbox(store, policy, now);
    return await sendWaiting({ store, notifier }, "statements", now);
  } catch (cause) {
    const next = stack ? "The stack's next daily run sends what waits." : "Run this again to send what waits.";
    throw new Error(`${done} ${messageOf(cause)}\n${next}`, { cause });
  }
}

/** Messages that are `claimed` or `unreachable` still wait. */
export const DELIVERY_STATES = ["sent", "claimed", "unreachable", "expired"] as const;

/** A line for each state that any message is in. */
export function describeDelivery({ store, stack }: StatementSender, delivery: Delivery): string[] {
  const headings = {
    sent: stack ? "Sent to" : `In the outbox, ${store.locate(OUTBOX_PREFIX)}, for`,
    claimed: "Another run is sending to",
    unreachable: "Waiting, until the address has confirmed its subscription (see `gpuledger doctor`), for",
    expired: "Dropped, having waited too long, for",
  };
  return DELIVERY_STATES.flatMap((state) => {
    const readers = delivery[state].map(({ audience }) => (audience.kind === "team" ? audience.team : audience.kind));
    return readers.length > 0 ? [`${headings[state]}: ${printable(readers.join(", "))}.`] : [];
  });
}
