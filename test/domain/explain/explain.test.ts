import { describe, expect, test } from "vitest";
import { amountOf, sumBy } from "../../../lib/core/money.js";
import { MAX_GROUPS } from "../../../lib/domain/explain/costliest-groups.js";
import { freeze } from "../../../lib/pipeline/close/freeze.js";
import { explain } from "../../../lib/pipeline/inspect/explain.js";
import { renderExplanation } from "../../../lib/render/explain.js";
import { terminalStyle } from "../../../lib/render/terminal.js";
import { statementJson } from "../../../lib/store/schemas/statement.js";
import { command } from "../../support/command.js";
import { ACCOUNT, asPrinted, Fleet, GPU, hours, instanceId, LATER, P5 } from "../../support/fleet.js";
import { MemoryStore } from "../../support/memory-store.js";
import { explanationOf, settle } from "../../support/rules.js";
import { DEC, NOV, OCT, reprice, twoNodes } from "../../support/two-nodes.js";
import { wholeRun } from "../../support/whole-run.js";

const rendered = (explanation) => renderExplanation(explanation, "store", { ...terminalStyle({}), width: 999 });

async function explainer(fleet) {
  const settled = await settle(fleet);
  const of = (team, selection = {}, limit = 10) => asPrinted(explanationOf(settled, { team, selection, limit }));
  const text = (team, selection = {}) => rendered(explanationOf(settled, { team, selection }));
  return { settled, of, text };
}

const HOST = { capacity: { [GPU]: 8, cpu: "100", memory: "1000Gi" } };
const OWNED = { provider_id: undefined, cluster: "lab" };
const BLOCK = { id: "cr-0a", instanceType: P5, instances: 2, start: "2026-10-01", end: "2026-10-01T10:00Z", fee: 640 };
const EKS = { product: "AmazonEKS", usageType: "USE2-AmazonEKS-Hours:perCluster" };
const controlPlane = { ...EKS, resource: `arn:aws:eks:us-east-2:${ACCOUNT}:cluster/prod` };
const transfer = { usageType: "USE2-DataTransfer-Out-Bytes", resource: instanceId("n") };
const volume = {
  usageType: "USE2-EBS:VolumeUsage.gp3",
  resource: "vol-1",
  tags: { user_kubernetes_io_created_for_pvc_namespace: "a-ns", user_kubernetes_cluster: "prod" },
};

/** One hour of eight GPUs at $10 each: `a` holds two and `b` four. */
const hour = (policy = {}, node = {}) =>
  new Fleet(policy)
    .node("n", { cost: 80, ...node })
    .pod("a", "n", {
      cards: 2,
      util: 90,
      requests: { [GPU]: 2, cpu: "50", memory: "100Gi" },
      labels: { team: "a", try: "it" },
    })
    .pod("b", "n", { cards: 4, util: 15 });

