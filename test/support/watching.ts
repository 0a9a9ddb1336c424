import { parsePolicy } from "../../lib/domain/policy/parse.js";
import { watch } from "../../lib/pipeline/watch/watch.js";
import { AlertedFleet } from "./alerting.js";
import { MemoryStore } from "./memory-store.js";
import { wholeRun } from "./whole-run.js";

export { LOADED, ROOMY, states, TEAMS } from "./alerting.js";

/** A fleet that the whole watch runs on, with its store and its exports in memory. */
export class WatchedFleet extends AlertedFleet {
  /** Every message so far. */
  sent = [];
  notifier = { send: async (_topic, message) => void this.sent.push(message) };
  readonly exports = new MemoryStore();
  readonly #memory = new MemoryStore();

  get store() {
    return this.#memory;
  }

  async settleAt(hour, ports = {}) {
    await wholeRun(this, { store: this.store, asOf: this.instant(hour), ...ports });
  }

  async watch(hour, request = {}) {
    const { store, exports, notifier } = this;
    for (const [key, bytes] of this.exportFiles()) await exports.put(key, bytes);
    return watch(
      { store, exports, notifier },
      { asOf: this.instant(hour), policy: parsePolicy(this.policyText), ...request },
    );
  }

  /** The mails since this was last asked, weekly summaries aside. */
  digests() {
    return this.sent.splice(0).filter(({ id }) => id.includes("/digest/"));
  }
}
