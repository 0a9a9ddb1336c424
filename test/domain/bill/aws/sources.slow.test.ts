import { cpSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test, vi } from "vitest";
import { amountOf } from "../../../../lib/core/money.js";
import { freeze } from "../../../../lib/pipeline/close/freeze.js";
import { explain } from "../../../../lib/pipeline/inspect/explain.js";
import { statementJson } from "../../../../lib/store/schemas/statement.js";
import {
  ACCOUNT,
  asPrinted,
  charges,
  Fleet,
  finding,
  GPU,
  hours,
  instanceId,
  LATER,
  P5,
  put,
} from "../../../support/fleet.js";
import { inMemory } from "../../../support/memory-fleet.js";
import { queried, sharedReport } from "../../../support/shared-report.js";
import { NOV, OCT } from "../../../support/two-nodes.js";
import { wholeRun } from "../../../support/whole-run.js";

vi.setConfig({ maxConcurrency: 100 });

const ALL = { include: ["neuron", "hyperpod", "sagemaker", "hosted-models"] };
const ARN = `arn:aws:sagemaker:us-east-2:${ACCOUNT}:`;
const LAB = { user_team: "lab" };
const SP = "savings_plan_savings_plan_effective_cost";
const amounts = (list) => Object.fromEntries(list.map(({ name, amount }) => [name, Number(amount)]));

const sageMaker = (usage, more) => ({ product: "AmazonSageMaker", usageType: `USE2-${usage}`, tags: LAB, ...more });
const bedrock = (usage, more) => ({
  product: "AmazonBedrock",
  usageType: `USE2-${usage}`,
  tags: LAB,
  pricing_unit: "1K tokens",
  ...more,
});
const marketplace = (usage, more) => ({
  ...{ product: "5x7opaque", usageType: `USE2-MP:USE2_${usage}-Units`, tags: LAB, pricing_unit: "Units" },
  ...{ product_product_name: "Sage 2 (Amazon Bedrock Edition)", ...more },
});
const billOf = (policy, ...rows) => rows.reduce((fleet, row) => fleet.row(row), new Fleet(policy));

/** $80 of GPUs, and $32, $100, $25 and $12 of the four sources. */
const everything = (policy) =>
  billOf(
    policy,
    sageMaker(`Cluster:ml.${P5}`, { resource: `${ARN}cluster/abc`, cost: 100 }),
    sageMaker("Train:ml.trn1.32xlarge", { resource: `${ARN}training-job/x`, cost: 25 }),
    sageMaker("Host:ml.m5.large", { cost: 1 }),
    bedrock("Quill-input-tokens", { amount: 15000, cost: 12 }),
  )
    .bill("trn", { type: "trn1.32xlarge", cost: 32 })
    .node("n", { cost: 80 });

describe.concurrent("include", () => {
  test.each([
    [[], "80.00", 4],
    [["neuron"], "112.00", 3],
    [["hyperpod"], "180.00", 3],
    [["sagemaker"], "105.00", 3],
    [["hosted-models"], "92.00", 3],
    [ALL.include, "249.00", 0],
  ])("%j brings in just that, and lists the rest", async (include, total, others) => {
    const statement = await queried(everything({ include }));
    expect([statement.total, statement.bridge.invoiced, statement.bridge.leftOut.length]).toEqual([
      total,
      total,
      others,
    ]);
    expect(Object.values(amounts(statement.bridge.leftOut)).reduce((a, b) => a + b, Number(total))).toBe(249);
    expect(finding(statement, "unknown-instance-type")).toBeUndefined();
    expect(finding(statement, "left-out")?.action.match(/`include.*`/)[0]).toBe(
      others > 0 ? "`include: [neuron, hyperpod, sagemaker, hosted-models]`" : undefined,
    );
  });

  test("a Trainium type that the catalog lacks is counted, and blocks the close", async () => {
    const statement = await queried(new Fleet(ALL).bill("n", { type: "trn9.large", cost: 7 }));
    expect([statement.total, finding(statement, "unknown-instance-type").blocksClose]).toEqual(["7.00", true]);
  });

  test.sequential("a closed month keeps the scope that it closed with", async () => {
    const fleet = inMemory(everything({}).node("n", { cost: 80, hours: [744] }));
    await fleet.run();
    await freeze(fleet.store, { month: OCT, asOf: LATER });
    fleet.policy = ALL;
    expect(statementJson((await fleet.run()).statement).total).toBe("80.00");
    expect(statementJson((await fleet.run({ month: NOV })).statement)).toMatchObject({
      total: "80.00",
      restatements: [],
    });
  });
});

