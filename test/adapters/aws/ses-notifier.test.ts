import { expect, test } from "vitest";
import { statementNotifier } from "../../../lib/adapters/aws/ses-notifier.js";
import { MemoryStore } from "../../support/memory-store.js";
import { json } from "./endpoint.js";
import { fakeSns } from "./fake-sns.js";
import { scripted } from "./scripted.js";

const DEPLOYMENT = {
  region: "eu-west-1",
  sender: "gpu@example.com",
  accounts: null,
  topics: { statements: "arn:aws:sns:eu-west-1:1:statements", alerts: "arn:aws:sns:eu-west-1:1:alerts" },
  policyBase64: btoa("finance: { email: finance@example.com }"),
};
const MESSAGE = { id: "m", channel: "text", audience: { kind: "finance" }, subject: "S", body: "B" };

test.each([
  ["MessageRejected", 1],
  ["AccessDeniedException", 1],
  ["SomethingNew", 0],
])("after SES's %s, the topic takes %i messages", async (error, published) => {
  const aws = await scripted({
    ses: () => ({ ...json({ message: "No" }, 400), headers: { "x-amzn-errortype": error } }),
    sns: fakeSns([undefined]),
  });
  const warnings = [];
  const notifier = statementNotifier(new MemoryStore(), DEPLOYMENT, (text) => warnings.push(text));
  const outcome = await notifier
    .send("statements", { ...MESSAGE, mail: { attachments: [] } })
    .catch(({ name }) => name);
  expect([aws.asked("Publish").length, warnings.length]).toEqual([published, published]);
  expect(outcome).toBe(published ? undefined : error);
});
