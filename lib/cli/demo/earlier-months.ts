import type { Month } from "../../core/time.js";
import { closeMonth } from "../closing.js";
import { reconcileLocally } from "../reconciling.js";
import { closedAt, EARLIER_MONTHS, MONTH, RESTATED } from "./fleet.js";
import { type DemoInputs, firstReportOf } from "./inputs.js";

/** The flags with which the demo reconciles and closes a month. */
export function monthIn(store: string, month: Month) {
  return { store, month, asOf: closedAt(month), by: "the demo" };
}

/** The last of them is then reconciled from AWS's revised report, so that the demo's month carries a restatement. */
export async function closeEarlierMonths(store: string, inputs: DemoInputs): Promise<void> {
  const unchecked = { ...inputs, costExplorer: undefined };
  for (const month of EARLIER_MONTHS) {
    const cur = month === RESTATED ? firstReportOf(inputs) : inputs.cur;
    await reconcileLocally({ ...unchecked, cur, ...monthIn(store, month) });
    await closeMonth(monthIn(store, month));
  }
  await reconcileLocally({ ...unchecked, ...monthIn(store, MONTH), month: RESTATED });
}
