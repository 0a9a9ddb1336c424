import { awsSource } from "../../../lib/adapters/sql/aws-source.js";
import { startOf } from "../../../lib/core/time.js";
import { parsePolicy } from "../../../lib/domain/policy/parse.js";
import { conclude, finishCloses } from "../../../lib/pipeline/close/conclude.js";
import { queueStatements } from "../../../lib/pipeline/close/queue-statements.js";
import { sendWaiting } from "../../../lib/pipeline/mail/deliver.js";
import { begin } from "../../../lib/pipeline/reconcile/begin.js";
import { commit } from "../../../lib/pipeline/reconcile/commit.js";
import { allocateDay, scanDay } from "../../../lib/pipeline/reconcile/days.js";
import { plan } from "../../../lib/pipeline/reconcile/plan.js";
import { newToken } from "../../../lib/pipeline/reconcile/reconcile.js";
import { settle } from "../../../lib/pipeline/reconcile/settle.js";
import { watch } from "../../../lib/pipeline/watch/watch.js";
import { fileNameOf } from "../../../lib/store/layout.js";
import { currentRun } from "../../../lib/store/runs.js";
import { Fleet } from "../../support/fleet.js";
import { MemoryStore } from "../../support/memory-store.js";
import { recordedBill } from "../../support/recorded-bill.js";
import { ADDRESSED, NOV, OCT } from "../../support/two-nodes.js";

/** Three hours around the first midnight of October, and one of November. */
const HOURS = [22, 23, 24, 744];
const AS_OF = startOf("2026-11-10");

/** Of one node's 8 GPUs, search holds 4 and leaves them idle, and ads holds 2. */
function fleetAt(octoberCost: number, invoice: string) {
  return new Fleet(ADDRESSED)
    .node("n", { cost: octoberCost, hours: HOURS.slice(0, 3), row: { invoice } })
    .node("n", { cost: 40, hours: HOURS.slice(3), row: { invoice: "" } })
    .pod("search", "n", { cards: 4, hours: HOURS, util: 0, dcgm: { fb_used_mib: 0, fb_free_mib: 80_000 } })
    .pod("ads", "n", { cards: 2, hours: HOURS });
}

const FLEET = fleetAt(32, "");
const POLICY = parsePolicy(FLEET.policyText);
export const BILLS = {
  running: recordedBill(FLEET.csv()),
  final: recordedBill(fleetAt(40, "INV-1").csv()),
  revised: recordedBill(fleetAt(48, "INV-1").csv()),
};
const EXPORTS = [...FLEET.exportFiles()];

/** What becomes of one call. `timeout` and `crash-after` strike once the call has worked. */
export type Fate = "ok" | "error" | "timeout" | "crash" | "crash-after";

class Fault extends Error {}

/** The real stages on a store, a bill and a notifier whose every call may wait and fail. */
export class World {
  readonly store = new MemoryStore();
  readonly exports = new MemoryStore(new Map(EXPORTS.filter(([key]) => !key.includes("10-02/hour=00/pods"))));
  bill = BILLS.running;
  /** Seconds that have passed, by which claims run out. */
  elapsed = 0;
  /** `interrupted` once its sender has failed to record it. */
  readonly sent: { id: string; message; interrupted: boolean }[] = [];
  /** Awaited before every call. */
  fate = async (_call: string, _key: string): Promise<Fate> => "ok";
  /** Whether a stage that has succeeded is run once more, in the background. */
  repeats = () => false;
  /** Called after every write. */
  onWrite = (_key: string) => {};
  readonly #background: Promise<unknown>[] = [];

  deliverLateExport() {
    for (const [key, body] of EXPORTS) this.exports.objects.set(key, body);
  }

