// Three deployments close October while runs of their hub gather and consolidate.

import { parse } from "csv-parse/sync";
import { expect } from "vitest";
import { mapValues } from "../../../lib/core/collections.js";
import { sha256 } from "../../../lib/core/hash.js";
import { editionsOf } from "../../../lib/pipeline/hub/consolidate.js";
import { wasSent } from "../../../lib/pipeline/mail/deliver.js";
import { CONSOLIDATED_PREFIX, manifestKey, summaryKey } from "../../../lib/store/layout.js";
import { openMonth } from "../../../lib/store/months.js";
import { dollarsBy } from "../../support/costs.js";
import { NOV, OCT } from "../../support/two-nodes.js";
import { type Deployment, deployments, HOURLY, hubBeforeItsMembers } from "./deployments.js";
import { expectNoneRepeatedOrWaiting, idsSent } from "./mail.js";
import { Chance, storm } from "./storm.js";

/** Each reader's part of a deployment's month. */
const SHARES = { finance: 1, "team:ads": 0.25, "team:platform": 0.25, "team:search": 0.5 };

export const HUB_CASES = [
  "a provisional statement went out",
  "one statement had all deployments",
  "a deployment followed by itself",
  "a run of the hub could not read a member",
  "a final statement went out before its index was written",
];

/** The deployments whose entries a journal that finance was sent has, with their debits. */
function journalIn({ message, storeAtSending }) {
  const { key } = message.mail.attachments.find(({ name }) => name.endsWith("journal.csv"));
  const debits = {};
  for (const { journal, debit } of parse(storeAtSending.objects.get(key), { columns: true })) {
    debits[journal] = (debits[journal] ?? 0) + Number(debit);
  }
  return debits;
}

/** Every reader has had each final statement, and together they hold each deployment's closed month once. */
async function expectEachDeploymentOnce(hub: Deployment, all: Deployment[]) {
  const editions = await editionsOf(hub.store, OCT);
  const closed = await Promise.all(all.map(({ store }) => openMonth(store, OCT)));
  expect(
    Object.fromEntries(editions.flatMap(({ runs }) => runs.map(({ deployment, run }) => [deployment, run]))),
  ).toEqual(Object.fromEntries(closed.map(({ policy, transfers }) => [policy.deployment, transfers])));
  expect(editions.flatMap(({ runs }) => runs)).toHaveLength(all.length);

  const ids = [];
  for (const [index, { runs, documents }] of editions.entries()) {
    const names = runs.map(({ deployment }) => deployment);
    const series = index === 0 ? "consolidated" : `consolidated-${names.join("+")}`;
    const total = names.reduce((sum, name) => sum + 3 * HOURLY[name], 0);
    for (const [reader, share] of Object.entries(SHARES)) {
      const id = `statement/${OCT}/closed/${series}/${reader}`;
      ids.push(id);
      for (const sent of hub.sent.filter((each) => each.id === id)) {
        expect(sent.message.subject).toContain(`$${total * share}.00 (closed)`);
        for (const { key } of sent.message.mail.attachments) {
          expect(documents).toContainEqual({ key, sha256: sha256(sent.storeAtSending.objects.get(key)) });
        }
        if (reader !== "finance") continue;
        expect(journalIn(sent)).toEqual(
          Object.fromEntries(names.map((name) => [`GPU-${name}-${OCT}`, 3 * HOURLY[name]])),
        );
      }
    }
    for (const { key, sha256: hash } of documents) expect(sha256(hub.store.objects.get(key)), key).toBe(hash);
  }
  expect(idsSent(hub, "/closed/")).toEqual(ids.sort());
}

/** Only a run that had claimed it before the final one went may still send it. */
async function expectNoProvisionalAfterFinal({ sent }: Deployment) {
  for (const { id, storeAtClaim } of sent.filter((each) => each.id.includes("/provisional/"))) {
    expect(await wasSent(storeAtClaim, "statements", id.replace("/provisional/", "/closed/")), id).toBe(false);
  }
}

const finalDocuments = ({ store }) => [...store.objects].filter(([key]) => key.startsWith(CONSOLIDATED_PREFIX));

