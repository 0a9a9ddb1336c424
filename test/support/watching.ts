import { gzipSync } from "node:zlib";
import { parsePolicy } from "../../lib/domain/policy/parse.js";
import { watch } from "../../lib/pipeline/watch/watch.js";
import { alertEntry } from "../../lib/render/alert-json.js";
import { Fleet } from "./fleet.js";
import { MemoryStore } from "./memory-store.js";

export const ROOMY = { fb_used_mib: 1000, fb_free_mib: 79_000 };
export const LOADED = { fb_used_mib: 70_000, fb_free_mib: 10_000 };
export const TEAMS = {
  search: { email: "search@example.com" },
  ads: { email: "ads@example.com" },
  platform: { email: "platform@example.com" },
};

/** A fleet whose exports are watched from memory. Its rate card makes a GPU-hour $2 on nodes that `owned` lists. */
export class WatchedFleet extends Fleet {
  /** Every message so far. */
  sent = [];
  notifier = { send: async (_topic, message) => void this.sent.push(message) };
  readonly exports = new MemoryStore();
  readonly #memory = new MemoryStore();

  constructor(policy = {}) {
    super({ teams: TEAMS, rateCards: [{ cluster: "prod", gpuHour: 2 }], ...policy });
  }

  get store() {
    return this.#memory;
  }

  owned(name, fields) {
    return this.list(name, { provider_id: null, ...fields });
  }

  /** The changes of a run at this hour of the month, of one kind or of all. */
  async at(hour, kind?, request = {}) {
    const { changes } = await this.watch(hour, request);
    return changes.map(alertEntry).filter((each) => kind === undefined || each.kind === kind);
  }

  async watch(hour, request = {}) {
    for (const [key, records] of this.files) {
      await this.exports.put(key, gzipSync(records.map((record) => JSON.stringify(record)).join("\n")));
    }
    const { store, exports, notifier } = this;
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

export const states = (entries) => entries.map(({ state }) => state);
