import { describe, expect, test } from "vitest";
import { ACCOUNT, charges, Fleet, finding, G6E, GPU, hours, instanceId } from "../../support/fleet.js";

const OWNED = { type: null, provider_id: null, gpus: 4, capacity: { [GPU]: 4 }, cluster: "lab" };
const team = (statement, name) => statement.teams.find((each) => each.name === name);

describe("the host share", () => {
  test("takes a node's size from the catalog when the export has none, and scales down overcommitted CPU", async () => {
    // g6e.12xlarge has 48 vCPU and 384 GiB. The parts are $10 of CPU, $10 of memory and $80 of GPUs.
    const statement = await new Fleet({ host: { cpu: 0.1, memory: 0.1 } })
      .node("n", { type: G6E, cost: 100 })
      .pod("a", "n", { requests: { [GPU]: 1, cpu: "48", memory: "96Gi" } })
      .pod("b", "n", { requests: { cpu: "48000m" } })
      .statement();
    expect(charges(statement)).toEqual({ a: { gpu: 20, host: 7.5 }, b: { host: 5 }, platform: { idle: 67.5 } });
    expect(statement.pools[0]).toMatchObject({ idleGpuHours: 3, idleCost: "67.50", ratePerGpuHour: 25 });
  });
});

describe("reservations", () => {
  // $2 a GPU-hour on one node and $6 on the other. Team a holds 4 of the cheap cards and b 4 of the dear ones.
  const fleet = (reservations) =>
    new Fleet({ reservations: reservations.map((each) => ({ cluster: "prod", ...each })) })
      .node("cheap", { cost: 16, pool: "cheap" })
      .node("dear", { cost: 48, pool: "dear" })
      .pod("a", "cheap", { cards: 4 })
      .pod("b", "dear", { cards: 4 });
  const base = { a: { gpu: 8 }, b: { gpu: 24 } };

  test.each([
    ["a base that is held costs nothing more", [{ team: "a", gpus: 3 }], { platform: { idle: 32 } }],
    [
      "the unheld part costs idle's mean rate",
      [{ team: "a", gpus: 6 }],
      { a: { gpu: 8, reserved: 8 }, platform: { idle: 24 } },
    ],
    [
      "two bases of one team add up",
      [
        { team: "a", gpus: 3 },
        { team: "a", gpus: 3 },
      ],
      { a: { gpu: 8, reserved: 8 }, platform: { idle: 24 } },
    ],
    [
      "one pool's costs that pool's rate",
      [{ team: "a", gpus: 2, pool: "dear" }],
      { a: { gpu: 8, reserved: 12 }, platform: { idle: 20 } },
    ],
    [
      "when idle runs short they share it pro rata",
      [
        { team: "c", gpus: 12 },
        { team: "b", gpus: 4, headroom: true },
      ],
      { b: { gpu: 24, reserved: 8 }, c: { reserved: 24 } },
    ],
    ["one that is not in force does nothing", [{ team: "c", gpus: 2, from: "2026-10-02" }], { platform: { idle: 32 } }],
    ["one in another cluster does nothing", [{ team: "c", gpus: 2, cluster: "dev" }], { platform: { idle: 32 } }],
  ])("%s", async (_, reservations, expected) => {
    expect(charges(await fleet(reservations).statement())).toEqual({ ...base, ...expected });
  });
});

describe("bases and rates", () => {
  const fleet = (policy, [busy, slack] = [75, 25]) =>
    new Fleet(policy)
      .node("m", { cost: 80 })
      .node("n", { cost: 40 })
      .pod("busy", "m", { cards: 2, util: busy })
      .pod("slack", "n", { cards: 2, util: slack })
      .pod("unseen", "n", { cards: 2 });

  test("every basis shows the usage-based figure beside the charge", async () => {
    const statement = await fleet({}).statement();
    expect(
      ["busy", "slack", "unseen"].map((name) => [team(statement, name).total, team(statement, name).usageBasedCost]),
    ).toEqual([
      ["20.00", "22.50"],
      ["10.00", "7.50"],
      ["10.00", "10.00"],
    ]);
  });

  test.each([
    ["the usage basis re-splits a pool's measured holdings", { basis: "usage" }, undefined, [22.5, 7.5, 10, 80]],
    ["the usage basis changes nothing when every reading is zero", { basis: "usage" }, [0, 0], [20, 10, 10, 80]],
    ["the pool rate prices every card alike", { rate: "pool" }, undefined, [15, 15, 15, 75]],
  ])("%s", async (_, policy, readings, [busy, slack, unseen, idle]) => {
    const expected = { busy: { gpu: busy }, slack: { gpu: slack }, unseen: { gpu: unseen }, platform: { idle } };
    expect(charges(await fleet(policy, readings).statement())).toEqual(expected);
  });

  test("the max basis charges cards in use without a request, out of the node's idle ones", async () => {
    const each = new Fleet({ basis: "max" })
      .node("n", { type: G6E, cost: 40, hours: [0, 1] })
      .pod("a", "n", { cards: 3, requests: { [GPU]: 1 }, util: 50 })
      .pod("quiet", "n", { requests: {}, util: 0 })
      .pod("a", "n", { cards: 3, requests: {}, util: 50, hours: [1] })
      .pod("b", "n", { cards: 3, hours: [1] });
    expect(charges(await each.statement())).toEqual({ a: { gpu: 40 }, b: { gpu: 30 }, platform: { idle: 10 } });
  });
});

