import { gunzipSync } from "node:zlib";
import { parse as parseCsv } from "csv-parse/sync";
import { beforeEach, expect, test } from "vitest";
import { close } from "../../../lib/pipeline/close/close.js";
import { verify } from "../../../lib/pipeline/inspect/verify.js";
import { runDocumentTask } from "../../../lib/pipeline/publish/document-tasks.js";
import { writeDocuments, writePages } from "../../../lib/pipeline/publish/pages.js";
import { SIZES } from "../../../lib/pipeline/publish/sizes.js";
import { Fleet, LATER } from "../../support/fleet.js";
import { skipPdfLayout } from "../../support/pdfs.js";
import { useSmallTasks } from "../../support/small-tasks.js";
import { OCT } from "../../support/two-nodes.js";
import { wholeRun } from "../../support/whole-run.js";

beforeEach(skipPdfLayout);

/** Five hours on each of two days. Each hour has a line for search, one for ads, and an idle one. */
const hours = [0, 1, 2, 3, 4, 24, 25, 26, 27, 28];
const fleetAt = (cost = 80) =>
  new Fleet().node("n", { cost, hours }).pod("search", "n", { cards: 4, hours }).pod("ads", "n", { cards: 2, hours });

const request = { month: OCT, asOf: LATER };
const PARTS = { rowsAPart: 12, plainBytes: 5000 };
const nameOf = ({ kind, part }) => `${kind} ${part}`;
const under = ({ objects }, prefix) => new Map([...objects].filter(([key]) => key.startsWith(prefix)));
const rowsOf = ({ objects }, key) =>
  parseCsv(key.endsWith(".gz") ? gunzipSync(objects.get(key)) : objects.get(key), { columns: true });

/** Runs each round's tasks backwards, and keeps their names. */
function runnerOn(store, before = (_task) => {}) {
  const rounds = [];
  const runTasks = async (tasks) => {
    rounds.push(tasks.map(nameOf));
    for (const task of tasks.toReversed()) {
      await before(task);
      await runDocumentTask(store, task);
    }
  };
  return { rounds, runTasks };
}

test("a close in many tasks writes the same bytes as one in few, and leaves no draft", async () => {
  const { store } = await wholeRun(fleetAt());
  const [inFew, few] = [store.copy(), runnerOn(store)];
  await close(inFew, { ...request, runTasks: few.runTasks });
  useSmallTasks();
  const { rounds, runTasks } = runnerOn(store);
  await close(store, { ...request, runTasks });
  expect(few.rounds).toEqual([]);
  expect(rounds).toEqual([
    ["pages 0", "lines 0", "lines 1"],
    ["pages 1", "pages 2", "tables 0", "tables 1", "tables 2", "tables 3", "tables 4"],
  ]);
  const documents = (of) => [...under(of, "statements/")].filter(([key]) => !key.endsWith("evidence.json"));
  expect(new Map(documents(store))).toEqual(new Map(documents(inFew)));
  expect(under(store, "drafts/").size).toBe(0);
  expect((await verify(store, OCT)).problems).toEqual([]);
});

test("after a failure, only the tasks that had not finished run again", async () => {
  useSmallTasks();
  const { store } = await wholeRun(fleetAt());
  const failing = runnerOn(store, (task) => nameOf(task) === "tables 1" && Promise.reject(new Error("out of time")));
  await expect(close(store, { ...request, runTasks: failing.runTasks })).rejects.toThrow("out of time");
  const { rounds, runTasks } = runnerOn(store);
  await close(store, { ...request, runTasks });
  expect(rounds).toEqual([["pages 1", "pages 2", "tables 0", "tables 1"]]);
  expect((await verify(store, OCT)).problems).toEqual([]);
});

test("a close hashes its documents as it writes them, and reads none of the tables back", async () => {
  const { store } = await wholeRun(fleetAt());
  const read = [];
  store.before = async (call, key) => void (call === "get" && read.push(key));
  await close(store, request);
  expect(read.filter((key) => /\.(csv|pdf|html)/.test(key))).toEqual([]);
});

test("a damaged draft is written again", async () => {
  useSmallTasks();
  const { store } = await wholeRun(fleetAt());
  let damaged;
  const { runTasks } = runnerOn(store, (task) => {
    if (damaged || task.kind !== "tables") return;
    damaged = [...store.objects.keys()].find((key) => key.includes("tables-0/"));
    store.objects.set(damaged, Buffer.from("cut off"));
  });
  const { documents } = await close(store, { ...request, runTasks });
  expect(damaged).toBeDefined();
  expect(rowsOf(store, documents.ledger[0])).toHaveLength(30);
});

test("a large table is cut into gzipped parts that each have the header, and lose no row", async () => {
  useSmallTasks({ ...PARTS, linesABatch: 100 });
  const { store, run } = await wholeRun(fleetAt());
  const { ledger, teams } = await writeDocuments(store, run);
  expect(ledger).toEqual(["001", "002", "003"].map((part) => `showback/2026-10/ledger-${part}.csv.gz`));
  const parts = ledger.map((key) => rowsOf(store, key));
  expect(parts.map(({ length }) => length)).toEqual([10, 10, 10]);
  expect(parts.flat().reduce((sum, { cost }) => sum + Number(cost), 0)).toBe(800);
  expect(teams.find(({ team }) => team === "ads").csv).toEqual(["showback/2026-10/teams/ads/lines.csv"]);
});

test.each([
  ["a page", "finance.pdf", [10, 10, 10]],
  ["one of its parts", "ledger-002.csv.gz", [20, 10]],
])(
  "when a closed month loses %s, a table that would now be cut elsewhere keeps every row once",
  async (_, lost, lengths) => {
    useSmallTasks({ ...PARTS, linesABatch: 100 });
    const { store } = await wholeRun(fleetAt());
    await close(store, request);
    store.objects.delete(`statements/2026-10/${lost}`);
    Object.assign(SIZES, { rowsAPart: 20 });
    const { documents } = await close(store, request);
    expect(documents.ledger.map((key) => rowsOf(store, key).length)).toEqual(lengths);
    expect([...under(store, "statements/2026-10/ledger").keys()].sort()).toEqual(documents.ledger);
    expect((await verify(store, OCT)).problems).toEqual([]);
  },
);

test("a slow task of an older run leaves none of its figures in the newer run's documents", async () => {
  useSmallTasks();
  const { store, run } = await wholeRun(fleetAt());
  await writePages(store, run);
  let newer;
  store.before = async (call, key) => {
    if (call !== "put" || !key.endsWith("charges.csv")) return;
    store.before = async () => {};
    newer = (await wholeRun(fleetAt(160), { store })).run;
    await writeDocuments(store, newer);
  };
  await runDocumentTask(store, { month: OCT, generation: run.generation, kind: "pages", part: 0 });
  await writePages(store, newer);
  expect(String(store.objects.get("showback/2026-10/charges.csv"))).toMatch(/search,.*800\.00/);
});

test("a table has each day team by team, and every figure on its own row", async () => {
  const fleet = fleetAt();
  fleet.rows[2].line_item_unblended_cost = 160;
  const { store, run } = await wholeRun(fleet);
  const rows = rowsOf(store, (await writeDocuments(store, run)).ledger[0]);
  const shown = rows.slice(0, 10).map(({ team, hour, cost }) => `${team} ${hour.slice(11, 13)} ${Number(cost)}`);
  expect(shown).toEqual([
    ...["ads 00 20", "ads 01 20", "ads 02 40", "ads 03 20", "ads 04 20"],
    ...["platform 00 20", "platform 01 20", "platform 02 40", "platform 03 20", "platform 04 20"],
  ]);
});
