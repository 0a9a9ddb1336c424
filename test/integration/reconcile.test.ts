import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { DeletePartitionCommand } from "@aws-sdk/client-glue";
import { beforeAll, describe, expect, test } from "vitest";
import { DAY, formatTime, startOf } from "../../lib/core/time.js";
import { BLOCKS } from "../../lib/store/host.js";
import { BLOCKS_KEY } from "../../lib/store/layout.js";
import { reconciledMonths } from "../../lib/store/months.js";
import { currentRun } from "../../lib/store/runs.js";
import { statementJson } from "../../lib/store/schemas/statement.js";
import { json } from "../adapters/aws/endpoint.js";
import { capacityBlock, fakeEc2 } from "../adapters/aws/fake-ec2.js";
import { fakeSageMaker, reservedCapacity, trainingPlan } from "../adapters/aws/fake-sagemaker.js";
import { ACCOUNT, temporaryFolder } from "../stack/synth.js";
import { charges } from "../support/fleet.js";
import { type DeployedStack, useDeployments } from "./aws/deployed-stack.js";
import { addExistingTable, deliverReport, EXISTING_BILL, upload, writeReport } from "./aws/reports.js";
import { BILL, billRow, collect, HOURS, POLICY } from "./aws/small-fleet.js";

const deploy = useDeployments();

const STATEMENT_DAY = "2026-10-05T08:00:00Z";
const SEPTEMBER = { month: "2026-09", asOf: STATEMENT_DAY };
const MEMBER = "444455556666";
async function totalOf({ store }: DeployedStack, month = "2026-09") {
  const current = await currentRun(store, month);
  return current && statementJson(current.run.statement).total;
}
const called = ({ lambdas }: DeployedStack, entry: string) =>
  lambdas.invocations.filter((each) => each.entry === entry);

