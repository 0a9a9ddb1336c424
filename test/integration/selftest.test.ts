import { readFileSync } from "node:fs";
import { join } from "node:path";
import { SetAlarmStateCommand } from "@aws-sdk/client-cloudwatch";
import { GetTableCommand, UpdateTableCommand } from "@aws-sdk/client-glue";
import { UpdateScheduleCommand } from "@aws-sdk/client-scheduler";
import PostalMime from "postal-mime";
import { beforeAll, describe, expect, test } from "vitest";
import { failure, json } from "../adapters/aws/endpoint.js";
import { capacityBlock, fakeEc2 } from "../adapters/aws/fake-ec2.js";
import { temporaryFolder } from "../stack/synth.js";
import { type DeployedStack, useDeployments } from "./aws/deployed-stack.js";
import { addExistingTable, deliverReport, EXISTING_BILL } from "./aws/reports.js";
import { BILL, collect, HOURS, POLICY } from "./aws/small-fleet.js";
import { run } from "./programs.js";

const deploy = useDeployments();

const ADDRESSES = ["finance", "search", "ads", "platform"].map((name) => `${name}@example.com`);
const SETTINGS = { clusters: { prod: {} } };
const AS_OF = ["--as-of", "2026-10-02T01:00Z"];
const WITH_AWS_COST = BILL.map((row) => ({ ...row, cost_analytics_effective_cost: 40 }));

async function selftest(deployed: DeployedStack, ...flags: string[]) {
  await deployed.cloud.trino();
  const { code, json } = await deployed.cli("selftest", "--store", deployed.stack.outputs.StoreUrl, ...flags);
  const having = (status: string) =>
    Object.fromEntries(
      json.points.flatMap((each) => (each.status === status ? [[each.point, `${each.message} | ${each.mend}`]] : [])),
    );
  expect([json.ok, await deployed.store.list("selftest/")]).toEqual([code === 0, []]);
  return { code, proved: having("proved"), failed: having("failed"), waiting: having("not-yet-provable") };
}

const inboxes = async (deployed: DeployedStack, addresses = ADDRESSES) =>
  Promise.all(addresses.map(async (address) => (await deployed.inbox(address)).map(({ subject }) => subject)));

function costExplorerSays({ cloud }: DeployedStack, Amount: string) {
  const Groups = [{ Keys: ["BoxUsage:p5.48xlarge", "Usage"], Metrics: { NetAmortizedCost: { Amount, Unit: "USD" } } }];
  cloud.services.ce = ({ input: { TimePeriod } }) => json({ ResultsByTime: [{ TimePeriod, Groups }] });
}

async function editTable({ cloud }: DeployedStack, Name: string, parameters: object) {
  const { glue } = cloud.clients();
  const DatabaseName = "gpuledger_main";
  const { Table } = await glue.send(new GetTableCommand({ DatabaseName, Name }));
  const edited = Object.entries(parameters).map(([key, edit]) => [key, edit(Table.Parameters[key])]);
  const TableInput = { ...Table, Parameters: { ...Table.Parameters, ...Object.fromEntries(edited) } };
  await glue.send(new UpdateTableCommand({ DatabaseName, TableInput }));
}

