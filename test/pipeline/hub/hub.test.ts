import { parse } from "csv-parse/sync";
import { beforeEach, describe, expect, test } from "vitest";
import { FolderStore } from "../../../lib/adapters/local/folder-store.js";
import { startOf } from "../../../lib/core/time.js";
import { parsePolicy } from "../../../lib/domain/policy/parse.js";
import { close } from "../../../lib/pipeline/close/close.js";
import { runHub } from "../../../lib/pipeline/hub/hub.js";
import { writePages } from "../../../lib/pipeline/publish/pages.js";
import { watch } from "../../../lib/pipeline/watch/watch.js";
import { costs, dollarsBy } from "../../support/costs.js";
import { Fleet, hours, LATER } from "../../support/fleet.js";
import { MemoryStore } from "../../support/memory-store.js";
import { skipPdfLayout } from "../../support/pdfs.js";
import { NOV, OCT } from "../../support/two-nodes.js";
import { wholeRun } from "../../support/whole-run.js";
import { post, readers, to } from "../statements.js";

beforeEach(skipPdfLayout);

const POLICY = {
  mode: "chargeback",
  hub: "us",
  finance: { email: "finance@example.com" },
  teams: {
    search: { email: "search@example.com", costCenter: "CC-1", budget: 100 },
    platform: { email: "platform@example.com", costCenter: "CC-9" },
  },
};
const ACCOUNTS = { us: "111111111111", eu: "222222222222", asia: "333333333333" };

/** An hour of a node at $80, of which search holds six cards. */
async function deployment(name, { policy = {}, account = ACCOUNTS[name], held = [0], row = {}, ...options } = {}) {
  const fleet = new Fleet({ ...POLICY, deployment: name, ...policy })
    .node("a", { cost: 80, hours: held, row: { account, ...row } })
    .pod("search", "a", { cards: 6, hours: held, workload: `Deployment/ranker-${name}` });
  const store = Object.assign(options.store ?? new MemoryStore(), { locate: (key) => `s3://${name}/${key}` });
  await writePages(store, (await wholeRun(fleet, { store, ...options })).run);
  return { name, store, open: async () => store, close: () => close(store, { month: OCT, asOf: LATER }) };
}

const hubPolicy = parsePolicy(JSON.stringify({ ...POLICY, deployment: "us" }));

/** A daily run of the hub, and the mail that it sends. */
async function daily(hub, members, due = undefined, more = {}) {
  await runHub(hub.store, members, { asOf: LATER, now: LATER, policy: hubPolicy, inForce: true, ...more }, due);
  return post(hub.store);
}

async function journalIn({ store }, message) {
  const { key } = message.mail.attachments.find(({ name }) => name.endsWith("journal.csv"));
  return parse((await store.get(key)).body, { columns: true });
}

