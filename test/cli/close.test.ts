import { cpSync, existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import PostalMime from "postal-mime";
import { beforeEach, expect, test } from "vitest";
import { command } from "../support/command.js";
import { put } from "../support/fleet.js";
import { skipPdfLayout } from "../support/pdfs.js";
import { ADDRESSED, OCT, twoNodes } from "../support/two-nodes.js";
import { wholeRun } from "../support/whole-run.js";

beforeEach(skipPdfLayout);

async function onDisk(policy = ADDRESSED, change = (_) => {}) {
  const fleet = twoNodes(policy);
  change(fleet);
  await wholeRun(fleet, { store: fleet.store });
  const store = fleet.store.locate("");
  const outbox = join(store, "outbox");
  return {
    fleet,
    store,
    run: (name, ...flags) => command(name, "--month", OCT, "--store", store, "--as-of", "2026-11-05", ...flags),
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
  const closed = await run("close");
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

  expect((await run("close")).stdout).toContain("was already closed, at 2026-11-05T00:00:00Z");
  expect(await collect()).toEqual({});

  const moved = put(join(fleet.root, "new.yaml"), "teams: { search: { email: found@example.com } }");
  expect(JSON.parse((await run("send", "--team", "Search", "--policy", moved, "--json")).stdout)).toMatchObject({
    status: "closed",
    messages: [{ audience: { team: "search" }, address: "found@example.com", state: "sent" }],
  });
  expect(await collect()).toMatchObject({ found: { subject: search.subject, html: search.html } });
  expect(await run("send", "--team", "ads", "--policy", moved)).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("teams.ads.email"),
  });
  await run("send");
  expect(Object.keys(await collect())).toHaveLength(4);
});

test("a blocked close says what blocks it, also as JSON, and a forced one says why it was", async () => {
  const { store, run, collect } = await onDisk(ADDRESSED, (fleet) =>
    Object.assign(fleet.rows[0], { bill_invoice_id: "" }),
  );
  const refused = await run("close", "--json");
  expect(refused).toMatchObject({ status: 1, stderr: expect.stringMatching(/bill-not-final.*--force "REASON"/s) });
  expect(JSON.parse(refused.stdout).obstacles).toMatchObject([{ code: "bill-not-final", canBeForced: true }]);
  for (const reason of [" ", "--json"]) expect((await run("close", "--force", reason)).status).toBe(2);
  expect(existsSync(join(store, "statements"))).toBe(false);

  await run("send", "--finance");
  expect((await collect()).finance.text).toContain("not closed yet:\n- AWS has not issued this month's invoice");
  expect(JSON.parse((await run("close", "--force", "Audit on Monday", "--json")).stdout).closed.forcedBecause).toBe(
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
  expect((await command("close", "--month", OCT, "--store", copy, "--as-of", "2026-11-05")).stdout).toContain(
    join(copy, "outbox"),
  );
  expect((await command("verify", "--month", OCT, "--store", copy)).status).toBe(0);
});
