// The outcomes that each day's exports gave, and from them the month's.

import * as z from "zod";
import { mapLimited, present } from "../core/collections.js";
import type { PodOutcomes } from "../domain/ledger/outcomes.js";
import { OUTCOMES, type Outcome } from "../domain/usage/records.js";
import { Format } from "./files.js";
import type { ObjectStore } from "./object-store.js";
import { readCostTable } from "./schemas/cost-table.js";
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

/**
 * @param days Of one month, in order.
 * @param ranOn Leaves out the pods that have no line on these days. A large month has millions.
 */
export async function readOutcomes(
  store: ObjectStore,
  days: readonly DayFiles[],
  ranOn?: readonly DayFiles[],
): Promise<PodOutcomes> {
  const files = days.flatMap((day) => day.outcomes ?? []);
  const wanted = ranOn && files.length > 0 ? await podsOf(store, ranOn) : undefined;
  const last = new Map<string, Outcome>();
  for (const file of files) {
    for (const [pod, outcome] of await DAY_OUTCOMES.read(store, file))
      if (wanted?.has(pod) ?? true) last.set(pod, outcome);
  }
  return last;
}

/** A day that an earlier version wrote lists no pods, and its month has no outcomes. */
async function podsOf(store: ObjectStore, days: readonly DayFiles[]): Promise<Set<string | null>> {
  const tables = await mapLimited(present(days.map(({ costs }) => costs)), 1, (file) => readCostTable(store, file));
  return new Set(tables.flatMap((table) => table.column("pod")?.values ?? []));
}