describe.concurrent("SageMaker", () => {
  test.each([
    "Train:ml.p4d.24xlarge",
    "TrSpt:ml.g5.xlarge",
    "Host:ml.inf2.xlarge",
    "Studio:JupyterLab-ml.g6e.xlarge",
    "Notebk:ml.g4dn.xlarge",
    "TrainWarmPool:ml.p6-b200.48xlarge",
    "SomethingNew:ml.p5.48xlarge-Reserved",
  ])("%s goes by its tag, with its use unknown", async (usage) => {
    const statement = await queried(
      billOf({ ...ALL, startDate: "2026-10-15" }, sageMaker(usage, { amount: 4, cost: 9 })),
    );
    expect(statement.teams).toMatchObject([
      { name: "lab", costs: { outside: "9.00" }, gpuHours: 0, utilization: null },
    ]);
    expect(statement.findings).toEqual([]);
  });

  test.each([
    ["a row of a type that no rule knows", { lineType: "Fee", cost: 5 }, { lab: { outside: 25 } }],
    [
      "usage of the month before",
      { cost: 5, line_item_usage_start_date: "2026-09-30T10:00:00Z", line_item_usage_end_date: "2026-09-30T11:00:00Z" },
      { lab: { outside: 25 } },
    ],
    ["a discount", { lineType: "EdpDiscount", cost: -2, tags: {} }, { lab: { outside: 18 } }],
    ["a credit", { lineType: "Credit", cost: -2, tags: {} }, { lab: { outside: 20 }, platform: { credit: -2 } }],
  ])("%s is counted", async (_, row, expected) => {
    const fleet = billOf(ALL, sageMaker("Host:ml.g5.xlarge", { cost: 20 }), sageMaker("Host:ml.g5.xlarge", row));
    expect(charges(await queried(fleet))).toEqual(expected);
  });

  test("a Savings Plan's hours are amortized, take its own discount alone, and its unused part is listed", async () => {
    const usage = `Cluster:ml.${P5}`;
    const plan = (meter, more) => ({ usageType: `${meter}:1yrNoUpfront`, ...more });
    const fee = { lineType: "SavingsPlanRecurringFee", cost: 100, savings_plan_total_commitment_to_date: 100 };
    const statement = await queried(
      billOf(
        ALL,
        sageMaker(usage, { lineType: "SavingsPlanCoveredUsage", resource: `${ARN}cluster/abc`, cost: 66, [SP]: 40 }),
        sageMaker(usage, { lineType: "SavingsPlanNegation", cost: -66 }),
        plan("SageMakerSP", { ...fee, savings_plan_used_commitment: 40 }),
        plan("SageMakerSP", { lineType: "EdpDiscount", cost: -10 }),
        plan("ComputeSP", { ...fee, savings_plan_used_commitment: 100 }),
        plan("ComputeSP", { lineType: "EdpDiscount", cost: -50 }),
      ),
    );
    expect(charges(statement)).toEqual({ lab: { outside: 36 } });
    expect(amounts(statement.bridge.leftOut)).toEqual({
      "Unused SageMaker Savings Plans, which cannot be tied to accelerators": 54,
    });
  });

  describe("a training plan", () => {
    const ML = `ml.${P5}`;
    const fee = (more) => sageMaker(`TrainingPlanUpfrontFee:${ML}`, { lineType: "Fee", cost: 900, ...more });
    const block = (start, end) => ({ id: "autumn", instanceType: ML, instances: 1, start, end });
    const BLOCKS = [block("2026-10-01T00:00Z", "2026-10-01T06:00Z"), block("2026-11-01T00:00Z", "2026-11-01T03:00Z")];

    test.each([
      ["names it", `${ARN}training-plan/autumn`],
      ["names nothing", ""],
    ])("whose fee %s is spread over its blocks, across months", async (_, resource) => {
      const job = sageMaker(`Train:${ML}`, { resource: `${ARN}training-job/x` });
      const fleet = billOf({ ...ALL, capacityBlocks: BLOCKS }, fee({ hour: -100, resource }), job, { ...job, hour: 1 });
      const statement = await queried(fleet);
      expect(charges(statement)).toEqual({ lab: { outside: 200 }, platform: { unused: 400 } });
      expect(statement.findings).toEqual([]);
    });

    test("an extension has a fee of its own", async () => {
      const capacityBlocks = [BLOCKS[0], block("2026-10-01T06:00Z", "2026-11-01T00:00Z")];
      const fleet = billOf({ ...ALL, capacityBlocks }, fee({ hour: -100 }), fee({ hour: 2, cost: 7000 }));
      expect((await queried(fleet)).total).toBe("7900.00");
    });

    test("with no known term is shown as prepaid, and its free hours block the close", async () => {
      const statement = await queried(billOf(ALL, fee({}), sageMaker(`Train:${ML}`, { hour: 5 })));
      expect(statement.bridge.invoiced).toBe("900.00");
      expect(finding(statement, "block-terms-unknown").message).toContain(`$900.00 was prepaid for ${ML}`);
      expect(finding(statement, "unpriced-hours").blocksClose).toBe(true);
    });
  });

  test("HyperPod's Trainium is known without `neuron`, from a daily report too", async () => {
    const capacity = { "aws.amazon.com/neuron": 16 };
    const provider_id = `aws:///use2-az1/sagemaker/cluster/hyperpod-abc-${instanceId("n")}`;
    const row = sageMaker("Cluster:ml.trn1.32xlarge", { resource: `${ARN}cluster/abc`, span: 24, amount: 2, cost: 64 });
    const fleet = billOf({ include: ["hyperpod"] }, row)
      .list("n", { type: "ml.trn1.32xlarge", hours: [7, 8], capacity, provider_id })
      .pod("a", "n", { hours: [8], requests: { "aws.amazon.com/neuron": 4 } });
    expect(charges(await queried(fleet))).toEqual({ a: { gpu: 8 }, platform: { idle: 56 } });
  });
});

