import { describe, expect, test } from "vitest";
import { exportKey } from "../../../lib/store/export-keys.js";
import { statementJson } from "../../../lib/store/schemas/statement.js";
import { charges, Fleet, finding, hours } from "../../support/fleet.js";
import { MemoryStore } from "../../support/memory-store.js";
import { statementOf } from "../../support/rules.js";
import { wholeRun } from "../../support/whole-run.js";

describe("when the bill and the exports disagree", () => {
  test("a missing or unreadable hour is unobserved, and is never spread", async () => {
    const all = { hours: hours(4) };
    const fleet = new Fleet({ idle: { spread: "even" } })
      .node("n", { cost: 8, ...all })
      .pod("a", "n", { cards: 6, ...all });
    const exports = new MemoryStore(fleet.exportFiles());
    const key = (hour, kind) => exportKey("prod", fleet.instant(hour), kind);
    await exports.delete([key(1, "pods")]);
    await exports.put(key(2, "nodes"), '{"node":"n"}\n{"node":\n');
    await exports.put(key(3, "dcgm"), "not json");
    const statement = statementJson((await wholeRun(fleet, { exports })).run.statement);
    expect(charges(statement)).toEqual({ a: { gpu: 12, idle: 4 }, platform: { unobserved: 16 } });
    expect(finding(statement, "bad-export").message).toMatch(/hour=02\/nodes.jsonl.gz, line 2.*hour=03\/dcgm/);
    expect(finding(statement, "unobserved-hours").blocksClose).toBe(true);
    expect(statement.pools[0].capacityGpuHours).toBe(16);
  });

  test("an instance that boots on one day and joins on the next is idle in its pool meanwhile", async () => {
    const statement = await statementOf(
      new Fleet()
        .node("other", { cost: 8, hours: [23] })
        .bill("n", { cost: 4, amount: 0.1, hours: [23] })
        .node("n", { cost: 40, hours: [24], pool: "late" }),
    );
    expect(charges(statement)).toEqual({ platform: { idle: 52 } });
    expect(statement.pools.find(({ pool }) => pool === "late")).toMatchObject({ idleGpuHours: 8.8, idleCost: "44.00" });
  });

  test("an instance that two clusters list in one hour is charged once, by time listed", async () => {
    const statement = await statementOf(
      new Fleet()
        .bill("n", { cost: 80 })
        .list("n", { cluster: "a", until: 0.25 })
        .list("n", { cluster: "b", from: 0.25 })
        .pod("x", "n", { cluster: "a", cards: 8, until: 0.25 })
        .pod("y", "n", { cluster: "b", cards: 4, from: 0.25 }),
    );
    expect(charges(statement)).toEqual({ x: { gpu: 20 }, y: { gpu: 30 }, platform: { idle: 30 } });
  });

  test("the cluster tag places an instance that is never listed, under its export's name", async () => {
    const tags = { aws_eks_cluster_name: "prod" };
    const statement = await statementOf(
      new Fleet({ clusters: { "prod-us": { eksName: "prod", region: "us-east-2" } } })
        .node("n", { cost: 1, cluster: "prod-us" })
        .bill("here", { cost: 10, tags })
        .bill("elsewhere", { cost: 100, tags, usageType: "EUC1-BoxUsage:p5.48xlarge" })
        .bill("tagged", { cost: 1000, tags: { user_team: "Lab" } })
        .bill("stray", { cost: 10000 }),
    );
    expect(charges(statement)).toEqual({
      lab: { outside: 1000 },
      platform: { idle: 11, unobserved: 100, outside: 10000 },
    });
    expect(finding(statement, "large-outside")).toMatchObject({ blocksClose: false });
  });

  test.each([
    ["across midnight", 23, 24],
    ["before its first billed hour", 48, 47],
    ["across the start of the month", -1, 0],
    ["across the end of the month", 744, 743],
  ])("a Node object that lingers %s costs nothing and is no finding", async (_, billed, listed) => {
    const fleet = new Fleet().node("other", { cost: 8, hours: [5] }).bill("n", { cost: 8, hours: [billed] });
    const { run } = await wholeRun(fleet.list("n", { hours: [listed] }));
    expect(run.statement.findings.map(({ code }) => code)).not.toContain("unbilled-node");
  });

  test.each([
    ["is small at list price", { type: "g6f.large" }, false],
    ["is large at list price", { type: "p5.48xlarge" }, true],
    ["has no list price", { type: "p5e.48xlarge" }, true],
    ["is HyperPod's", { provider_id: "aws:///use2-az1/sagemaker/cluster/hyperpod-x-i-0abc" }, true],
  ])("an unbilled node that %s is a finding", async (_, fields, blocksClose) => {
    const statement = await statementOf(new Fleet().node("n", { cost: 1000 }).list("free", fields).pod("a", "free"));
    expect(charges(statement)).toEqual({ platform: { idle: 1000 } });
    expect(finding(statement, "unbilled-node")).toMatchObject({
      blocksClose,
      message: expect.stringContaining("free in prod"),
    });
  });

  test("nodes with no GPU are no finding", async () => {
    const fleet = new Fleet().node("n", { cost: 8 }).list("cpu", { type: "m7i.large", capacity: { cpu: "2" } });
    expect((await statementOf(fleet)).findings).toEqual([]);
  });

  test("hours after the end of a bill that is not final are pending, outside the totals", async () => {
    const statement = await statementOf(
      new Fleet().bill("n", { cost: 8, hours: hours(2), invoice: "" }).list("n", { hours: hours(30) }),
    );
    expect(statement).toMatchObject({
      total: "16.00",
      pending: { gpuHours: 216 },
      billedThrough: "2026-10-01T02:00:00Z",
    });
    expect(statement.findings.map(({ code }) => code)).toEqual(["bill-not-final"]);
  });

  test("cost before the start date is unobserved and blocks nothing", async () => {
    const statement = await statementOf(
      new Fleet({ startDate: "2026-10-02" })
        .bill("n", { cost: 8, hours: hours(20, 25) })
        .list("n", { hours: [23, 24] })
        .pod("a", "n", { cards: 8, hours: [23, 24] }),
    );
    expect(charges(statement)).toEqual({ a: { gpu: 8 }, platform: { unobserved: 32 } });
    expect(statement.findings).toEqual([]);
  });

  test("a pod on a node that the export does not list is a finding", async () => {
    const statement = await statementOf(new Fleet().node("n", { cost: 8 }).pod("a", "missing"));
    expect(finding(statement, "unlisted-node").message).toContain("missing in prod");
  });

  test("an unknown GPU family is counted, is not called idle, and blocks the close", async () => {
    const fleet = new Fleet().node("n", { type: "p9.48xlarge", cost: 90 }).pod("a", "n", { cards: 2 });
    const unknown = await statementOf(fleet);
    expect(charges(unknown)).toEqual({ platform: { unobserved: 90 } });
    expect(finding(unknown, "unknown-instance-type")).toMatchObject({ blocksClose: true });

    fleet.policy = { instanceTypes: { "p9.48xlarge": { gpus: 6 } } };
    const known = await statementOf(fleet);
    expect(charges(known)).toEqual({ a: { gpu: 30 }, platform: { idle: 60 } });
    expect(known.findings).toEqual([]);
  });
});
