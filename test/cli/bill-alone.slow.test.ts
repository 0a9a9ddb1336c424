import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { cli, Fleet, hours, P5 } from "../support/fleet.js";

const SP = "savings_plan_savings_plan_effective_cost";
const PROD = { aws_eks_cluster_name: "prod" };

/** A daily report with no resource ids: $1,200 on demand, $600 under a plan, $100 on Spot and $100 unused. */
function trial() {
  const daily = { span: 24, resource: "" };
  return new Fleet()
    .bill("", { ...daily, amount: 12, cost: 1200, tags: PROD })
    .bill("", { ...daily, amount: 12, cost: 1200, tags: PROD, lineType: "SavingsPlanCoveredUsage", [SP]: 600 })
    .bill("", {
      ...daily,
      hours: [24],
      amount: 50,
      cost: 100,
      usageType: "USE2-SpotUsage:g6e.xlarge",
      account: "210987654321",
    })
    .row({
      lineType: "RIFee",
      span: 744,
      usageType: "USE2-HeavyUsage:g5.xlarge",
      cost: 100,
      reservation_unused_recurring_fee: 100,
    })
    .row({ ...daily, product: "AmazonBedrock", usageType: "USE2-Quill-input-tokens", cost: 12 })
    .write();
}

const alone = ({ root }, ...more) =>
  cli("reconcile", "--month", "2026-10", "--store", join(root, "store"), "--as-of", "2026-11-10", ...more);

test("a bill alone shows where the money goes, what is left out and what to do next", () => {
  const fleet = trial();
  const { status, stdout } = alone(fleet, "--cur", join(fleet.root, "cur"));
  const page = readFileSync(/Open (.*)/.exec(stdout)[1], "utf8").replace(/<[^>]+>/g, " ");
  expect(status).toBe(0);
  for (const text of [stdout, page].map((each) => each.replace(/\s+/g, " "))) {
    for (const part of [
      "prod $1,800.00 90%",
      "210987654321 $100.00 5%",
      `${P5} $1,800.00 90%`,
      "On-demand $1,200.00 60% Savings Plan $600.00 30%",
      "63% of the cost of instances is at on-demand prices.",
      "$100.00 went to commitments with no instance running.",
      "The costliest day was 2026-10-01, at $1,800.00.",
      "leaves out $12.00 for Bedrock",
      "Run the collector",
    ]) {
      expect(text).toContain(part);
    }
  }
  expect(page).toMatch(/Idle and unused\s+\$100.00 or more/);
  const advice = cli("advise", "--month", "2026-10", "--store", join(fleet.root, "store"));
  expect([advice.status, advice.stdout.includes("nothing to change")]).toEqual([0, false]);
});

test("exports can follow, and a forgotten flag does not take them away again", () => {
  const fleet = trial();
  const cur = ["--cur", join(fleet.root, "cur")];
  alone(fleet, ...cur);
  fleet
    .list("n", { hours: hours(24) })
    .pod("a", "n", { cards: 8, hours: hours(12) })
    .write();
  const { stdout } = alone(fleet, ...cur, "--exports", join(fleet.root, "exports"));
  expect(stdout).toMatch(/^a +96 .*\$900\.00/m);
  expect(stdout).not.toContain("Run the collector");
  expect(alone(fleet, ...cur)).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("was reconciled with exports"),
  });
  expect(alone(fleet)).toMatchObject({ status: 2, stderr: expect.stringContaining("neither a bill nor exports") });
});
