import { describe, expect, test } from "vitest";
import { startOf } from "../../lib/core/time.js";
import { freeze } from "../../lib/pipeline/close/freeze.js";
import { writePages } from "../../lib/pipeline/publish/pages.js";
import { renderTerminal, terminalStyle } from "../../lib/render/terminal.js";
import { ACCOUNT, Fleet, hours, LATER } from "../support/fleet.js";
import { recordedBill } from "../support/recorded-bill.js";
import { wholeRun } from "../support/whole-run.js";
import { CHARGEBACK, documentsOf, published, twoTeams } from "./months.js";

const ALPHA = { kind: "team", team: "alpha" };

describe("a team's mail", () => {
  async function october(policy = CHARGEBACK) {
    const { store } = await wholeRun(twoTeams(CHARGEBACK, { month: "2026-07", cost: 20 }));
    await wholeRun(twoTeams(CHARGEBACK, { month: "2026-09", cost: 40 }), { store });
    return published(twoTeams(policy), { store });
  }

  test("says what changed and why, and has its workloads, its trend and its year against budget", async () => {
    const { text } = await (await october()).mailTo(ALPHA);
    expect(text).toMatch(
      /WHAT CHANGED\nFrom \$266\.67 in September to \$533\.33 in October\.\n\nCause \(Change\):\n- Rate .*: \+\$266\.66\n/,
    );
    expect(text).toContain("- Job/train (prod/alpha-ns): $300.00; GPU-hours 30");
    expect(text).toContain("- July 2026 (provisional): $133.33\n- August 2026 (No statement): –\n");
    expect(text).toContain("- alpha (3 months with a budget): $566.67 under; Cost $933.33; Budget $1,500.00");
    expect(text).not.toMatch(/bravo|<\w+>/);
  });

  test("compares a renamed team with what it was", async () => {
    const { mailTo } = await october({ idle: CHARGEBACK.idle, teams: { omega: { aliases: ["alpha"] } } });
    expect((await mailTo({ kind: "team", team: "omega" })).text).toContain("Up $266.66 (+100.0%) on September");
  });

  test("gives the last working day for a dispute, and whom to write to", async () => {
    const { store } = await wholeRun(twoTeams({ teams: { platform: { email: "platform@example.com" } } }));
    // A Thursday.
    const { run } = await freeze(store, { month: "2026-10", asOf: startOf("2026-11-05") });
    const { text } = await documentsOf(store, await writePages(store, run), run).mailTo(ALPHA);
    expect(text).toContain("Write to the platform team (platform@example.com) by Nov 19, 2026");
  });
});

test("half a month is compared with the same days of the month before, or not at all", async () => {
  const fleet = (month, days, row) =>
    new Fleet({}, month).node("a", { cost: 10, hours: hours(days).map((day) => day * 24 + 23), row });
  const { store } = await wholeRun(fleet("2026-09", 30));
  const { page, index, run } = await published(fleet("2026-10", 15, { invoice: "" }), {
    store,
    asOf: startOf("2026-10-17"),
  });
  expect(await page(index.finance)).toContain("Total so far $150.00 The same as Sep 1 to Sep 15, over the same days");
  expect(renderTerminal(run.statement, terminalStyle({}))).toMatch(
    /^GPU cost for October 2026: \$150\.00 \(provisional/,
  );
});

test("platform sees the debit of the cluster fees that it passes on", async () => {
  const eks = { product: "AmazonEKS", resource: `arn:aws:eks:us-east-2:${ACCOUNT}:cluster/prod` };
  const fleet = twoTeams().row({ usageType: "USE2-AmazonEKS-Hours:perCluster", ...eks, cost: 3 });
  const { store, run } = await wholeRun(fleet, { report: recordedBill(fleet.csv()) });
  const { text } = await documentsOf(store, await writePages(store, run), run).mailTo({
    kind: "team",
    team: "platform",
  });
  expect(text).toMatch(
    /- Cluster fees in prod: \$3\.00; .*Booked to you.*\n- Cluster fees in prod: -\$3\.00; .*Passed on/,
  );
});

test("the accounts' table tells a restatement from what the policy prices", async () => {
  const { store } = await wholeRun(twoTeams({}, { month: "2026-09" }));
  await freeze(store, { month: "2026-09", asOf: LATER });
  await wholeRun(twoTeams({}, { month: "2026-09", cost: 88 }), { store });
  const { page, index } = await published(twoTeams({ fixedCosts: [{ name: "licence", monthly: 120 }] }), { store });
  expect(await page(index.finance)).toContain(
    "Rate cards and fixed costs | 12% | $120.00 Restatements of closed months | 8% | $80.00",
  );
});

test("the costliest training run is one run, and not all the runs of a CronJob", async () => {
  const training = (workload, held) => ({
    cards: 8,
    hours: held,
    workload,
    pod: workload,
    labels: { team: "alpha", purpose: "training" },
  });
  const nightly = hours(9).map((day) => day * 24);
  const fleet = new Fleet()
    .node("a", { cost: 80, hours: [...nightly, 5, 6] })
    .pod("alpha", "a", training("CronJob/nightly", nightly))
    .pod("alpha", "a", training("Job/once", [5, 6]));
  const { page, index } = await published(fleet);
  expect(await page(index.platform)).toMatch(
    /of 10 training runs.*Job\/once .* \$160\.00 CronJob\/nightly The mean of 9 runs.* \| 8 \| – \| \$80\.00/,
  );
});
