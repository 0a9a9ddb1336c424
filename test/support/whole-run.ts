import { awsSource } from "../../lib/adapters/sql/aws-source.js";
import { inMemory } from "./memory-fleet.js";
import { MemoryStore } from "./memory-store.js";
import { statedBill } from "./stated-bill.js";

/** Reconciles a fleet through every stage and stored format, in memory, and by default with no query engine. */
export async function wholeRun(fleet, options = {}) {
  const { store = new MemoryStore(), report, termsFromEc2, ...others } = options;
  const bills = fleet.rows.length > 0 ? [awsSource(report ?? statedBill(fleet), termsFromEc2)] : [];
  return { store, run: await inMemory(fleet, store).run({ bills, ...others }) };
}