describe("every rule is traced", () => {
  test.each([
    [
      "a holding",
      () => hour(),
      "gpu",
      ["$80.00 ÷ 8 GPU-hours = $10.00 per GPU-hour", "2 GPU-hours × $10.00 per GPU-hour = $20.00"],
    ],
    [
      "a discount row",
      () => hour().row({ lineType: "EdpDiscount", usageType: `USE2-BoxUsage:${P5}`, cost: -8 }),
      "gpu",
      ["$80.00 -$8.00 $72.00", "$72.00 ÷ 8 GPU-hours = $9.00"],
    ],
    [
      "a Capacity Block",
      () => hour({ capacityBlocks: [BLOCK] }, { cost: 0 }),
      "gpu",
      ["$640.00 ÷ 2 instances ÷ 10 hours = $32.00", "$32.00 ÷ 8 GPU-hours = $4.00"],
    ],
    [
      "a block's unused hours",
      () => hour({ capacityBlocks: [{ ...BLOCK, team: "a" }] }, { cost: 0 }),
      "unused",
      ["2 instance-hours unused × $32.00 = $64.00", "capacityBlocks give the block to this team"],
    ],
    [
      "the host share",
      () => hour({ host: { cpu: 0.1, memory: 0.05 } }, HOST),
      "gpu",
      ["$80.00 × 0.15 = $12.00", "$80.00 − $12.00 = $68.00", "2 GPU-hours × $8.50 per GPU-hour = $17.00"],
    ],
    // Half of the CPU's $8 and a tenth of the memory's $4.
    [
      "a pod's CPU and memory",
      () => hour({ host: { cpu: 0.1, memory: 0.05 } }, HOST),
      "host",
      ["$12.00 × 0.366667 = $4.40"],
    ],
    [
      "the pool rate",
      () => hour({ rate: "pool" }).node("cheap", { cost: 16 }),
      "gpu",
      ["2 resources", "$96.00 ÷ 16 GPU-hours = $6.00 per GPU-hour", "2 GPU-hours × $6.00 per GPU-hour = $12.00"],
    ],
    [
      "the usage basis",
      () => hour({ basis: "usage" }),
      "gpu",
      ["$80.00 − $20.00 = $60.00", "$60.00 × 1.8 GPU-hours used ÷ 2.4 used in the pool = $45.00"],
    ],
    [
      "the max basis",
      () =>
        new Fleet({ basis: "max" })
          .node("n", { cost: 80 })
          .pod("a", "n", { cards: 3, util: 50, requests: { [GPU]: 1 } }),
      "gpu",
      ["3 GPU-hours × $10.00 per GPU-hour = $30.00", "used without requesting them"],
    ],
    [
      "a reservation",
      () => hour({ reservations: [{ team: "a", cluster: "prod", gpus: 3 }] }),
      "reserved",
      ["3 GPU-hours reserved − 2 held = 1 GPU-hour", "1 GPU-hour × $10.00 per GPU-hour = $10.00"],
    ],
    [
      "headroom that runs short",
      () => hour({ reservations: [{ team: "a", cluster: "prod", gpus: 5, headroom: true }] }),
      "reserved",
      ["5 GPU-hours reserved", "no more idle GPUs", "2 GPU-hours × $10.00 per GPU-hour = $20.00"],
    ],
    [
      "a flat rate card",
      () =>
        new Fleet({ rateCards: [{ cluster: "other", gpuHour: 9 }, { gpuHour: 1.8 }] })
          .list("n", OWNED)
          .pod("a", "n", { cluster: "lab" }),
      "gpu",
      ["8 GPU-hours × $1.80 per GPU-hour = $14.40", "Entry 2 of the policy's rateCards"],
    ],
    [
      "depreciation, operations and power",
      () =>
        new Fleet({ rateCards: [{ capexPerNode: 262800, years: 3, opsPerNodeHour: 1, kwh: 0.1, pue: 1.5 }] })
          .list("n", OWNED)
          .pod("a", "n", { cluster: "lab", cards: 8, util: 50, dcgm: { power_w: 500 } }),
      "gpu",
      [
        "$262,800.00 ÷ 3 years ÷ 8,760 hours = $10.00",
        "4 kWh measured × $0.10 × 1.5 PUE = $0.60",
        "$11.00 × 1 hour listed + $0.60 = $11.60",
      ],
    ],
    [
      "a node's transfer",
      () => hour().row({ ...transfer, cost: 9 }),
      "transfer",
      ["$9.00 × 2 GPU-hours ÷ 6 GPU-hours = $3.00"],
    ],
    ["a volume", () => hour().row({ ...volume, cost: 2 }), "storage", ["vol-1 USE2-EBS:VolumeUsage.gp3 $2.00"]],
    [
      "a volume that outlives its pods",
      () => hour().row({ ...volume, hour: 48, cost: 2 }),
      "storage",
      ["Volumes of a-ns $2.00"],
    ],
    ["overhead", () => hour().row({ ...controlPlane, cost: 0.3 }), "overhead", ["$0.30 × $20.00 ÷ $60.00 = $0.10"]],
    [
      "idle by cost",
      () => hour({ idle: { spread: "proportional" } }),
      "idle",
      ["$20.00 × $20.00 ÷ $60.00 = $6.666667", "--team platform --kind idle --cluster prod"],
    ],
    ["idle in equal parts", () => hour({ idle: { spread: "even" } }), "idle", ["$20.00 × 1 ÷ 2 equal parts = $10.00"]],
    [
      "idle by weight",
      () => hour({ idle: { weights: { a: 3, b: 1 } } }),
      "idle",
      ["$20.00 × 3 ÷ 4 by weight = $15.00"],
    ],
    [
      "a fixed cost",
      () => hour({ fixedCosts: [{ name: "licence", monthly: 300, spread: "even" }] }),
      "overhead",
      ["Fixed cost: licence", "$300.00 × 1 ÷ 2 equal parts = $150.00"],
    ],
    [
      "an allowance",
      () => hour({ allowance: { labels: { try: "it" }, gpuHours: 1.5, to: "central" } }),
      "allowance",
      ["1.5 of 1.5 GPU-hours for a -$15.00", "labelled try=it"],
    ],
    [
      "a shared endpoint",
      () => {
        const fleet = hour({ shared: [{ team: "b", by: "tokens" }] });
        fleet.units.push(["2026-10-01", "b", "a", "tokens", 750], ["2026-10-01", "b", "c", "tokens", 250]);
        return fleet;
      },
      "shared",
      ["$40.00 × 750 ÷ 1,000 tokens = $30.00", "--team b"],
    ],
    [
      "a correction",
      () => hour({ corrections: [{ month: OCT, from: "a", to: "b", amount: 4, reason: "node fault" }] }),
      "adjustment",
      ["Correction: node fault -$4.00"],
    ],
  ])("%s", async (_, fleet, kind, expected) => {
    const text = (await explainer(fleet())).text("a", { kind }).replace(/ +/g, " ");
    for (const part of expected) expect(text).toContain(part);
  });

  test("a restatement, from the closed figure to the part that is left to carry", async () => {
    const fleet = twoNodes();
    const store = new MemoryStore();
    const reconciled = async (month) => (await wholeRun(fleet, { store, month })).run;
    for (const [month, cost] of [
      [OCT, 18],
      [NOV, 14],
    ]) {
      await reconciled(month);
      await freeze(store, { month, asOf: LATER });
      reprice(fleet, cost);
      await reconciled(OCT);
    }
    const text = rendered(await explain(store, await reconciled(DEC), { team: "search", selection: {}, limit: 10 }));
    expect(text).toContain("$105.00 − $150.00 − -$15.00 = -$30.00");
    expect(text).toContain("AWS revised the bill from $400.00 to $340.00");
  });
});