/** With no more faults, each does what is left, and the hub has nothing to report. */
async function recover(all: Deployment[], makeUp = async () => {}) {
  const [hub] = all;
  for (const world of all.toReversed()) await world.quiet();
  for (const world of all) await world.calm();
  await makeUp();
  const reported = hub.problems.length;
  for (const world of all.toReversed()) await world.publish();
  expect(hub.problems.slice(reported)).toEqual([]);
}

export async function expectOctoberSent(all: Deployment[]) {
  const [hub, ...members] = all;
  await expectEachDeploymentOnce(hub, all);
  await expectNoProvisionalAfterFinal(hub);
  expectNoneRepeatedOrWaiting(hub);
  expect(members.flatMap(({ sent }) => sent)).toEqual([]);
  expect(await dollarsBy(hub.store, OCT, "deployment")).toEqual(mapValues(HOURLY, (hourly) => 3 * hourly));
}

async function casesIn(hub: Deployment) {
  const editions = await editionsOf(hub.store, OCT);
  const first = hub.sent.find(({ id }) => id.includes("/closed/"));
  const cameUp = [
    idsSent(hub, "/provisional/").length > 0,
    editions.length === 1,
    editions.length > 1,
    hub.problems.some((text) => text.includes("cannot be read")),
    (await editionsOf(first.storeAtSending, OCT)).length === 0,
  ];
  return new Set(HUB_CASES.filter((_, index) => cameUp[index]));
}

/**
 * Runs of the hub overlap while one member's closed October appears and then the other's, each all at once. That is
 * quick, so many seeds can try it. Returns which of `HUB_CASES` came up.
 */
export async function expectHubRunsToAgree(seed: number) {
  const chance = new Chance(seed);
  const { hub, members, closes } = await hubBeforeItsMembers();
  await storm(chance, [hub], {
    actors: () => [hub.publish(), ...(chance.of(0.3) ? [hub.publish()] : [])],
    events: closes.map((close) => () => {
      close();
      hub.meanwhile(hub.publish());
    }),
    spacing: chance.pick([100, 300]),
    rates: [0.002, 0.02, 0.05],
    isWeak: (call, key) => call === "folders" && key === "",
    isDown: chance.of(0.2) ? (call, key) => call === "put" && /^consolidated.*index/.test(key) : undefined,
    // The rare long wait outlasts a whole run.
    stall: chance.pick([undefined, { share: 0.004, turns: 30_000 }]),
  });
  await recover([hub]);
  await expectOctoberSent([hub, ...members]);
  return casesIn(hub);
}

/** The deployments themselves reconcile, close and restate under faults, and the hub runs whenever they have news. */
export async function expectHubToFollowMembers(seed: number) {
  const chance = new Chance(seed);
  const all = await deployments("open");
  const [hub, eu, asia] = all;
  hub.members = [eu, asia];
  const news = [summaryKey(OCT), summaryKey(NOV), manifestKey(OCT)];

  async function withHubRuns(actors) {
    // The hub's own runs write summaries too, so there must be an end to them.
    let runsLeft = 8;
    const onWrite = (key) => news.includes(key) && runsLeft-- > 0 && hub.meanwhile(hub.publish());
    for (const world of all) world.onWrite = onWrite;
    await storm(chance, all, { actors });
    runsLeft = 0;
  }

  const closeAll = () => all.map((world) => world.billed(HOURLY[world.name]).month(OCT, true));
  await withHubRuns(() => [...closeAll(), eu.month(OCT, false)]);
  await recover(all, () => Promise.all(closeAll()));
  await expectOctoberSent(all);
  const [documents, mails] = [finalDocuments(hub), hub.sent.length];

  await withHubRuns(() => [eu.billed(HOURLY.eu + 8).daily()]);
  await recover(all, () => eu.daily());
  await expectOctoberSent(all);
  expect(finalDocuments(hub)).toEqual(documents);
  expect(hub.sent).toHaveLength(mails);
  expect(await dollarsBy(hub.store, NOV, "deployment")).toEqual({ us: 40, eu: 40 + 3 * 8, asia: 40 });
  const byDay = (stores) => dollarsBy(stores, NOV, "deployment,day,workload");
  expect(await byDay(hub.store)).toEqual(await byDay(all.map(({ store }) => store)));
}
