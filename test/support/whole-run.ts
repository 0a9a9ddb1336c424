import { gzipSync } from "node:zlib";
import { awsSource } from "../../lib/adapters/sql/aws-source.js";
import { parsePolicy } from "../../lib/domain/policy/parse.js";
import { reconcile } from "../../lib/pipeline/reconcile/reconcile.js";
import { LATER } from "./fleet.js";
import { MemoryStore } from "./memory-store.js";
import { statedBill } from "./stated-bill.js";

export async function putExports(fleet, exports = new MemoryStore()) {
  for (const [key, records] of fleet.files) {
    await exports.put(key, gzipSync(records.map((record) => JSON.stringify(record)).join("\n")));
  }
  return exports;
}

/** Reconciles a fleet through every stage and stored format, in memory, and by default with no query engine. */
export async function wholeRun(fleet, options = {}) {
  const { month = fleet.month, asOf = LATER, store = new MemoryStore(), report, termsFromEc2, ...ports } = options;
  const bills = fleet.rows.length > 0 ? [awsSource(report ?? statedBill(fleet), termsFromEc2)] : [];
  const text = ["date,product,team,metric,quantity", ...fleet.units].join("\n");
  const units = async () => [{ place: "units.csv", text }];
  const run = await reconcile(
    { store, exports: await putExports(fleet), bills, units, ...ports },
    { month, asOf, policy: parsePolicy(fleet.policyText) },
  );
  return { store, run };
}