describe.concurrent("Bedrock", () => {
  const inMap = (attributes) => ({ product_product_name: "", Product: JSON.stringify(attributes) });

  test.each(
    [
      [bedrock("Quill-input-tokens"), "Quill", "input", 2000],
      [bedrock("quill-1.5-mantle-output-tokens-flex"), "quill-1.5", "output", 2000],
      [bedrock("Quill-cache-read-input-token-count-cross-region-global"), "Quill", "cache-read", 2000],
      [bedrock("Quill-cache-write-input-token-count", { pricing_unit: "1M tokens" }), "Quill", "cache-write", 2e6],
      [
        bedrock("Quill-input-tokens", {
          pricing_unit: "Units",
          line_item_line_item_description: "Million input tokens",
        }),
        "Quill",
        "input",
        2e6,
      ],
      [bedrock("Quill-input-tokens", { pricing_unit: "" }), "Quill", "input", null],
      [bedrock("Quill-input-tokens", { pricing_unit: "Units" }), "Quill", "input", null],
      [bedrock("Quill-input-tokens", { amount: 3e9 }), "Quill", "input", 3e12],
      [bedrock("Quill-ProvisionedThroughput-ModelUnits", inMap({ model: "Quill" })), "Quill", null, null],
      [bedrock("Guardrail-ContentPolicyUnitsConsumed"), null, null, null],
      [bedrock("Runtime:Consumption-based:vCPU", { product: "AmazonBedrockAgentCore" }), null, null, null],
      [bedrock("", { usageType: "", lineType: "Fee" }), null, null, null],
      [bedrock("Novel", { product: "AWSNew", product_product_family: "Amazon Bedrock" }), null, null, null],
      [marketplace("InputTokenCount"), "Sage 2", "input", 2e6],
      [marketplace("CacheWrite1hInputTokenCount_Global"), "Sage 2", "cache-write", 2e6],
      [
        marketplace("output_tokens_global_standard", inMap({ product_name: "Sage 3 (Amazon Bedrock Edition)" })),
        "Sage 3",
        "output",
        2e6,
      ],
      [
        marketplace("cache_read_tokens", { product_product_name: "", pricing_unit: "" }),
        "5x7opaque",
        "cache-read",
        2e6,
      ],
      [marketplace("Reserved_1Month_InputTPM"), "Sage 2", null, null],
    ].map(([row, ...rest]) => [row.usageType, row, ...rest]),
  )("%s: row %# is counted", async (_, row, model, tokenKind, tokens) => {
    const [team] = (await queried(billOf(ALL, { amount: 2, cost: 6, ...row }))).teams;
    const costPerMillionTokens = tokens && 6e6 / tokens;
    expect(team).toMatchObject({ name: "lab", costs: { hosted: "6.00" } });
    expect(team.models).toEqual([{ model, tokenKind, tokens, cost: "6.00", costPerMillionTokens }]);
  });

  test("goes by the resource's tag, then the caller's, and else to platform with a finding", async () => {
    const caller = { Tags: JSON.stringify({ "iamPrincipal/Team": "ads" }) };
    const usage = "Quill-input-tokens";
    const statement = await queried(
      billOf(
        ALL,
        bedrock(usage, { cost: 1, ...caller }),
        bedrock(usage, { cost: 2, tags: {}, ...caller }),
        bedrock(usage, { cost: 4, tags: {} }),
      ),
    );
    expect(charges(statement)).toEqual({ lab: { hosted: 1 }, ads: { hosted: 2 }, platform: { hosted: 4 } });
    expect(finding(statement, "untagged-models").message).toContain(
      "$4.00 of hosted models has no team's tag, so platform pays: Quill",
    );
  });

  test("is net of discount rows, and a credit moves no price", async () => {
    const usage = "Quill-output-tokens";
    const statement = await queried(
      billOf(
        ALL,
        bedrock(usage, { span: 24, amount: 2400, cost: 48 }),
        bedrock(usage, { lineType: "EdpDiscount", cost: -12, tags: {} }),
        bedrock("", { usageType: "", lineType: "Credit", cost: -5, tags: {} }),
      ),
    );
    expect(charges(statement)).toEqual({ lab: { hosted: 36 }, platform: { credit: -5 } });
    expect(statement.teams[0].models).toMatchObject([{ tokens: 2.4e6, costPerMillionTokens: 15 }]);
    expect(amounts(statement.bridge.toInvoiced)).toEqual({ "Negotiated discounts": -12, "Credits and refunds": -5 });
  });

  test.each([
    ["the costliest model", { metric: "tokens" }, { hostedPrice: 6, hostedModel: "Sage 2" }],
    ["its output alone", { metric: "output-tokens" }, { hostedPrice: 15, hostedModel: "Sage 2" }],
    [
      "the model that it names",
      { metric: "tokens", hostedModel: "Q*", hostedPrice: 9 },
      { hostedPrice: 2, hostedModel: "Quill" },
    ],
    ["a typed price", { metric: "tokens", hostedPrice: 9 }, { hostedPrice: 9 }],
    ["nothing, if it counts requests", { metric: "requests" }, { hostedPrice: null }],
  ])("a product's own cost for a million tokens stands beside %s", async (_, product, expected) => {
    const fleet = billOf(
      { ...ALL, products: [{ name: "chat", team: "lab", per: 1e6, ...product }] },
      marketplace("InputTokenCount", { amount: 3, cost: 9 }),
      marketplace("OutputTokenCount", { amount: 1, cost: 15 }),
      bedrock("Quill-output-tokens", { amount: 1000, cost: 2 }),
    )
      .node("n", { cost: 80 })
      .pod("lab", "n", { cards: 8 });
    fleet.units = [["2026-10-01", "chat", "", product.metric, 2e7]];
    const [{ cost, unitCost, hostedPrice, hostedModel }] = (await queried(fleet)).products;
    expect({ cost, unitCost, hostedPrice, hostedModel }).toEqual({ cost: "80.00", unitCost: 4, ...expected });
  });

  test("a team is shown its own rows of a model that others use too", async () => {
    const fleet = billOf(
      ALL,
      bedrock("Quill-input-tokens", { amount: 500, cost: 1 }),
      bedrock("Quill-input-tokens", { cost: 70, tags: {} }),
    );
    const { store, run } = await wholeRun(fleet, { report: sharedReport(fleet) });
    const [line] = asPrinted(await explain(store, run, { team: "lab", selection: { kind: "hosted" }, limit: 5 })).lines;
    expect(line.billRows).toMatchObject([{ usageType: "USE2-Quill-input-tokens", cost: "1.0000000000" }]);
    expect(line.steps.at(-1)).toMatchObject({ name: "Price", result: { value: 2 } });
  });
});

