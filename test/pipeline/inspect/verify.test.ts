import { gzipSync } from "node:zlib";
import { beforeEach, describe, expect, test } from "vitest";
import { TeamCosts } from "../../../lib/domain/statement/books.js";
import { close } from "../../../lib/pipeline/close/close.js";
import { verify } from "../../../lib/pipeline/inspect/verify.js";
import { differences } from "../../../lib/pipeline/inspect/verify-sums.js";
import { switchTo } from "../../../lib/pipeline/reconcile/commit.js";
import { manifestKey } from "../../../lib/store/layout.js";
import { currentRun, filesOf, putRun, restatedRun } from "../../../lib/store/runs.js";
import { RUN } from "../../../lib/store/schemas/run.js";
import { asPrinted, Fleet, LATER, linesOf } from "../../support/fleet.js";
import { inMemory } from "../../support/memory-fleet.js";
import { skipPdfLayout } from "../../support/pdfs.js";
import { intercepted, OCT, reconciled, reprice, twoNodes } from "../../support/two-nodes.js";

beforeEach(skipPdfLayout);

async function october({ closed = false } = {}) {
  const fleet = inMemory(twoNodes({ idle: { spread: "even" } }).node("one", { cost: 8, hours: [30] }));
  await reconciled(fleet, OCT);
  if (closed) await close(fleet.store, { month: OCT, asOf: LATER });
  return { fleet, ...(await currentRun(fleet.store, OCT)) };
}

/** The problems of a copy of the store after `damage` has had its objects. */
async function problemsAfter({ store }, damage) {
  const copy = store.copy();
  await damage(copy.objects, copy);
  return (await verify(copy, OCT)).problems;
}

test("an intact month is re-added, and nothing is written", async () => {
  const { fleet } = await october();
  const before = new Map(fleet.store.objects);
  // Ten hours of three lines, one idle hour, and three transfers that spread the idle cost.
  expect(asPrinted(await verify(fleet.store, OCT))).toMatchObject({
    ok: true,
    total: "408.00",
    ledgerTotal: "408.00",
    lines: 34,
  });
  expect(fleet.store.objects).toEqual(before);
});

test("outcomes are checked: their files, and that they add up to what a team's pods cost", async () => {
  const fleet = inMemory(
    new Fleet().node("n", { cost: 80, unavailable_gpus: 1 }).pod("ml", "n", { outcome: "failed" }),
  );
  const { days, statement } = await fleet.run();
  expect((await verify(fleet.store, OCT)).problems).toEqual([]);
  expect(await problemsAfter(fleet, (objects) => objects.delete(days[0].outcomes.key))).toMatchObject([
    { code: "missing-file", file: days[0].outcomes.key },
  ]);
  const ledger = new TeamCosts().add(await linesOf(fleet.store, (await currentRun(fleet.store, OCT)).run));
  statement.teams.find(({ name }) => name === "ml").outcomes.failed = 0n;
  expect(differences(statement, ledger)).toEqual([
    "the cost of the pods of ml is $10.00, but their outcomes come to $0.00",
  ]);
});

test("every file of a closed month is named when it is changed or lost", async () => {
  const { fleet, run, key: runKey } = await october({ closed: true });
  const documents = [...fleet.store.objects.keys()].filter((key) => /^statements\/(?!.*index\.json)/.test(key));
  const keys = [...filesOf(run).map(({ key }) => key), runKey, ...documents, manifestKey(OCT), "closes/2026-10.json"];
  expect(documents.length).toBeGreaterThan(10);
  for (const key of keys) {
    for (const damage of [
      (objects) => objects.set(key, objects.get(key).subarray(0, -9)),
      (objects) => objects.delete(key),
    ]) {
      const problems = await problemsAfter(fleet, damage);
      expect(
        problems.map(({ message }) => message),
        key,
      ).toEqual([expect.stringContaining(key)]);
    }
  }
});

