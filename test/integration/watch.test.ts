import { expect, test } from "vitest";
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
