import { expect, test } from "vitest";
import { SnsNotifier } from "../../../lib/adapters/aws/sns-notifier.js";
import { parsePolicy } from "../../../lib/domain/policy/parse.js";
import { recipientKey } from "../../../lib/pipeline/mail/notifier.js";
import { failure } from "./endpoint.js";
import { fakeSns } from "./fake-sns.js";
import { scripted } from "./scripted.js";

const TOPICS = { statements: "arn:aws:sns:eu-west-1:1:statements", alerts: "arn:aws:sns:eu-west-1:1:alerts" };
const to = (audience, more = {}) => ({ id: "m", channel: "text" as const, audience, subject: "S", body: "B", ...more });
const FINANCE = { kind: "finance" };

const POLICY = parsePolicy("finance: { email: Finance@example.com }");
const OWN = { recipient: [recipientKey("finance@example.com")] };

async function world(subscriptions = [OWN]) {
  const times: number[] = [];
  const aws = await scripted({ sns: fakeSns(subscriptions, () => times.push(performance.now())) });
  return { aws, times, notifier: new SnsNotifier({ topics: TOPICS }, POLICY), published: () => aws.asked("Publish") };
}

test("publishes in the topic's region with the audience to filter on, through throttling", async () => {
  const { aws, notifier, published } = await world();
  aws.once("Publish", (request) => failure(request, 429, "Throttled"));
  await notifier.send("alerts", to({ kind: "team", team: "café 1" }, { attributes: { kind: ["a", "b"], none: "" } }));
  const { region, input } = published()[1];
  expect([region, input.TopicArn]).toEqual(["eu-west-1", TOPICS.alerts]);
  expect(Object.values(input)).toEqual(expect.arrayContaining(["team:caf%C3%A9%201", "String.Array", '["a","b"]']));
  expect(Object.values(input)).not.toContain("none");
  expect(Object.values(input)).not.toContain("recipient");
});

test("cuts subject and body to SNS's limits, between characters", async () => {
  const { notifier, published } = await world();
  await notifier.send("alerts", to(FINANCE, { subject: `a\n${"é".repeat(200)}`, body: "😀".repeat(100_000) }));
  const { Subject, Message } = published()[0].input;
  expect(Subject).toBe(`a\ufffd${"é".repeat(46)}...`);
  expect(Buffer.byteLength(Message)).toBeLessThanOrEqual(250_000);
  expect(Message).toMatch(/^(😀)+\n\n\[The rest is left out/u);
});

test("publishes a chat message unchanged to its room's topic, and to no other", async () => {
  const { published } = await world();
  const notifier = new SnsNotifier({ topics: TOPICS, chatTopics: { "team:search": "arn:search" } }, POLICY);
  const chat = (shared: boolean) => to({ kind: "team", team: "search" }, { channel: "chat", shared, body: "{}" });
  await notifier.send("alerts", chat(false));
  await expect(notifier.send("alerts", chat(true))).rejects.toThrow("no chat topic for shared");
  expect(published().map(({ input }) => [input.TopicArn, input.Message])).toEqual([["arn:search", "{}"]]);
});

test("never sends eleven messages within a second", async () => {
  const { notifier, times } = await world();
  for (let count = 0; count < 11; count++) await notifier.send("alerts", to(FINANCE));
  expect(times[10] - times[0]).toBeGreaterThan(1000);
});

test.each([
  ["no subscription", [], false],
  ["an unconfirmed one", ["pending"], false],
  ["only a team's", [{ audience: ["team:search"] }], false],
  ["its own on a later page", ["pending", { audience: ["platform", "finance"] }], true],
  ["the stack's", [OWN], true],
  ["only a former address's", [{ recipient: [recipientKey("former@example.com")] }], false],
  ["one with no filter", [undefined], true],
])("finance's statement or alert, with %s", async (_, subscriptions, sent) => {
  for (const topic of ["statements", "alerts"]) {
    const { notifier, published } = await world(subscriptions);
    const outcome = await notifier.send(topic, to(FINANCE)).catch((error) => error.name);
    expect([outcome, published().length]).toEqual(sent ? [undefined, 1] : ["Unreachable", 0]);
    if (sent)
      expect(Object.values(published()[0].input)).toEqual(expect.arrayContaining(["finance", ...OWN.recipient]));
  }
});

test("a list of addresses gets one message, as soon as any of them has confirmed", async () => {
  const { published } = await world(["pending", OWN]);
  const policy = parsePolicy("finance: { email: [new@example.com, finance@example.com] }");
  await new SnsNotifier({ topics: TOPICS }, policy).send("statements", to(FINANCE));
  const recipients = JSON.stringify([recipientKey("new@example.com"), ...OWN.recipient]);
  expect(published().map(({ input }) => Object.values(input).includes(recipients))).toEqual([true]);
});
