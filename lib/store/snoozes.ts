// The snoozes are one object apart from the watch's state, so that a person and a running watch never write the same one.

import * as z from "zod";
import { Refusal } from "../core/errors.js";
import type { Snooze } from "../domain/alerts/snooze.js";
import { Format } from "./files.js";
import { SNOOZES_KEY } from "./layout.js";
import { type ObjectStore, replace } from "./object-store.js";
import { listOf, text, timeText } from "./schemas/fields.js";

const MAX_ATTEMPTS = 8;

export const SNOOZES = new Format<{ readonly snoozes: readonly Snooze[] }>(
  z.object({ snoozes: listOf({ id: text, until: timeText, reason: text }) }),
  { format: 1, layout: "indented", mend: "Restore it, or delete it, which ends every snooze." },
);

export async function readSnoozes(store: ObjectStore): Promise<readonly Snooze[]> {
  return (await SNOOZES.find(store, SNOOZES_KEY))?.value.snoozes ?? [];
}

/** Loses no change that somebody else makes at the same time. */
export async function changeSnoozes(store: ObjectStore, change: (all: readonly Snooze[]) => Snooze[]): Promise<void> {
  for (let attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
    const stored = await SNOOZES.find(store, SNOOZES_KEY);
    const body = SNOOZES.encode({ snoozes: change(stored?.value.snoozes ?? []) });
    if (await replace(store, SNOOZES_KEY, body, stored?.etag ?? null)) return;
  }
  throw new Refusal(`Others keep changing ${store.locate(SNOOZES_KEY)}. Try again.`);
}
