import { describe, expect, test } from "vitest";
import { close } from "../../../lib/pipeline/close/close.js";
import { queueStatements } from "../../../lib/pipeline/close/queue-statements.js";
import { verify } from "../../../lib/pipeline/inspect/verify.js";
import { writeDocuments, writePages } from "../../../lib/pipeline/publish/pages.js";
import { manifestKey } from "../../../lib/store/layout.js";
import { reconciledMonths } from "../../../lib/store/months.js";
import { filesOf } from "../../../lib/store/runs.js";
import { Fleet, LATER } from "../../support/fleet.js";
import { inMemory } from "../../support/memory-fleet.js";
import { skipPdfLayout } from "../../support/pdfs.js";
import { ADDRESSED, adjustments, NOV, OCT, reconciled, reprice, stored, twoNodes } from "../../support/two-nodes.js";

const request = { month: OCT, asOf: LATER };
const total = async (fleet) => (await verify(fleet.store, OCT)).total / 10n ** 10n;
const under = ({ objects }, prefix) => new Map([...objects].filter(([key]) => key.startsWith(prefix)));

async function closedOctober() {
  skipPdfLayout();
  const fleet = inMemory(twoNodes(ADDRESSED));
  await reconciled(fleet, OCT);
  const openManifest = fleet.store.objects.get(manifestKey(OCT));
  await close(fleet.store, request);
  return { fleet, store: fleet.store, openManifest };
}

describe("a month with a receipt", () => {
  test.each([
    ["lost", (store) => store.objects.delete(manifestKey(OCT)), "missing-file"],
    ["put back to before the close", (store, open) => store.objects.set(manifestKey(OCT), open), "manifest"],
  ])("stays closed when its manifest is %s", async (_, damage, code) => {
    const { fleet, store, openManifest } = await closedOctober();
    const manifest = store.objects.get(manifestKey(OCT));
    damage(store, openManifest);
    expect(await reconciledMonths(store)).toEqual([OCT]);
    expect(await verify(store, OCT)).toMatchObject({ status: "closed", problems: [{ code }] });

    const copy = store.copy();
    expect((await close(copy, request)).wasOpen).toBe(false);
    expect(copy.objects.get(manifestKey(OCT))).toEqual(manifest);

    await reconciled(reprice(fleet, 10), OCT);
    expect(store.objects.get(manifestKey(OCT))).toEqual(manifest);
    expect(await total(fleet)).toBe(400n);
    expect(adjustments(await reconciled(fleet, NOV))).toEqual({ search: -75, platform: -25 });
  });

  test("is not reconciled afresh when its runs are lost too", async () => {
    const { fleet, store } = await closedOctober();
    await store.delete([manifestKey(OCT), ...under(store, "runs/").keys()]);
    await expect(reconciled(fleet, OCT)).rejects.toThrow(
      /closes\/2026-10\.json shows that 2026-10 was closed\. Restore/,
    );
  });
});

describe("a closed month's documents", () => {
  test.each([writeDocuments, writePages])("stay as they are under %o, which adds a missing one", async (write) => {
    const { fleet, store } = await closedOctober();
    const before = under(store, "statements/");
    // Advice draws on the month before, so the pages would now come out differently.
    fleet.node("one", { cost: 20, hours: [-1] });
    await reconciled(fleet, "2026-09");
    store.objects.set("statements/2026-10/platform.html", Buffer.from("as published"));
    store.objects.delete("statements/2026-10/charges.csv");
    await write(store, await stored(fleet, OCT));
    expect(under(store, "statements/")).toEqual(
      before.set("statements/2026-10/platform.html", Buffer.from("as published")),
    );
  });

  test("are not mailed once they have been edited", async () => {
    const { fleet, store } = await closedOctober();
    await store.delete([...under(store, "deliveries/").keys()]);
    store.objects.set("statements/2026-10/charges.csv", Buffer.from("team,total\nads,1.00\n"));
    const run = await stored(fleet, OCT);
    const sending = queueStatements(store, run, { asOf: LATER, now: LATER, policy: run.policy, inForce: false });
    await expect(sending).rejects.toThrow("statements/2026-10/charges.csv has changed since it was written");
    expect(under(store, "deliveries/").size).toBe(0);
  });
});

test("a reconcile works out again any damaged file of an open month", async () => {
  const sound = inMemory(twoNodes());
  await reconciled(sound, OCT);
  for (const { key } of filesOf(await stored(sound, OCT))) {
    const fleet = inMemory(twoNodes(), sound.store.copy());
    fleet.store.objects.set(key, fleet.store.objects.get(key).subarray(0, 20));
    await reconciled(fleet, OCT);
    expect(await verify(fleet.store, OCT), key).toMatchObject({ ok: true });
  }
});

test.each([
  ["a line break", "ads\n(EMEA)", "ads\ufffd(emea)"],
  ["a control character", "ads\u001b[2J", "ads\ufffd[2j"],
  ["half a surrogate pair", "ads\ud83d", "ads\ufffd"],
])("%s in a label is made printable, and the month closes", async (_, label, team) => {
  skipPdfLayout();
  const names = {
    labels: { team: label, project: label },
    workload: `Job/${label}`,
    namespace_labels: { environment: label },
  };
  const fleet = inMemory(new Fleet())
    .node("n", { cost: 80, pool: label })
    .pod("ads", "n", { cards: 8, ...names });
  await reconciled(fleet, OCT);
  const { run, documents } = await close(fleet.store, request);
  expect(run.statement.teams.map(({ name }) => name)).toEqual([team]);
  expect(String(fleet.store.objects.get(documents.teams[0].csv[0]))).toContain(team);
  expect((await verify(fleet.store, OCT)).problems).toEqual([]);
});