describe.concurrent("the tie-out", () => {
  const GROUPS = {
    [`USE2-BoxUsage:${P5}`]: 80,
    "USE2-BoxUsage:trn1.32xlarge": 32,
    [`USE2-Cluster:ml.${P5}`]: 100,
    "USE2-Train:ml.trn1.32xlarge": 25,
    "USE2-Host:ml.m5.large": 1,
    "USE2-Quill-input-tokens": 12,
  };
  const answering = (groups) => ({
    costs: async () =>
      Object.entries(groups).map(([usageType, amount]) => ({
        usageType,
        recordType: "Usage",
        amount: amountOf(`${amount}`),
      })),
  });

  test.each([
    [[], "80.00"],
    [["hyperpod"], "180.00"],
    [ALL.include, "249.00"],
  ])("covers what is included: %j", async (include, amount) => {
    const { tieOut } = await queried(everything({ include }), { costExplorer: answering(GROUPS) });
    expect(tieOut.costExplorer).toMatchObject({ amount, report: amount, ok: true });
  });

  test("finds tokens that the report lacks, and sets a training plan's fee aside", async () => {
    const more = { "USE2-MP:USE2_OutputTokenCount-Units": 40, [`USE2-TrainingPlanUpfrontFee:ml.${P5}`]: 900 };
    const { tieOut } = await queried(everything(ALL), { costExplorer: answering({ ...GROUPS, ...more }) });
    expect(tieOut.costExplorer).toMatchObject({ difference: "40.00", ok: false, explained: [{ amount: "900.00" }] });
  });
});