describe("storage, transfer and overhead", () => {
  const volume = (tags, more = {}) => ({
    usageType: "USE2-EBS:VolumeUsage.gp3",
    resource: "vol-1",
    cost: 3,
    tags,
    ...more,
  });
  const claim = (namespace, cluster = "prod") => ({
    user_kubernetes_io_created_for_pvc_namespace: namespace,
    user_kubernetes_cluster: cluster,
  });
  const transfer = (node, more = {}) => ({
    usageType: "USE2-DataTransfer-Out-Bytes",
    resource: instanceId(node),
    cost: 8,
    ...more,
  });
  const eks = (name, usageType = "USE2-AmazonEKS-Hours:perCluster") => ({
    usageType,
    product: "AmazonEKS",
    resource: `arn:aws:eks:us-east-2:${ACCOUNT}:cluster/${name}`,
    cost: 4,
  });
  const bucket = (tags) => ({
    usageType: "USE2-TimedStorage-ByteHrs",
    product: "AmazonS3",
    resource: "b",
    span: 24,
    cost: 5,
    tags,
  });

  test.each([
    ["a volume follows its claim's namespace", [volume(claim("a-ns"))], { a: { storage: 3 } }],
    ["also on a day with no pods", [volume(claim("a-ns"), { hour: 100 })], { a: { storage: 3 } }],
    ["a namespace that never holds a GPU is its own payer", [volume(claim("db"))], { db: { storage: 3 } }],
    ["a team tag comes first", [volume({ ...claim("a-ns"), user_team: "B" })], { b: { storage: 3 } }],
    [
      "a cluster's volume with no claim is platform's",
      [volume({ aws_eks_cluster_name: "prod" })],
      { platform: { storage: 3 } },
    ],
    [
      "rows of clusters and nodes with no GPU are left out",
      [volume(claim("a-ns", "web")), eks("web"), transfer("cpu")],
      {},
    ],
    [
      "a bucket counts by the policy's tag",
      [bucket({ user_holds: "models" }), bucket({ user_holds: "logs" })],
      { ml: { storage: 5 } },
    ],
    ["transfer follows the node's holders by card time", [transfer("n")], { a: { transfer: 6 }, b: { transfer: 2 } }],
    ["transfer in an hour with no holder is platform's", [transfer("n", { hour: 1 })], { platform: { transfer: 8 } }],
    [
      "a discount row lowers transfer by its part",
      [
        transfer("n"),
        transfer("cpu", { cost: 32 }),
        transfer("", { lineType: "EdpDiscount", resource: "", cost: -10 }),
      ],
      { a: { transfer: 4.5 }, b: { transfer: 1.5 } },
    ],
    [
      "the control plane and Auto Mode are spread by GPU cost",
      [eks("prod"), eks("prod", "USE2-EKS-Auto:g6e.12xlarge-management-hours")],
      { a: { overhead: 6 }, b: { overhead: 2 } },
    ],
  ])("%s", async (_, rows, extra) => {
    const fleet = new Fleet({ storage: [{ tag: "holds", value: "models", team: "ml" }] })
      .node("n", { type: G6E, cost: 4 })
      .pod("a", "n", { cards: 3 })
      .pod("b", "n");
    for (const row of rows) fleet.row(row);
    expect(charges(await fleet.statement())).toEqual({
      ...extra,
      a: { gpu: 3, ...extra.a },
      b: { gpu: 1, ...extra.b },
    });
  });
});

