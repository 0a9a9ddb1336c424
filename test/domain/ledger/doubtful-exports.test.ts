import { describe, expect, test } from "vitest";
import { startOf } from "../../../lib/core/time.js";
import { charges, Fleet, finding, GPU, hours, P5 } from "../../support/fleet.js";
import { inMemory } from "../../support/memory-fleet.js";
import { statementOf } from "../../support/rules.js";
import { NOV, OCT, reconciled } from "../../support/two-nodes.js";

const codes = ({ findings }) => findings.map(({ code, blocksClose }) => (blocksClose ? `${code}!` : code));
const result = async (statement) => [charges(await statement), codes(await statement)];

describe("an instance that two clusters list", () => {
  const contested = (tags, ours = {}, theirs = {}) =>
    new Fleet()
      .bill("n", { cost: 80, tags })
      .list("n", ours)
      .pod("search", "n", { cards: 4, ...ours })
      .list("n", { cluster: "another", ...theirs })
      .pod("ads", "n", { cards: 8, cluster: "another", ...theirs });

  test("goes to the one that its tag names", async () => {
    const statement = await statementOf(contested({ aws_eks_cluster_name: "prod" }));
    expect(charges(statement)).toEqual({ search: { gpu: 40 }, platform: { idle: 40 } });
    expect(finding(statement, "contested-node").message).toContain("to prod and not another");
  });

  test("with no tag, goes to the first by name", async () => {
    expect(await result(statementOf(contested({})))).toEqual([{ ads: { gpu: 80 } }, ["contested-node"]]);
  });

  test.each([
    ["a copy of a cluster, by its pods' uids", "search", "8.00", ["contested-node"]],
    ["another cluster with the same node names", "ads", "16.00", []],
  ])("an owned node is told from %s", async (_, team, total, found) => {
    const fleet = new Fleet({ rateCards: [{ gpuHour: 1, until: "2026-10-01T01:00Z" }] });
    for (const cluster of ["dc1", "dc2"]) fleet.list("n", { cluster, provider_id: undefined });
    const statement = await statementOf(
      fleet.pod("search", "n", { cluster: "dc1" }).pod(team, "n", { cluster: "dc2" }),
    );
    expect([statement.total, codes(statement)]).toEqual([total, found]);
  });

  test("one after the other is no contest", async () => {
    const [charged, found] = await result(statementOf(contested({}, { until: 0.5 }, { from: 0.5 })));
    expect([charged, found]).toEqual([{ ads: { gpu: 40 }, search: { gpu: 20 }, platform: { idle: 20 } }, []]);
  });

  test("for part of the hour costs the other cluster only that part", async () => {
    const [charged] = await result(statementOf(contested({}, { until: 0.75 }, { from: 0.5 })));
    expect(charged).toEqual({ ads: { gpu: 40 }, search: { gpu: 20 }, platform: { idle: 20 } });
  });
});

