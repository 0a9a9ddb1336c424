import { describe, expect, test, vi } from "vitest";
import { ACCOUNT, charges, Fleet, finding, G6E, GPU, instanceId } from "../../../support/fleet.js";
import { statementOf } from "../../../support/rules.js";
import { queried } from "../../../support/shared-report.js";
import { wholeRun } from "../../../support/whole-run.js";

// Tests that run together share their queries.
vi.setConfig({ maxConcurrency: 100 });

const OWNED = { type: null, provider_id: null, gpus: 4, capacity: { [GPU]: 4 }, cluster: "lab" };
const team = (statement, name) => statement.teams.find((each) => each.name === name);

describe("the host share", () => {
  test("takes a node's size from the catalog when the export has none, and scales down overcommitted CPU", async () => {
    // g6e.12xlarge has 48 vCPU and 384 GiB. The parts are $10 of CPU, $10 of memory and $80 of GPUs.
    const statement = await statementOf(
      new Fleet({ host: { cpu: 0.1, memory: 0.1 } })
        .node("n", { type: G6E, cost: 100 })
        .pod("a", "n", { requests: { [GPU]: 1, cpu: "48", memory: "96Gi" } })
        .pod("b", "n", { requests: { cpu: "48000m" } }),
    );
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
    expect(charges(await statementOf(fleet(reservations)))).toEqual({ ...base, ...expected });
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
    const statement = await statementOf(fleet({}));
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
    expect(charges(await statementOf(fleet(policy, readings)))).toEqual(expected);
  });

  test("the max basis charges cards in use without a request, out of the node's idle ones", async () => {
    const each = new Fleet({ basis: "max" })
      .node("n", { type: G6E, cost: 40, hours: [0, 1] })
      .pod("a", "n", { cards: 3, requests: { [GPU]: 1 }, util: 50 })
      .pod("quiet", "n", { requests: {}, util: 0 })
      .pod("a", "n", { cards: 3, requests: {}, util: 50, hours: [1] })
      .pod("b", "n", { cards: 3, hours: [1] });
    expect(charges(await statementOf(each))).toEqual({ a: { gpu: 40 }, b: { gpu: 30 }, platform: { idle: 10 } });
  });
});

// Which of these rows count is partly for the SQL to say.
describe.concurrent("storage, transfer and overhead", () => {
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
    expect(charges(await queried(fleet))).toEqual({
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
    const statement = await statementOf(
      new Fleet({ rateCards: cards })
        .list("n", { ...OWNED, hours: [0, 1], until: 1.5, gpu_model: "NVIDIA-A100-SXM4-80GB" })
        .pod("a", "n", { cluster: "lab", hours: [0, 1], until: 1.5 }),
    );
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
    const statement = await statementOf(fleet);
    // Two hours of $5 + $1, and 0.8 kWh × $0.20 × 1.25 in the first.
    expect(statement.total).toBe("12.20");
    expect(finding(statement, "missing-power").message).toMatch(/^2 GPU-hours/);
  });

  test("a gap in the exports is unobserved for a node listed on both sides, but a node's absence is free", async () => {
    const statement = await statementOf(
      new Fleet({ rateCards: [{ gpuHour: 1 }] })
        .list("stays", { ...OWNED, hours: [22, 50, 51, 52] })
        .list("away", { ...OWNED, hours: [50, 52] }),
    );
    expect(charges(statement)).toEqual({ platform: { idle: 24, unobserved: 108 } });
  });

  test("a billed node never takes a card", async () => {
    const fleet = new Fleet({ rateCards: [{ gpuHour: 100 }] })
      .node("n", { cost: 8 })
      .list("n", { hours: [1], until: 1.1 });
    expect((await statementOf(fleet)).total).toBe("8.00");
  });

  test("a fleet with neither a bill nor a card is refused", async () => {
    await expect(wholeRun(new Fleet().list("n", OWNED))).rejects.toThrow(/no bill was given/);
  });
});
