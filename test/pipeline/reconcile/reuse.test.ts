// What a run takes over from the one before it, and what makes it start afresh.

import { beforeEach, describe, expect, test } from "vitest";
import { awsSource } from "../../../lib/adapters/sql/aws-source.js";
import { DAY, HOUR, startOf } from "../../../lib/core/time.js";
import { close } from "../../../lib/pipeline/close/close.js";
import { freeze } from "../../../lib/pipeline/close/freeze.js";
import { readPageReview } from "../../../lib/pipeline/inspect/advise.js";
import { writePages } from "../../../lib/pipeline/publish/pages.js";
import { getFile } from "../../../lib/store/files.js";
import { summaryKey } from "../../../lib/store/layout.js";
import { findSummary } from "../../../lib/store/summaries.js";
import { dollarsBy } from "../../support/costs.js";
import { Fleet, hours, LATER } from "../../support/fleet.js";
import { inMemory } from "../../support/memory-fleet.js";
import { skipPdfLayout } from "../../support/pdfs.js";
import { statedBill } from "../../support/stated-bill.js";
import { OCT } from "../../support/two-nodes.js";
import { wholeRun } from "../../support/whole-run.js";

beforeEach(skipPdfLayout);

/** Two days of a node at $80 an hour, half of which a training job of search holds. */
function reconciled() {
  const job = { cards: 4, hours: hours(48), workload: "PyTorchJob/train" };
  const fleet = inMemory(new Fleet().node("n", { cost: 80, hours: hours(48) }).pod("search", "n", job));
  const [queries, read, versions] = [[], [], {}];
  fleet.store.before = async (call, key) => void (call === "get" && read.push(key));
  const run = (options = {}) => {
    queries.length = read.length = 0;
    const bill = statedBill(fleet);
    const report = {
      ...bill,
      version: async (month) => versions[month]?.() ?? bill.version(month),
      query(name, scope) {
        queries.push(name);
        return bill.query(name, scope);
      },
    };
    return fleet.run({ ...options, bills: [awsSource(report)] });
  };
  return { fleet, store: fleet.store, run, queries, read, versions };
}

describe("the days' parts of the bill", () => {
  test("are not queried again when nothing is new, and give the same run", async () => {
    const { run, queries } = reconciled();
    const [first, second] = [await run(), await run()];
    expect(queries).toEqual(["overview", "repeats"]);
    expect({ ...second, generation: 1, transfers: first.transfers }).toEqual(first);
  });

  test("nor when only a pod has changed, whose outcome still counts", async () => {
    const { fleet, run, queries } = reconciled();
    await run();
    fleet.export("prod", 47, "pods")[0].outcome = "failed";
    const { statement } = await run();
    expect(queries).not.toContain("gpu-rows");
    expect(statement.teams.find(({ name }) => name === "search").outcomes.failed).toBe(1920_0000000000n);
  });

  test.each<[string, (setting) => unknown]>([
    ["the bill", ({ fleet }) => (fleet.rows[0].resource_tags.user_team = "ads")],
    ["the next month's bill", ({ versions }) => (versions["2026-11"] = () => "new")],
    ["the bill before, which cannot be read", ({ versions }) => (versions["2026-09"] = () => Promise.reject(Error()))],
    ["a list of nodes", ({ fleet }) => fleet.export("prod", 30, "nodes").pop()],
    ["the policy", ({ fleet }) => (fleet.policy = { teamLabel: "owner" })],
    ["a stored day", ({ store, first }) => store.objects.delete(first.days[0].slice.key)],
  ])("are queried again after a change to %s", async (_, change) => {
    const setting = reconciled();
    change({ ...setting, first: await setting.run() });
    expect((await setting.run()).statement.total).toBe(3840_0000000000n);
    expect(setting.queries).toContain("gpu-rows");
  });
});