describe("statement day", () => {
  // A member's block of one instance for a day, bought in August for $240 and never used.
  const BLOCK = {
    id: "cr-0b",
    instanceType: "p5.48xlarge",
    instances: 1,
    start: "2026-09-29T00:00:00Z",
    end: "2026-09-30T00:00:00Z",
  };
  const ROWS = [
    ...BILL,
    billRow(HOURS[0], { line_item_usage_account_id: "999999999999", line_item_resource_id: "i-uncovered" }),
    billRow(startOf("2026-08-20"), {
      line_item_usage_account_id: MEMBER,
      line_item_line_item_type: "Fee",
      line_item_usage_type: "CapacityBlockFee:p5.48xlarge",
      line_item_resource_id: "",
      reservation_reservation_a_r_n: `arn:aws:ec2:us-east-1:${MEMBER}:capacity-reservation/cr-0b`,
      line_item_unblended_cost: 240,
      line_item_net_unblended_cost: 240,
    }),
  ];
  const UNITS = "date,product,team,metric,quantity\n2026-09-30,api,search,requests,480000\n";
  const policy = `${POLICY}close: manual\nproducts: [{ name: api, team: search, metric: requests, per: 1000 }]\n`;
  const costs = (TimePeriod) => {
    const Metrics = { NetAmortizedCost: { Amount: TimePeriod.Start === "2026-09-01" ? "1920" : "960", Unit: "USD" } };
    return { ResultsByTime: [{ TimePeriod, Groups: [{ Keys: ["BoxUsage:p5.48xlarge", "Usage"], Metrics }] }] };
  };
  let deployed: DeployedStack;
  let cur: string;
  let exports: string;
  let execution;
  const input = () => ({ ...deployed.inputOf("Statements"), asOf: STATEMENT_DAY });
  const athena = async (sql: string) => (await (await deployed.cloud.trino()).query(sql, "gpuledger_main")).rows;

  beforeAll(async () => {
    const settings = { covers: [ACCOUNT, MEMBER], capacityBlocks: { accounts: [MEMBER] }, clusters: { prod: {} } };
    deployed = await deploy({ settings, policy, unconfirmed: ["ads@example.com"] });
    const { cloud, stack } = deployed;
    const reader = cloud.keyOf(`arn:aws:iam::${MEMBER}:role/gpuledger-main-capacity-blocks`);
    const block = capacityBlock(BLOCK.id, BLOCK.start, BLOCK.end, { ownerId: MEMBER, totalInstanceCount: 1 });
    cloud.services.ec2 = fakeEc2(({ accessKey }) => ({ reservations: accessKey === reader ? [block] : [] }));
    cloud.services.ce = ({ input }) => json(costs(input.TimePeriod));
    [cur, exports] = await Promise.all([deliverReport(deployed, ROWS), collect(deployed), cloud.trino()]);
    await cloud.put(`${stack.outputs.UnitsUrl}requests.csv`, UNITS);
    execution = await deployed.execute(input());
  });

  test("reconciles last month and this one, with every call allowed by the caller's role", () => {
    expect(execution).toMatchObject({ status: "SUCCEEDED", output: { reconciled: ["2026-09", "2026-10"] } });
    const services = new Set(deployed.cloud.calls.map(({ action }) => action.split(":")[0]));
    expect([...services].sort()).toEqual(["athena", "ce", "ec2", "glue", "lambda", "s3", "sns", "sts"]);
    expect(deployed.cloud.refused()).toEqual([]);
  });

  test("mails finance the whole statement, and a team only its own", async () => {
    const finance = await deployed.inbox("finance@example.com");
    expect(finance.map(({ subject }) => subject)).toEqual(["GPU statement, September 2026: $2,160.00 (provisional)"]);
    expect(finance[0].body).toContain("- search: $960.00; Cost center CC-1; GPUs held $960.00\n- platform: $720.00;");
    expect(finance[0].body).toContain("- search: $960.00; GPU-hours 192; Used 50%;");
    expect(finance[0].body).toContain("Tie-out: Agrees (with the AWS bill and with Cost Explorer)");
    expect(finance[0].body).toContain("- In Cost Explorer: $1,920.00");
    const search = await deployed.inbox("search@example.com");
    expect(search.map(({ subject }) => subject)).toEqual([
      "GPU statement, September 2026: $960.00 (provisional) for search",
    ]);
    expect(search[0].body).toContain("- api (per 1,000 requests): $2.00;");
    expect(search[0].body).not.toMatch(/ads|\$480|2,160/);
  });

  test("gives the CLI's statement, field for field", async () => {
    const folder = temporaryFolder();
    const files = {
      policy: `${policy}accounts: ["${ACCOUNT}", "${MEMBER}"]\ncapacityBlocks: [${JSON.stringify(BLOCK)}]`,
      "cost-explorer": JSON.stringify(costs({ Start: "2026-09-01", End: "2026-10-01" })),
      units: UNITS,
    };
    const flags = ["--cur", cur, "--exports", exports, "--store", join(folder, "store"), "--as-of", STATEMENT_DAY];
    for (const [flag, text] of Object.entries(files)) {
      await writeFile(join(folder, flag), text);
      flags.push(`--${flag}`, join(folder, flag));
    }
    const { json: statement } = await deployed.cli("reconcile", "--month", "2026-09", ...flags);
    expect(statementJson((await currentRun(deployed.store, "2026-09")).run.statement)).toEqual(statement);
  });

  test("leaves a ledger in which Trino finds the statement, and over which every saved query runs", async () => {
    const results = {};
    for (const { properties } of deployed.stack.all("AWS::Athena::NamedQuery")) {
      results[properties.Name] = await athena(properties.QueryString.replace("current_date", "DATE '2026-09-15'"));
    }
    const dollars = (amount: number) => amount.toFixed(10);
    expect(results["Cost by team and month"].filter(([month]) => month === "2026-09")).toEqual([
      ["2026-09", "search", dollars(960)],
      ["2026-09", "platform", dollars(720)],
      ["2026-09", "ads", dollars(480)],
    ]);
    expect(results["Cost by team and kind"]).toContainEqual(["platform", "unused", dollars(240)]);
    expect(results["Costliest workloads"][0]).toEqual([
      "search",
      "prod",
      "search",
      "search-0",
      dollars(960),
      192,
      0.5,
      0,
    ]);
    expect(results["Cost by team, user and outcome"][0]).toEqual(["search", null, null, dollars(960)]);
    expect(results["Idle cost by pool and day"][0]).toEqual(["2026-09-30", "prod", "training", dollars(240), 48, 0]);
    expect(results["Rate by instance type and purchase option"][0]).toEqual([
      "p5.48xlarge",
      "on-demand",
      384,
      5,
      6.25,
      0,
    ]);
    expect(results["Cost that lacks an owner"]).toEqual([]);
    const [, example] = /```sql\n(.*?)```/s.exec(await readFile("docs/operations.md", "utf8"));
    expect((await athena(example))[0]).toEqual(["search", dollars(960)]);
    expect(await athena("SELECT * FROM ledger WHERE month = '2026-10' LIMIT 1")).toHaveLength(1);
  });

  test("logs JSON only, with the count that the alarm on unreached statements reads", () => {
    const { logs } = deployed.lambdas;
    expect(logs.filter((line) => !line.stage || !line.requestId)).toEqual([]);
    const { MetricTransformations } = deployed.stack.one("AWS::Logs::MetricFilter", "StatementUnreached").properties;
    const field = MetricTransformations[0].MetricValue.replace("$.", "");
    expect(logs.flatMap((line) => line[field] ?? [])).toEqual([1]);
  });

  test("has doctor name the one address that is not subscribed, and the silence since 2 October", async () => {
    const doctor = (asOf: string) =>
      deployed.cli("doctor", "--store", deployed.stack.outputs.StoreUrl, "--as-of", asOf);
    const faults = ({ json }) => json.checks.filter(({ status }) => status !== "ok").map(({ message }) => message);
    const fresh = await doctor("2026-10-02T01:00Z");
    expect(fresh.code).toBe(1);
    expect(faults(fresh)).toEqual([
      "ads@example.com is not subscribed to the statements.",
      "ads@example.com is not subscribed to the alerts.",
      "No watch has finished yet.",
    ]);
    expect(faults(await doctor(STATEMENT_DAY)).slice(0, 2)).toEqual([
      "The report reaches 2026-10-02 00:00 UTC, which is 80 hours ago.",
      "prod has been silent since 2026-10-02 00:00 UTC.",
    ]);
  });

  test("when run again, scans no report, redoes no day, asks Cost Explorer nothing, and mails only who has since confirmed", async () => {
    await deployed.confirm("ads@example.com");
    deployed.lambdas.invocations.length = 0;
    const scanned = [];
    deployed.cloud.athena.beforeQuery = async (sql) => void scanned.push(sql);
    expect((await deployed.execute(input())).status).toBe("SUCCEEDED");
    expect(scanned).toEqual([]);
    expect([...called(deployed, "scan"), ...called(deployed, "allocate")]).toEqual([]);
    expect(deployed.cloud.calls.filter(({ action }) => action === "ce:GetCostAndUsage")).toHaveLength(2);
    expect(await deployed.inbox("finance@example.com")).toEqual([]);
    expect(await deployed.inbox("ads@example.com")).toMatchObject([{ subject: expect.stringContaining("$480.00") }]);
    expect(await athena("SELECT sum(cost) FROM ledger WHERE month = '2026-09'")).toEqual([["2160.0000000000"]]);
    const doctor = await deployed.cli(
      "doctor",
      "--store",
      deployed.stack.outputs.StoreUrl,
      "--as-of",
      "2026-10-02T01:00Z",
    );
    expect([doctor.code, doctor.json.ok]).toEqual([0, true]);
  });

  test("is not reconciled again once its first exports are 403 days old", async () => {
    const begin = (day: string, requested: boolean) =>
      deployed.invoke("begin", { month: "2026-09", asOf: startOf(day), requested, attempt: 1, execution: "x" });
    expect((await begin("2027-10-08", false)).result.run).toMatchObject({ month: "2026-09" });
    expect((await begin("2027-10-09", false)).result).toEqual({ waiting: expect.stringContaining("expire") });
    expect((await begin("2027-10-09", true)).error).toMatchObject({ errorType: "InputError" });
  });
});

