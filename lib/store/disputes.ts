// Every dispute and its decision, in one object, so that one conditional write settles any race between them.

import * as z from "zod";
import { invariant } from "../core/errors.js";
import type { Dispute } from "../domain/statement/dispute.js";
import { Format } from "./files.js";
import { DISPUTES_KEY } from "./layout.js";
import type { ObjectStore } from "./object-store.js";
import { centsText, each, listOf, month, text, timeText } from "./schemas/fields.js";

const decision = z.object({
  ...{ by: text, at: timeText, note: text },
  correction: z.object({ to: text, amount: centsText }).nullable(),
});

const disputes = listOf({
  ...{ id: text, month, team: text, amount: centsText, ...each(text, "reason", "by"), at: timeText },
  decision: decision.optional(),
});

const DISPUTES = new Format<{ readonly disputes: readonly Dispute[] }>(z.object({ disputes }), {
  format: 1,
  layout: "indented",
});

/** Oldest first. */
export async function readDisputes(store: ObjectStore): Promise<Dispute[]> {
  return [...((await DISPUTES.find(store, DISPUTES_KEY))?.value.disputes ?? [])];
}

/** Stores what `make` gives, in place of the dispute with its id or else as a new one. `make` may run again. */
export async function putDispute(store: ObjectStore, make: (stored: readonly Dispute[]) => Dispute): Promise<Dispute> {
  let made: Dispute | undefined;
  await DISPUTES.change(store, DISPUTES_KEY, (stored) => {
    const all = stored?.disputes ?? [];
    const dispute = make(all);
    const index = all.findIndex(({ id }) => id === dispute.id);
    made = dispute;
    return { disputes: index < 0 ? [...all, dispute] : all.with(index, dispute) };
  });
  invariant(made, "the disputes were written with no dispute");
  return made;
}