describe("rate cards", () => {
  test("a fleet with no bill is priced by the card in force, for the time listed", async () => {
    const cards = [
      { cluster: "lab", gpuHour: 2, until: "2026-10-01T01:00Z" },
      { cluster: "l*", gpuHour: 3 },
    ];
    const statement = await new Fleet({ rateCards: cards })
      .list("n", { ...OWNED, hours: [0, 1], until: 1.5, gpu_model: "NVIDIA-A100-SXM4-80GB" })
      .pod("a", "n", { cluster: "lab", hours: [0, 1], until: 1.5 })
      .statement();
    expect(charges(statement)).toEqual({ a: { gpu: 3.5 }, platform: { idle: 10.5 } });
    expect(statement.tieOut).toMatchObject({ billed: "0.00", rateCards: "14.00" });
    // 6 GPU-hours at $27.44705 ÷ 8.
    expect(statement.owned).toMatchObject([{ cloudType: "p4de.24xlarge", cost: "14.00", cloudCost: "20.59" }]);
  });

  test("a node costs depreciation, operations and measured power; MIG rows repeat their card's power", async () => {
    const card = { capexPerNode: 87_600, years: 2, opsPerNodeHour: 1, kwh: 0.2, pue: 1.25 };
    const fleet = new Fleet({ rateCards: [card] }).list("n", { ...OWNED, gpus: 2, hours: [0, 1] });
    const row = { node: "n", power_w: 400 };
    fleet
      .export("lab", 0, "dcgm")
      .push({ ...row, uuid: "1" }, { ...row, uuid: "2", mig_id: 1 }, { ...row, uuid: "2", mig_id: 2 });
    const statement = await fleet.statement();
    // Two hours of $5 + $1, and 0.8 kWh × $0.20 × 1.25 in the first.
    expect(statement.total).toBe("12.20");
    expect(finding(statement, "missing-power").message).toMatch(/^2 GPU-hours/);
  });

  test("a gap in the exports is unobserved for a node listed on both sides, but a node's absence is free", async () => {
    const statement = await new Fleet({ rateCards: [{ gpuHour: 1 }] })
      .list("stays", { ...OWNED, hours: [22, 50, 51, 52] })
      .list("away", { ...OWNED, hours: [50, 52] })
      .statement();
    expect(charges(statement)).toEqual({ platform: { idle: 24, unobserved: 108 } });
  });

  test("a billed node never takes a card", async () => {
    const fleet = new Fleet({ rateCards: [{ gpuHour: 100 }] })
      .node("n", { cost: 8 })
      .list("n", { hours: [1], until: 1.1 });
    expect((await fleet.statement()).total).toBe("8.00");
  });

  test("a fleet with neither a bill nor a card is refused", async () => {
    await expect(new Fleet().list("n", OWNED).statement()).rejects.toThrow(/no bill was given/);
  });
});