describe("a month's tables of costs", () => {
  const dayTables = (keys) => keys.filter((key) => key.endsWith(".costs.table"));

  test("serve again for a run with the same costs", async () => {
    const { store, run, read } = reconciled();
    await writePages(store, await run());
    const second = await run();
    read.length = 0;
    await writePages(store, second);
    expect(dayTables(read)).toEqual([]);
    expect((await findSummary(store, OCT)).run).toEqual(second.transfers);
  });

  test("serve again for the close", async () => {
    const { store, run, read } = reconciled();
    await writePages(store, await run());
    await freeze(store, { month: OCT, asOf: LATER });
    read.length = 0;
    await close(store, { month: OCT, asOf: LATER });
    expect(dayTables(read)).toEqual([]);
    expect((await findSummary(store, OCT)).statement.status).toBe("closed");
  });

  test("are made again when a team has moved to another cost center", async () => {
    const { fleet, store, run } = reconciled();
    await writePages(store, await run());
    fleet.policy = { teams: { search: { costCenter: "CC-1" } } };
    await writePages(store, await run());
    expect(await dollarsBy(store, OCT, "costCenter")).toEqual({ "CC-1": 1920, null: 1920 });
  });

  test("are made again when one is damaged", async () => {
    const { store, run, read } = reconciled();
    await writePages(store, await run());
    store.objects.set((await findSummary(store, OCT)).days[0].table.key, Buffer.from("cut off"));
    const second = await run();
    read.length = 0;
    await writePages(store, second);
    expect(dayTables(read)).toHaveLength(2);
    await expect(getFile(store, (await findSummary(store, OCT)).days[0].table)).resolves.toBeDefined();
  });
});

describe("the review for a run's pages", () => {
  const activities = (keys) => keys.filter((key) => key.includes(".activity."));

  test("is worked out once for a close's documents and its mail", async () => {
    const { store, run, read } = reconciled();
    await run();
    await freeze(store, { month: OCT, asOf: LATER });
    read.length = 0;
    await close(store, { month: OCT, asOf: LATER });
    expect(activities(read)).toHaveLength(2);
  });

  test("serves again for a later run with the same inputs, and for its close", async () => {
    const { store, run, read } = reconciled();
    await writePages(store, await run());
    await run({ asOf: LATER + HOUR });
    const { run: closed } = await freeze(store, { month: OCT, asOf: LATER + DAY });
    read.length = 0;
    const reused = await readPageReview(store, closed);
    expect(activities(read)).toEqual([]);
    await store.delete([summaryKey(OCT)]);
    expect(await readPageReview(store, closed)).toMatchObject(reused);
    expect(activities(read)).toHaveLength(2);
  });

  test.each<[string, (setting) => unknown]>([
    ["a pod's workload", ({ fleet }) => (fleet.export("prod", 47, "pods")[0].workload = "PyTorchJob/tune")],
    ["a setting of the advice", ({ fleet }) => (fleet.policy = { advice: { ignore: [{ kind: "shrink-pool" }] } })],
    ["the month before", ({ store }) => wholeRun(new Fleet({}, "2026-09").node("n", { cost: 80 }), { store })],
  ])("is worked out again after a change to %s", async (_, change) => {
    const setting = reconciled();
    const { store, run, read } = setting;
    await writePages(store, await run());
    await change(setting);
    const second = await run();
    read.length = 0;
    await readPageReview(store, second);
    expect(activities(read).length).toBeGreaterThan(0);
  });

  test("loses its forecast once the month has ended, though no input has changed", async () => {
    const { store, run } = reconciled();
    const running = await run({ asOf: startOf(OCT) + 30 * DAY });
    await writePages(store, running);
    expect((await readPageReview(store, running)).forecast).not.toBeNull();
    const ended = { ...running, transfers: { ...running.transfers, key: "later" } };
    ended.statement = { ...running.statement, generatedAt: LATER };
    expect((await readPageReview(store, ended)).forecast).toBeNull();
  });

  test("is stored as it was worked out, and worked out again if that is lost", async () => {
    const { store, run } = reconciled();
    const current = await run();
    const fresh = await readPageReview(store, current);
    await writePages(store, current);
    const stored = await readPageReview(store, current);
    expect(stored.trainingRuns.costliest).toHaveLength(1);
    expect(fresh).toMatchObject(stored);
    store.objects.delete((await findSummary(store, OCT)).outlook.key);
    expect(await readPageReview(store, current)).toEqual(fresh);
  });
});
