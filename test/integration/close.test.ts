import PostalMime from "postal-mime";
import { extractText } from "unpdf";
import { beforeAll, describe, expect, test } from "vitest";
import { startOf } from "../../lib/core/time.js";
import { exportKey } from "../../lib/store/export-keys.js";
import { manifestKey } from "../../lib/store/layout.js";
import { currentRun } from "../../lib/store/runs.js";
import { statementJson } from "../../lib/store/schemas/statement.js";
import { json } from "../adapters/aws/endpoint.js";
import { type DeployedStack, useDeployments } from "./aws/deployed-stack.js";
import { deliverReport } from "./aws/reports.js";
import { BILL, collect, POLICY } from "./aws/small-fleet.js";

const deploy = useDeployments();
const statementOf = async ({ store }: DeployedStack, month: string) =>
  statementJson((await currentRun(store, month)).run.statement);
const subjects = (mails) => mails.map(({ subject }) => subject);

describe("a month from its first pages to its restatement", () => {
  let deployed: DeployedStack;
  const run = async (schedule: string, asOf: string) => {
    const execution = await deployed.execute({ ...deployed.inputOf(schedule), asOf });
    expect(execution).toMatchObject({ status: "SUCCEEDED" });
    return execution.output;
  };
  const keys = async (prefix: string) => (await deployed.store.list(prefix)).map(({ key }) => key.slice(prefix.length));

  beforeAll(async () => {
    deployed = await deploy({ settings: { clusters: { prod: {} } }, policy: POLICY });
    const uninvoiced = BILL.map((row) => ({ ...row, bill_invoice_id: "" }));
    await Promise.all([deliverReport(deployed, uninvoiced), collect(deployed), deployed.cloud.trino()]);
  });

  test("before statement day it gets provisional pages, and nobody gets mail", async () => {
    await run("Daily", "2026-10-02T06:00Z");
    expect(await keys("showback/2026-09/")).toEqual(
      expect.arrayContaining(["finance.html", "teams/search/statement.html"]),
    );
    expect(await deployed.inbox("finance@example.com")).toEqual([]);
  });

  test("on statement day, with the bill not final, finance gets the provisional figures and the reason", async () => {
    await run("Statements", "2026-10-05T08:00Z");
    const finance = await deployed.inbox("finance@example.com");
    expect(subjects(finance)).toEqual(["GPU statement, September 2026: $1,920.00 (provisional)"]);
    expect(finance[0].body).toMatch(/Why the month is not closed yet:\n- .*invoice/);
    expect(await deployed.inbox("search@example.com")).toHaveLength(1);
  });

  test("the first daily run with a final bill closes it, and mails finance the whole and a team its own", async () => {
    await deliverReport(deployed, BILL);
    await run("Daily", "2026-10-07T06:00Z");
    const [finance, search] = [await deployed.inbox("finance@example.com"), await deployed.inbox("search@example.com")];
    expect([...finance, ...search].map(({ attributes }) => attributes.status)).toEqual(["closed", "closed"]);
    expect(finance[0].subject).toContain("September 2026: $1,920.00");
    expect(finance[0].body).toMatch(/search: \$960\.00; Cost center CC-1.*ads: \$480\.00; Cost center CC-2/s);
    expect(search[0].subject).toContain("$960.00");
    expect(search[0].body).not.toMatch(/ads|\$480|1,920/);
    expect(await keys("showback/2026-09/")).toEqual([]);
    expect(await keys("statements/2026-09/")).toEqual(expect.arrayContaining(["finance.pdf", "focus.csv"]));
    const verified = await deployed.cli("verify", "--month", "2026-09", "--store", deployed.stack.outputs.StoreUrl);
    expect(verified.code).toBe(0);
  });

  test("later runs leave it alone, and mail nothing", async () => {
    expect(await run("Daily", "2026-10-08T06:00Z")).toMatchObject({ reconciled: ["2026-10"], waiting: [] });
    expect(await deployed.inbox("finance@example.com")).toEqual([]);
  });

  test("when AWS revises it, it stands, and October carries the difference once", async () => {
    const closed = await statementOf(deployed, "2026-09");
    const revised = (row) => (row.bill_invoice_id ? { ...row, line_item_net_unblended_cost: 44 } : row);
    await deliverReport(deployed, BILL.map(revised));
    expect(await run("Daily", "2026-10-09T06:00Z")).toMatchObject({ reconciled: ["2026-09", "2026-10"] });
    expect(await run("Daily", "2026-10-10T06:00Z")).toMatchObject({ reconciled: ["2026-10"] });
    expect(await statementOf(deployed, "2026-09")).toEqual(closed);
    // 48 hours at $4 more.
    expect((await statementOf(deployed, "2026-10")).costs.adjustment).toBe("192.00");
  });

  test("when its manifest is lost, it stays closed, and the next run writes that again", async () => {
    const key = manifestKey("2026-09");
    const before = String((await deployed.store.get(key)).body);
    await deployed.store.delete([key]);
    await run("Daily", "2026-10-11T06:00Z");
    expect(String((await deployed.store.get(key)).body)).toBe(before);
    expect((await statementOf(deployed, "2026-10")).costs.adjustment).toBe("192.00");
  });

  test("when its report loses rows, October carries nothing, and says what is missing", async () => {
    await deliverReport(deployed, BILL.slice(1));
    await run("Daily", "2026-10-12T06:00Z");
    const { costs, findings } = await statementOf(deployed, "2026-10");
    expect(costs.adjustment).toBeUndefined();
    expect(findings.find(({ code }) => code === "incomplete-restatement").message).toContain("lacks 1 hour of i-0aaa");
  });

  test("the CLI sends one team's statement again", async () => {
    await deployed.inbox("ads@example.com");
    await deployed.cli("send", "--month", "2026-09", "--store", deployed.stack.outputs.StoreUrl, "--team", "ads");
    expect(subjects(await deployed.inbox("ads@example.com"))).toEqual([expect.stringContaining("$480.00")]);
    expect(await deployed.inbox("search@example.com")).toEqual([]);
  });
});