/** Every kind of line at once, at prices that do not divide evenly. */
function everything(policy) {
  const both = hours(2);
  const reservations = [
    { team: "a", cluster: "prod", gpus: 7 },
    { team: "c", cluster: "prod", gpus: 1, headroom: true },
  ];
  const rateCards = [{ capexPerNode: 100000, years: 3, opsPerNodeHour: 1, kwh: 0.11 }];
  const requests = { [GPU]: 1, cpu: "7", memory: "33Gi" };
  return new Fleet({ capacityBlocks: [BLOCK], reservations, rateCards, idle: { spread: "proportional" }, ...policy })
    .node("n", { cost: 77.77, hours: both, ...HOST })
    .node("half", { cost: 13.01, hours: both, row: { amount: 0.37 }, ...HOST })
    .node("block", { cost: 0, pool: "blocks" })
    .node("empty", { cost: 3, row: { amount: 0 } })
    .node("moved", { cost: 41, until: 0.3 })
    .list("moved", { cluster: "other", from: 0.3 })
    .list("own", { ...OWNED, hours: both, ...HOST })
    .list("own2", { ...OWNED, until: 0.4, ...HOST })
    .bill("n", { hours: [5], cost: 70 })
    .bill("stray", { cost: 11, tags: { user_team: "b" } })
    .row({ lineType: "EdpDiscount", usageType: `USE2-BoxUsage:${P5}`, cost: -9.99 })
    .row({ lineType: "Credit", usageType: `USE2-BoxUsage:${P5}`, cost: -5 })
    .row({ usageType: `USE2-UnusedBox:${P5}`, cost: 55 })
    .row({ ...transfer, cost: 1 })
    .row({ ...volume, cost: 0.07 })
    .row({ ...controlPlane, cost: 0.1 })
    .pod("a", "n", { hours: both, until: 1.71, util: 31, requests })
    .pod("b", "n", { hours: both, cards: 3, util: 77 })
    .pod("b", "half", { until: 0.3, requests })
    .pod("c", "block", { cards: 5, util: 0 })
    .pod("a", "moved", { cluster: "other", from: 0.5 })
    .pod("c", "own", { cluster: "lab", hours: both, cards: 3, util: 40, dcgm: { power_w: 333 } })
    .pod("a", "own", { cluster: "lab", requests });
}

const OPERATORS = { "+": (a, b) => a + b, "-": (a, b) => a - b, "*": (a, b) => a * b, "/": (a, b) => a / b };
const worked = ({ terms }) => terms.reduce((value, term) => OPERATORS[term.op](value, term.value), 0);
const cents = (items) => sumBy(items, (each) => amountOf(each.amount));

