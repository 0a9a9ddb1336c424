import { beforeEach, describe, expect, test } from "vitest";
import { parsePolicy } from "../../../lib/domain/policy/parse.js";
import { close } from "../../../lib/pipeline/close/close.js";
import { finishCloses } from "../../../lib/pipeline/close/conclude.js";
import { verify } from "../../../lib/pipeline/inspect/verify.js";
import { sendWaiting } from "../../../lib/pipeline/mail/deliver.js";
import { LATER } from "../../support/fleet.js";
import { inMemory } from "../../support/memory-fleet.js";
import { MemoryStore } from "../../support/memory-store.js";
import { skipPdfLayout } from "../../support/pdfs.js";
import { ADDRESSED, frozen, NOV, OCT, reconciled, stored, twoNodes } from "../../support/two-nodes.js";
import { openOctober, post, readers } from "../statements.js";

const request = { month: OCT, asOf: LATER };
const EVERYONE = ["finance", "team:ads", "team:platform", "team:search"];

beforeEach(skipPdfLayout);

describe("a close", () => {
  test("that died after freezing is finished once by the next scheduled run, which leaves an open month open", async () => {
    const fleet = inMemory(twoNodes(ADDRESSED));
    await frozen(fleet, OCT);
    await reconciled(fleet, NOV);
    const scheduled = { asOf: LATER, now: LATER, policy: parsePolicy(fleet.policyText) };
    await finishCloses(fleet.store, scheduled);
    expect(readers(await post(fleet.store))).toEqual(EVERYONE);
    await finishCloses(fleet.store, scheduled);
    expect(await post(fleet.store)).toEqual([]);
    expect((await stored(fleet, NOV)).statement.status).toBe("provisional");
  });

  test("that dies after any write is finished by the next, with one mail each and the same documents", async () => {
    const { objects } = (await openOctober({ finance: ADDRESSED.finance })).store;
    const whole = new MemoryStore(new Map(objects));
    const writes = [];
    whole.after = async (call, key) => void (call === "put" && writes.push(key));
    await close(whole, request);
    const stages = [
      "run.json.gz",
      "manifest",
      "finance.html",
      "index.json",
      "finance.pdf",
      "focus",
      "waiting/",
      "closes/",
    ];
    for (const stage of stages) {
      expect(writes.some((key) => key.includes(stage))).toBe(true);
      const store = new MemoryStore(new Map(objects));
      let dead = false;
      store.before = async () => (dead ? Promise.reject(new Error("killed")) : undefined);
      store.after = async (call, key) => {
        dead ||= call === "put" && key.includes(stage);
        if (dead) throw new Error("killed");
      };
      await expect(close(store, request)).rejects.toThrow("killed");

      const next = new MemoryStore(store.objects);
      await close(next, request);
      expect(readers(await post(next)), stage).toEqual(["finance"]);
      expect((await verify(next, OCT)).problems, stage).toEqual([]);
      // The evidence names the files of the attempt that closed the month.
      const hashes = ({ objects }) =>
        JSON.parse(objects.get("closes/2026-10.json")).documents.filter(({ key }) => !key.endsWith("evidence.json"));
      expect(hashes(next)).toEqual(hashes(whole));
    }
  });

  test("by three at once gives one close and one set of mails", async () => {
    const { store } = await openOctober();
    const sent = [];
    const notifier = { send: async (_, message) => void sent.push(message) };
    const closer = async (late) => {
      const { wasOpen } = await close(store, { month: OCT, asOf: LATER + late });
      await sendWaiting({ store, notifier }, "statements", LATER);
      return wasOpen;
    };
    expect((await Promise.all([0, 60, 120].map(closer))).sort()).toEqual([false, false, true]);
    expect(readers(sent)).toEqual(EVERYONE);
    expect((await verify(store, OCT)).problems).toEqual([]);
  });

  test("run again writes nothing, and mails nobody who has been given an address since", async () => {
    const { store } = await openOctober({ finance: ADDRESSED.finance });
    await close(store, request);
    await post(store);
    const writes = [];
    store.after = async (call, key) => void (["put", "delete"].includes(call) && writes.push(key));
    await close(store, { ...request, force: "late", policy: parsePolicy(JSON.stringify(ADDRESSED)) });
    expect([writes, await post(store)]).toEqual([[], []]);
  });

  test("run again brings back a deleted document, and does not cover up a changed one", async () => {
    const { store } = await openOctober();
    await close(store, request);
    const pdf = store.objects.get("statements/2026-10/finance.pdf");
    store.objects.delete("statements/2026-10/finance.pdf");
    await store.put("statements/2026-10/charges.csv", "edited");
    await close(store, request);
    expect(store.objects.get("statements/2026-10/finance.pdf").equals(pdf)).toBe(true);
    expect((await verify(store, OCT)).problems).toMatchObject([
      { code: "changed-file", file: "statements/2026-10/charges.csv" },
    ]);
  });
});