describe("two copies of a report", () => {
  test.each([
    ["that is daily", () => new Fleet().bill("n", { span: 24, amount: 24, cost: 8 })],
    ["with no resource ids", () => new Fleet().bill("n", { resource: "", amount: 3, cost: 8 })],
    ["of hosted models alone", () => billOf(ALL, bedrock("Quill-input-tokens", { cost: 8 }))],
  ])("%s are refused", async (_, make) => {
    const fleet = make().write();
    cpSync(join(fleet.root, "cur/report-00001.csv"), join(fleet.root, "cur/old/report-00001.csv"));
    await expect(fleet.run()).rejects.toThrow("two copies or versions of one report");
  });

  test("are not seen in two chunks that hold equal rows, or the halves of an instance's day", async () => {
    const fleet = new Fleet()
      .bill("n", { resource: "", amount: 3, cost: 8 })
      .bill("m", { span: 24, amount: 12, cost: 1 })
      .write();
    put(join(fleet.root, "cur/report-00002.csv"), fleet.csv());
    expect(statementJson((await fleet.run()).statement).total).toBe("18.00");
  });
});

test("a daily report's Savings Plan counts as unused only as far as the bill reaches", async () => {
  const open = { invoice: "", span: 24 };
  const fee = {
    lineType: "SavingsPlanRecurringFee",
    usageType: "USE2-EC2SP:p5.1yrNoUpfront",
    ...open,
    cost: 240,
    savings_plan_total_commitment_to_date: 240,
  };
  const fleet = billOf({}, { ...fee, savings_plan_used_commitment: 200 }, { ...fee, hour: 24 })
    .bill("n", { lineType: "SavingsPlanCoveredUsage", ...open, amount: 20, cost: 400, [SP]: 200 })
    .list("n", { hours: hours(20), capacity: { [GPU]: 8 } });
  expect(charges(await queried(fleet))).toEqual({ platform: { idle: 200, unused: 40 } });
});
