// The outcomes that each day's exports gave, and from them the month's.

import * as z from "zod";
import type { PodOutcomes } from "../domain/ledger/outcomes.js";
import { OUTCOMES, type Outcome } from "../domain/usage/records.js";
import { Format } from "./files.js";
import type { ObjectStore } from "./object-store.js";
import { longListOf, mapped, text } from "./schemas/fields.js";
import type { DayFiles } from "./schemas/run.js";

export const DAY_OUTCOMES = new Format(
  mapped(
    z.object({ pods: longListOf(z.tuple([text, z.enum(OUTCOMES)]), (pod) => pod) }),
    ({ pods }): PodOutcomes => new Map(pods),
    (outcomes) => ({ pods: [...outcomes] }),
  ),
  { format: 1, layout: "gzip" },
);

/** @param days Of one month, in order. */
export async function readOutcomes(store: ObjectStore, days: readonly DayFiles[]): Promise<PodOutcomes> {
  const last = new Map<string, Outcome>();
  for (const file of days.flatMap((day) => day.outcomes ?? [])) {
    for (const [pod, outcome] of await DAY_OUTCOMES.read(store, file)) last.set(pod, outcome);
  }
  return last;
}