describe("a hub", () => {
  test("sends one statement to each reader once all have closed, and the deployments send none", async () => {
    const [us, eu] = [await deployment("us"), await deployment("eu")];
    await us.close();
    expect(await daily(us, [eu])).toEqual([]);
    await eu.close();
    const sent = await daily(us, [eu]);

    expect(readers(sent)).toEqual(["finance", "team:platform", "team:search"]);
    expect(to(sent, "finance").subject).toBe("GPU statement, October 2026: $160.00 (closed)");
    expect(to(sent, "finance").body).toMatch(
      /GPU-us-2026-10 is dated.*Debit \$60\.00; Cost center CC-1.*GPU-eu-2026-10 is dated/s,
    );
    const journal = await journalIn(us, to(sent, "finance"));
    expect(journal.map((row) => `${row.journal} ${row.debit}`)).toEqual(
      ["us", "eu"].flatMap((name) => ["60.00", "20.00", "0.00"].map((debit) => `GPU-${name}-2026-10 ${debit}`)),
    );
    const { body } = to(sent, "team:search");
    // Each deployment alone would have told the team that it had $40 left.
    expect(body).toContain("Budget: $20.00 over (120% of $100.00; covers all deployments)");
    expect(body).toMatch(/ranker-eu.*ranker-us.*by Jun 15, 2027.*--team search --store s3:\/\/eu\n/s);
    expect([await post(eu.store), await daily(us, [eu], OCT)]).toEqual([[], []]);
  });

  test("on statement day names who is missing, accrues, and tells platform alone what to do", async () => {
    const [us, eu] = [await deployment("us"), await deployment("eu")];
    const asia = { name: "asia", open: () => Promise.reject(new Error("AccessDenied")) };
    await us.close();
    const sent = await daily(us, [eu, asia], OCT);

    const finance = to(sent, "finance");
    expect(finance.subject).toContain("$160.00 (provisional)");
    expect(finance.body).toMatch(
      /Not closed yet, so the figures can change: eu\.\nThere is no statement of asia for 2026-10/,
    );
    expect(finance.body).not.toMatch(/gpuledger close|AccessDenied/);
    expect(new Set((await journalIn(us, finance)).map((row) => row.journal.split("-").at(-1)))).toEqual(
      new Set(["ACCRUAL", "REVERSAL"]),
    );
    expect(to(sent, "team:platform").body).toMatch(/AccessDenied.*gpuledger close --month 2026-10 --store s3:\/\/eu/s);
    expect(to(sent, "team:search").body).toContain("covers all deployments but asia");
    expect(await daily(us, [eu, asia], OCT)).toEqual([]);
  });

  test("reads nothing of a member but its summaries, and answers for it from its own store", async () => {
    const [us, eu] = [await deployment("us"), await deployment("eu")];
    const read = [];
    eu.store.before = async (call, key) => void read.push(`${call} ${key.split("/")[0]}`);
    await daily(us, [eu]);
    expect(new Set(read)).toEqual(new Set(["list summaries", "get summaries"]));
    expect(await dollarsBy(us.store, OCT, "deployment,day,workload", { where: ["team=search"] })).toEqual({
      "us 2026-10-01 Deployment/ranker-us": 60,
      "eu 2026-10-01 Deployment/ranker-eu": 60,
    });
    expect((await costs([us.store, eu.store], OCT, "team")).total).toBe("160.00");
  });

  test("keeps the months of a deployment that has left, and waits for it no more", async () => {
    const [us, eu] = [await deployment("us"), await deployment("eu")];
    await eu.close();
    await daily(us, [eu]);
    await us.close();
    const sent = await daily(us, []);
    expect(await costs(us.store, "2026-Q4", "team")).toMatchObject({
      total: "160.00",
      missing: [{ deployment: "us" }, { deployment: "us" }],
    });
    expect(to(sent, "finance").subject).toContain("$160.00 (closed)");
  });

  test("names a month that a deployment left open, and does not wait for it", async () => {
    const [us, eu] = [await deployment("us"), await deployment("eu")];
    await us.close();
    await daily(us, [eu]);
    const { subject, body } = to(await daily(us, []), "finance");
    expect(subject).toContain("$80.00 (closed)");
    expect(body).toContain("There is no statement of eu for 2026-10, so that cost is unknown");
  });

  test("refuses a month that would be counted twice, also after it has gone out, and sends the next", async () => {
    const [us, eu, twin] = [
      await deployment("us"),
      await deployment("eu"),
      await deployment("asia", { account: ACCOUNTS.eu }),
    ];
    await Promise.all([us.close(), eu.close(), twin.close()]);
    await daily(us, [eu]);
    for (const [each, account] of [
      [us, ACCOUNTS.us],
      [twin, ACCOUNTS.eu],
    ]) {
      await deployment(each.name, { store: each.store, account, held: [744], month: NOV });
      await close(each.store, { month: NOV, asOf: LATER });
    }
    const problems = await runHub(
      us.store,
      [twin],
      { asOf: LATER, now: LATER, policy: hubPolicy, inForce: true },
      undefined,
    );
    expect(problems).toEqual([expect.stringContaining("both hold the account 222222222222 in 2026-10")]);
    const sent = await post(us.store);
    expect(new Set(sent.map(({ attributes }) => attributes.month))).toEqual(new Set([NOV]));
    expect(to(sent, "finance").body).toContain("$160.00 (No statement for October to compare with)");
  });

  test("says of which months a budget lacks a deployment", async () => {
    const [us, eu] = [await deployment("us"), await deployment("eu", { held: [744], month: NOV })];
    await deployment("us", { store: us.store, held: [744], month: NOV });
    expect(to(await daily(us, [eu], NOV), "team:search").body).toContain(
      "against a budget covers all deployments but eu in 2026-10.",
    );
  });

  test("does not send again what went out before there was a hub", async () => {
    const alone = { policy: { hub: undefined } };
    const [us, eu] = [await deployment("us", alone), await deployment("eu", alone)];
    await Promise.all([us.close(), eu.close()]);
    const own = to(await post(us.store), "finance");
    expect([own.subject, own.attributes.deployment]).toEqual([
      "[us] GPU statement, October 2026: $80.00 (closed)",
      "us",
    ]);
    expect(own.mail.attachments.map(({ name }) => name)).toContain("gpu-us-2026-10-journal.csv");
    expect(await daily(us, [eu], OCT)).toEqual([]);

    const asia = await deployment("asia");
    await asia.close();
    const finance = to(await daily(us, [eu, asia]), "finance");
    expect(finance.body).toContain("It leaves out us and eu, whose own journal went out");
    expect(new Set((await journalIn(us, finance)).map((row) => row.journal))).toEqual(new Set(["GPU-asia-2026-10"]));
  });

  test("follows the final statement with one of a deployment that joins later", async () => {
    const [us, eu, asia] = [await deployment("us"), await deployment("eu"), await deployment("asia")];
    await Promise.all([us.close(), eu.close()]);
    await daily(us, [eu]);
    expect(await daily(us, [eu, asia], OCT)).toEqual([]);
    await asia.close();
    expect(to(await daily(us, [eu, asia]), "finance").subject).toBe(
      "[asia] GPU statement, October 2026: $80.00 (closed)",
    );
    expect(await daily(us, [eu, asia])).toEqual([]);
  });

  test("that dies at any write sends each statement once with its next run", async () => {
    const [us, eu] = [await deployment("us"), await deployment("eu")];
    await Promise.all([us.close(), eu.close()]);
    for (const stage of ["members/eu/", "members/index", "finance.html", "waiting/", "consolidated/2026-10/index"]) {
      const hub = { store: us.store.copy() };
      let dead = false;
      hub.store.before = async () => (dead ? Promise.reject(new Error("killed")) : undefined);
      hub.store.after = async (call, key) => {
        dead ||= call === "put" && key.includes(stage);
      };
      await expect(daily(hub, [eu])).rejects.toThrow("killed");
      expect(readers(await daily({ store: hub.store.copy() }, [eu])), stage).toEqual([
        "finance",
        "team:platform",
        "team:search",
      ]);
    }
  });

  test("alone judges a budget, across accounts", async () => {
    const running = { held: hours(1), row: { invoice: "" }, asOf: startOf("2026-10-02") };
    const [us, eu] = [await deployment("us", running), await deployment("eu", running)];
    await daily(us, [eu]);
    const alerts = async ({ store }, keys) => {
      const ports = { store: store.copy(), exports: new MemoryStore(), notifier: { send: async () => {} } };
      const { changes } = await watch(ports, {
        asOf: running.asOf,
        policy: parsePolicy(JSON.stringify({ ...POLICY, ...keys })),
      });
      return changes
        .filter(({ alert }) => alert.kind === "budget")
        .map(({ alert }) => `${alert.costText} ${alert.detail}`);
    };
    const tight = { teams: { search: { budget: 50 } } };
    expect(await alerts(us, { deployment: "us" })).toEqual([
      expect.stringMatching(/^\$120 since.*cover all deployments\.$/),
    ]);
    expect(await alerts(eu, { ...tight, deployment: "eu" })).toEqual([]);
    expect(await alerts(eu, { ...tight, hub: undefined })).toEqual([expect.stringContaining("this account only")]);
  });
});

