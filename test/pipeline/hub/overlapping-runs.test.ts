import { beforeEach, expect, test } from "vitest";
import { openSummaries } from "../../../lib/pipeline/costs/read.js";
import { queueConsolidated, queueIfClosed } from "../../../lib/pipeline/hub/consolidate.js";
import { gather } from "../../../lib/pipeline/hub/gather.js";
import { skipPdfLayout } from "../../support/pdfs.js";
import { OCT } from "../../support/two-nodes.js";
import { hubBeforeItsMembers } from "../faults/deployments.js";
import { expectOctoberSent } from "../faults/hub.js";
import { idsSent } from "../faults/mail.js";

beforeEach(skipPdfLayout);

/** The next run waits at its first write of such a key, until `work` is done. */
function holdAt(hub, part, work) {
  hub.fate = async (call, key) => {
    if (call !== "put" || !key.includes(part)) return "ok";
    hub.fate = async () => "ok";
    await work();
    return "ok";
  };
}

const subjectsOfFinance = ({ sent }) =>
  sent.filter(({ id }) => id.endsWith("/finance")).map(({ message }) => message.subject);

const ASIA_FOLLOWS = [
  "GPU statement, October 2026: $360.00 (closed)",
  "[asia] GPU statement, October 2026: $480.00 (closed)",
];

test("a deployment that closes after the mail has gone, but before its index is written, follows by itself", async () => {
  const { hub, members, closes } = await hubBeforeItsMembers();
  closes[0]();
  hub.fate = async (call, key) => (call === "put" && key === `consolidated/${OCT}/index.json` ? "error" : "ok");
  await hub.publish();
  await hub.calm();
  closes[1]();
  await hub.publish();
  expect(subjectsOfFinance(hub).sort()).toEqual(ASIA_FOLLOWS);
  await expectOctoberSent([hub, ...members]);
});

test("a slow run replaces no document of a final statement that another has sent", async () => {
  const { hub, members, closes } = await hubBeforeItsMembers();
  closes[0]();
  holdAt(hub, "journal.csv", () => {
    closes[1]();
    return hub.publish();
  });
  await hub.publish();
  expect(subjectsOfFinance(hub).sort()).toEqual(ASIA_FOLLOWS);
  await expectOctoberSent([hub, ...members]);
});

test("of two runs that know of different closes, the first to begin the final statement says what it adds up", async () => {
  const { hub, members, closes } = await hubBeforeItsMembers();
  closes[0]();
  await gather(
    hub.store,
    members.map(({ name, store }) => ({ name, open: async () => store })),
  );
  const [withoutAsia, request] = [await openSummaries([hub.store]), { ...hub.request(), inForce: true }];
  closes[1]();
  holdAt(hub, "contents.json", () => queueIfClosed(hub.store, withoutAsia, OCT, request));
  await hub.publish();
  expect(subjectsOfFinance(hub).sort()).toEqual(ASIA_FOLLOWS);
  await expectOctoberSent([hub, ...members]);
});

test("a slow run's provisional statement does not follow the final one", async () => {
  const { hub, closes } = await hubBeforeItsMembers();
  holdAt(hub, "periods/", () => {
    for (const close of closes) close();
    return hub.publish();
  });
  await hub.publish();
  expect(idsSent(hub, "/provisional/")).toEqual([]);
  expect(subjectsOfFinance(hub)).toEqual(["GPU statement, October 2026: $840.00 (closed)"]);
});

test("summaries that are older than a final statement neither finish it nor send it again", async () => {
  const { hub, closes } = await hubBeforeItsMembers();
  await hub.publish();
  const [old, request] = [await openSummaries([hub.store.copy()]), { ...hub.request(), inForce: true }];
  closes[0]();
  let refusal;
  holdAt(hub, "journal.csv", async () => {
    refusal = await queueIfClosed(hub.store, old, OCT, request).catch(({ message }) => message);
  });
  await hub.publish();
  expect(refusal).toContain("adds up eu, whose closed month this run has not read");
  expect(await queueConsolidated(hub.store, old, OCT, { ...request, occasion: "asked" })).toEqual([]);
});
