import { readMonths } from "../../store/months.js";
import type { ObjectStore } from "../../store/object-store.js";
import { type Check, ok, warning } from "./check.js";

/** Opens each month. `gpuledger verify` goes on to add one up. */
export async function checkStore(store: ObjectStore): Promise<Check[]> {
  const months = (await readMonths(store)).map(({ month, statement }) => `${month} (${statement.status})`);
  if (months.length > 0) return [ok("store", `The store holds ${months.join(", ")}.`)];
  return [warning("store", `${store.locate("")} holds no month.`, "Check the path, or run `gpuledger reconcile`.")];
}
