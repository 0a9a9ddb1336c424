import PostalMime from "postal-mime";
import { expect, test } from "vitest";
import { Outbox } from "../../../lib/adapters/local/outbox.js";
import { parsePolicy } from "../../../lib/domain/policy/parse.js";
import { enqueue, sendWaiting } from "../../../lib/pipeline/mail/deliver.js";
import { outboxKey } from "../../../lib/store/layout.js";
import { MemoryStore } from "../../support/memory-store.js";

const NOW = 1_793_491_200;

test("the outbox folder holds a mail to the team's address, in which a name cannot add a header", async () => {
  const store = new MemoryStore();
  const policy = parsePolicy("teams: { café: { email: cafe@example.com } }");
  const mail = {
    id: "x",
    channel: "text",
    audience: { kind: "team", team: "café" },
    subject: "Café\r\nBcc: x@example.com",
    body: "Total: 5 €\n",
  };
  await enqueue(store, "statements", [mail]);
  await sendWaiting({ store, notifier: new Outbox(store, policy, NOW) }, "statements", NOW);
  const parsed = await PostalMime.parse(store.objects.get(outboxKey(mail)));
  expect(parsed).toMatchObject({
    to: [{ address: "cafe@example.com" }],
    subject: "Café\ufffd\ufffdBcc: x@example.com",
    text: "Total: 5 €\n",
    date: "2026-11-01T00:00:00.000Z",
  });
  expect(parsed.bcc).toBeUndefined();
});
