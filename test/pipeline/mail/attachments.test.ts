import { randomBytes } from "node:crypto";
import { gunzipSync } from "node:zlib";
import PostalMime from "postal-mime";
import { expect, test } from "vitest";
import { composeMail } from "../../../lib/adapters/mime.js";
import { parsePolicy } from "../../../lib/domain/policy/parse.js";
import { close } from "../../../lib/pipeline/close/close.js";
import { queueStatements } from "../../../lib/pipeline/close/queue-statements.js";
import { MAX_ATTACHED_BYTES } from "../../../lib/pipeline/mail/attachments.js";
import { receiptKey } from "../../../lib/store/layout.js";
import { LATER } from "../../support/fleet.js";
import { skipPdfLayout } from "../../support/pdfs.js";
import { OCT, stored } from "../../support/two-nodes.js";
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
