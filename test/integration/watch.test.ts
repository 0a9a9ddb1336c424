import { expect, test } from "vitest";
import { allows } from "../stack/iam.js";
import { ACCOUNT } from "../stack/synth.js";
import { callsOf } from "./aws/calls.js";
import { useDeployments } from "./aws/deployed-stack.js";
import { deliverReport } from "./aws/reports.js";
import { BILL, collect, HOURS, POLICY } from "./aws/small-fleet.js";

const deploy = useDeployments();

test("the hourly watch tells the team whose GPUs are idle, at the billed rate, once, and nobody else", async () => {
  const policy = `${POLICY.replace(", budget: 900", "")}alerts: { chat: { teams: [ads] } }\n`;
  const deployed = await deploy({ settings: { clusters: { prod: {} } }, policy });
  await Promise.all([deliverReport(deployed, BILL), collect(deployed, HOURS.slice(0, 50))]);
  await deployed.execute({ month: "2026-09", asOf: "2026-10-01T02:00Z" });
  const watch = async (asOf: string) =>
    (await deployed.invoke("watch", { ...deployed.inputOf("Hourly"), asOf })).result;

  expect(await watch("2026-10-01T02:20Z")).toEqual({ outcome: "judged", open: 1, sent: 2 });
  const mails = await deployed.inbox("ads@example.com");
  expect(mails.map(({ topic }) => topic)).toEqual([deployed.stack.outputs.AlertsTopicArn]);
  // 2 GPUs at $5 for 730 hours.
  expect(mails[0].body.replace(/\s+/g, " ")).toMatch(/\$7,300 a month.*kubectl -n ads describe pod\/ads-0/);
  for (const other of ["search", "platform", "finance"])
    expect(await deployed.inbox(`${other}@example.com`)).toEqual([]);
  const chat = deployed.stack.one("AWS::SNS::Topic", "Chat");
  const posted = deployed.cloud.endpoint.requests.find(
    ({ operation, input }) => operation === "Publish" && input.TopicArn === chat.ref,
  );
  expect(JSON.parse(posted.input.Message)).toMatchObject({ source: "custom" });

  expect(await watch("2026-10-01T02:50Z")).toEqual({ outcome: "judged", open: 1, sent: 0 });
  const filter = deployed.stack.one("AWS::Logs::MetricFilter", "WatchFinished").properties.FilterPattern;
  expect(deployed.lambdas.logs.filter((line) => line[/\$\.(\w+)/.exec(filter)[1]] > 0)).toHaveLength(2);

  // The CLI shares the stack's state, so what it finds must reach the same subscribers.
  const { StoreUrl, ExportsUrl } = deployed.stack.outputs;
  const byHand = await deployed.cli(
    "watch",
    "--store",
    StoreUrl,
    "--exports",
    ExportsUrl,
    "--as-of",
    "2026-10-01T05:20Z",
  );
  expect(byHand.json.alerts).toMatchObject([{ kind: "stale-exports" }]);
  expect(await deployed.inbox("platform@example.com")).toMatchObject([{ subject: expect.stringContaining("prod") }]);
});

test("an alert for an address that has not confirmed waits, and arrives with the first watch after it has", async () => {
  const deployed = await deploy({
    settings: { clusters: { prod: {} } },
    policy: POLICY,
    unconfirmed: ["ads@example.com"],
  });
  await collect(deployed, HOURS.slice(0, 10));
  expect((await deployed.invoke("watch", { asOf: "2026-09-29T10:20Z" })).result).toMatchObject({ open: 1, sent: 0 });
  await deployed.confirm("ads@example.com");
  expect((await deployed.invoke("watch", { asOf: "2026-09-29T10:50Z" })).result).toMatchObject({ open: 1, sent: 1 });
  expect(await deployed.inbox("ads@example.com")).toMatchObject([{ attributes: { audience: "team:ads" } }]);
});

test("a snooze holds back a reminder with no deploy, and needs only the permissions that the manual names", async () => {
  const deployed = await deploy({ settings: { clusters: { prod: {} } }, policy: POLICY.replace(", budget: 900", "") });
  const { cloud, stack } = deployed;
  await collect(deployed, HOURS.slice(0, 50));
  const mailsAt = async (asOf: string) => {
    expect((await deployed.invoke("watch", { asOf })).result).toMatchObject({ outcome: "judged" });
    return (await deployed.inbox("ads@example.com")).map(({ subject, body }) => ({ subject, body }));
  };
  const [opened] = await mailsAt("2026-09-29T10:20Z");
  const [, id] = /Id: (\w+)/.exec(opened.body);

  const before = cloud.endpoint.requests.length;
  const flags = ["--store", stack.outputs.StoreUrl, "--as-of", "2026-09-29T11:00Z"];
  await deployed.cli("snooze", id, "--for", "36h", "--reason", "demo on Friday", ...flags);
  expect((await deployed.cli("status", ...flags)).json).toMatchObject({
    alerts: [{ id, snoozedUntil: "2026-09-30T23:00:00Z", snoozeReason: "demo on Friday" }],
    pools: [{ pool: "training", gpus: 8, held: 6, busy: 4, heldIdle: 2, idle: 2, unavailable: 0 }],
  });
  const bucket = stack.one("AWS::S3::Bucket").arn;
  const documented = [
    { Effect: "Allow", Action: "s3:ListBucket", Resource: bucket },
    { Effect: "Allow", Action: "s3:GetObject", Resource: `${bucket}/alerts/*` },
    { Effect: "Allow", Action: "s3:PutObject", Resource: `${bucket}/alerts/snoozes.json` },
  ];
  const calls = cloud.endpoint.requests.slice(before).flatMap((request) => callsOf(request, { account: ACCOUNT }));
  expect(calls.map(({ action }) => action)).toContain("s3:PutObject");
  expect(calls.filter((call) => !allows(documented, call))).toEqual([]);

  // The reminder falls due after a day.
  expect(await mailsAt("2026-09-30T12:20Z")).toEqual([]);
  expect(await mailsAt("2026-09-30T23:20Z")).toMatchObject([{ subject: expect.stringContaining("GPU reminder") }]);
});

test("Monday's watch sends platform the fleet's week, with a block that is about to end", async () => {
  const block = { id: "cr-0abc", instanceType: "p5e.48xlarge", instances: 2, start: "2026-10-06", end: "2026-10-10" };
  const policy = `${POLICY}alerts: { chat: { shared: true } }\ncapacityBlocks: [${JSON.stringify(block)}]\n`;
  const deployed = await deploy({ settings: { clusters: { prod: {} } }, policy });
  await collect(deployed);
  for (const asOf of ["2026-10-02T00:20Z", "2026-10-05T06:20Z"]) await deployed.invoke("watch", { asOf });

  const fleetMails = async (name: string) =>
    (await deployed.inbox(`${name}@example.com`)).filter(({ subject }) => subject.includes("week of the fleet"));
  const [mail, ...others] = await fleetMails("platform");
  // 72 hours of 8 GPUs, of which 6 were held.
  expect(mail.body).toMatch(/prod\/training +576 +75%/);
  expect(mail.body).toContain("cr-0abc, 2 p5e.48xlarge instances, at 2026-10-10 00:00 UTC");
  expect([...others, ...(await fleetMails("ads")), ...(await fleetMails("finance"))]).toEqual([]);
  const chat = deployed.stack.one("AWS::SNS::Topic", "Chat").ref;
  const posts = deployed.cloud.endpoint.requests.filter(({ input }) => input?.TopicArn === chat);
  expect(posts.filter(({ input }) => input.Message?.includes("week of the fleet"))).toHaveLength(1);
});
