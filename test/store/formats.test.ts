import { readdirSync, readFileSync } from "node:fs";
import { gunzipSync, gzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { hashOf } from "../../lib/core/hash.js";
import { startOf } from "../../lib/core/time.js";
import { snoozeOf } from "../../lib/domain/alerts/snooze.js";
import { outcomeOf } from "../../lib/domain/ledger/outcomes.js";
import { RECEIPT, storedIndex } from "../../lib/store/documents.js";
import { UnreadableFile } from "../../lib/store/files.js";
import { manifestKey, monthOfKey, receiptKey, WATCH_STATE_KEY } from "../../lib/store/layout.js";
import { SENT } from "../../lib/store/messages.js";
import { openMonth, readMonths } from "../../lib/store/months.js";
import { replace } from "../../lib/store/object-store.js";
import { DAY_OUTCOMES } from "../../lib/store/outcomes.js";
import { currentRun } from "../../lib/store/runs.js";
import { decodeActivity, encodeActivity } from "../../lib/store/schemas/activity.js";
import { RELATED, SCAN, SLICE, SUMMARY } from "../../lib/store/schemas/day.js";
import { RUN } from "../../lib/store/schemas/run.js";
import { statementJson } from "../../lib/store/schemas/statement.js";
import { WATCH_STATE } from "../../lib/store/schemas/watch.js";
import { SNOOZES } from "../../lib/store/snoozes.js";
import { StateFile } from "../../lib/store/watch-state.js";
import { MemoryStore } from "../support/memory-store.js";

const ROOT = "test/fixtures/0.1.0/store";
const KEYS = readdirSync(ROOT, { recursive: true, withFileTypes: true })
  .filter((entry) => entry.isFile())
  .map((entry) => `${entry.parentPath}/${entry.name}`.slice(ROOT.length + 1));

/** A copy of the store that 0.1.0 wrote: October is closed, and November open. */
const released = () => new MemoryStore(new Map(KEYS.map((key) => [key, readFileSync(`${ROOT}/${key}`)])));
const jsonOf = (bytes) => JSON.parse((bytes[0] === 0x1f ? gunzipSync(bytes) : Buffer.from(bytes)).toString());

function edit(store, key, change) {
  const json = jsonOf(store.objects.get(key));
  change(json);
  store.objects.set(key, key.endsWith(".gz") ? gzipSync(JSON.stringify(json)) : Buffer.from(JSON.stringify(json)));
}

test("the activity of a large day is stored in several lines, and read back whole", () => {
  const [key, bytes] = [...released().objects].find(([key]) => key.includes(".activity."));
  const day = decodeActivity(bytes, key);
  const workloads = Array.from({ length: 10_001 }, (_, index) => ({
    ...day.workloads[0],
    workload: `Job/a\n${index}`,
  }));
  const stored = encodeActivity({ ...day, workloads });
  const lines = String(gunzipSync(stored)).trimEnd().split("\n");
  expect(lines.map((line) => JSON.parse(line).workloads.length)).toEqual([5000, 5000, 1]);
  expect(hashOf(decodeActivity(stored, key))).toBe(hashOf({ ...day, workloads }));
});

describe("what 0.1.0 stored", () => {
  test.each([
    [".scan.json.gz", SCAN],
    [".slice.json.gz", SLICE],
    [".related.json.gz", RELATED],
    [".summary.json.gz", SUMMARY],
    [".activity.json.gz", { encode: encodeActivity, decode: decodeActivity }],
    ["state.json.gz", WATCH_STATE],
    ["closes/", RECEIPT],
    ["/sent/", SENT],
  ])("as %s is read, and written again with nothing lost or changed", (part, format) => {
    const files = [...released().objects].filter(([key]) => key.includes(part));
    expect(files.length).toBeGreaterThan(0);
    for (const [key, bytes] of files)
      expect(jsonOf(format.encode(format.decode(bytes, key)))).toMatchObject(jsonOf(bytes));
  });

  test("as a run keeps all that it held, and gains its policy's values", () => {
    const files = [...released().objects].filter(([key]) => key.endsWith("/run.json.gz"));
    expect(files.length).toBeGreaterThan(0);
    for (const [key, bytes] of files) {
      const again = jsonOf(RUN.encode(RUN.decode(bytes, key)));
      const { values, ...policy } = again.policy;
      expect(values).toMatchObject({ tolerance: 0.02 });
      const before = jsonOf(bytes);
      // 0.1.0 also wrote a format number into each day's entry, which nothing reads.
      for (const entry of [...before.days, ...before.scans]) delete entry.format;
      expect({ ...again, policy }).toMatchObject(before);
    }
  });

  test("as a statement comes out as the same text", async () => {
    const { statement } = await openMonth(released(), "2026-10");
    const text = `${JSON.stringify(statementJson(statement), null, 2)}\n`;
    expect(text).toBe(readFileSync(`${ROOT}/statements/2026-10/statement.json`, "utf8"));
  });
});

describe("what is stored of jobs and snoozes keeps its form", () => {
  test("a day's outcome is found by the digest of its pod's names", () => {
    const stored = gzipSync('{"format":1,"pods":[["foFajsEov6Tz","failed"]]}');
    const pod = { cluster: "prod", namespace: "ml", pod: "sweep-0", podUid: "1" };
    expect(outcomeOf(pod, DAY_OUTCOMES.decode(stored, "outcomes"))).toBe("failed");
  });

  test("a snooze finds its alert by an id that is made of the alert's kind and key", () => {
    const stored = '{"format":1,"snoozes":[{"id":"0425ff11db638e28","until":"2026-10-02T00:00:00Z","reason":"known"}]}';
    const { snoozes } = SNOOZES.decode(Buffer.from(stored), "snoozes");
    expect(snoozeOf({ kind: "idle-gpu", key: "a" }, snoozes, startOf("2026-10"))?.reason).toBe("known");
  });
});

describe("a damaged run is refused with its file and the mend", () => {
  test.each([
    ["cut off", (store, key) => store.objects.set(key, store.objects.get(key).subarray(0, 50)), "is damaged"],
    ["empty", (store, key) => store.objects.set(key, Buffer.alloc(0)), "is damaged"],
    ["not JSON", (store, key) => store.objects.set(key, gzipSync("{")), "is damaged"],
    ["null", (store, key) => store.objects.set(key, gzipSync("null")), "is damaged (it is no JSON object)"],
    ["gone", (store, key) => store.objects.delete(key), "is missing from the store"],
    ["with no format", (store, key) => edit(store, key, (run) => delete run.format), "is not in format 1"],
    ["with another total", (store, key) => edit(store, key, (run) => (run.statement.total = "1.00")), "has changed"],
    ["with another policy", (store, key) => edit(store, key, (run) => (run.policy.source = "")), "has changed"],
    ["with no transfers", (store, key) => edit(store, key, (run) => delete run.transfers), "has changed"],
    [
      "replaced by another month's",
      async (store, key) => store.objects.set(key, store.objects.get((await currentRun(store, "2026-11")).key)),
      "has changed",
    ],
  ])("%s", async (_, damage, problem) => {
    const store = released();
    const { key } = await currentRun(store, "2026-10");
    await damage(store, key);
    for (const read of [() => openMonth(store, "2026-10"), () => readMonths(store)]) {
      const error = await read().catch((thrown) => thrown);
      expect(error).toBeInstanceOf(UnreadableFile);
      expect(error.message).toContain(`${key} ${problem}`);
      expect(error.message).toContain("Restore it from a backup");
    }
  });

  test("one from a later version asks for an upgrade", async () => {
    const store = released();
    const { key } = await currentRun(store, "2026-10");
    edit(store, key, (run) => Object.assign(run, { format: 2 }));
    await expect(openMonth(store, "2026-10")).rejects.toThrow(
      `${key} has format 2, which a newer gpuledger wrote. Upgrade`,
    );
  });
});

describe("other damage", () => {
  test("a day's file is held against the hash that its run has", async () => {
    const store = released();
    const [{ summary }] = (await openMonth(store, "2026-10")).days;
    edit(store, summary.key, (day) => day.cells.pop());
    await expect(SUMMARY.read(store, summary)).rejects.toThrow(
      `${summary.key} has changed since it was written. Restore`,
    );
  });

  test("a wrong shape is named by its field", async () => {
    const store = released();
    edit(store, WATCH_STATE_KEY, (state) => Object.assign(state.clusters[0], { days: null }));
    await expect(StateFile.open(store, 0)).rejects.toThrow(
      /^alerts\/state.json.gz is damaged \(clusters.0.days: .*or delete it/,
    );
    edit(store, receiptKey("2026-10"), (receipt) => delete receipt.documents[0].sha256);
    await expect(RECEIPT.find(store, receiptKey("2026-10"))).rejects.toThrow(
      /documents.0.sha256.*close the month again/,
    );
  });

  test("an index of the wrong shape counts as none, so that the documents are made again", async () => {
    const store = released();
    const run = await openMonth(store, "2026-10");
    expect(await storedIndex(store, run)).toMatchObject({ complete: true });
    edit(store, "statements/2026-10/index.json", (index) => delete index.teams);
    expect(await storedIndex(store, run)).toBeUndefined();
  });

  test("only a month's manifest or receipt makes it a month of the store", () => {
    const keys = [
      manifestKey("2026-10"),
      "ledger/month=2026-13/manifest",
      "ledger/month=2026-10/manifest.bak",
      "ledger/a",
      receiptKey("2026-11"),
    ];
    expect(keys.map(monthOfKey)).toEqual(["2026-10", undefined, undefined, undefined, "2026-11"]);
  });
});

describe("a conditional write", () => {
  const etagOf = async (store) => (await store.get("key")).etag;

  test("replaces only what was read", async () => {
    const store = new MemoryStore();
    const first = await replace(store, "key", "one", null);
    expect(first).toEqual({ etag: await etagOf(store) });
    expect(await replace(store, "key", "rival", null)).toBeUndefined();
    expect(await replace(store, "key", "two", first.etag)).toEqual({ etag: await etagOf(store) });
    expect(await replace(store, "key", "late", first.etag)).toBeUndefined();
    expect(String(store.objects.get("key"))).toBe("two");
  });

  test("counts as written when its reply is lost and its retry refused", async () => {
    const store = new MemoryStore();
    const retrying = { ...store, put: async (...write) => (await store.put(...write)) && store.put(...write) };
    expect(await replace(retrying, "key", "one", null)).toEqual({ etag: await etagOf(store) });
  });

  test("gives no tag where another writer has already followed", async () => {
    const store = new MemoryStore();
    store.after = async (call) => void (call === "put" && store.objects.set("key", Buffer.from("next")));
    expect(await replace(store, "key", "one", null)).toEqual({ etag: null });
  });
});