test("a backfill from a legacy table outlives a slow query, a failed one, a dead function and a rewritten report", async () => {
  const deployed = await deploy({ settings: { bill: EXISTING_BILL, clusters: { prod: {} } }, policy: POLICY });
  const { cloud, lambdas } = deployed;
  await Promise.all([addExistingTable(cloud, BILL, "legacy"), collect(deployed, HOURS.slice(0, 48))]);
  const revised = await writeReport(
    BILL.map((row) => ({ ...row, line_item_net_unblended_cost: 30 })),
    "legacy",
  );
  const queryFaults = [
    () => sleep(1500),
    () => Promise.reject(Object.assign(new Error("Internal error"), { retryable: true })),
    async () => {},
    () => upload(cloud, revised, EXISTING_BILL.location),
  ];
  cloud.athena.beforeQuery = async () => void (await queryFaults.shift()?.());
  lambdas.beforeInvoke = async (entry) => {
    const isFirst = called(deployed, entry).length === 0;
    if (entry === "allocate" && isFirst)
      throw Object.assign(new Error("Out of memory"), { name: "Runtime.OutOfMemory" });
    return entry === "begin" && isFirst ? 0 : undefined;
  };

  expect(await deployed.execute(SEPTEMBER)).toMatchObject({ status: "SUCCEEDED", cause: undefined });
  const errors = lambdas.invocations.flatMap(({ error }) => error?.errorType ?? []);
  expect(errors).toEqual(["QueryStillRunning", "Superseded", "Runtime.OutOfMemory"]);
  expect(await totalOf(deployed)).toBe("1440.00");
  expect(await reconciledMonths(deployed.store)).toEqual(["2026-09"]);
  expect(await deployed.inbox("finance@example.com")).toEqual([]);
});