describe("month-level rules", () => {
  // $10 a GPU-hour: gateway holds $40, a $30 and b $10.
  const fleet = (policy, ...units) => {
    const each = new Fleet(policy).node("n", { cost: 80 }).pod("gateway", "n", { cards: 4 }).pod("b", "n");
    each
      .pod("a", "n", { cards: 2, pod: "api", workload: "Deployment/api" })
      .pod("a", "n", { pod: "batch", workload: "Job/batch" });
    each.units = units;
    return each;
  };
  const totals = (statement) => Object.fromEntries(statement.teams.map(({ name, total }) => [name, Number(total)]));
  const tokens = (product, consumer, quantity, date = "2026-10-05") => [date, product, consumer, "tokens", quantity];

  test.each([
    [
      "a fixed cost in proportion",
      { fixedCosts: [{ name: "licence", monthly: 8 }] },
      [],
      { gateway: 44, a: 33, b: 11 },
    ],
    [
      "a fixed cost evenly",
      { fixedCosts: [{ name: "licence", monthly: 6, spread: "even" }] },
      [],
      { gateway: 42, a: 32, b: 12 },
    ],
    [
      "a fixed cost by weights, for ten of 31 days",
      { fixedCosts: [{ name: "licence", monthly: 31, weights: { b: 1, c: 4 }, from: "2026-10-22" }] },
      [],
      { gateway: 40, a: 30, b: 12, c: 8 },
    ],
    ["an endpoint shared evenly", { shared: [{ team: "gateway", by: "even" }] }, [], { gateway: 0, a: 50, b: 30 }],
    [
      "an endpoint shared in proportion",
      { shared: [{ team: "gateway", by: "proportional" }] },
      [],
      { gateway: 0, a: 60, b: 20 },
    ],
    [
      "an endpoint shared by this month's tokens",
      { shared: [{ team: "gateway", by: "tokens" }], teams: { b: { aliases: ["bee"] } } },
      [
        tokens("Gateway", "a", 1),
        tokens("gateway", "Bee", 2),
        tokens("gateway", "b", 1),
        tokens("gateway", "a", 99, "2026-11-01"),
      ],
      { gateway: 0, a: 40, b: 40 },
    ],
    [
      "a chain of endpoints, in order",
      {
        shared: [
          { team: "gateway", by: "tokens" },
          { team: "a", by: "tokens" },
        ],
      },
      [tokens("gateway", "a", 1), tokens("a", "c", 1)],
      { gateway: 0, a: 0, b: 10, c: 70 },
    ],
    [
      "a correction, which sharing leaves alone",
      {
        shared: [{ team: "gateway", by: "even" }],
        corrections: [
          { month: "2026-10", from: "a", to: "gateway", amount: 5, reason: "node fault" },
          { month: "2026-11", from: "a", to: "b", amount: 1, reason: "later" },
        ],
      },
      [],
      { gateway: 5, a: 45, b: 30 },
    ],
  ])("%s", async (_, policy, units, expected) => {
    expect(totals(await fleet(policy, ...units).statement())).toEqual(expected);
  });

  test("with no units a shared cost stays, with a finding", async () => {
    const statement = await fleet({ shared: [{ team: "gateway", by: "tokens" }] }).statement();
    expect(totals(statement).gateway).toBe(40);
    expect(finding(statement, "missing-units").message).toContain("gateway");
  });

  test("units of a misspelt product are not counted, with a finding that leaves other products alone", async () => {
    const rows = [tokens("gateway", "a", 1), tokens("gatewy", "b", 1), tokens("billing-api", "b", 1)];
    const statement = await fleet({ shared: [{ team: "gateway", by: "tokens" }] }, ...rows).statement();
    expect(totals(statement).gateway).toBe(0);
    expect(finding(statement, "misspelt-units").message).toContain('of "gatewy" (like "gateway") are not');
  });

  test("a cycle through the units is refused before anything is written", async () => {
    const shared = ["a", "b"].map((name) => ({ team: name, by: "tokens" }));
    const each = fleet({ shared }, tokens("a", "b", 1), tokens("b", "a", 1));
    await expect(each.statement()).rejects.toThrow(/cycle: a → b → a/);
    expect(await each.store.list("")).toEqual([]);
  });

  test("products that share a team take their workloads' part of its whole cost, with a trend", async () => {
    const product = (name, workloads) => ({ name, team: "a", metric: "tokens", per: 1000, workloads, hostedPrice: 2 });
    const each = fleet(
      {
        products: [product("api", ["Deployment/*"]), product("batch", ["batch"])],
        fixedCosts: [{ name: "x", monthly: 8 }],
      },
      tokens("api", "", 11_000),
      tokens("api", "", 1000, "2026-11-01"),
    );
    each.node("n", { cost: 8, hours: [744] }).pod("a", "n", { cards: 8, hours: [744], workload: "Deployment/api" });
    expect((await each.statement()).products).toMatchObject([
      { name: "api", cost: "22.00", unitCost: 2, hostedPrice: 2 },
      { name: "batch", cost: "11.00", unitCost: null },
    ]);
    const [november] = (await each.run({ month: "2026-11" })).statement.products;
    expect(november).toMatchObject({ unitCost: 16, trend: [{ month: "2026-10", unitCost: 2 }] });
  });

  test("the allowance takes each team's first labelled GPU-hours, at what they cost", async () => {
    const allowance = { labels: { purpose: "experiment" }, gpuHours: 3, to: "innovation", teams: { b: 0 } };
    const trial = (name) => ({ cards: 2, hours: [0, 30], labels: { team: name, purpose: "experiment" } });
    const statement = await new Fleet({ allowance })
      .node("n", { cost: 8, hours: [0] })
      .node("n", { cost: 80, hours: [30] })
      .pod("a", "n", trial("a"))
      .pod("b", "n", trial("b"))
      .pod("a", "n", { pod: "prod", cards: 4, hours: [0, 30] })
      .statement();
    // Two GPU-hours at $1, then one at $10.
    expect(charges(statement)).toEqual({
      a: { gpu: 66, allowance: -12 },
      b: { gpu: 22 },
      innovation: { allowance: 12 },
    });
  });

  test("a cost center that changes within the month takes the cost of its own days", async () => {
    const costCenter = [{ id: "OLD", until: "2026-10-02" }, { id: 7001 }];
    const statement = await new Fleet({ teams: { a: { costCenter } }, idle: { spread: "even" } })
      .node("n", { cost: 8, hours: hours(23, 27) })
      .pod("a", "n", { cards: 4, hours: hours(23, 27) })
      .statement();
    expect(team(statement, "a").costCenters).toEqual([
      { id: "OLD", total: "8.00" },
      { id: "7001", total: "24.00" },
    ]);
  });
});