describe("on a sound stack, selftest", () => {
  let deployed: DeployedStack;
  beforeAll(async () => {
    deployed = await deploy({ settings: SETTINGS, policy: POLICY });
  });

  test("minutes after the deploy proves all that needs no report, under the roles, and leaves no trace", async () => {
    const { code, proved, failed, waiting } = await selftest(deployed);
    expect([code, failed]).toEqual([0, {}]);
    expect(Object.keys(waiting)).toEqual([
      "mail",
      "cost-explorer",
      "collectors",
      "report-columns",
      "aws-cost",
      "tie-out",
      "block-hours",
      "invoices",
    ]);
    expect(Object.keys(proved)).toHaveLength(19);
    expect(proved["ledger-table"]).toContain("alpha $80.00, beta $40.00 and platform $40.00");

    const { cloud, lambdas, store, stack } = deployed;
    const queries = [...cloud.athena.executions.values()].filter(({ Query }) =>
      Query.includes('"gpuledger_main"."report"'),
    );
    expect(queries.map(({ Status }) => Status.State)).toEqual(Array(7).fill("SUCCEEDED"));
    const asCaller = cloud.endpoint.requests.filter(({ accessKey }) => accessKey === "test");
    expect(asCaller.filter(({ service }) => ["athena", "ce", "ec2"].includes(service))).toEqual([]);
    expect(lambdas.invocations.flatMap(({ error }) => error?.errorType ?? [])).toEqual(["Superseded"]);
    expect((await store.list("")).map(({ key }) => key).filter((key) => !key.startsWith("athena/"))).toEqual([
      "deployment.json",
    ]);
    expect(await inboxes(deployed)).toEqual([[], [], [], []]);
    for (const name of ["WatchFinished", "StatementUnreached"]) {
      const [, field] = /\$\.(\w+)/.exec(stack.one("AWS::Logs::MetricFilter", name).properties.FilterPattern);
      expect(lambdas.logs.filter((line) => field in line)).toEqual([]);
    }
  });

  test("with a report, a collector and --mail proves the rest, and changes nothing of the real books", async () => {
    const { cloud, store } = deployed;
    await Promise.all([deliverReport(deployed, WITH_AWS_COST), collect(deployed)]);
    costExplorerSays(deployed, "1920");
    await deployed.execute({ month: "2026-09", asOf: "2026-10-02T00:00Z" });
    await deployed.invoke("watch", { asOf: "2026-10-02T00:20Z" });
    await inboxes(deployed);
    const books = async () => (await store.list("")).filter(({ key }) => !key.startsWith("athena/"));
    const before = await books();
    cloud.calls = [];

    const { code, proved, failed, waiting } = await selftest(deployed, "--mail", ...AS_OF);
    expect([code, failed, Object.keys(waiting)]).toEqual([0, {}, ["block-hours"]]);
    expect(proved["tie-out"]).toContain("2026-09 come to $1,920.00, and to $1,920.00 in Cost Explorer");
    expect(await books()).toEqual(before);
    const written = cloud.calls
      .filter(({ action }) => /^s3:(Put|Delete)/.test(action))
      .map(({ resource }) => resource.split("/")[1]);
    expect([...new Set(written)].sort()).toEqual(["athena", "selftest"]);
    const marked = ["statements", "alerts"].map((topic) =>
      expect.stringMatching(`^gpuledger self-test \\w+: ${topic} reach you$`),
    );
    expect(await inboxes(deployed)).toEqual(ADDRESSES.map(() => marked));
  });

  test("waits for one that is running, and takes over from one that was killed long ago", async () => {
    const lock = (until: number) =>
      deployed.store.put("selftest/lock.json", JSON.stringify({ format: 1, token: "other", until }));
    await lock(Date.now() / 1000 + 600);
    await deployed.store.put("selftest/ledger/month=2026-01/manifest", "left behind");
    await expect(selftest(deployed)).rejects.toThrow("Another self-test is running");
    expect(await deployed.store.list("selftest/")).toHaveLength(2);
    await lock(0);
    expect((await selftest(deployed, ...AS_OF)).failed).toEqual({});
  });
});

test("selftest stops its run and empties its prefix on Ctrl-C", async () => {
  const deployed = await deploy();
  const { cloud, stack, store } = deployed;
  const running = run(process.execPath, ["dist/bin/gpuledger.js", "selftest", "--store", stack.outputs.StoreUrl], {
    env: cloud.environment(),
  });
  cloud.services.states = ({ operation }) => {
    if (operation === "DescribeExecution") running.child.kill("SIGINT");
    return json({ executionArn: "execution", status: "RUNNING" });
  };
  await expect(running).rejects.toMatchObject({ code: 130 });
  const stopped = cloud.endpoint.requests.filter(({ operation }) => operation === "StopExecution");
  expect([stopped.length, await store.list("selftest/")]).toEqual([1, []]);
});