test("a run that is superseded again and again gives up after four attempts", async () => {
  const deployed = await deploy();
  const run = { month: "2026-09", generation: 1, token: "neverbegun" };
  // Its files are gone, as when a rival has committed.
  const execution = await deployed.execute(SEPTEMBER, "Reconcile", { begin: () => ({ run, days: ["2026-09-29"] }) });
  expect(execution).toMatchObject({ status: "FAILED", error: "RunFailed" });
  expect(called(deployed, "scan").map(({ error }) => error.errorType)).toEqual(Array(4).fill("Superseded"));
});

test("a new deployment notes its blocks while it waits quietly for its first bill, but not for ever", async () => {
  const deployed = await deploy({ policy: POLICY });
  const block = capacityBlock("cr-0s", "2026-10-16T11:30:00Z", "2026-10-17T11:30:00Z");
  deployed.cloud.services.ec2 = fakeEc2(() => ({ reservations: [block] }));
  expect(await deployed.execute({ asOf: "2026-10-17T06:00Z" })).toMatchObject({
    status: "SUCCEEDED",
    output: { reconciled: [], waiting: ["2026-10: AWS has not yet delivered the first report."] },
  });
  expect((await BLOCKS.read(deployed.store, BLOCKS_KEY)).terms).toMatchObject([{ id: "cr-0s" }]);
  expect((await deployed.execute({ asOf: "2026-10-20T06:00Z" })).status).toBe("FAILED");
  expect(await reconciledMonths(deployed.store)).toEqual([]);
});

test("a wrong partition fails its month, spares the next, and reaches the platform team in words", async () => {
  const deployed = await deploy({ settings: { bill: EXISTING_BILL }, policy: `${POLICY}startDate: 2026-09-29` });
  await addExistingTable(deployed.cloud, BILL, "legacy");
  const partition = { DatabaseName: "billing", TableName: "cur", PartitionValues: ["2026", "9"] };
  await deployed.cloud.clients().glue.send(new DeletePartitionCommand(partition));

  expect(await deployed.execute({ asOf: STATEMENT_DAY, statements: true })).toMatchObject({ status: "FAILED" });
  expect([await totalOf(deployed), await totalOf(deployed, "2026-10")]).toEqual([undefined, "960.00"]);
  expect(called(deployed, "begin")).toHaveLength(2);

  await deployed.raise("AlarmsRunFailed");
  const mails = await deployed.inbox("platform@example.com");
  expect(mails.map(({ subject }) => subject)).toEqual(["gpuledger-main: a run failed"]);
  expect(mails[0].body).toContain(
    "2026-09: the Glue table billing.cur: the bill has no rows for 2026-09. It holds 2026-10.",
  );
  expect([...(await deployed.inbox("finance@example.com")), ...(await deployed.inbox("search@example.com"))]).toEqual(
    [],
  );
  const doctor = await deployed.cli(
    "doctor",
    "--store",
    deployed.stack.outputs.StoreUrl,
    "--as-of",
    "2026-10-02T01:00Z",
  );
  expect(doctor.json.checks).toContainEqual(expect.objectContaining({ code: "runs", status: "problem" }));
});

test("a mistyped input fails at once, and names the key that was meant", async () => {
  const deployed = await deploy();
  const { status, cause } = await deployed.execute({ mnth: "2026-09" });
  expect([status, called(deployed, "start").length]).toEqual(["FAILED", 1]);
  expect(JSON.parse(cause).errorMessage).toContain('Did you mean "month"?');
});

