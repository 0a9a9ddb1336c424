import { describe, expect, test } from "vitest";
import { freeze } from "../../../lib/pipeline/close/freeze.js";
import { writeDocuments, writePages } from "../../../lib/pipeline/publish/pages.js";
import { keysOf, storedDocuments } from "../../../lib/store/documents.js";
import { keysUnder } from "../../../lib/store/object-store.js";
import { CHARGEBACK, documentsOf, published, twoTeams } from "../../render/months.js";
import { LATER } from "../../support/fleet.js";
import { inMemory } from "../../support/memory-fleet.js";
import { skipPdfLayout } from "../../support/pdfs.js";
import { intercepted, NOV, OCT, reconciled, reprice, stored, twoNodes } from "../../support/two-nodes.js";
import { wholeRun } from "../../support/whole-run.js";

describe("names stay text", () => {
  const MARKUP = '<img src=x onerror="alert(1)">';

  test("in pages, mail, spreadsheets and keys", async () => {
    skipPdfLayout();
    const fleet = twoTeams(CHARGEBACK, { bravo: "../../=up" });
    fleet.pod(MARKUP, "a", {
      pod: "=1+1",
      util: 5,
      workload: "</style><script>",
      labels: { team: MARKUP, project: "@x" },
    });
    const { index, mailTo, raw, rows, page } = await published(fleet, { all: true });
    const keys = keysOf(index);
    const pages = await Promise.all(keys.filter((key) => key.endsWith(".html")).map(raw));
    for (const html of [...pages, (await mailTo({ kind: "finance" })).html]) {
      expect(html).not.toMatch(/<img|<script/);
    }
    expect(await page(index.finance)).toContain(MARKUP);
    const cells = (await rows(...keys.filter((key) => key.endsWith(".csv")))).flatMap(Object.values);
    expect(cells.filter((cell) => /^[=+\-@]/.test(cell) && Number.isNaN(Number(cell)))).toEqual([]);
    expect(cells).toEqual(expect.arrayContaining(["'=1+1", "-190.0000000000"]));
    for (const key of keys) expect(key).toMatch(/^showback\/2026-10\/(teams\/[\w-]+\/)?\w+\.\w+$/);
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
    skipPdfLayout();
    const { store } = await published(twoTeams(), { all: true });
    await store.put("showback/2026-10/rules-signed.pdf", "signed");
    const index = await writePages(store, (await wholeRun(twoTeams({}, { bravo: "charlie" }), { store })).run);
    const others = ["showback/2026-10/index.json", "showback/2026-10/rules-signed.pdf"];
    expect(await keysUnder(store, "showback/")).toEqual([...keysOf(index), ...others].sort());
    expect(keysOf(index).filter((key) => /bravo|\.pdf/.test(key))).toEqual([]);
  });

  test("keeps the PDFs of the same run, and notices when one is gone", async () => {
    skipPdfLayout();
    const { store, run, index } = await published(twoTeams(), { all: true });
    expect(await writePages(store, run)).toEqual(index);
    expect(await storedDocuments(store, run)).toEqual(index);
    await store.delete([index.finance.pdf]);
    expect(await storedDocuments(store, run)).toBeUndefined();
  });

  test("a provisional writer that is overtaken by the close leaves only the closed documents", async () => {
    const fleet = inMemory(twoTeams());
    const { run } = await wholeRun(fleet, { store: fleet.store });
    let closing;
    const store = intercepted(fleet.store, async (call) => {
      if (call !== "put") return;
      closing ??= freeze(fleet.store, { month: "2026-10", asOf: LATER }).then((closed) =>
        writePages(fleet.store, closed.run),
      );
      await closing;
    });
    const { index, page } = documentsOf(store, await writePages(store, run));
    expect(index.finance.page).toBe("statements/2026-10/finance.html");
    expect(await page(index.finance)).toContain("Closed on");
    expect(await keysUnder(store, "showback/")).toEqual([]);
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