  /** As the state machine does it. A month that fails holds up neither the other nor the mail. */
  async daily() {
    const request = () => ({ asOf: AS_OF, now: AS_OF + this.elapsed, policy: POLICY });
    for (const month of [OCT, NOV]) {
      for (let attempt = 0; attempt < 4; attempt++) {
        if ((await this.#month(month, request).catch(expected))?.name !== "Superseded") break;
      }
    }
    await this.#task(async (ports) => {
      await finishCloses(ports.store, request());
      const run = (await currentRun(ports.store, OCT))?.run;
      if (run) await queueStatements(ports.store, run, { ...request(), inForce: true });
      await sendWaiting(ports, "statements", request().now);
    }).catch(expected);
  }

  async hourly() {
    const asOf = FLEET.instant(24) + this.elapsed;
    await this.#task(({ bills: _, ...ports }) => watch(ports, { asOf, policy: POLICY })).catch(expected);
  }

  /** Waits for the repeated stages. */
  async quiet() {
    await Promise.all(this.#background.splice(0));
  }

  async #month(month: string, request) {
    const token = newToken();
    const { run, days } = await this.#task((ports) => begin(ports, { ...request(), month, token }));
    await Promise.all(days.map((day) => this.#task((ports) => scanDay(ports, run, day))));
    const planned = await this.#task((ports) => plan(ports, run));
    await Promise.all(planned.days.map((day) => this.#task((ports) => allocateDay(ports, run, day))));
    await this.#task((ports) => settle(ports, run));
    await this.#task((ports) => commit(ports.store, run));
    await this.#task((ports) => conclude(ports.store, { ...request(), month, isDue: month === OCT }));
  }

  /** Tries a stage three times, each in a process of its own. */
  async #task(stage) {
    for (let attempt = 1; ; attempt++) {
      try {
        const result = await stage(this.#process());
        if (this.repeats()) this.#background.push(stage(this.#process()).catch(expected));
        return result;
      } catch (error) {
        if (attempt === 3 || expected(error).name === "Superseded") throw error;
      }
    }
  }

  #process() {
    let isDead = false;
    let unrecorded;
    const call = async (name: string, key: string, work) => {
      const fate = isDead ? "crash" : await this.fate(name, key);
      isDead ||= fate === "crash";
      const result = isDead || fate === "error" ? undefined : await work();
      isDead ||= fate === "crash-after";
      if (fate === "ok" && !isDead) return result;
      if (unrecorded) unrecorded.interrupted = true;
      throw new Fault(`${fate} at ${name} ${key}`);
    };
    const faulty = (store: MemoryStore) => ({
      linkPrefix: "",
      locate: (key) => key,
      get: (key) => call("get", key, () => store.get(key)),
      list: (prefix) => call("list", prefix, () => store.list(prefix)),
      folders: (prefix) => call("folders", prefix, () => store.folders(prefix)),
      // S3 deletes a batch key by key.
      delete: async (keys) => {
        const half = keys.length >> 1;
        for (const some of [keys.slice(0, half), keys.slice(half)]) {
          if (some.length > 0) await call("delete", some[0], () => store.delete(some));
        }
      },
      put: (key, body, condition) =>
        call("put", key, async () => {
          const done = await store.put(key, body, condition);
          if (unrecorded && key.endsWith(`/sent/${fileNameOf(unrecorded.id)}.json`)) unrecorded = undefined;
          this.onWrite(key);
          return done;
        }),
    });
    const world = this;
    const bill = {
      place: "the report",
      months: () => this.bill.months(),
      version: (month) => call("version", month, () => this.bill.version(month)),
      async *query(name, scope) {
        yield* await call("query", name, () => world.bill.query(name, scope));
      },
    };
    const send = (_topic, message) =>
      call("send", message.id, () => {
        unrecorded = { id: message.id, message, interrupted: false };
        this.sent.push(unrecorded);
      });
    return { store: faulty(this.store), exports: faulty(this.exports), bills: [awsSource(bill)], notifier: { send } };
  }
}

/** Lets through any error that is neither a fault, nor caused by one, nor a lost race. */
function expected(error) {
  if (error instanceof Fault || error.cause instanceof Fault || error.name === "Superseded") return error;
  throw error;
}
