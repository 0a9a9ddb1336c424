import { readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { describe, expect, test } from "vitest";
import { parsePolicy } from "../../../lib/domain/policy/parse.js";
import { freeze } from "../../../lib/pipeline/close/freeze.js";
import { writeDocuments, writePages } from "../../../lib/pipeline/publish/pages.js";
import { keysOf, storedDocuments } from "../../../lib/store/documents.js";
import { teamSlug } from "../../../lib/store/layout.js";
import { CHARGEBACK, documentsOf, published, twoTeams } from "../../render/months.js";
import { cli, Fleet, LATER } from "../../support/fleet.js";
import { inMemory, intercepted, NOV, OCT, reconciled, reprice, stored, twoNodes } from "../../support/two-nodes.js";

const keysUnder = async (store, prefix) => (await store.list(prefix)).map(({ key }) => key);

describe("names stay text", () => {
  const MARKUP = '<img src=x onerror="alert(1)">';

  test("in pages, mail, spreadsheets and keys", async () => {
    const fleet = twoTeams(CHARGEBACK, { bravo: "../../=up" });
    fleet.pod(MARKUP, "a", {
      pod: "=1+1",
      util: 5,
      workload: "</style><script>",
      labels: { team: MARKUP, project: "@x" },
    });
    const { index, store, run, raw, rows, page } = await published(fleet, { all: true });
    const keys = keysOf(index);
    const pages = await Promise.all(keys.filter((key) => key.endsWith(".html")).map(raw));
    for (const html of [...pages, (await mailBodies(store, run))({ kind: "finance" })]) {
      expect(html).not.toMatch(/<img|<script/);
    }
    expect(await page(index.finance)).toContain(MARKUP);
    const cells = (await rows(...keys.filter((key) => key.endsWith(".csv")))).flatMap(Object.values);
    expect(cells.filter((cell) => /^[=+\-@]/.test(cell) && Number.isNaN(Number(cell)))).toEqual([]);
    expect(cells).toEqual(expect.arrayContaining(["'=1+1", "-190.0000000000"]));
    for (const key of keys) expect(key).toMatch(/^showback\/2026-10\/(teams\/[\w-]+\/)?\w+\.\w+$/);
  });

  test("a folder holds a plain name as it is, and no two names share one", () => {
    expect(teamSlug("search-2")).toBe("search-2");
    const slugs = ["a b", "a.b", "a_b", "a-b", "検索", "推薦", "con", "..", "x".repeat(300)].map(teamSlug);
    expect(new Set(slugs).size).toBe(9);
    expect(slugs).not.toContain("con");
    for (const slug of slugs) expect(slug).toMatch(/^[a-z0-9_-]{1,60}$/);
  });

  test("a PDF draws Cyrillic and Greek, and spells out what its font lacks", async () => {
    const fleet = twoTeams({}, { bravo: "検索" }).pod("поиск-δ", "a");
    const { pdf, raw, index, team } = await published(fleet, { all: true });
    const text = (await pdf(index.finance)).join(" ");
    for (const words of ["поиск-δ $10.00", "[U+691C][U+7D22] $200.00", "Unicode code points"]) {
      expect(text).toContain(words);
    }
    expect(await raw(team("検索").csv[0])).toMatch(/^\ufeffhour,.*,検索,/s);
  });

  test("a PDF loses no row to names of the greatest length", async () => {
    const fleet = new Fleet().node("a", { cost: 80 });
    for (const cards of [1, 2, 4])
      fleet.pod("alpha", "a", { pod: `p${cards}`, cards, workload: `${"検".repeat(1000)}${cards}` });
    const { pdf, team } = await published(fleet, { all: true });
    const text = (await pdf(team("alpha"))).join("").replaceAll(" ", "");
    for (const amount of ["$10.00", "$20.00", "$40.00"]) expect(text).toContain(amount);
    expect(text.match(/691C/g).length).toBeGreaterThan(2900);
  });
});

describe("writing a month's documents", () => {
  test("gives the same bytes each time, also when two write at once", async () => {
    const { store, run, index, bytes } = await published(twoTeams(CHARGEBACK), { all: true });
    const contents = () => Promise.all(keysOf(index).map(async (key) => (await bytes(key)).toString("base64")));
    const first = await contents();
    await store.delete(await keysUnder(store, "showback/"));
    const [again] = await Promise.all([writeDocuments(store, run), writeDocuments(store, run), writePages(store, run)]);
    expect(again).toEqual(index);
    expect(await contents()).toEqual(first);
  });

  test("removes what an earlier run wrote, and leaves what a person saved", async () => {
    const fleet = twoTeams();
    const { store } = await published(fleet, { all: true });
    await store.put("showback/2026-10/rules-signed.pdf", "signed");
    const index = await writePages(store, await twoTeams({}, { bravo: "charlie" }).write(fleet.root).run());
    const others = ["showback/2026-10/index.json", "showback/2026-10/rules-signed.pdf"];
    expect(await keysUnder(store, "showback/")).toEqual([...keysOf(index), ...others].sort());
    expect(keysOf(index).filter((key) => /bravo|\.pdf/.test(key))).toEqual([]);
  });

  test("keeps the PDFs of the same run, and notices when one is gone", async () => {
    const { store, run, index } = await published(twoTeams(), { all: true });
    expect(await writePages(store, run)).toEqual(index);
    expect(await storedDocuments(store, run)).toEqual(index);
    await store.delete([index.finance.pdf]);
    expect(await storedDocuments(store, run)).toBeUndefined();
  });

  test("a provisional writer that is overtaken by the close leaves only the closed documents", async () => {
    const fleet = twoTeams();
    const run = await fleet.write().run();
    const { store } = fleet;
    let closing;
    store.put = async (...args) => {
      closing ??= freeze(fleet.store, { month: "2026-10", asOf: LATER }).then((closed) =>
        writePages(fleet.store, closed.run),
      );
      await closing;
      return fleet.store.put(...args);
    };
    const { index, page } = documentsOf(store, await writePages(store, run));
    expect(index.finance.page).toBe("statements/2026-10/finance.html");
    expect(await page(index.finance)).toContain("Closed on");
    expect(await keysUnder(store, "showback/")).toEqual([]);
  });
});

describe("the command line", () => {
  test("reconcile names the page that it wrote, and report adds the PDFs", () => {
    const fleet = twoTeams().write();
    const store = join(fleet.root, "store");
    expect(cli("reconcile", ...fleet.flags()).stdout).toContain(join(store, "showback/2026-10/finance.html"));
    const index = JSON.parse(cli("report", "--month", "2026-10", "--store", store, "--json").stdout);
    expect(readFileSync(join(store, index.finance.pdf), "latin1")).toMatch(/^%PDF-/);

    const missing = cli("report", "--month", "2026-11", "--store", store);
    expect(missing.status).toBe(2);
    expect(missing.stderr).toContain("no ledger for 2026-11. It holds 2026-10.");
  });
});

describe("a month's pages, whose advice reads the month before,", () => {
  async function twoMonths() {
    const fleet = inMemory(twoNodes().node("one", { cost: 20, hours: [700] }));
    for (const month of [OCT, NOV]) await reconciled(fleet, month);
    const { summary } = (await stored(fleet, OCT)).days.find(({ day }) => day === "2026-10-30");
    return { fleet, november: await stored(fleet, NOV), file: summary.key };
  }

  test("are written although that month is superseded and cleaned up meanwhile", async () => {
    const { fleet, november, file } = await twoMonths();
    const store = intercepted(fleet.store, async (call, key) => {
      if (call !== "get" || key !== file) return;
      for (const cost of [21, 22]) await reconciled(reprice(fleet, cost), OCT);
    });
    const index = await writePages(store, november);
    expect([fleet.store.objects.has(file), fleet.store.objects.has(index.finance.page)]).toEqual([false, true]);
  });

  test("name a file of that month which is really lost", async () => {
    const { fleet, november, file } = await twoMonths();
    await fleet.store.delete([file]);
    await expect(writePages(fleet.store, november)).rejects.toThrow(`${file} is missing`);
  });
});

test("the manual's policy is valid", () => {
  const manual = readFileSync(resolve(import.meta.dirname, "../../../docs/statements.md"), "utf8");
  const { statements } = parsePolicy(/```yaml\n(.*?)```/s.exec(manual)[1]);
  expect(statements.journal.expenseByUnit).toEqual({ Research: "7100" });
});
