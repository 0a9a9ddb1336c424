import { randomBytes } from "node:crypto";
import { cpSync, existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import PostalMime from "postal-mime";
import { describe, expect, test } from "vitest";
import { composeMail } from "../../../lib/adapters/mime.js";
import { parsePolicy } from "../../../lib/domain/policy/parse.js";
import { close } from "../../../lib/pipeline/close/close.js";
import { finishCloses } from "../../../lib/pipeline/close/conclude.js";
import { queueStatements } from "../../../lib/pipeline/close/queue-statements.js";
import { verify } from "../../../lib/pipeline/inspect/verify.js";
import { MAX_ATTACHED_BYTES } from "../../../lib/pipeline/mail/attachments.js";
import { sendWaiting } from "../../../lib/pipeline/mail/deliver.js";
import { audienceKey, Unreachable } from "../../../lib/pipeline/mail/notifier.js";
import { cli, LATER, put } from "../../support/fleet.js";
import { MemoryStore } from "../../support/memory-store.js";
import { ADDRESSED, frozen, inMemory, NOV, OCT, reconciled, stored, twoNodes } from "../../support/two-nodes.js";

const request = { month: OCT, asOf: LATER };
const EVERYONE = ["finance", "team:ads", "team:platform", "team:search"];

async function openOctober(policy = ADDRESSED) {
  const fleet = inMemory(twoNodes(policy));
  await reconciled(fleet, OCT);
  return fleet;
}

/** Sends what waits, and returns it. */
async function post(store) {
  const notifier = { idempotent: true, send: async () => {} };
  return (await sendWaiting({ store, notifier }, "statements", LATER)).sent;
}

const readers = (messages) => messages.map(({ audience }) => audienceKey(audience)).sort();
const to = (messages, reader) => messages.find(({ audience }) => audienceKey(audience) === reader);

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
      expect(String(next.objects.get("closes/2026-10.json"))).toBe(String(whole.objects.get("closes/2026-10.json")));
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

describe("an open month's statements", () => {
  const queue = async (fleet, more = {}) => {
    const policy = parsePolicy(fleet.policyText);
    await queueStatements(fleet.store, await stored(fleet, OCT), {
      asOf: LATER,
      now: LATER,
      policy,
      inForce: true,
      ...more,
    });
  };

  test("tell finance why, and tell no team what concerns another", async () => {
    const fleet = await openOctober({
      mode: "chargeback",
      finance: ADDRESSED.finance,
      teams: { search: ADDRESSED.teams.search, platform: {} },
    });
    await queue(fleet, { failures: ["Athena said <no> to $& and $1."] });
    const sent = await post(fleet.store);
    const { body, mail } = to(sent, "finance");
    expect(body).toMatch(
      /Why the month is not closed yet:\n- Athena said <no> to \$& and \$1\.\n- .*ads.*\n- The policy leaves the close to a person\./,
    );
    expect(mail.html).toContain("Athena said &lt;no> to $&amp; and $1.");
    expect(JSON.stringify(to(sent, "team:search"))).not.toMatch(/\bads\b|Athena/);
  });

  test("go once, and the final ones after them", async () => {
    const fleet = await openOctober();
    const statuses = async () => (await post(fleet.store)).map(({ attributes }) => attributes.status);
    await queue(fleet);
    expect(await statuses()).toEqual(Array(4).fill("provisional"));
    await queue(fleet);
    expect(await statuses()).toEqual([]);
    await close(fleet.store, request);
    expect(await statuses()).toEqual(Array(4).fill("closed"));
  });

  test("that still wait are not doubled by asking again, and give way to the final ones", async () => {
    const fleet = await openOctober();
    const notifier = { send: () => Promise.reject(new Unreachable("nobody")) };
    await queue(fleet);
    await queue(fleet, { occasion: "again" });
    expect((await sendWaiting({ store: fleet.store, notifier }, "statements", LATER)).unreachable).toHaveLength(4);
    await close(fleet.store, request);
    expect((await post(fleet.store)).map(({ attributes }) => attributes.status)).toEqual(Array(4).fill("closed"));
  });
});

test("ledger lines too large for a mail go compressed, or else by their address", async () => {
  const fleet = await openOctober();
  const { store } = fleet;
  await close(store, request);
  await post(store);
  const lines = (team) => `statements/2026-10/teams/${team}/lines.csv`;
  const repetitive = "a line\n".repeat(MAX_ATTACHED_BYTES / 4);
  await store.put(lines("search"), repetitive);
  await store.put(lines("ads"), randomBytes(MAX_ATTACHED_BYTES));
  const policy = parsePolicy(fleet.policyText);
  await queueStatements(store, await stored(fleet, OCT), {
    asOf: LATER,
    now: LATER,
    policy,
    inForce: true,
    occasion: "again",
  });
  const sent = await post(store);
  const envelope = { from: "a@example.com", to: "b@example.com", topic: "statements", date: LATER };
  const [search, ads] = await Promise.all(
    ["team:search", "team:ads"].map(async (reader) =>
      PostalMime.parse(await composeMail(store, to(sent, reader), envelope)),
    ),
  );
  expect(search.attachments[1].filename).toBe("gpu-2026-10-search-lines.csv.gz");
  expect(String(gunzipSync(search.attachments[1].content)) === repetitive).toBe(true);
  expect(ads.attachments.map(({ filename }) => filename)).toEqual(["gpu-2026-10-ads-statement.pdf"]);
  expect(ads.html).toContain(`Too large to attach: ${lines("ads")}`);
});

describe("the commands", () => {
  async function onDisk(policy = ADDRESSED, change = (_) => {}) {
    const fleet = twoNodes(policy);
    change(fleet);
    await reconciled(fleet, OCT);
    const store = fleet.store.locate("");
    const outbox = join(store, "outbox");
    return {
      fleet,
      store,
      run: (command, ...flags) => cli(command, "--month", OCT, "--store", store, "--as-of", "2026-11-05", ...flags),
      /** Takes the mail out of the outbox, by recipient. */
      async collect() {
        const files = existsSync(outbox) ? readdirSync(outbox) : [];
        const mails = await Promise.all(files.map((file) => PostalMime.parse(readFileSync(join(outbox, file)))));
        rmSync(outbox, { recursive: true, force: true });
        return Object.fromEntries(mails.map((mail) => [mail.to[0].address.split("@")[0], mail]));
      },
    };
  }

  test("close mails each reader its own statement, once; send mails it again", async () => {
    const { fleet, store, run, collect } = await onDisk({ ...ADDRESSED, mode: "chargeback" });
    const closed = run("close");
    expect(closed.stdout).toContain(join(store, "statements/2026-10/finance.html"));
    const { finance, search, platform, ...others } = await collect();
    const names = ({ attachments }) => attachments.map(({ filename }) => filename.replace("gpu-2026-10-", ""));
    expect(Object.keys(others)).toEqual(["ads"]);
    expect(finance.subject).toBe("GPU statement, October 2026: $400.00 (closed)");
    expect(names(finance)).toEqual(["finance.pdf", "charges.csv", "journal.csv"]);
    expect(names(platform)).toEqual(["platform-statement.pdf", "platform.pdf", "idle.csv", "platform-lines.csv"]);
    expect(names(search)).toEqual(["search-statement.pdf", "search-lines.csv"]);
    const pdf = readFileSync(join(store, "statements/2026-10/teams/search/statement.pdf"));
    expect(pdf.equals(Buffer.from(search.attachments[0].content))).toBe(true);
    expect(search.html).toContain("$150.00");
    expect(search.html + search.text + Buffer.from(search.attachments[1].content)).not.toMatch(/\bads\b|\$400/);

    expect(run("close").stdout).toContain("was already closed, at 2026-11-05T00:00:00Z");
    expect(await collect()).toEqual({});

    const moved = put(join(fleet.root, "new.yaml"), "teams: { search: { email: found@example.com } }");
    expect(JSON.parse(run("send", "--team", "Search", "--policy", moved, "--json").stdout)).toMatchObject({
      status: "closed",
      messages: [{ audience: { team: "search" }, address: "found@example.com", state: "sent" }],
    });
    expect(await collect()).toMatchObject({ found: { subject: search.subject, html: search.html } });
    expect(run("send", "--team", "ads", "--policy", moved)).toMatchObject({
      status: 2,
      stderr: expect.stringContaining("teams.ads.email"),
    });
    run("send");
    expect(Object.keys(await collect())).toHaveLength(4);
  });

  test("a blocked close says what blocks it, also as JSON, and a forced one says why it was", async () => {
    const { store, run, collect } = await onDisk(ADDRESSED, (fleet) =>
      Object.assign(fleet.rows[0], { bill_invoice_id: "" }),
    );
    const refused = run("close", "--json");
    expect(refused).toMatchObject({ status: 1, stderr: expect.stringMatching(/bill-not-final.*--force "REASON"/s) });
    expect(JSON.parse(refused.stdout).obstacles).toMatchObject([{ code: "bill-not-final", canBeForced: true }]);
    for (const reason of [" ", "--json"]) expect(run("close", "--force", reason).status).toBe(2);
    expect(existsSync(join(store, "statements"))).toBe(false);

    run("send", "--finance");
    expect((await collect()).finance.text).toContain("not closed yet:\n- AWS has not issued this month's invoice");
    expect(JSON.parse(run("close", "--force", "Audit on Monday", "--json").stdout).closed.forcedBecause).toBe(
      "Audit on Monday",
    );
    const { finance } = await collect();
    for (const body of [finance.text, finance.html]) expect(body).toContain("Audit on Monday");
  });

  test("a copy of a deployed bucket in a folder mails into its outbox", async () => {
    const { fleet, store } = await onDisk();
    const copy = join(fleet.root, "copy");
    cpSync(store, copy, { recursive: true });
    writeFileSync(join(copy, "deployment.json"), "{}");
    expect(cli("close", "--month", OCT, "--store", copy, "--as-of", "2026-11-05").stdout).toContain(
      join(copy, "outbox"),
    );
    expect(cli("verify", "--month", OCT, "--store", copy).status).toBe(0);
  });
});