describe("selftest fails, with the mend, for", () => {
  test("a missing permission, and sets off no alarm", async () => {
    const deployed = await deploy({ policy: POLICY });
    for (const [entry, action] of [
      ["commit", "s3:PutObject"],
      ["watch", "s3:PutObject"],
      ["settle", "ce:GetCostAndUsage"],
    ]) {
      for (const statement of deployed.stack.statementsOf(deployed.stack.lambda(entry).properties.Role)) {
        statement.Action = [statement.Action].flat().filter((each) => each !== action);
      }
    }
    const { code, failed, waiting } = await selftest(deployed);
    const denied = (role: string, action: string) =>
      expect.stringMatching(
        `${role}Role\\w+ is not authorized to perform ${action}.* \\| .*If that role's policy was edited, restore it`,
      );
    expect([code, failed]).toEqual([
      1,
      {
        run: denied("commit", "s3:PutObject"),
        watch: denied("watch", "s3:PutObject"),
        "cost-explorer": denied("settle", "ce:GetCostAndUsage"),
      },
    ]);
    expect(waiting["ledger-table"]).toContain("It needs the sample month to close");
    expect(
      deployed.lambdas.invocations.filter(({ entry, error }) => error && ["finish", "watch"].includes(entry)),
    ).toEqual([]);
    deployed.cloud.calls = [];
  });

  test("a caller who may not call the functions, rather than pass with nothing tried", async () => {
    const deployed = await deploy({ policy: POLICY });
    deployed.cloud.services.lambda = (request) => failure(request, 403, "AccessDeniedException");
    const { code, failed } = await selftest(deployed);
    expect([code, failed["known-file"]]).toEqual([1, expect.stringContaining("Your own credentials were refused")]);
  });

  test("a wrong projection, whether the stack made it or someone edited the real table", async () => {
    const deployed = await deploy({ policy: POLICY });
    const mend = expect.stringMatching(/\| The table's partition projection does not lead to its files/);
    const inLowerCase = {
      "storage.location.template": (template) => template.replace("BILLING_PERIOD", "billing_period"),
    };
    await editTable(deployed, "report", inLowerCase);
    await editTable(deployed, "selftest_report", inLowerCase);
    expect((await selftest(deployed)).failed).toEqual({ "known-file": mend });

    const edited = await deploy({ policy: POLICY });
    await deliverReport(edited, BILL);
    await editTable(edited, "report", { "projection.billing_period.range": () => "2023-01,2025-12" });
    const { failed, proved } = await selftest(edited, ...AS_OF);
    expect([failed, "run" in proved]).toEqual([{ queries: mend, tables: mend }, true]);
    expect(failed.tables).toContain("differs from its twin in projection.billing_period.range");
  });

  test("an unconfirmed address, a disabled schedule, a standing alarm and an edited export, in a file that names nobody", async () => {
    const deployed = await deploy({ settings: SETTINGS, policy: POLICY, unconfirmed: ["ads@example.com"] });
    const { cloud, stack } = deployed;
    const { scheduler, cloudWatch } = cloud.clients();
    const hourly = stack.one("AWS::Scheduler::Schedule", "Hourly");
    await scheduler.send(new UpdateScheduleCommand({ ...hourly.properties, Name: hourly.ref, State: "DISABLED" }));
    const AlarmName = stack.one("AWS::CloudWatch::Alarm", "WatchMissing").ref;
    await cloudWatch.send(new SetAlarmStateCommand({ AlarmName, StateValue: "ALARM", StateReason: "No data" }));
    const [{ Export }] = cloud.account.dataExports.exports.values();
    Export.DataQuery = structuredClone(Export.DataQuery);
    Export.DataQuery.TableConfigurations.COST_AND_USAGE_REPORT.TIME_GRANULARITY = "DAILY";
    await Promise.all([deliverReport(deployed, WITH_AWS_COST), collect(deployed, HOURS.slice(0, 2))]);
    costExplorerSays(deployed, "2500");

    const file = join(temporaryFolder(), "report.json");
    const { code, failed } = await selftest(deployed, "--mail", "--report", file, ...AS_OF);
    expect([code, failed]).toEqual([
      1,
      {
        export: expect.stringContaining("has another TIME_GRANULARITY"),
        alarms: expect.stringMatching(/no watch has finished.*\| Check that the hourly schedule is enabled/),
        schedules: expect.stringMatching(`${hourly.ref} is disabled. \\| Enable it`),
        subscriptions: expect.stringMatching(
          /^ads@example.com is not subscribed.*\| Have its owner follow the link.*gpuledger doctor/,
        ),
        mail: expect.stringContaining("Nothing was sent to ads@example.com (statements) and ads@example.com (alerts)"),
        collectors: expect.stringContaining("prod has been silent"),
        "tie-out": expect.stringContaining("$2,500.00 in Cost Explorer"),
      },
    ]);
    const text = readFileSync(file, "utf8");
    expect(text).not.toMatch(/example\.com|123456789012|ledgerbucket|gpuledger[-_]main|\bprod\b|\bads\b|\$\d/i);
    expect(
      JSON.parse(text)
        .points.filter(({ status }) => status === "failed")
        .map(({ point }) => point),
    ).toEqual(Object.keys(failed));

    // An address that was not there to hear the alarm go off hears of it the next morning.
    await deployed.inbox("platform@example.com");
    await deployed.invoke("alarm", deployed.inputOf("Reminder"));
    expect(await inboxes(deployed, ["platform@example.com"])).toEqual([
      ["Still: gpuledger-main: no watch has finished for 3 hours, so no alerts go out"],
    ]);
    const doctor = await deployed.cli("doctor", "--store", stack.outputs.StoreUrl, ...AS_OF);
    const problems = doctor.json.checks.filter(({ status }) => status === "problem").map(({ code }) => code);
    expect(problems).toEqual(expect.arrayContaining(["alarms", "schedules"]));
  });

  test("a reseller's existing report, a block with no fee and an address that SES refuses", async () => {
    const deployed = await deploy({ settings: { bill: EXISTING_BILL, sender: "gpu@example.com" }, policy: POLICY });
    const { cloud } = deployed;
    await addExistingTable(
      cloud,
      BILL.map((row) => ({ ...row, bill_invoice_id: "" })),
      "legacy",
    );
    cloud.services.ec2 = fakeEc2(() => ({
      reservations: [capacityBlock("cr-0b", "2026-09-29T00:00:00Z", "2026-09-30T00:00:00Z")],
    }));
    const bySes = [];
    cloud.services.ses = async ({ body }) => {
      const { to, subject } = await PostalMime.parse(
        Buffer.from(JSON.parse(body.toString()).Content.Raw.Data, "base64"),
      );
      if (to[0].address === "ads@example.com")
        return { ...json({ message: "Not verified" }, 400), headers: { "x-amzn-errortype": "MessageRejected" } };
      return json({ MessageId: String(bySes.push(subject)) });
    };
    const { failed, proved } = await selftest(deployed, "--mail", "--as-of", "2026-10-20T00:00Z");
    expect(failed).toEqual({
      mail: expect.stringMatching(/SES refused .* to ads@example.com.*\| Verify the sender/),
      "block-hours": expect.stringMatching(/no fee for cr-0b, and no cost for 48 hours.*`capacityBlocks`/),
      invoices: expect.stringContaining("`billFinalAfter: 10d`"),
    });
    expect([bySes.length, "run" in proved, "report-columns" in proved]).toEqual([3, true, true]);
  });
});

test("the Athena front refuses a projected month in any format but the table's", async () => {
  const { cloud } = await deploy();
  const ask = (where: string) =>
    cloud.athena.engine.query(`SELECT count(*) FROM "gpuledger_main"."report" WHERE ${where}`);
  expect((await ask(`"billing_period" = '2026-12' AND 'state' <> ''`)).rows).toEqual([[0]]);
  for (const where of [
    `"billing_period" IN ('2026-12', '2026-12-01', '202612')`,
    "billing_period = '202612'",
    "billing_period BETWEEN '2026-01' AND '2026-12-31'",
  ]) {
    await expect(ask(where)).rejects.toThrow("is not in the projection's format");
  }
});
