import { parse as parseCsv } from "csv-parse/sync";
import { expect } from "vitest";
import { unpacked } from "../../../lib/core/input/gzip.js";
import { amountOf, formatCents, sumBy } from "../../../lib/core/money.js";
import { verify } from "../../../lib/pipeline/inspect/verify.js";
import { storedDocuments } from "../../../lib/store/documents.js";
import { currentRun, filesOf } from "../../../lib/store/runs.js";
import { statementJson } from "../../../lib/store/schemas/statement.js";
import { NOV, OCT } from "../../support/two-nodes.js";
import { expectNoneRepeatedOrWaiting, idsSent } from "./mail.js";
import { Chance, storm } from "./storm.js";
import { BILLS, type Fate, World } from "./world.js";

const statementOf = async ({ store }, month) => statementJson((await currentRun(store, month)).run.statement);

async function recover(world: World) {
  await world.calm();
  await world.daily();
  await world.hourly();
}

/** A world in which October's bill is final, and all its exports are there. */
function ready() {
  const world = new World();
  world.deliverLateExport();
  world.bill = BILLS.final;
  return world;
}

/** Checks, each time that a manifest moves, that all it names is there. */
function watchedByReaders(world: World) {
  const seen = [];
  world.onWrite = (key) => {
    const [, month] = /month=(.*)\/manifest$/.exec(key) ?? [];
    if (month) seen.push({ month, store: world.store.copy() });
  };
  return async () => {
    for (const { month, store } of seen) {
      const { problems } = await verify(store, month);
      expect(problems.filter(({ code }) => code !== "close-unfinished")).toEqual([]);
    }
  };
}

function expectEachMessageOnce(world: World) {
  const closed = ["finance", "team:ads", "team:platform", "team:search"].map((to) => `statement/2026-10/closed/${to}`);
  expect(idsSent(world, "/closed/")).toEqual(closed);
  expect(idsSent(world, "/digest/team:search")).toHaveLength(1);
  expectNoneRepeatedOrWaiting(world);
}

/** The bytes of the closed month: its manifest, its run's files and its documents. */
async function closedBytes({ store }: World) {
  const { run, key } = await currentRun(store, OCT);
  const documents = (await store.list(`statements/${OCT}/`)).map((each) => each.key);
  const keys = [`ledger/month=${OCT}/manifest`, key, ...filesOf(run).map((file) => file.key), ...documents];
  return new Map(keys.map((each) => [each, store.objects.get(each).toString("base64")]));
}

/** Each of the closed month's tables has every line once, and no draft is left. */
async function expectWholeTables({ store }: World, { total, teams }) {
  const index = await storedDocuments(store, (await currentRun(store, OCT)).run);
  const sumOf = (keys, column) => {
    const texts = keys.map((key) => unpacked(store.objects.get(key), key, 2 ** 20));
    return formatCents(
      sumBy(
        texts.flatMap((text) => parseCsv(text, { columns: true })),
        (row) => amountOf(row[column]),
      ),
    );
  };
  expect([sumOf(index.ledger, "cost"), sumOf(index.focus, "EffectiveCost")]).toEqual([total, total]);
  expect(index.teams.map(({ csv }) => sumOf(csv, "cost"))).toEqual(teams.map((team) => team.total));
  expect(await store.list("drafts/")).toEqual([]);
}

const filesOfNovember = async ({ store }) => (await store.list(`runs/${NOV}/`)).length;

/** What comes of both months with no fault, and how many writes October takes. */
export async function withNoFault() {
  const clean = { october: undefined, november: undefined, files: 0, writes: 0, documentTasks: 0 };
  await new World().daily();
  const world = ready();
  world.fate = async (call) => {
    if (["put", "delete", "send"].includes(call)) clean.writes++;
    return "ok";
  };
  await world.daily();
  await world.hourly();
  clean.documentTasks = world.documentTasks.length;
  clean.october = await statementOf(world, OCT);
  world.bill = BILLS.revised;
  await recover(world);
  await recover(world);
  clean.november = await statementOf(world, NOV);
  clean.files = await filesOfNovember(world);
  return clean;
}

/** A run ends for good at its write number `fatal`, and the next must make up for it. */
export async function expectRecoveryFromCrash(clean, fate: Fate, fatal: number) {
  const world = ready();
  const expectWholeRuns = watchedByReaders(world);
  let writes = 0;
  world.fate = async (call) => {
    if (writes >= fatal) return "crash";
    return ["put", "delete", "send"].includes(call) && ++writes === fatal ? fate : "ok";
  };
  await world.daily();
  await world.hourly();
  await recover(world);
  expect(await statementOf(world, OCT), `write ${fatal}`).toEqual(clean.october);
  expect((await verify(world.store, OCT)).problems, `write ${fatal}`).toEqual([]);
  await expectWholeTables(world, clean.october);
  expectEachMessageOnce(world);
  await expectWholeRuns();
}

/** Runs overlap under random faults, while the bill and the exports change, and must end as if there were none. */
export async function expectRecoveryFromStorms(clean, seed: number) {
  const chance = new Chance(seed);
  const world = new World();
  const expectWholeRuns = watchedByReaders(world);

  /** Overlapping runs under faults, during which each event happens, in order. */
  async function overlap(...events) {
    const actors = () => [world.daily(), world.daily(), world.hourly(), world.hourly()];
    await storm(chance, [world], { actors, events });
    await recover(world);
  }

  await overlap(
    () => world.deliverLateExport(),
    () => Object.assign(world, { bill: BILLS.final }),
  );
  expect(await statementOf(world, OCT)).toEqual(clean.october);
  const closed = await closedBytes(world);

  await overlap(() => Object.assign(world, { bill: BILLS.revised }));
  await recover(world);
  expect(await statementOf(world, NOV)).toEqual(clean.november);
  expect(await closedBytes(world)).toEqual(closed);
  expect((await verify(world.store, OCT)).problems).toEqual([]);
  await expectWholeTables(world, clean.october);
  expect(await filesOfNovember(world)).toBe(clean.files);
  expectEachMessageOnce(world);
  await expectWholeRuns();
}
