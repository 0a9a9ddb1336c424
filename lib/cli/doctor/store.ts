import { mapLimited } from "../../core/collections.js";
import type { ObjectStore } from "../../pipeline/ports.js";
import { currentRun, reconciledMonths } from "../../store/runs.js";
import { type Check, ok, warning } from "./check.js";

/** Opens each month. `gpuledger verify` goes on to add one up. */
export async function checkStore(store: ObjectStore): Promise<Check[]> {
  const runs = await mapLimited(await reconciledMonths(store), 4, (month) => currentRun(store, month));
  const months = runs.flatMap((each) => (each ? [`${each.run.month} (${each.run.statement.status})`] : []));
  if (months.length > 0) return [ok("store", `The store holds ${months.join(", ")}.`)];
  return [warning("store", `${store.locate("")} holds no month.`, "Check the path, or run `gpuledger reconcile`.")];
}
