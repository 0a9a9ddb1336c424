import { beforeEach, describe, expect, test } from "vitest";
import { groupBy } from "../../lib/core/collections.js";
import { amountOf, formatCents, sumBy } from "../../lib/core/money.js";
import { freeze } from "../../lib/pipeline/close/freeze.js";
import { writePages } from "../../lib/pipeline/publish/pages.js";
import { textCell } from "../../lib/render/tables/csv.js";
import { statementJson } from "../../lib/store/schemas/statement.js";
import { instanceId, LATER } from "../support/fleet.js";
import { inMemory } from "../support/memory-fleet.js";
import { skipPdfLayout } from "../support/pdfs.js";
import { reconciled } from "../support/two-nodes.js";
import { wholeRun } from "../support/whole-run.js";
import { CHARGEBACK, documentsOf, everyRule, LIST_PRICE, published, twoTeams } from "./months.js";

const sumOf = (rows, column) => formatCents(sumBy(rows, (row) => amountOf(row[column])));
const postings = (rows) => rows.map((row) => [row.date, row.account, row.cost_center, row.debit, row.credit].join(" "));
const close = async (fleet, month = fleet.month) => (await freeze(fleet.store, { month, asOf: LATER })).run;

beforeEach(skipPdfLayout);

describe("the journal", () => {
  test("of a closed month debits each cost center, to the accounts that the policy names", async () => {
    const journal = { expense: 6400, expenseByUnit: { Research: 7100 }, clearing: 1490, costCenter: "CC-9" };
    const fleet = inMemory(twoTeams({ ...CHARGEBACK, statements: { journal } }));
    await reconciled(fleet, fleet.month);
    const { rows, index } = documentsOf(fleet.store, await writePages(fleet.store, await close(fleet)));
    expect(postings(await rows(index.journal))).toEqual([
      "2026-10-31 7100 CC-1 533.33 0.00",
      "2026-10-31 6400 CC-2 266.67 0.00",
      "2026-10-31 1490 CC-9 0.00 800.00",
    ]);
  });

  test("of an open month is an accrual that reverses on the first of the next", async () => {
    const { rows, index } = await published(twoTeams(CHARGEBACK));
    expect(postings(await rows(index.journal))).toEqual([
      "2026-10-31 GPU expense CC-1 533.33 0.00",
      "2026-10-31 GPU expense CC-2 266.67 0.00",
      "2026-10-31 Accrued AWS cost  0.00 800.00",
      "2026-11-01 GPU expense CC-1 0.00 533.33",
      "2026-11-01 GPU expense CC-2 0.00 266.67",
      "2026-11-01 Accrued AWS cost  800.00 0.00",
    ]);
  });

  test("credits a team whose total is negative, and what the policy prices to an account of its own", async () => {
    const corrections = [{ month: "2026-10", from: "bravo", to: "alpha", amount: 300, reason: "fault" }];
    const fixedCosts = [{ name: "Support", monthly: 90, weights: { alpha: 1 } }];
    const { rows, index } = await published(twoTeams({ ...CHARGEBACK, corrections, fixedCosts }));
    expect(postings(await rows(index.journal)).slice(0, 4)).toEqual([
      "2026-10-31 GPU expense CC-1 923.33 0.00",
      "2026-10-31 GPU expense CC-2 0.00 33.33",
      "2026-10-31 Accrued AWS cost  0.00 800.00",
      "2026-10-31 Internal cost recovery  0.00 90.00",
    ]);
  });

  test("is not written in showback mode", async () => {
    const { index, store } = await published(twoTeams());
    expect(index.journal).toBeNull();
    expect(await store.get("showback/2026-10/journal.csv")).toBeUndefined();
  });
});

test("under every rule, each team's lines, the ledger and FOCUS add up to the statement", async () => {
  const { rows, index, run, team } = await published(everyRule(), { all: true, sql: true });
  // The node's $800, the block's $100, the owned node's $160 and the $90 contract.
  expect(sumOf(await rows(...index.ledger), "cost")).toBe("1150.00");
  const focus = await rows(...index.focus);
  expect(sumOf(focus, "EffectiveCost")).toBe("1150.00");
  expect(sumOf(await rows(index.finance.csv[0]), "total")).toBe("1150.00");
  for (const { name, total } of statementJson(run.statement).teams) {
    const own = await rows(...team(name).csv);
    expect(new Set(own.map((row) => row.team))).toEqual(new Set([name]));
    expect(Math.abs(sumOf(own, "cost") - total)).toBeLessThan(0.011);
    expect(
      sumOf(
        focus.filter((row) => row.x_Team === name),
        "EffectiveCost",
      ),
    ).toBe(sumOf(own, "cost"));
  }
});