test("with a sender, a close by hand and a scheduled send go through SES with the PDF and CSV attached", async () => {
  const deployed = await deploy({
    settings: { sender: "gpu@example.com", clusters: { prod: {} } },
    policy: `${POLICY}mode: chargeback`,
  });
  const mails = [];
  deployed.cloud.services.ses = async ({ body }) => {
    const { Destination, Content } = JSON.parse(body.toString());
    if (Destination.ToAddresses[0] === "ads@example.com") {
      return { ...json({ message: "Not verified" }, 400), headers: { "x-amzn-errortype": "MessageRejected" } };
    }
    mails.push(await PostalMime.parse(Buffer.from(Content.Raw.Data, "base64")));
    return json({ MessageId: String(mails.length) });
  };
  await Promise.all([deliverReport(deployed, BILL), collect(deployed)]);
  const mailTo = (address: string) => mails.findLast(({ to }) => to[0].address === address);

  expect((await deployed.execute({ statements: true, asOf: "2026-10-05T08:00Z" })).status).toBe("SUCCEEDED");
  expect(mailTo("finance@example.com").text).toContain("The policy leaves the close to a person.");
  const search = mailTo("search@example.com");
  expect(search.html).toContain("$960.00");
  expect(search.attachments.map(({ filename }) => filename)).toEqual([
    "gpu-2026-09-search-statement.pdf",
    "gpu-2026-09-search-lines.csv",
  ]);
  expect((await extractText(new Uint8Array(search.attachments[0].content), { mergePages: true })).text).toContain(
    "$960.00",
  );
  // SES refused this one, so it came as text.
  expect(await deployed.inbox("ads@example.com")).toHaveLength(1);

  const closed = await deployed.cli("close", "--month", "2026-09", "--store", deployed.stack.outputs.StoreUrl);
  expect(closed.json).toMatchObject({ status: "closed", total: "1920.00" });
  expect(closed.json.closed.by).toBe("arn:aws:sts::123456789012:assumed-role/Controller/laptop");
  expect(mailTo("finance@example.com").attachments.map(({ filename }) => filename)).toContain(
    "gpu-2026-09-journal.csv",
  );
  expect(mails).toHaveLength(6);
});

test("an owned node whose cluster fell silent in the month before is priced as far as the bill reaches", async () => {
  const policy = `${POLICY}rateCards: [{ cluster: dc1, opsPerNodeHour: 1, until: 2026-09-02 }]`;
  const deployed = await deploy({ settings: { clusters: { prod: {} } }, policy });
  await Promise.all([deliverReport(deployed, BILL), collect(deployed)]);
  const key = `exports/${exportKey("dc1", startOf("2026-08-30"), "nodes")}`;
  await deployed.store.put(key, '{"node":"owned","gpus":8}');
  expect((await deployed.execute({ month: "2026-09", asOf: "2026-10-02T06:00Z" })).status).toBe("SUCCEEDED");
  expect((await statementOf(deployed, "2026-09")).costs.unobserved).toBe("24.00");
});
