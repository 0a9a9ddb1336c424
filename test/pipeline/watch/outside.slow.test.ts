import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { openDuckDbBill } from "../../../lib/adapters/local/duckdb-bill.js";
import { awsSource } from "../../../lib/adapters/sql/aws-source.js";
import { parsePolicy } from "../../../lib/domain/policy/parse.js";
import { watch } from "../../../lib/pipeline/watch/watch.js";
import { ACCOUNT, asPrinted, G6E, hours, instanceId } from "../../support/fleet.js";
import { recordedBill } from "../../support/recorded-bill.js";
import { states, WatchedFleet } from "../../support/watching.js";

/** Its watch reads the report itself, and not what a reconcile has stored. */
class ReportedFleet extends WatchedFleet {
  async settleAt() {
    this.writeBill();
  }

  async watch(hour, request = {}) {
    const { store, exports, notifier } = this;
    for (const [key, bytes] of this.exportFiles()) await exports.put(key, bytes);
    const bill = await openDuckDbBill(join(this.root, "cur"));
    try {
      const asked = { asOf: this.instant(hour), policy: parsePolicy(this.policyText), ...request };
      return await watch({ store, exports, notifier, bills: [awsSource(bill)] }, asked);
    } finally {
      await bill.close();
    }
  }
}

/** 9 October, after eight ordinary days. */
const FROM = 192;

describe.each([
  ["the stored ledger", WatchedFleet],
  ["the report", ReportedFleet],
])("an instance outside Kubernetes, from %s", (_, Kind) => {
  const fleetUntil = (end, listedUntil = end) =>
    new Kind({ teams: { ads: { aliases: ["adverts"] } } })
      .bill("n1", { type: G6E, cost: 5, hours: hours(end), invoice: "" })
      .list("n1", { type: G6E, hours: hours(listedUntil) });

  async function anomalies(fleet, hour, request = {}) {
    await fleet.settleAt(hour);
    return fleet.at(hour, "cost-anomaly", request);
  }

  test("is named with its account, region and owner, and a steady one is not", async () => {
    const fleet = fleetUntil(FROM + 24)
      .bill("steady", { cost: 10, hours: hours(FROM + 24), tags: { user_team: "ads" } })
      .bill("lost", { cost: 50, hours: hours(FROM + 4, FROM + 24), tags: { user_team: "Adverts" } });
    const [alert, ...others] = await anomalies(fleet, FROM + 40);
    expect(others).toEqual([]);
    expect(alert).toMatchObject({
      team: "ads",
      since: "2026-10-09T04:00:00Z",
      costSoFar: "1000.00",
      monthlyCost: "36500.00",
      title: "Team ads's GPU instances outside Kubernetes cost $1,240 on 2026-10-09, where $240 a day is usual",
      command: `aws ec2 describe-instances --region us-east-2 --instance-ids ${instanceId("lost")}`,
    });
    expect(alert.message).toContain(`${instanceId("lost")} (p5.48xlarge, account ${ACCOUNT}, us-east-2, $1,000)`);
  });

  test("opens on the bill's unfinished day, outlasts a late bill and a week, and resolves once it is gone", async () => {
    const fleet = fleetUntil(0, FROM + 260);
    let billed = 0;
    const billedTo = (end, hour) => {
      fleet.bill("n1", { type: G6E, cost: 5, hours: hours(billed, end), invoice: "" });
      fleet.bill("lost", { cost: 50, hours: hours(billed, end).filter((each) => each >= FROM && each < FROM + 216) });
      billed = end;
      return anomalies(fleet, hour);
    };
    expect(await billedTo(FROM + 6, FROM + 12)).toMatchObject([{ team: "platform", costSoFar: "300.00" }]);
    expect(await billedTo(FROM + 25, FROM + 36)).toMatchObject([{ state: "reminder", costSoFar: "1250.00" }]);
    expect(await billedTo(FROM + 25, FROM + 200)).toEqual([]);
    expect(await billedTo(FROM + 200, FROM + 210)).toMatchObject([
      { state: "reminder", since: "2026-10-09T00:00:00Z", costSoFar: "10000.00" },
    ]);
    expect(states(await billedTo(FROM + 240, FROM + 250))).toEqual(["resolved"]);
  });

  test("is not a node of a cluster that is silent, new or awaited", async () => {
    const day = hours(FROM, FROM + 24);
    const fleet = fleetUntil(FROM + 24, FROM - 5)
      .bill("added-in-silence", { type: G6E, cost: 50, hours: day })
      .bill("tagged", { cost: 50, hours: day, tags: { aws_eks_cluster_name: "next" } })
      .bill("listed-late", { cost: 50, hours: day })
      .list("listed-late", { cluster: "new", hours: [FROM + 28] });
    expect(await anomalies(fleet, FROM + 30)).toEqual([]);
    fleet.bill("unknown", { type: "p4d.24xlarge", cost: 50, hours: day });
    expect(await anomalies(fleet, FROM + 31, { expected: { clusters: ["awaited"], bill: true } })).toEqual([]);
    expect(await anomalies(fleet, FROM + 32)).toMatchObject([{ costSoFar: "1200.00" }]);
  });

  test("adds no second alert to a rise that the exports show", async () => {
    const fleet = fleetUntil(FROM + 24).node("n2", { cost: 50, hours: hours(FROM, FROM + 24) });
    expect(await anomalies(fleet, FROM + 24)).toMatchObject([{ pool: "main" }]);
  });

  test("is no rise for the team whose tag it is given", async () => {
    const fleet = fleetUntil(FROM + 24)
      .bill("old", { cost: 50, hours: hours(FROM) })
      .bill("old", { cost: 50, hours: hours(FROM, FROM + 24), tags: { user_team: "ads" } });
    expect(await anomalies(fleet, FROM + 30)).toEqual([]);
  });
});