describe("cards under another resource name", () => {
  const VOLCANO = { "volcano.sh/vgpu-number": 80, "volcano.sh/vgpu-memory": 655360 };
  const NEURON = { "aws.amazon.com/neuron": 8, "aws.amazon.com/neuroncore": 16 };
  const fleet = (capacity, requests, policy = {}) =>
    new Fleet(policy).node("n", { cost: 80, capacity }).pod("search", "n", { requests });

  test.each([
    ["named after the card", { "nvidia.com/h100": 8 }, { "nvidia.com/h100": 6 }, 60],
    ["as kube-state-metrics spells it", { nvidia_com_h100: 8, [GPU]: 0 }, { nvidia_com_h100: 6 }, 60],
    ["named after the card and shared", { "nvidia.com/h100.shared": 32 }, { "nvidia.com/h100.shared": 2 }, 20],
    ["one for each card", { "volcano.sh/vgpu-number": 8 }, { "volcano.sh/vgpu-number": 6 }, 60],
    ["Neuron devices", NEURON, { "aws.amazon.com/neuron": 6 }, 60],
    ["Neuron cores", NEURON, { "aws.amazon.com/neuroncore": 3 }, 15],
  ])("%s are held", async (_, capacity, requests, gpu) => {
    expect(await result(statementOf(fleet(capacity, requests)))).toEqual([
      { search: { gpu }, platform: { idle: 80 - gpu } },
      [],
    ]);
  });

  test.each([
    [VOLCANO, { "volcano.sh/vgpu-number": 1 }],
    [{ ...VOLCANO, [GPU]: 8 }, { "volcano.sh/vgpu-number": 1 }],
    [{ "example.com/widget": 3 }, { "example.com/widget": 1 }],
  ])("of no plain meaning, as in %o, are unobserved", async (capacity, requests) => {
    const statement = await statementOf(fleet(capacity, requests));
    expect(await result(statement)).toEqual([{ platform: { unobserved: 80 } }, ["unknown-resource!"]]);
    expect(statement.findings[0].message).toContain(Object.keys(requests)[0]);
  });

  test("are held by the resource that the policy names", async () => {
    const requests = { "volcano.sh/vgpu-number": 1, "volcano.sh/vgpu-memory": 40960 };
    const statement = statementOf(fleet(VOLCANO, requests, { gpuResources: ["volcano.sh/vgpu-memory"] }));
    expect(await result(statement)).toEqual([{ search: { gpu: 5 }, platform: { idle: 75 } }, []]);
  });

  test.each(["vpc.amazonaws.com/efa", "nvidia.com/hostdev", "hugepages-2Mi"])("%s is no card", async (name) => {
    expect(await result(statementOf(fleet({ [name]: 8 }, { [name]: 1, cpu: 1 })))).toEqual([
      { platform: { idle: 80 } },
      [],
    ]);
  });

  test("a Trainium node that the catalog lacks is not missing from the bill", async () => {
    const both = new Fleet().node("n", { cost: 80 }).list("t", { type: "trn1.32xlarge", capacity: NEURON });
    both.pod("a", "t", { requests: { "aws.amazon.com/neuron": 1 } });
    expect(codes(await statementOf(both))).toEqual([]);
  });
});

describe("a node that is listed after its last billed hour", () => {
  const listed = (billed, all) => new Fleet().bill("n", { cost: 30, hours: billed }).list("n", { hours: all });

  test("lingers for a day", async () => {
    expect(await result(statementOf(listed(hours(20), hours(44))))).toEqual([
      { platform: { idle: 600 } },
      ["lingering-node"],
    ]);
  });

  test("is missing from the bill after that", async () => {
    const statement = await statementOf(listed(hours(20), hours(46)));
    expect(finding(statement, "unbilled-node")).toMatchObject({
      blocksClose: true,
      message: expect.stringMatching(/^2 node-hours/),
    });
  });

  test("lingers into the next month", async () => {
    expect(codes(await reconciled(inMemory(listed([-5], hours(-5, 10)).node("m", { cost: 1 })), OCT))).toEqual([
      "lingering-node",
    ]);
  });

  test("does not linger in a hole of the bill", async () => {
    expect(codes(await statementOf(listed([0, 10], hours(11))))).toContain("unbilled-node!");
  });
});

describe("an owned node at $8 an hour whose cluster falls silent after a day", () => {
  const OWNED = { provider_id: undefined, instance_type: undefined, cluster: "dc1" };
  const owned = (card = {}, more = []) =>
    inMemory(new Fleet({ rateCards: [{ opsPerNodeHour: 8, ...card }] })).list("n", {
      ...OWNED,
      hours: [...hours(24), ...more],
    });
  const costs = async (fleet, month = OCT, options = {}) => (await reconciled(fleet, month, options)).costs;

  test("is unobserved until the collector is back, across months", async () => {
    const fleet = owned({}, [1464]);
    expect(await costs(fleet)).toEqual({ idle: "192.00", unobserved: "5760.00" });
    expect(await result(reconciled(fleet, NOV))).toEqual([{ platform: { unobserved: 5760 } }, ["unobserved-hours!"]]);
  });

  test("until an export lacks it", async () => {
    const fleet = owned();
    for (const kind of ["nodes", "pods"]) fleet.export("dc1", 34, kind);
    expect(await costs(fleet)).toEqual({ idle: "192.00", unobserved: "80.00" });
  });

  test("until its rate card ends", async () => {
    expect(await costs(owned({ until: "2026-10-03" }, [744]))).toEqual({ idle: "192.00", unobserved: "192.00" });
  });

  test("as far as the bill reaches, though not in hours whose export may yet come", async () => {
    const fleet = owned().bill("other", { cost: 0.01, hours: [47], tags: { user_team: "lab" } });
    expect((await costs(fleet)).unobserved).toBe("192.00");
    expect((await costs(fleet, OCT, { asOf: startOf("2026-10-03") })).unobserved).toBe("144.00");
  });

  test("blocks the close where nothing at all reaches further", async () => {
    const statement = await reconciled(owned(), OCT);
    expect([statement.total, codes(statement)]).toEqual(["192.00", ["silent-fleet!"]]);
    expect(statement.findings[0].message).toContain("dc1 since 2026-10-02 00:00 UTC");
    expect(codes(await reconciled(owned(), NOV))).toEqual(["silent-fleet!"]);
  });

  test("is not free in silence before its cluster's first export either, or with none at all", async () => {
    const fleet = inMemory(
      new Fleet({ rateCards: ["dc1", "dc2"].map((cluster) => ({ cluster, gpuHour: 1, until: "2026-10-02" })) }),
    );
    fleet.list("n", { ...OWNED, hours: hours(5, 24) });
    expect(finding(await reconciled(fleet, OCT), "late-fleet").message).toContain(
      "dc1 before 2026-10-01 05:00 UTC and dc2 before 2026-10-02 00:00 UTC",
    );
  });

  test("but a card that also matches an EC2 node does not keep that alive", async () => {
    const fleet = inMemory(new Fleet({ rateCards: [{ gpuHour: 1 }] })).node("n", { cost: 80, hours: [0, 744] });
    fleet.bill("other", { cost: 1, hours: [100], tags: { user_team: "lab" } });
    expect((await reconciled(fleet, OCT)).total).toBe("81.00");
  });
});

