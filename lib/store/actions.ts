// The record of what people have done through the portal: one object for each calendar month.

import * as z from "zod";
import { mapLimited } from "../core/collections.js";
import { monthOf } from "../core/time.js";
import { Format } from "./files.js";
import { ACTIONS_PREFIX, actionsKey } from "./layout.js";
import { keysUnder, type ObjectStore } from "./object-store.js";
import { month, text, timeText } from "./schemas/fields.js";

const action = z.object({
  /** Tells it from every other, so that a repeated write records it once. */
  id: text,
  at: timeText,
  by: text,
  kind: z.enum([
    ...(["snoozed", "unsnoozed", "close-requested", "closed", "close-refused"] as const),
    ...(["dispute-raised", "dispute-accepted", "dispute-declined"] as const),
  ]),
  /** What it was done to: a team's alert or statement, or a whole month. */
  team: text.optional(),
  month: month.optional(),
  /** What was done, as a sentence. That of a team's action names no other team. */
  text,
});
export type Action = z.infer<typeof action>;

const ACTIONS = new Format(z.object({ actions: z.array(action) }), { format: 1, layout: "indented" });

export async function recordAction(store: ObjectStore, done: Action): Promise<void> {
  await ACTIONS.change(store, actionsKey(monthOf(done.at)), (stored) => ({
    actions: [...(stored?.actions ?? []).filter(({ id }) => id !== done.id), done],
  }));
}

/** Oldest first. */
export async function readActions(store: ObjectStore): Promise<Action[]> {
  const keys = (await keysUnder(store, ACTIONS_PREFIX)).filter((key) => /\/\d{4}-\d\d\.json$/.test(key));
  return (await mapLimited(keys, 8, (key) => ACTIONS.read(store, key))).flatMap(({ actions }) => actions);
}