test.each([
  ["the account 111111111111", { account: ACCOUNTS.us }],
  ['the fixed cost "licence"', { policy: { fixedCosts: [{ name: "licence", monthly: 5 }] } }],
])("two stores that both hold %s are refused", async (what, options) => {
  const stores = [await deployment("us", options), await deployment("eu", options)].map(({ store }) => store);
  await expect(costs(stores, OCT, "team")).rejects.toThrow(`s3://us and s3://eu: both hold ${what} in 2026-10`);
});

test("entries that name their deployments add up, and one's alias does not merge two teams of another", async () => {
  const fixedCosts = ["us", "eu"].map((name) => ({ name: "Support", monthly: 5, deployment: name }));
  const us = await deployment("us", { policy: { fixedCosts, teams: { search: {}, research: {} } } });
  const eu = await deployment("eu", { policy: { fixedCosts, teams: { research: { aliases: ["search"] } } } });
  expect(await dollarsBy([us.store, eu.store], OCT, "team")).toEqual({ search: 65, research: 65, platform: 40 });
});

test("a hub's store in the first format of summaries opens whole, and its statement does not go again", async () => {
  const store = new MemoryStore();
  const fixture = new FolderStore("test/fixtures/hub-store");
  for (const { key } of await fixture.list("")) await store.put(key, (await fixture.get(key)).body);
  expect(await dollarsBy(store, OCT, "deployment,day,workload", { where: ["team=search"] })).toEqual({
    "us 2026-10-01 Deployment/ranker-us": 60,
    "eu 2026-10-01 Deployment/ranker-eu": 60,
  });
  expect(await daily({ store }, [])).toEqual([]);
});