/** Its reconcile runs the SQL, which alone reads the rows of SageMaker and Bedrock. */
class QueriedFleet extends WatchedFleet {
  settleAt(hour) {
    return super.settleAt(hour, { report: recordedBill(this.csv()) });
  }
}

describe.each([
  ["the stored ledger", QueriedFleet],
  ["the report", ReportedFleet],
])("with no cluster at all, from %s", (_, Kind) => {
  const ADS = { tags: { user_team: "ads" }, invoice: "" };
  const tokens = { ...ADS, product: "AmazonBedrock", usageType: "USE2-Quill-output-tokens" };
  const endpoint = {
    ...{ ...ADS, product: "AmazonSageMaker", usageType: "USE2-Host:ml.g5.12xlarge" },
    resource: `arn:aws:sagemaker:us-east-2:${ACCOUNT}:endpoint/ranker`,
  };
  /** $10 an hour, and from 9 October `then`. */
  async function billed(row, then, budget = undefined) {
    const fleet = new Kind({ include: ["sagemaker", "hosted-models"], teams: { ads: { budget } } });
    for (const hour of hours(FROM + 24)) fleet.row({ hour, cost: hour < FROM ? 10 : then, ...row });
    await fleet.settleAt(FROM + 30);
    return fleet;
  }

  test.each([
    ["hosted models", tokens, "Quill (account"],
    ["SageMaker jobs, endpoints and notebooks", endpoint, "endpoint/ranker (ml.g5.12xlarge"],
  ])("a jump in a team's %s is an anomaly that names its cause", async (what, row, cause) => {
    const alerts = await (await billed(row, 50)).at(FROM + 30, "cost-anomaly");
    expect(alerts).toMatchObject([
      {
        team: "ads",
        title: `Team ads's ${what} cost $1,200 on 2026-10-09, where $240 a day is usual`,
        costSoFar: "960.00",
      },
    ]);
    expect([alerts[0].message.includes(cause), alerts[0].command ?? null]).toEqual([true, null]);
  });

  test("steady use is no anomaly, and counts toward the budget", async () => {
    const alerts = (await (await billed(tokens, 10, 5000)).watch(FROM + 30)).changes.map(({ alert }) =>
      asPrinted(alert),
    );
    expect(alerts).toMatchObject([{ kind: "budget", team: "ads", costSoFar: "2160.00", monthlyCost: "7440.00" }]);
  });
});