test.each([
  {},
  { host: "aws" },
  { rate: "pool", host: { cpu: 0.03, memory: 0.02 } },
  { basis: "usage", host: "aws" },
  { basis: "usage", rate: "pool" },
])("under %j, every table adds up and every line's arithmetic gives its cost", async (policy) => {
  const fleet = everything(policy);
  const { settled, of } = await explainer(fleet);
  const traced = [];
  for (const team of statementJson(settled.statement).teams) {
    const { amount, kinds, workloads } = of(team.name, {}, 2);
    expect(amount).toBe(team.total);
    for (const { kind, amount, places, rules } of kinds) {
      expect(amount).toBe(team.costs[kind] ?? "0.00");
      expect(cents([...places.rows, ...(places.others ? [places.others] : []), ...rules])).toBe(amountOf(amount));
    }
    const { gpu = "0", host = "0" } = team.costs;
    expect(cents([...workloads.rows, ...(workloads.others ? [workloads.others] : [])])).toBe(
      amountOf(gpu) + amountOf(host),
    );
    for (const at of hours(10)) traced.push(...of(team.name, { hour: fleet.instant(at) }, 100).lines);
  }

  expect(traced).toHaveLength(settled.days[0].lines.length);
  expect(new Set(traced.map(({ kind }) => kind)).size).toBe(policy.host ? 11 : 10);
  for (const line of traced) {
    const about = JSON.stringify(line);
    for (const step of line.steps)
      if (step.terms.length > 0) expect(worked(step), about).toBeCloseTo(step.result.value, 5);
    expect(line.steps.at(-1).result.value, about).toBeCloseTo(Number(line.cost), 8);
    const fromPolicy = line.purchaseOption === "rate-card" || line.resourceId === BLOCK.id;
    expect(line.billRows.length > 0, about).toBe(!fromPolicy);
  }
});

test("with more pods than it keeps apart, the costliest are exact and the table still adds up", async () => {
  // Each hour, 7,500 new pods cost a cent each. One pod costs less, and so is dropped, until it grows in the last hour.
  const fleet = new Fleet().node("n", { cost: 80, hours: hours(4) });
  const each = (3 * MAX_GROUPS) / 4;
  for (const at of hours(4)) {
    fleet.pod("a", "n", { hours: [at], pod: "steady", workload: "Job/steady", gpus: at === 3 ? 0.1 : 0.0001 });
    for (const index of hours(each)) {
      fleet.pod("a", "n", { hours: [at], pod: `p${at}-${index}`, workload: `Job/j${at}-${index}`, gpus: 0.001 });
    }
  }
  const { workloads } = (await explainer(fleet)).of("a", {}, 1);
  expect(workloads.rows).toMatchObject([{ workload: "Job/steady", gpuHours: 0.1003, amount: "1.00" }]);
  expect([workloads.others, workloads.total]).toMatchObject([{ count: null, amount: "300.00" }, { amount: "301.00" }]);
});

describe("the command", () => {
  const ask = (fleet, ...flags) => command("explain", "--month", OCT, "--store", fleet.store.locate(""), ...flags);

  test("goes from the total to a pod's hour by the commands that it offers", async () => {
    const fleet = twoNodes({ teams: { search: { aliases: ["srch"] } } });
    await wholeRun(fleet, { store: fleet.store });
    const { stdout } = await ask(fleet, "--team", "SRCH");
    expect(stdout).toMatch(/^search, October 2026: \$150\.00 \(provisional\)/);
    expect(stdout).toMatch(/gpu +prod\/main, p5\.48xlarge +60 +\$2\.50 +\$150\.00 +\$150\.00/);
    const offered = [...stdout.matchAll(/ {2}(--team .*)/g)].map(([, flags]) => flags.split(" "));
    const answers = [];
    for (const flags of offered) answers.push(JSON.parse((await ask(fleet, ...flags, "--json")).stdout));
    expect(answers.map(({ amount, periods }) => [amount, periods?.rows.length])).toEqual([
      ["150.00", 1],
      ["150.00", 10],
      ["150.00", 1],
      ["15.00", undefined],
    ]);
    expect(answers[3].lines).toMatchObject([
      { pod: "search-on-one", gpuHours: 6, billRows: [{ resource: instanceId("one"), cost: "20.0000000000" }] },
    ]);
  });

  test("names a mistake, and what was meant", async () => {
    const fleet = twoNodes();
    await wholeRun(fleet, { store: fleet.store });
    for (const [flags, message] of [
      [["--team", "serch"], "Did you mean search?"],
      [["--team", "search", "--month", NOV], "The store holds 2026-10."],
      [["--team", "search", "--day", "2026-11-01"], "not within 2026-10"],
      [["--team", "search", "--kind", "gpus"], "Allowed choices are gpu"],
      [["--team", "search", "--limit", "0"], "from 1 to"],
    ]) {
      expect(await ask(fleet, ...flags)).toMatchObject({
        status: 2,
        stdout: "",
        stderr: expect.stringContaining(message),
      });
    }
    expect((await ask(fleet, "--team", "search", "--pod", "nope")).stdout).toContain(
      "No ledger line matches --pod nope.",
    );
  });
});

test("a name that holds shell syntax is quoted in the commands that are offered", async () => {
  const { text } = await explainer(new Fleet().node("n", { cost: 8 }).pod("a", "n", { workload: "Job/$(x) 'y'" }));
  expect(text("a")).toContain(`--workload 'Job/$(x) '"'"'y'"'"`);
});
