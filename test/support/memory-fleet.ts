import { awsSource, type ReportEngine } from "../../lib/adapters/sql/aws-source.js";
import { parsePolicy } from "../../lib/domain/policy/parse.js";
import { reconcile } from "../../lib/pipeline/reconcile/reconcile.js";
import { Fleet, LATER } from "./fleet.js";
import { MemoryStore } from "./memory-store.js";
import { recordedBill } from "./recorded-bill.js";

/** The same fleet with its inputs and its store in memory, where they are quick to read, to copy and to damage. */
export function inMemory(fleet: Fleet, store = new MemoryStore()) {
  const { policy, month, rows, files, units } = fleet;
  return Object.assign(new MemoryFleet(policy, month, store), { rows, files, units });
}

class MemoryFleet extends Fleet {
  readonly #store;

  constructor(policy, month, store) {
    super(policy, month);
    this.#store = store;
  }

  get store() {
    return this.#store;
  }

  /** A run reads the fleet as it then is, so there is nothing to write. */
  write() {
    return this;
  }

  run({ month = this.month, asOf = LATER, ...ports } = {}) {
    const exports = new MemoryStore(this.exportFiles());
    const bills = this.rows.length > 0 ? [awsSource(this.#report())] : [];
    const units = async () => [{ place: "units.csv", text: this.unitsCsv() }];
    const policy = parsePolicy(this.policyText);
    return reconcile({ store: this.store, exports, bills, units, ...ports }, { month, asOf, policy });
  }

  /** A query is given only the months that it asks about, so a change to one month leaves the others' answers known. */
  #report(): ReportEngine {
    const whole = recordedBill(this.csv());
    const query = (name, scope) => {
      const rows = this.rows.filter((row) => {
        const month = row.bill_billing_period_start_date.slice(0, 7);
        return scope.from <= month && month <= scope.through;
      });
      return (rows.length > 0 ? recordedBill(this.csv(rows)) : whole).query(name, scope);
    };
    return { ...whole, query };
  }
}
