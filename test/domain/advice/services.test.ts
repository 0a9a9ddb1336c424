import { describe, expect, it } from "vitest";
import { asPrinted, Fleet, hours } from "../../support/fleet.js";
import { reviewOf, settle } from "../../support/rules.js";
import { advise, fleetOf, savings, tryOut } from "./claims.js";

const SPAN = hours(96);
const FULL = { fb_used_mib: 43_000, fb_free_mib: 2000 };

/** One replica to a node, at $2 an hour, with the card's memory full. */
function service(count, utilOf, fields = {}) {
  const fleet = new Fleet();
  for (const index of hours(count)) {
    const pod = { workload: "Deployment/diffusion", hours: SPAN, util: (hour) => utilOf(index, hour), dcgm: FULL };
    fleet.node(`n${index}`, { type: "g6e.xlarge", cost: 2, hours: SPAN });
    fleet.pod("images", `n${index}`, { ...pod, ...fields });
  }
  return fleet;
}

/** The review of days as they were stored before they had hourly loads, or named their idle pods. */
async function adviseOlder(fleet) {
  const settled = await settle(fleet);
  for (const { footprint } of settled.days.flatMap(({ activity }) => activity.workloads)) {
    delete footprint?.load;
    delete footprint?.idlePods;
  }
  return asPrinted(reviewOf(settled));
}

describe("fewer-replicas", () => {
  const daily = (peak, otherwise) => (_, hour) => (hour % 24 === 12 ? peak : otherwise);

  it("sizes a service by its busiest hour, and saves what it promises", async () => {
    // 12 × 12% × 1.25 ÷ 50% is 3.6 replicas. Eight nodes go: 8 × $2 × 744.
    const { before, after, found } = await tryOut(service(12, daily(12, 7)), service(4, daily(36, 21)), SPAN);
    expect(savings(before)).toEqual([["fewer-replicas", 11904]]);
    expect(found).toBe(11904);
    expect(after.advice).toEqual([]);
    expect(before.advice[0]).toMatchObject({
      team: "images",
      message: "Run Deployment/diffusion with 4 replicas in place of 12.",
      snippet: { text: "kubectl --namespace=images-ns scale deployment/diffusion --replicas=4\n" },
    });
  });

  it("adds the replicas up, so that one busy replica does not hide the rest", async () => {
    // (90% + 7 × 6%) × 1.25 ÷ 50% is 3.3
    const { advice } = await advise(service(8, (index, hour) => (index === hour % 8 ? 90 : 6)));
    expect(advice).toMatchObject([{ message: expect.stringContaining("4 replicas in place of 8") }]);
  });

  it("keeps two replicas, however light the load", async () => {
    expect((await advise(service(3, () => 6))).advice[0].message).toContain("2 replicas in place of 3");
    expect((await advise(service(2, () => 6))).advice).toEqual([]);
  });

  it("counts no node again that an idle replica has freed", async () => {
    // Five replicas at 7% become two, and the sixth is idle. A node is $1,488 a month.
    const review = await advise(service(6, (index) => (index === 0 ? 0 : 7)));
    expect(savings(review)).toEqual([
      ["fewer-replicas", 4464],
      ["idle-node", 1488],
    ]);
  });

  it.each([
    ["has one busy hour", (_, hour) => (hour === 30 ? 45 : 7), {}],
    ["was read for half its time", (_, hour) => (hour % 2 ? 7 : null), {}],
    ["works on its video encoder", () => 7, { dcgm: { ...FULL, enc_util: 45 } }],
    ["is a job", () => 7, { workload: "Job/render" }],
    ["is a group of shards", () => 7, { workload: "LeaderWorkerSet/llm" }],
    ["trains", () => 7, { workload: "StatefulSet/ranks", labels: { team: "images", purpose: "training" } }],
  ])("leaves a workload alone that %s", async (_, utilOf, fields) => {
    expect((await advise(service(4, utilOf, fields))).advice).toEqual([]);
  });

  it("gives no command that Ray would undo", async () => {
    const { advice } = await advise(service(4, () => 7, { workload: "RayService/llm" }));
    expect(advice).toMatchObject([{ kind: "fewer-replicas", snippet: null }]);
  });

  it("sizes from older days as if every pod had been as busy as the busiest", async () => {
    // 8 × 18% × 1.25 ÷ 50% is 3.6
    const { advice } = await adviseOlder(service(8, (index) => (index === 0 ? 18 : 6)));
    expect(advice).toMatchObject([{ message: expect.stringContaining("4 replicas in place of 8") }]);
  });
});

describe("idle-node", () => {
  const quietOfLate = (index, hour) => (index === 0 || hour >= 94 ? 0 : 60);

  it("names only the nodes that have been idle for a day", async () => {
    const { advice } = await advise(service(4, quietOfLate));
    expect(advice).toMatchObject([
      {
        kind: "idle-node",
        message: "Scale down Deployment/diffusion: 1 idle GPU, on 1 node where nothing else is busy.",
      },
    ]);
    expect(advice[0].evidence).toContain("Every pod on n0 has been idle for at least 24 hours.");
  });

  it("takes no replica for idle where the idle one is another each hour", async () => {
    expect((await advise(service(4, (index, hour) => (index === hour % 4 ? 0 : 60)))).advice).toEqual([]);
  });

  it("does not stop a workload whose pod of another project is at work", async () => {
    const pod = (project, util) => ({
      workload: "Deployment/api",
      labels: { team: "ads", project },
      hours: SPAN,
      util,
    });
    const fleet = new Fleet();
    for (const name of ["a", "b"]) fleet.node(name, { type: "g6e.xlarge", cost: 2, hours: SPAN });
    const { advice } = await advise(fleet.pod("ads", "a", pod("x", 40)).pod("ads", "b", pod("y", 0)));
    expect(advice).toMatchObject([{ kind: "idle-node", monthlySaving: "1488.00", snippet: null }]);
  });

  it("follows a workload that stays idle while its pod is replaced", async () => {
    const fleet = fleetOf(["a"], { hours: SPAN });
    for (const hour of SPAN) {
      fleet.pod("ads", "a", { workload: "Deployment/old", pod: `old-${hour >> 3}`, cards: 4, hours: [hour], util: 0 });
    }
    expect(savings(await advise(fleet))).toEqual([["idle-node", 7440]]);
  });

  it("does not name a node whose other pod worked two hours ago, and says which GPUs are on the one it names", async () => {
    const idle = { workload: "Deployment/old", hours: SPAN, util: 0, cards: 2 };
    const fleet = fleetOf(["a", "b"], { hours: SPAN })
      .pod("ads", "a", { ...idle, pod: "old-0" })
      .pod("ads", "a", { ...idle, pod: "old-1" })
      .pod("ads", "b", idle)
      .pod("search", "b", { cards: 2, hours: SPAN, util: (hour) => (hour < 94 ? 90 : 0) });
    const { advice } = await advise(fleet);
    expect(advice).toMatchObject([
      { message: "Stop Deployment/old: 6 idle GPUs, 4 of them on 1 node where nothing else is busy." },
    ]);
  });

  it("names a node from older days only where all of the workload was idle", async () => {
    expect(savings(await adviseOlder(service(2, () => 0)))).toEqual([["idle-node", 2976]]);
    expect(savings(await adviseOlder(service(4, quietOfLate)))).toEqual([["idle-workload", 1488]]);
  });
});
