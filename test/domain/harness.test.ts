// The other tests of this folder apply the rules directly. This one shows that they get what a user gets.

import { expect, test } from "vitest";
import { sortedBy } from "../../lib/core/collections.js";
import { readReview } from "../../lib/pipeline/inspect/advise.js";
import { explain } from "../../lib/pipeline/inspect/explain.js";
import { AlertedFleet, ROOMY, TEAMS } from "../support/alerting.js";
import { ACCOUNT, G6E, hours, instanceId, linesOf, P5 } from "../support/fleet.js";
import { explanationOf, reviewOf, settle } from "../support/rules.js";
import { statedBill } from "../support/stated-bill.js";
import { WatchedFleet } from "../support/watching.js";

const NOW = 170;

/** A week of a running month, with every kind of row that a stated bill knows. */
function weekOf(Kind) {
  const fleet = new Kind({
    teams: { ...TEAMS, search: { budget: 5000 } },
    rateCards: [{ cluster: "lab", gpuHour: 2 }],
    idle: { spread: "proportional" },
    reservations: [{ team: "ads", cluster: "prod", gpus: 3 }],
    shared: [{ team: "ml", by: "tokens" }],
    capacityBlocks: [{ id: "cr-1", instanceType: P5, instances: 2, start: "2026-10-01", end: "2026-10-02", fee: 480 }],
  });
  const [week, listed] = [hours(168), hours(NOW).filter((hour) => hour !== 30)];
  const plan = { lineType: "SavingsPlanCoveredUsage", savings_plan_savings_plan_effective_cost: 6 };
  const claim = { user_kubernetes_io_created_for_pvc_namespace: "ads-ns", user_kubernetes_cluster: "prod" };
  const cluster = `arn:aws:eks:us-east-2:${ACCOUNT}:cluster/prod`;
  fleet.units.push(["2026-10-01", "ml", "ads", "tokens", 5]);
  for (const hour of week) fleet.row({ hour, usageType: `USE2-UnusedBox:${G6E}`, resource: "cr-9", cost: 10 });
  return fleet
    .bill("a", { cost: 16.01, hours: hours(96), usageType: `USE2-SpotUsage:${P5}` })
    .bill("a", { cost: 40.07, hours: hours(96, 168), invoice: "" })
    .list("a", { hours: listed })
    .bill("b", { type: G6E, cost: 10, hours: week, ...plan })
    .list("b", { type: G6E, hours: listed, pool: "small" })
    .node("block", { cost: 0, hours: hours(24), pool: "blocks" })
    .bill("brief", { cost: 3, amount: 0.37, hours: [47], tags: { aws_eks_cluster_name: "prod" } })
    .list("brief", { hours: [48], until: 48.1 })
    .bill("stray", { cost: 11, tags: { user_team: "ads" } })
    .owned("own", { cluster: "lab", hours: listed })
    .row({ lineType: "EdpDiscount", usageType: `USE2-BoxUsage:${P5}`, cost: -9.99 })
    .row({ lineType: "Credit", usageType: `USE2-BoxUsage:${P5}`, cost: -5 })
    .row({ usageType: "USE2-DataTransfer-Out-Bytes", resource: instanceId("a"), cost: 1 })
    .row({ usageType: "USE2-EBS:VolumeUsage.gp3", resource: "vol-1", cost: 0.07, tags: claim })
    .row({ usageType: "USE2-AmazonEKS-Hours:perCluster", product: "AmazonEKS", resource: cluster, cost: 0.1 })
    .pod("search", "a", { cards: 5, hours: listed, util: 0, dcgm: ROOMY, workload: "Deployment/ranker" })
    .pod("ads", "b", { hours: listed, util: 70, until: 100.3 })
    .pod("ml", "own", { cluster: "lab", cards: 3, hours: listed });
}

test("the rules alone give the ledger, statement, advice, workings and alerts of a whole run", async () => {
  const [real, direct] = [weekOf(WatchedFleet), weekOf(AlertedFleet)];
  const asOf = real.instant(NOW);
  const run = await real.write().run({ asOf });
  const settled = await settle(direct, { asOf });

  expect(settled.statement).toEqual(run.statement);
  expect(settled.bills).toEqual(run.bills);
  // The store keeps a day's storage and transfer rows in an order of its own.
  const sorted = (lines) => sortedBy(lines, ({ hour, kind }) => `${hour} ${kind}`);
  expect(sorted(settled.lines)).toEqual(sorted(await linesOf(real.store, run)));

  const review = reviewOf(settled);
  expect(review).toEqual(await readReview(real.store, run));
  expect(review.advice).toHaveLength(2);

  for (const request of [
    { team: "ads", selection: {}, limit: 2 },
    { team: "search", selection: { hour: real.instant(0) }, limit: 10 },
  ]) {
    expect(explanationOf(settled, request)).toEqual(await explain(real.store, run, request));
  }

  await direct.settleAt(NOW);
  const alerts = await direct.at(NOW);
  expect(alerts).toEqual(await real.at(NOW));
  expect(alerts.map(({ kind }) => kind)).toEqual(
    expect.arrayContaining(["idle-gpu", "idle-capacity", "rate-change", "budget"]),
  );
});

test.each([{ net: 1 }, { lineType: "DiscountedUsage" }, { type: "m7i.large" }, { span: 744 }])(
  "a stated bill refuses a row with %j, which only the SQL can read",
  (cells) => {
    expect(() => statedBill(new AlertedFleet().bill("n", cells))).toThrow("Only the SQL");
  },
);