describe("an absurd number of cards on a rate card", () => {
  const owned = (fields) => {
    const fleet = new Fleet({ rateCards: [{ gpuHour: 10, until: "2026-10-01T01:00Z" }] });
    return statementOf(fleet.list("n", { provider_id: undefined, instance_type: undefined, ...fields }));
  };

  test.each([
    [{ gpus: 1e6, capacity: { [GPU]: 8 } }, "80.00", ["doubtful-cards"]],
    [{ gpus: 80, capacity: { [GPU]: 8 } }, "80.00", ["doubtful-cards"]],
    [{ gpus: 81920, capacity: {} }, "0.00", ["unbilled-node!", "doubtful-cards"]],
    [{ gpus: 1e6, capacity: { [GPU]: 1e6 } }, "0.00", ["unbilled-node!", "doubtful-cards"]],
    [{ capacity: { [GPU]: 800 } }, "8000.00", ["doubtful-cards!"]],
    [{ gpus: 8, capacity: { [GPU]: 2 } }, "80.00", []],
  ])("as in %o is not booked in silence", async (fields, total, found) => {
    const statement = await owned(fields);
    expect([statement.total, codes(statement)]).toEqual([total, found]);
  });
});

test("cards that DCGM shows in the hands of a pod which the pods file lacks are not idle in silence", async () => {
  const fleet = new Fleet().node("n", { cost: 80, type: P5 }).pod("search", "n", { cards: 8, util: 90 });
  fleet.export("prod", 0, "pods").pop();
  expect(finding(await statementOf(fleet), "unlisted-holder").message).toContain("search-on-n in prod");
});

test("a threshold is a share of the cost before credits", async () => {
  const fleet = new Fleet().node("n", { cost: 40, hours: hours(1, 100) }).bill("n", { cost: 40 });
  fleet.row({ lineType: "Credit", usageType: `BoxUsage:${P5}`, cost: -4000 });
  expect(codes(await statementOf(fleet))).toEqual(["unobserved-hours"]);
  fleet.row({ hour: 1, lineType: "Credit", usageType: `BoxUsage:${P5}`, cost: -1 });
  expect(codes(await statementOf(fleet))).toEqual(["unobserved-hours", "negative-total"]);
});

test("nor is an instance that stays unlisted for longer than it takes to boot and drain", async () => {
  const unlistedFor = (count) =>
    statementOf(
      new Fleet()
        .node("n", { cost: 1, hours: hours(5) })
        .bill("m", { cost: 80, hours: hours(count), tags: { aws_eks_cluster_name: "prod" } }),
    );
  expect([codes(await unlistedFor(2)), codes(await unlistedFor(3))]).toEqual([[], ["unlisted-instance"]]);
});

test("a pod that holds more cards than its node has is named", async () => {
  const fleet = new Fleet().node("n", { cost: 80 }).pod("search", "n", { cards: 4 }).pod("ads", "n", { gpus: 4000 });
  expect(finding(await statementOf(fleet), "oversized-pod").message).toContain("ads-on-n in prod");
});
