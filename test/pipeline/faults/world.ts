import { orTasksFirst } from "../../../functions/runtime/tasks-first.js";
import { awsSource } from "../../../lib/adapters/sql/aws-source.js";
import { InputError } from "../../../lib/core/errors.js";
import { startOf } from "../../../lib/core/time.js";
import { parsePolicy } from "../../../lib/domain/policy/parse.js";
import { conclude, finishCloses } from "../../../lib/pipeline/close/conclude.js";
import { queueStatements } from "../../../lib/pipeline/close/queue-statements.js";
import { CLAIM_SECONDS, sendWaiting } from "../../../lib/pipeline/mail/deliver.js";
import { runDocumentTask } from "../../../lib/pipeline/publish/document-tasks.js";
import { begin } from "../../../lib/pipeline/reconcile/begin.js";
import { commit } from "../../../lib/pipeline/reconcile/commit.js";
import { allocateDay, scanDay } from "../../../lib/pipeline/reconcile/days.js";
import { plan } from "../../../lib/pipeline/reconcile/plan.js";
import { newToken } from "../../../lib/pipeline/reconcile/reconcile.js";
import { settle } from "../../../lib/pipeline/reconcile/settle.js";
import { watch } from "../../../lib/pipeline/watch/watch.js";
import { fileNameOf } from "../../../lib/store/layout.js";
import { currentRun } from "../../../lib/store/runs.js";
import { ACCOUNT, Fleet } from "../../support/fleet.js";
import { MemoryStore } from "../../support/memory-store.js";
import { recordedBill } from "../../support/recorded-bill.js";
import { ADDRESSED, NOV, OCT } from "../../support/two-nodes.js";

/** Three hours around the first midnight of October, and one of November. */
const HOURS = [22, 23, 24, 744];

/** Of one node's 8 GPUs, search holds 4 and leaves them idle, and ads holds 2. */
export function fleetAt(octoberCost: number, invoice: string, policy: object = ADDRESSED, account = ACCOUNT) {
  return new Fleet(policy)
    .node("n", { cost: octoberCost, hours: HOURS.slice(0, 3), row: { invoice, account } })
    .node("n", { cost: 40, hours: HOURS.slice(3), row: { invoice: "", account } })
    .pod("search", "n", { cards: 4, hours: HOURS, util: 0, dcgm: { fb_used_mib: 0, fb_free_mib: 80_000 } })
    .pod("ads", "n", { cards: 2, hours: HOURS });
}

const FLEET = fleetAt(32, "");
export const BILLS = {
  running: recordedBill(FLEET.csv()),
  final: recordedBill(fleetAt(40, "INV-1").csv()),
  revised: recordedBill(fleetAt(48, "INV-1").csv()),
};

/** What a world is given. It never changes, so worlds can share it. */
export function inputsOf(fleet: Fleet, bill) {
  return { policy: parsePolicy(fleet.policyText), exports: [...fleet.exportFiles()], bill };
}

const INPUTS = inputsOf(FLEET, BILLS.running);

/**
 * What becomes of one call. `timeout` and `crash-after` strike once the call has worked. `resent` is a write whose
 * reply is lost and which the SDK sends again, so that it can be refused because of itself.
 */
export type Fate = "ok" | "error" | "timeout" | "crash" | "crash-after" | "resent";

interface Sent {
  readonly id: string;
  readonly message;
  /** Once its sender has failed to record it. */
  interrupted: boolean;
  /** The store as it was when the sender claimed the message, and when the message went. */
  readonly storeAtClaim: MemoryStore;
  readonly storeAtSending: MemoryStore;
}

class Fault extends Error {}

/**
 * The real stages on a store, a bill and a notifier whose every call may wait and fail. An actor is a function that
 * does its work through `task`.
 */
export class World {
  readonly exports: MemoryStore;
  bill;
  /** The times of the first daily run and of the first watch. */
  asOf = startOf("2026-11-10");
  watchedAt = FLEET.instant(24);
  /** Seconds that have passed, by which claims run out. */
  elapsed = 0;
  readonly sent: Sent[] = [];
  /** Those that were handed to the state machine. */
  readonly documentTasks = [];
  /** Awaited before every call. */
  fate = async (_call: string, _key: string): Promise<Fate> => "ok";
  /** Whether a stage that has succeeded is run once more, in the background. */
  repeats = () => false;
  /** Called after every write. */
  onWrite = (_key: string) => {};
  readonly #background: Promise<unknown>[] = [];

  constructor(
    readonly inputs = INPUTS,
    readonly store = new MemoryStore(),
  ) {
    this.exports = new MemoryStore(new Map(inputs.exports.filter(([key]) => !key.includes("10-02/hour=00/pods"))));
    this.bill = inputs.bill;
  }

  deliverLateExport() {
    for (const [key, body] of this.inputs.exports) this.exports.objects.set(key, body);
    return this;
  }

  request() {
    return { asOf: this.asOf, now: this.asOf + this.elapsed, policy: this.inputs.policy };
  }