describe("the manifest", () => {
  test.each([
    ["repeats a day", ([first, ...rest]) => [first, first, ...rest], /lists .*10-01.* 2 times/],
    ["repeats the transfers", (lines) => [...lines, lines.at(-1)], /lists .*transfers\.parquet 2 times/],
    ["lacks a day", ([first, , last]) => [first, last], /does not list .*10-02/],
    ["lists a stranger", (lines) => ["runs/2026-09/other.parquet", ...lines], /other\.parquet, which is no part/],
    ["is empty", () => [], /manifest is damaged/],
  ])("is refused when it %s", async (_, edit, message) => {
    const { fleet, links } = await october();
    const problems = await problemsAfter(fleet, (_, store) => store.put(manifestKey(OCT), edit(links).join("\n")));
    expect(problems).toMatchObject([{ file: manifestKey(OCT), message: expect.stringMatching(message) }]);
  });

  test("is refused when it points Athena at another bucket", async () => {
    const { fleet, links } = await october();
    const lines = (bucket) => links.map((key) => `s3://${bucket}/${key}\n`).join("");
    const inBucket = { ...intercepted(fleet.store, () => {}), linkPrefix: "s3://new/" };
    await fleet.store.put(manifestKey(OCT), lines("old"));
    expect((await verify(inBucket, OCT)).problems).toMatchObject([{ message: expect.stringContaining("s3://old/") }]);
    expect((await verify(fleet.store, OCT)).ok).toBe(true);
    await fleet.store.put(manifestKey(OCT), lines("new"));
    expect((await verify(inBucket, OCT)).ok).toBe(true);
  });
});

test("a statement or a policy that was edited in place is found by its hash", async () => {
  const { fleet, run, key } = await october();
  const json = RUN.toJson(run);
  const encode = (edited) => gzipSync(JSON.stringify(edited));
  expect(await problemsAfter(fleet, (_, store) => store.put(key, encode(json)))).toEqual([]);
  for (const edit of [
    { statement: { ...json.statement, mode: "chargeback" } },
    { policy: { ...json.policy, source: "" } },
  ]) {
    const problems = await problemsAfter(fleet, (_, store) => store.put(key, encode({ ...json, ...edit })));
    expect(problems).toMatchObject([{ code: "changed-file", file: key }]);
  }
});

test("a statement whose hashes hold and whose figures are not the ledger's is found by the sums", async () => {
  const { fleet, run, etag } = await october();
  const [ads, search] = run.statement.teams;
  const teams = [
    { ...ads, name: search.name },
    { ...search, name: ads.name },
  ];
  const transfers = await linesOf(fleet.store, { ...run, days: [] });
  const settled = { ...run, statement: { ...run.statement, teams }, transfers };
  const wrong = await putRun(fleet.store, { month: OCT, generation: 2, token: "swapped0" }, settled);
  await switchTo(fleet.store, { pointer: manifestKey(OCT), etag }, wrong, []);
  const messages = (await verify(fleet.store, OCT)).problems.map(({ message }) => message);
  expect(messages).toHaveLength(4);
  expect(messages[0]).toContain("the total of search is $229.00, but its lines come to $179.00");
});

test("the latest restatement is checked too", async () => {
  const { fleet } = await october({ closed: true });
  await reconciled(reprice(fleet, 18), OCT);
  expect(asPrinted(await verify(fleet.store, OCT))).toMatchObject({ ok: true, total: "408.00", restated: true });
  const { key } = (await restatedRun(fleet.store, OCT)).run.days[0].ledger;
  expect(await problemsAfter(fleet, (objects) => objects.delete(key))).toMatchObject([{ file: key }]);
});

test("files that later reconciles clean up meanwhile are no damage", async () => {
  const { fleet } = await october();
  const costs = [18, 16];
  const store = intercepted(fleet.store, async (_, key) => {
    while (key.endsWith("ledger.parquet") && costs.length > 0) await reconciled(reprice(fleet, costs.shift()), OCT);
  });
  expect(asPrinted(await verify(store, OCT))).toMatchObject({ ok: true, total: "376.00" });
});

test("a store that cannot be reached is an error, and no verdict", async () => {
  const { fleet } = await october();
  const store = intercepted(
    fleet.store,
    (_, key) => key.endsWith("run.json.gz") && Promise.reject(new Error("Access denied")),
  );
  await expect(verify(store, OCT)).rejects.toThrow("Access denied");
});