describe("the FOCUS export", () => {
  const NEVER_NULL =
    `BilledCost EffectiveCost ListCost ContractedCost BillingAccountId BillingCurrency BillingPeriodStart
    BillingPeriodEnd ChargePeriodStart ChargePeriodEnd ChargeCategory InvoiceIssuerName ServiceProviderName
    HostProviderName ServiceCategory ServiceName ProviderName PublisherName ChargeFrequency ServiceSubcategory`.split(
      /\s+/,
    );
  const NULLABLE = ["BillingAccountName", "ChargeClass", "ChargeDescription", "PricingQuantity", "PricingUnit"];
  const ratioOf = (row) => JSON.parse(row.AllocatedMethodDetails).Elements[0].AllocatedRatio;

  test("splits a node-hour among its pods, and leaves the idle remainder without a target", async () => {
    const { rows, index } = await published(twoTeams({}, LIST_PRICE), { all: true, sql: true });
    const hour = (await rows(...index.focus)).filter((row) => row.ChargePeriodStart === "2026-10-01T00:00:00Z");
    const shown = hour.map((row) => [row.AllocatedResourceName, ratioOf(row), +row.EffectiveCost, +row.ListCost]);
    expect(shown.toSorted()).toEqual([
      ["", 0.25, 20, 25],
      ["serve", 0.25, 20, 25],
      ["train", 0.375, 30, 37.5],
      ["try", 0.125, 10, 12.5],
    ]);
    const train = hour.find((row) => row.AllocatedResourceName === "train");
    expect(train).toMatchObject({ ResourceId: "i-00000000000000061", RegionId: "us-east-2", x_GpuHours: "3" });
    expect(train).toMatchObject({ PricingQuantity: "0.375", PricingUnit: "Hours", InvoiceId: "555000111" });
    expect(JSON.parse(train.AllocatedTags)).toEqual({ project: "atlas", "gpuledger/team": "alpha" });
  });

  test("keeps the specification's rules on nulls and ratios under every charge rule", async () => {
    const { rows, index } = await published(everyRule(), { all: true, sql: true });
    const all = await rows(...index.focus);
    expect(Object.keys(all[0])).toEqual(expect.arrayContaining([...NEVER_NULL, ...NULLABLE]));
    for (const row of all) {
      expect(NEVER_NULL.filter((column) => row[column] === "")).toEqual([]);
      expect(row.AllocatedResourceName === "").toBe(row.AllocatedResourceId === "");
      if (row.ChargeCategory === "Usage") expect([row.PricingQuantity, row.PricingUnit]).not.toContain("");
      if (row.AllocatedMethodId === "") expect(row.AllocatedResourceId + row.AllocatedTags).toBe("");
    }
    const split = all.filter((row) => row.AllocatedMethodId !== "");
    const nodeHours = groupBy(split, (row) => row.ResourceId + row.ChargePeriodStart);
    expect(nodeHours.size).toBe(20);
    for (const some of nodeHours.values()) expect(some.map(ratioOf).reduce((a, b) => a + b)).toBeCloseTo(1, 7);
  });

  test("gives storage and transfer in the bill's own units, divided as their cost is", async () => {
    const fleet = twoTeams()
      .row({ resource: instanceId("a"), usageType: "USE2-DataTransfer-Out-Bytes", amount: 300, cost: 27 })
      .row({
        resource: "vol-1",
        usageType: "USE2-EBS:VolumeUsage.gp3",
        amount: 1.5,
        cost: 0.12,
        tags: { user_kubernetes_cluster: "prod" },
      });
    const { rows, index } = await published(fleet, { all: true, sql: true });
    const related = (await rows(...index.focus)).filter((row) => ["storage", "transfer"].includes(row.x_Kind));
    expect(related.map((row) => [row.x_Team, row.PricingQuantity, row.PricingUnit]).toSorted()).toEqual([
      ["alpha", "200", "GB"],
      ["bravo", "100", "GB"],
      ["platform", "1.5", "GB-Months"],
    ]);
  });

  test("gives no quantity for transfer whose amount was not stored, and still calls it usage", async () => {
    const fleet = twoTeams().row({ resource: instanceId("a"), usageType: "USE2-DataTransfer-Out-Bytes", cost: 27 });
    const { rows, index } = await published(fleet, { all: true });
    const transfer = (await rows(...index.focus)).filter((row) => row.x_Kind === "transfer");
    expect(transfer.map((row) => [+row.EffectiveCost, row.PricingQuantity, row.ChargeFrequency]).toSorted()).toEqual([
      [18, "", "Usage-Based"],
      [9, "", "Usage-Based"],
    ]);
  });

  test("gives a restatement as a correction of the month that it is for", async () => {
    const september = inMemory(twoTeams({}, { month: "2026-09" }));
    await reconciled(september, september.month);
    await close(september);
    await wholeRun(twoTeams({}, { month: "2026-09", cost: 88 }), { store: september.store });
    const { rows, page, index } = await published(twoTeams(), { store: september.store, all: true });
    const corrections = (await rows(...index.focus)).filter((row) => row.ChargeClass === "Correction");
    expect(sumOf(corrections, "EffectiveCost")).toBe("80.00");
    expect(corrections[0]).toMatchObject({
      ChargePeriodStart: "2026-09-01T00:00:00Z",
      BillingPeriodStart: "2026-10-01T00:00:00Z",
    });
    expect(await page(index.finance)).toContain(
      "September 2026 | AWS revised the bill from $800.00 to $880.00 | +$80.00",
    );
  });
});

test.each([
  ["=1+1", "'=1+1"],
  ["+1", "'+1"],
  ["-1", "'-1"],
  ["@sum", "'@sum"],
  [" =1", "' =1"],
  ['a,"b"', '"a,""b"""'],
  ["a;b", '"a;b"'],
  ["a-b", "a-b"],
])("the text %j is the cell %j", (text, cell) => {
  expect(textCell(text)).toBe(cell);
});
