// Stands one allocated day in for another, so that a very large fleet's month needs only a few real days.

import { at } from "../lib/core/collections.js";
import { invariant } from "../lib/core/errors.js";
import type { Day } from "../lib/core/time.js";
import type { Column } from "../lib/domain/costs/table.js";
import { attemptFiles } from "../lib/store/attempts.js";
import type { RunRef } from "../lib/store/layout.js";
import type { ObjectStore } from "../lib/store/object-store.js";
import { DAY_OUTCOMES } from "../lib/store/outcomes.js";
import { encodeActivity, readActivity } from "../lib/store/schemas/activity.js";
import { encodeCostTable, readCostTable } from "../lib/store/schemas/cost-table.js";
import { SUMMARY } from "../lib/store/schemas/day.js";

/**
 * Does what `allocate` would for `day`, with the lines of `real`. Its pods get new ids and its workloads move to other
 * clusters, so that the month's outcomes and sums grow about as they would with real days.
 */
export async function repeatDay(store: ObjectStore, run: RunRef, real: Day, day: Day): Promise<void> {
  const { allocated, putDayFile } = attemptFiles(store, run);
  const files = await allocated(real).read();
  invariant(files.costs && files.outcomes, `${real} has no pods`);
  const renamed = (pod: string | null): string => `${day.slice(-2)}${pod?.slice(2)}`;
  const table = await readCostTable(store, files.costs);
  const clusters = table.column("cluster")?.values ?? [];
  const moved = (name: string | null) =>
    at(clusters, (clusters.indexOf(name) + Number(day.slice(-2))) % clusters.length);
  const activity = await readActivity(store, files.activity);
  const workloads = activity.workloads.map((each) => ({ ...each, cluster: moved(each.cluster) }));
  const changes: Record<string, (values: Column["values"]) => Column["values"]> = {
    day: () => [day],
    pod: (pods) => pods.map((pod) => pod && renamed(pod)),
    cluster: (names) => names.map(moved),
  };
  const column = (field: string): Column | undefined => {
    const stored = table.column(field);
    return stored && { ...stored, values: changes[field]?.(stored.values) ?? stored.values };
  };
  const outcomes = [...(await DAY_OUTCOMES.read(store, files.outcomes))].map(
    ([pod, how]) => [renamed(pod), how] as const,
  );
  await allocated(day).write({
    ...{ ...files, day },
    summary: await putDayFile(day, "summary", SUMMARY.encode({ ...(await SUMMARY.read(store, files.summary)), day })),
    activity: await putDayFile(day, "activity", encodeActivity({ ...activity, day, workloads })),
    costs: await putDayFile(day, "costs", encodeCostTable({ ...table, column })),
    outcomes: await putDayFile(day, "outcomes", DAY_OUTCOMES.encode(new Map(outcomes))),
  });
}
