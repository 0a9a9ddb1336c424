import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { CLAIM_SECONDS, enqueue, sendWaiting } from "../../../lib/pipeline/mail/deliver.js";
import { Unreachable } from "../../../lib/pipeline/mail/notifier.js";
import type { Message } from "../../../lib/store/messages.js";
import { MemoryStore } from "../../support/memory-store.js";

const NOW = 1_793_491_200;
const message = (id: string, more = {}): Message => ({
  id,
  channel: "text",
  audience: { kind: "finance" },
  subject: id,
  body: `About ${id}`,
  ...more,
});

async function deliver(ports, topic, messages, now) {
  await enqueue(ports.store, topic, messages);
  return sendWaiting(ports, topic, now);
}

function world() {
  const store = new MemoryStore();
  const sent: string[] = [];
  const notifier = { send: async (_topic, { id }) => void sent.push(id) };
  return { store, sent, notifier };
}

describe("deliver", () => {
  test("sends an id once, however often it is composed", async () => {
    const ports = world();
    await deliver(ports, "statements", [message("a"), message("b")], NOW);
    const again = await deliver(ports, "statements", [message("a"), message("c")], NOW + 86_400);
    expect(ports.sent).toEqual(["a", "b", "c"]);
    expect(again.sent.map(({ id }) => id)).toEqual(["c"]);
  });

  test("drops a message once the one that replaces it has gone, and not before", async () => {
    const ports = world();
    await deliver(ports, "statements", [message("early", { replacedBy: "final" })], NOW);
    await deliver(ports, "statements", [message("final")], NOW);
    await deliver(ports, "statements", [message("late", { replacedBy: "final" })], NOW);
    expect(ports.sent).toEqual(["early", "final"]);
    expect(await ports.store.list("deliveries/statements/waiting/")).toEqual([]);
  });

  test("keeps ids apart that differ only in case or punctuation", async () => {
    const ports = world();
    await deliver(ports, "alerts", [message("team/a.b"), message("team/A-b"), message("../../x")], NOW);
    expect(ports.sent).toHaveLength(3);
    expect([...ports.store.objects.keys()].join()).not.toContain("..");
  });

  test("sends each message once under any interleaving of three runs", async () => {
    await fc.assert(
      fc.asyncProperty(fc.scheduler(), async (scheduler) => {
        const ports = world();
        ports.store.before = () => scheduler.schedule(Promise.resolve());
        const runs = [1, 2, 3].map(() => deliver(ports, "alerts", [message("a"), message("b")], NOW));
        await scheduler.waitFor(Promise.all(runs));
        expect(ports.sent.toSorted()).toEqual(["a", "b"]);
      }),
      { numRuns: 300, seed: 1 },
    );
  });

  test.each(["before", "after"])("loses nothing to a crash %s any call of the store", async (moment) => {
    const repeats = [];
    for (let fatal = 1, crashed = true; crashed; fatal++) {
      const ports = world();
      await enqueue(ports.store, "alerts", [message("a")]);
      let calls = 0;
      ports.store[moment] = async (call, key) => {
        if (++calls === fatal) throw new Error(`${call} ${key.split("/")[2]}`);
      };
      const crash = await sendWaiting(ports, "alerts", NOW).then(
        () => undefined,
        (error) => error.message,
      );
      crashed = crash !== undefined;
      ports.store[moment] = async () => {};
      await sendWaiting(ports, "alerts", NOW + CLAIM_SECONDS);
      expect(ports.sent[0]).toBe("a");
      expect(await ports.store.list("deliveries/alerts/waiting/")).toEqual([]);
      if (ports.sent.length > 1) repeats.push(crash);
    }
    expect(repeats).toEqual(moment === "before" ? ["put sent"] : []);
  });

  test("sends when its claim was written but reported as refused", async () => {
    const ports = world();
    const { put } = ports.store;
    ports.store.put = async (key, body, condition) => (await put(key, body, condition)) && !condition;
    await deliver(ports, "alerts", [message("a")], NOW);
    expect(ports.sent).toEqual(["a"]);
  });

  test("leaves a claimed message alone until the claim has run out", async () => {
    const ports = world();
    const sending = new Promise((started) => {
      const hanging = { send: () => new Promise<void>(() => started(true)) };
      void deliver({ ...ports, notifier: hanging }, "alerts", [message("a")], NOW);
    });
    await sending;
    expect((await sendWaiting(ports, "alerts", NOW + CLAIM_SECONDS - 1)).claimed).toHaveLength(1);
    expect((await sendWaiting(ports, "alerts", NOW + CLAIM_SECONDS)).sent).toHaveLength(1);
  });

  test("sends the others when one fails, and that one on the very next run", async () => {
    const ports = world();
    const send = (topic, each) =>
      each.id === "a" ? Promise.reject(new Error("503")) : ports.notifier.send(topic, each);
    const first = deliver({ ...ports, notifier: { send } }, "alerts", [message("a"), message("b")], NOW);
    await expect(first).rejects.toThrow("The message a was not sent, and waits for the next run: 503");
    await sendWaiting(ports, "alerts", NOW);
    expect(ports.sent).toEqual(["b", "a"]);
  });

  test("holds a message that nobody would receive, until somebody would or it expires", async () => {
    const ports = world();
    const nobody = { ...ports, notifier: { send: () => Promise.reject(new Unreachable()) } };
    const first = await deliver(nobody, "statements", [message("a"), message("b", { expires: NOW + 60 })], NOW);
    expect(first.unreachable).toHaveLength(2);
    const second = await sendWaiting(ports, "statements", NOW + 60);
    expect(ports.sent).toEqual(["a"]);
    expect(second.expired.map(({ id }) => id)).toEqual(["b"]);
  });
});
