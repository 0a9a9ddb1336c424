import { randomBytes } from "node:crypto";
import { gunzipSync } from "node:zlib";
import PostalMime from "postal-mime";
import { describe, expect, test } from "vitest";
import { composeMail } from "../../../lib/adapters/mime.js";
import { parsePolicy } from "../../../lib/domain/policy/parse.js";
import { close } from "../../../lib/pipeline/close/close.js";
import { queueStatements } from "../../../lib/pipeline/close/queue-statements.js";
import { verify } from "../../../lib/pipeline/inspect/verify.js";
import { attachmentChooser, MAX_ATTACHED_BYTES } from "../../../lib/pipeline/mail/attachments.js";
import { SIZES } from "../../../lib/pipeline/publish/sizes.js";
import { receiptKey } from "../../../lib/store/layout.js";
import { Fleet, LATER } from "../../support/fleet.js";
import { skipPdfLayout } from "../../support/pdfs.js";
import { useLimits } from "../../support/small-tasks.js";
import { OCT, stored } from "../../support/two-nodes.js";
import { wholeRun } from "../../support/whole-run.js";
import { openOctober, post, to } from "../statements.js";

test("ledger lines too large for a mail go compressed, or else by their address", async () => {
  skipPdfLayout();
  const fleet = await openOctober();
  const { store } = fleet;
  await close(store, { month: OCT, asOf: LATER });
  await post(store);
  const lines = (team) => `statements/2026-10/teams/${team}/lines.csv`;
  const repetitive = "a line\n".repeat(MAX_ATTACHED_BYTES / 4);
  await store.put(lines("search"), repetitive);
  await store.put(lines("ads"), randomBytes(MAX_ATTACHED_BYTES));
  // The receipt's hashes are of the files that these two stand in for.
  await store.delete([receiptKey(OCT)]);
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

describe("the compressed copy of a team's large lines", () => {
  const FOLDER = "statements/2026-10/teams/search/";

  async function closed(mailedBytes, pod = "trainer") {
    skipPdfLayout();
    useLimits(SIZES, { mailedBytes });
    const { store } = await wholeRun(new Fleet().node("n", { cost: 80 }).pod("search", "n", { cards: 4, pod }));
    const { documents } = await close(store, { month: OCT, asOf: LATER });
    return { store, documents, set: documents.teams.find(({ team }) => team === "search") };
  }

  test.each(["trainer", "entraîneur"])(
    "holds the CSV's bytes, with any byte-order mark, for the pod %s",
    async (pod) => {
      const { store, set } = await closed(1, pod);
      expect(set).toMatchObject({ csv: [`${FOLDER}lines.csv`], packedCsv: `${FOLDER}lines.csv.gz` });
      const plain = Buffer.from(store.objects.get(set.csv[0]));
      expect(String(plain)).toContain(pod);
      expect(gunzipSync(store.objects.get(set.packedCsv))).toEqual(plain);
      expect(store.objects.has("statements/2026-10/ledger.csv.gz")).toBe(false);
    },
  );

  test("is mailed in place of a CSV that does not fit, which is then not read", async () => {
    const { store, documents, set } = await closed(1);
    const choose = async () => {
      const chooser = await attachmentChooser(store, { ...documents, folder: FOLDER, stem: "gpu" }, "platform");
      return (await chooser({ kind: "team", team: "search" })).attachments[1];
    };
    expect(await choose()).toMatchObject({ key: set.csv[0], name: "gpu-search-lines.csv" });
    await store.put(set.csv[0], randomBytes(MAX_ATTACHED_BYTES));
    const read = [];
    store.before = async (call, key) => void (call === "get" && read.push(key));
    expect(await choose()).toMatchObject({ key: set.packedCsv, name: "gpu-search-lines.csv.gz" });
    expect(read).toEqual([]);
  });

  test("is checked like any document, and written again if it is lost", async () => {
    const { store, set } = await closed(1);
    const bytes = store.objects.get(set.packedCsv);
    await store.put(set.packedCsv, "changed");
    expect(JSON.stringify((await verify(store, OCT)).problems)).toContain(set.packedCsv);
    await store.delete([set.packedCsv]);
    await close(store, { month: OCT, asOf: LATER });
    expect(store.objects.get(set.packedCsv)).toEqual(bytes);
    expect((await verify(store, OCT)).problems).toEqual([]);
  });

  test("is not added to a table that was published without one", async () => {
    const { store } = await closed(Number.POSITIVE_INFINITY);
    SIZES.mailedBytes = 1;
    await store.delete(["statements/2026-10/ledger.csv", `${FOLDER}statement.pdf`]);
    await close(store, { month: OCT, asOf: LATER });
    expect([...store.objects.keys()].filter((key) => key.endsWith(".csv.gz"))).toEqual([]);
  });
});