  /** As the state machine does it. A month that fails holds up neither the other nor the mail. */
  async daily() {
    for (const month of [OCT, NOV]) await this.month(month, month === OCT);
    await this.publish();
  }

  /** Reconciles a month, and closes it if that is due. */
  async month(month: string, isDue: boolean) {
    for (let attempt = 0; attempt < 4; attempt++) {
      if ((await this.#month(month, isDue).catch(expected))?.name !== "Superseded") break;
    }
  }

  async publish() {
    await this.#documenting(async (ports, runTasks) => {
      await finishCloses(ports.store, { ...this.request(), runTasks });
      const run = (await currentRun(ports.store, OCT))?.run;
      if (run) await queueStatements(ports.store, run, { ...this.request(), inForce: true, runTasks });
      await sendWaiting(ports, "statements", this.request().now);
    }).catch(expected);
  }

  async hourly() {
    const request = { asOf: this.watchedAt + this.elapsed, policy: this.inputs.policy };
    await this.task(({ bills: _, ...ports }) => watch(ports, request)).catch(expected);
  }

  /** Lets an actor go on in the background. What it throws is thrown by `quiet`. */
  meanwhile(acting: Promise<unknown>) {
    acting.catch(() => {});
    this.#background.push(acting);
  }

  /** Waits for all that goes on in the background. */
  async quiet() {
    while (this.#background.length > 0) await Promise.all(this.#background.splice(0));
  }

  /** Ends the faults, and lets the claims of dead runs run out. */
  async calm() {
    await this.quiet();
    this.fate = async () => "ok";
    this.repeats = () => false;
    this.elapsed += CLAIM_SECONDS;
  }

  async #month(month: string, isDue: boolean) {
    const token = newToken();
    const { run, days } = await this.task((ports) => begin(ports, { ...this.request(), month, token }));
    await Promise.all(days.map((day) => this.task((ports) => scanDay(ports, run, day))));
    const planned = await this.task((ports) => plan(ports, run));
    await Promise.all(planned.days.map((day) => this.task((ports) => allocateDay(ports, run, day))));
    await this.task((ports) => settle(ports, run));
    await this.task((ports) => commit(ports.store, run));
    await this.#documenting((ports, runTasks) => conclude(ports.store, { ...this.request(), month, isDue, runTasks }));
  }

  /** Calls a stage until it asks for no more tasks. After one has failed, the others go on in the background. */
  async #documenting(stage) {
    for (;;) {
      const { tasks } = await this.task((ports) =>
        orTasksFirst(async (runTasks) => ({ ...(await stage(ports, runTasks)) })),
      );
      if (!tasks) return;
      this.documentTasks.push(...tasks);
      const running = tasks.map((task) => this.task(({ store }) => runDocumentTask(store, task)));
      for (const each of running) this.meanwhile(each.catch(expected));
      await Promise.all(running);
    }
  }

  /** Someone sends a form, and again after a failure. Gives the refusal or the last failure, if it did not work. */
  submit(form) {
    return this.task(form, turnedAway).then(() => undefined, turnedAway);
  }

  /** Tries a stage three times, each in a process of its own. `reach` gives that process another world's store. */
  async task(stage, allowed = expected) {
    const run = () => {
      const { reach, ...ports } = this.#process();
      return stage(ports, reach);
    };
    for (let attempt = 1; ; attempt++) {
      try {
        const result = await run();
        if (this.repeats()) this.meanwhile(run().catch(allowed));
        return result;
      } catch (error) {
        if (attempt === 3 || !isFault(allowed(error))) throw error;
      }
    }
  }

  #process() {
    let storeAtClaim;
    let isDead = false;
    let unrecorded;
    const call = async (name: string, key: string, work) => {
      const fate = isDead ? "crash" : await this.fate(name, key);
      isDead ||= fate === "crash";
      const result = isDead || fate === "error" ? undefined : await work();
      if (fate === "resent" && !isDead) return name === "put" ? call(name, key, work) : result;
      isDead ||= fate === "crash-after";
      if (fate === "ok" && !isDead) return result;
      if (unrecorded) unrecorded.interrupted = true;
      throw new Fault(`${fate} at ${name} ${key}`);
    };
    const faulty = (store: MemoryStore) => ({
      linkPrefix: "",
      locate: (key) => store.locate(key),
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
          if (key.includes("/waiting/")) storeAtClaim = store.copy();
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
        unrecorded = { id: message.id, message, interrupted: false, storeAtClaim, storeAtSending: this.store.copy() };
        this.sent.push(unrecorded);
      });
    const [store, exports] = [faulty(this.store), faulty(this.exports)];
    return { store, exports, bills: [awsSource(bill)], notifier: { send }, reach: faulty };
  }
}

const isFault = (error) => error instanceof Fault || error.cause instanceof Fault;

/** Lets through any error that is neither a fault, nor caused by one, nor a lost race. */
export function expected(error) {
  if (isFault(error) || error.name === "Superseded") return error;
  throw error;
}

/** A person may also be refused. */
function turnedAway(error) {
  return error instanceof InputError || error.name === "Refusal" ? error : expected(error);
}