test("the loopback cloud refuses what a role lacks, Athena's reads on its behalf included", async () => {
  const deployed = await deploy({ settings: { bill: { ...EXISTING_BILL, location: "s3://billing/elsewhere/" } } });
  await addExistingTable(deployed.cloud, BILL, "legacy");
  const job = { month: "2026-09", asOf: startOf("2026-10-05"), requested: true, attempt: 1, execution: "x" };
  expect((await deployed.invoke("begin", job)).error.errorMessage).toContain("Check `bill.location`");
  expect(deployed.cloud.refused()[0]).toMatchObject({
    action: "s3:GetObject",
    resource: expect.stringContaining("billing/cur/"),
  });
  deployed.cloud.calls = [];
  const doctor = await deployed.cli(
    "doctor",
    "--store",
    deployed.stack.outputs.StoreUrl,
    "--as-of",
    "2026-10-02T01:00Z",
  );
  expect(doctor.json.checks).toContainEqual(expect.objectContaining({ code: "permissions", status: "problem" }));
});

test("a daily report with no resource ids and every source gives the CLI's statement, with a plan's term from SageMaker", async () => {
  const PLAN = {
    id: "autumn",
    instanceType: "ml.p5.48xlarge",
    instances: 2,
    start: "2026-09-29T00:00:00Z",
    end: "2026-09-30T00:00:00Z",
  };
  const day = (date: string, line_item_usage_type: string, amount: number, cost: number, more = {}) =>
    billRow(startOf(date), {
      ...{ line_item_usage_type, line_item_resource_id: "", line_item_usage_amount: amount },
      ...{ line_item_unblended_cost: cost, line_item_net_unblended_cost: cost, pricing_public_on_demand_cost: cost },
      ...{ line_item_usage_end_date: formatTime(startOf(date) + DAY), ...more },
    });
  const ofAds = (line_item_product_code: string) => ({ line_item_product_code, resource_tags: { user_team: "ads" } });
  const rows = [
    ...["2026-09-29", "2026-09-30"].map((date) => day(date, "BoxUsage:p5.48xlarge", 24, 960)),
    day("2026-09-29", "BoxUsage:trn1.2xlarge", 10, 13, ofAds("AmazonEC2")),
    day("2026-09-02", "USE1-TrainingPlanUpfrontFee:ml.p5.48xlarge", 1, 480, {
      ...ofAds("AmazonSageMaker"),
      line_item_line_item_type: "Fee",
    }),
    day("2026-09-29", "USE1-Train:ml.p5.48xlarge", 36, 0, ofAds("AmazonSageMaker")),
    day("2026-09-30", "USE1-Quill-output-tokens", 4000, 60, { ...ofAds("AmazonBedrock"), pricing_unit: "1K tokens" }),
  ];
  const policy = `${POLICY}include: [neuron, hyperpod, sagemaker, hosted-models]\n`;
  const deployed = await deploy({ settings: { clusters: { prod: {} }, costExplorer: false }, policy });
  const { cloud } = deployed;
  cloud.services.sagemaker = fakeSageMaker(() => [
    trainingPlan(PLAN.id, [reservedCapacity(PLAN.start, PLAN.end)], { account: ACCOUNT }),
  ]);
  const [cur, exports] = await Promise.all([deliverReport(deployed, rows), collect(deployed), cloud.trino()]);
  expect((await deployed.execute(SEPTEMBER)).status).toBe("SUCCEEDED");
  expect(cloud.refused()).toEqual([]);

  const statement = statementJson((await currentRun(deployed.store, "2026-09")).run.statement);
  expect(charges(statement)).toEqual({
    search: { gpu: 960 },
    ads: { gpu: 480, outside: 373, hosted: 60 },
    platform: { idle: 480, unused: 120 },
  });
  const ledger = await (await cloud.trino()).query(
    "SELECT model, token_kind, round(sum(tokens)) FROM ledger WHERE month = '2026-09' AND kind = 'hosted' GROUP BY 1, 2",
    "gpuledger_main",
  );
  expect(ledger.rows).toEqual([["Quill", "output", 4e6]]);

  const folder = temporaryFolder();
  await writeFile(join(folder, "policy"), `${policy}capacityBlocks: [${JSON.stringify(PLAN)}]`);
  const flags = [
    "--cur",
    cur,
    "--exports",
    exports,
    "--store",
    join(folder, "store"),
    "--policy",
    join(folder, "policy"),
  ];
  expect((await deployed.cli("reconcile", "--month", "2026-09", "--as-of", STATEMENT_DAY, ...flags)).json).toEqual(
    statement,
  );
});
