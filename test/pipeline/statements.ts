import { sendWaiting } from "../../lib/pipeline/mail/deliver.js";
import { audienceKey } from "../../lib/pipeline/mail/notifier.js";
import { LATER } from "../support/fleet.js";
import { inMemory } from "../support/memory-fleet.js";
import { ADDRESSED, OCT, reconciled, twoNodes } from "../support/two-nodes.js";

export async function openOctober(policy = ADDRESSED) {
  const fleet = inMemory(twoNodes(policy));
  await reconciled(fleet, OCT);
  return fleet;
}

/** Sends what waits, and returns it. */
export async function post(store) {
  const notifier = { idempotent: true, send: async () => {} };
  return (await sendWaiting({ store, notifier }, "statements", LATER)).sent;
}

export const readers = (messages) => messages.map(({ audience }) => audienceKey(audience)).sort();
export const to = (messages, reader) => messages.find(({ audience }) => audienceKey(audience) === reader);
