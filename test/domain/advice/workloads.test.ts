import { describe, expect, it } from "vitest";
import { parse } from "yaml";
import { jsonWithAmounts } from "../../../lib/core/money.js";
import { reviewForTeam } from "../../../lib/domain/advice/review.js";
import { asPrinted, Fleet, G6E, GPU, hours } from "../../support/fleet.js";
import { reviewOf, settle } from "../../support/rules.js";
import { advise, fleetOf, SAVINGS_PLAN, savings, tryOut, WEEK } from "./claims.js";

const running = (workload, cards, util, more = {}) => ({ workload, cards, util, hours: WEEK, ...more });
const memory = (gib) => ({ dcgm: { fb_used_mib: gib * 1024, fb_free_mib: 1024 } });

function replicas(fleet, team, node, count, options) {
  for (const index of hours(count)) fleet.pod(team, node, { pod: `${team}-${node}-${index}`, ...options });
  return fleet;
}

describe("idle pods", () => {
  const base = (options = {}, policy = {}) =>
    fleetOf(["a", "b"], options, policy).pod("search", "a", running("Deployment/ranker", 4, 85));
  const idleSince = (first) => running("Deployment/old-demo", 4, (hour) => (hour < first ? 80 : 1));

  it("frees a node whose pods are all idle, and saves what it promises", async () => {
    const followed = fleetOf(["a"]).pod("search", "a", running("Deployment/ranker", 4, 85));
    const { before, after, found } = await tryOut(base().pod("ads", "b", idleSince(0)), followed);
    expect(savings(before)).toEqual([["idle-node", 7440]]);
    expect(found).toBe(7440);
    expect(after.advice).toEqual([]);
    expect(before.advice[0]).toMatchObject({
      team: "ads",
      message: "Stop Deployment/old-demo: 4 idle GPUs, on 1 node where nothing else is busy.",
      snippet: { text: "kubectl --namespace=ads-ns scale deployment/old-demo --replicas=0\n" },
    });
  });

  it("counts only the hours since it fell idle", async () => {
    const { advice } = await advise(base().pod("ads", "b", idleSince(83)));
    // From hour 84, the node having lingered for one: 84 × $10 × 744 ÷ 168
    expect(savings({ advice })).toEqual([["idle-node", 3720]]);
    expect(advice[0].evidence[0]).toContain("since 2026-10-04 11:00 UTC");
  });

  it.each([
    ["has been idle for less than a day", idleSince(150)],
    ["has woken up", running("Deployment/old-demo", 4, (hour) => (hour < 160 ? 0 : 70))],
    ["has no readings", running("Deployment/old-demo", 4, undefined)],
    ["has impossible readings", running("Deployment/old-demo", 4, -1)],
  ])("leaves a workload alone that %s", async (_, pod) => {
    expect((await advise(base().pod("ads", "b", pod))).advice).toEqual([]);
  });

  it.each([
    ["one card of four is busy", [16, 0, 0, 0]],
    ["three cards of four were not read", [0]],
  ])("does not call a pod idle when %s", async (_, cards) => {
    const fleet = base().pod("ads", "b", running("Job/train", 4, undefined, { pod: "train" }));
    for (const hour of WEEK) {
      const rows = cards.map((gpu_util, card) => ({
        node: "b",
        uuid: `GPU-${card}`,
        namespace: "ads-ns",
        pod: "train",
        gpu_util,
      }));
      fleet.export("prod", hour, "dcgm").push(...rows);
    }
    expect((await advise(fleet)).advice).toEqual([]);
  });

  it("saves nothing in the hours without a reading, and says that some are missing", async () => {
    const review = await advise(
      base().pod(
        "ads",
        "b",
        running("Deployment/old-demo", 4, (hour) => (hour >= 50 && hour < 91 ? null : 0)),
      ),
    );
    // 168 − 41 unread − 1 lingering = 126 hours
    expect(savings(review)).toEqual([["idle-node", 5580]]);
    expect(review.gaps).toEqual([expect.stringContaining("pods of ads")]);
  });

  it("counts no saving for a card whose node must stay", async () => {
    const fleet = base()
      .pod("search", "b", running("Job/train", 3, 90))
      .pod("ads", "b", running("Job/stuck", 1, 0));
    const { advice } = await advise(fleet);
    expect(advice).toMatchObject([{ kind: "idle-workload", team: "ads", monthlySaving: "0.00" }]);
    expect(advice[0].snippet.text).toContain(`patch job/stuck --type=merge --patch '{"spec":{"suspend":true}}'`);
  });

  it("counts no saving for a prepaid node", async () => {
    const { advice } = await advise(base({ row: SAVINGS_PLAN }).pod("ads", "b", idleSince(0)));
    expect(advice).toMatchObject([{ kind: "idle-node", monthlySaving: "0.00", prepaid: "4464.00" }]);
  });

  it("counts no saving for GPUs that the team has reserved", async () => {
    const policy = { reservations: [{ team: "ads", cluster: "prod", gpus: 4 }] };
    expect((await advise(base({}, policy).pod("ads", "b", idleSince(0)))).advice).toEqual([]);
  });

  it("gives no command that would stop a workload's busy pods too", async () => {
    const fleet = fleetOf(["a", "b"])
      .pod("ads", "a", running("Deployment/api", 4, 85))
      .pod("ads", "b", running("Deployment/api", 4, 0));
    expect((await advise(fleet)).advice).toMatchObject([
      { message: expect.stringMatching(/^Scale down/), monthlySaving: "7440.00", snippet: null },
    ]);
  });

  it("gives no command for a workload that is busy in another pool", async () => {
    const fleet = base().pod("ads", "b", idleSince(0)).node("c", { type: G6E, cost: 10, hours: WEEK, pool: "other" });
    fleet.pod("ads", "c", running("Deployment/old-demo", 4, 90));
    expect((await advise(fleet)).advice).toMatchObject([{ kind: "idle-node", snippet: null }]);
  });

  it("shares a node between the teams that free it, and names neither to the other", async () => {
    const fleet = base()
      .pod("ads", "b", running("Job/x", 3, 0))
      .pod("vision", "b", running("Job/y", 1, 0));
    const review = reviewOf(await settle(fleet));
    expect(asPrinted(review).advice.map(({ team, monthlySaving }) => [team, monthlySaving])).toEqual([
      ["ads", "5580.00"],
      ["vision", "1860.00"],
    ]);
    expect(jsonWithAmounts(reviewForTeam(review, "ads"))).not.toMatch(/vision|search|Job\/y/);
  });

  it("keeps a name from a cluster one word in a command", async () => {
    const { advice } = await advise(base().pod("ads", "b", running("Deployment/x'; echo $HOME", 4, 0)));
    expect(advice[0].snippet.text).toContain(`scale 'deployment/x'"'"'; echo $HOME' --replicas=0`);
  });
});

describe("notebook-timeout", () => {
  const working = (hour) => hour % 24 >= 9 && hour % 24 < 17;
  const notebook = (podHours, nodeHours, workload = "Pod/jupyter-ana") =>
    new Fleet().node("n", { type: "g6e.xlarge", cost: 2, hours: nodeHours }).pod(
      "vision",
      "n",
      running(workload, 1, (hour) => (working(hour) ? 60 : 0), { hours: podHours }),
    );

  it("saves the nights beyond the timeout", async () => {
    const until = (last) => WEEK.filter((hour) => hour < last - 17 || (hour % 24 >= 9 && hour % 24 < last));
    const followed = notebook(until(19), until(20));
    for (const hour of WEEK) for (const kind of ["nodes", "pods"]) followed.export("prod", hour, kind);
    const { before, after, found } = await tryOut(notebook(WEEK, WEEK), followed);
    // The node runs 11 hours a day, and the first 3 of the month: (168 − 80) × $2 × 744 ÷ 168
    expect(savings(before)).toEqual([["notebook-timeout", 779.43]]);
    expect(found).toBe(779.43);
    expect(after.advice).toEqual([]);
    expect(parse(before.advice[0].snippet.text)).toEqual({ cull: { enabled: true, timeout: 7200, every: 300 } });
  });

  it("gives Kubeflow its timeout in minutes", async () => {
    const { advice } = await advise(notebook(WEEK, WEEK, "Notebook/ana"));
    expect(advice[0].snippet.text).toContain("ENABLE_CULLING=true CULL_IDLE_TIME=120");
  });

  it("does not take a service with quiet nights for a notebook", async () => {
    expect((await advise(notebook(WEEK, WEEK, "Deployment/api"))).advice).toEqual([]);
  });
});

describe("mig-slice", () => {
  const h100s = (options) => {
    const fleet = new Fleet();
    for (const node of ["a", "b"]) replicas(fleet.node(node, { cost: 50, hours: WEEK }), "search", node, 8, options);
    return fleet;
  };
  const embedder = (util, more) => running("Deployment/embedder", 1, util, more);

  it("puts sixteen light pods on three cards of one node, and saves what it promises", async () => {
    const slice = "nvidia.com/mig-1g.10gb";
    const followed = new Fleet().node("a", { cost: 50, hours: WEEK, capacity: { [GPU]: 5, [slice]: 21 } });
    replicas(
      followed,
      "search",
      "a",
      16,
      embedder(0, { requests: { [slice]: 1 }, dcgm: { mig_id: "1", gr_engine_active: 0.7 } }),
    );
    const { before, after, found } = await tryOut(h100s(embedder(10, memory(6))), followed);
    expect(savings(before)).toEqual([["mig-slice", 37200]]);
    expect(found).toBe(37200);
    expect(after.advice).toEqual([]);
    expect(before.advice[0].evidence.join()).toContain("3 cards into 1g.10gb");
    expect(parse(before.advice[0].snippet.text)).toEqual({ resources: { limits: { [slice]: 1 } } });
  });

  it.each([
    ["memory, with headroom", embedder(10, memory(9)), "1g.20gb"],
    ["utilization", embedder(20, memory(6)), "2g.20gb"],
    ["one busy hour", embedder((hour) => (hour === 5 ? 30 : 6), memory(6)), "3g.40gb"],
  ])("sizes the slice by its peak: %s", async (_, pod, profile) => {
    expect((await advise(h100s(pod))).advice[0].message).toContain(`(${profile})`);
  });

  it.each([
    ["fill the card's memory", embedder(10, memory(70))],
    ["have no memory reading", embedder(10)],
    ["use the video encoder", embedder(10, { dcgm: { ...memory(6).dcgm, enc_util: 3 } })],
    ["use the video decoder", embedder(10, { dcgm: { ...memory(6).dcgm, dec_util: 12 } })],
  ])("offers no slice to pods that %s", async (_, pod) => {
    expect(savings(await advise(h100s(pod))).map(([kind]) => kind)).not.toContain("mig-slice");
  });

  it.each([
    ["keep the video encoder busy", embedder(4, { dcgm: { ...memory(6).dcgm, enc_util: 90 } })],
    ["were busy once", embedder((hour) => (hour === 5 ? 95 : 10), memory(6))],
    ["were read for half their time", embedder((hour) => (hour % 2 ? 10 : null), memory(6))],
  ])("leaves pods alone that %s", async (_, pod) => {
    expect((await advise(h100s(pod))).advice).toEqual([]);
  });
});

describe("time-slice", () => {
  const tagger = running("Deployment/tagger", 1, 15, memory(8));

  it("puts eight light pods on one node's four cards, and saves what it promises", async () => {
    const fleet = fleetOf(["a", "b"]);
    for (const node of ["a", "b"]) replicas(fleet, "vision", node, 4, tagger);
    const followed = fleetOf(["a"], {
      capacity: { [`${GPU}.shared`]: 16 },
      labels: { "nvidia.com/gpu.replicas": "4" },
    });
    replicas(followed, "vision", "a", 8, { ...tagger, requests: { [`${GPU}.shared`]: 1 } });
    const { before, after, found } = await tryOut(fleet, followed);
    expect(savings(before)).toEqual([["time-slice", 7440]]);
    expect(found).toBe(7440);
    expect(after.advice).toEqual([]);
    const config = parse(parse(before.advice[0].snippet.text).data["shared-by-4"]);
    expect(config.sharing.timeSlicing.resources).toEqual([{ name: GPU, replicas: 4 }]);
  });

  it("is not offered where the shared pods would need a node of their own", async () => {
    const fleet = replicas(fleetOf(["a"]), "vision", "a", 4, tagger).node("b", { type: G6E, cost: 10, hours: WEEK });
    const { advice } = await advise(fleet.pod("search", "b", running("Job/train", 3, 90)));
    expect(advice.map(({ kind }) => kind)).toEqual(["smaller-card"]);
  });
});

describe("smaller-card", () => {
  const alone = (type, cost, util, more = {}) =>
    new Fleet()
      .node("n", { type, cost, hours: WEEK })
      .pod("vision", "n", running("Deployment/tagger", 1, util, { ...memory(8), ...more }));

  it("moves a light pod from an L40S to an L4, and saves the difference", async () => {
    const { before, after, found } = await tryOut(alone("g6e.xlarge", 1.861, 15), alone("g6.xlarge", 0.8048, 45));
    // (1.861 − 0.8048) × 744
    expect(savings(before)).toEqual([["smaller-card", 785.81]]);
    expect(found).toBe(785.81);
    expect(after.advice).toEqual([]);
    expect(parse(before.advice[0].snippet.text).nodeSelector).toEqual({
      "node.kubernetes.io/instance-type": "g6.xlarge",
    });
  });

  it("picks a node with room for the pod's CPU", async () => {
    const { advice } = await advise(alone("g6e.2xlarge", 2.24, 15, { requests: { [GPU]: 1, cpu: 6 } }));
    expect(advice[0].message).toContain("g6.2xlarge");
  });

  it("offers no other card to a pod that uses the video encoder", async () => {
    const encoding = { dcgm: { ...memory(8).dcgm, enc_util: 10 } };
    expect((await advise(alone("g6e.xlarge", 1.861, 15, encoding))).advice).toEqual([]);
  });

  it("offers no card that would be too slow", async () => {
    expect((await advise(alone("g6e.xlarge", 1.861, 35))).advice).toEqual([]);
  });

  it("offers nothing where the old card costs less than the new one's list price", async () => {
    expect((await advise(alone("g6e.xlarge", 0.7, 15))).advice).toEqual([]);
  });
});

describe("all kinds together", () => {
  it("count each node once, and add up to what following them all saves", async () => {
    const tagger = running("Deployment/tagger", 1, 15, memory(8));
    const fleet = fleetOf(["busy", "empty", "idle", "light1", "light2"]).pod(
      "search",
      "busy",
      running("Job/train", 4, 90),
    );
    replicas(fleet, "ads", "idle", 4, running("Deployment/old-demo", 1, 0, memory(1)));
    for (const node of ["light1", "light2"]) replicas(fleet, "vision", node, 4, tagger);
    const followed = fleetOf(["busy"]).pod("search", "busy", running("Job/train", 4, 90));
    followed.node("light1", { type: G6E, cost: 10, hours: WEEK, capacity: { [GPU]: 16 } });
    const { before, after, promised, found } = await tryOut(fleet, replicas(followed, "vision", "light1", 8, tagger));
    expect(savings(before)).toEqual([
      ["shrink-pool", 7440],
      ["idle-node", 7440],
      ["time-slice", 7440],
    ]);
    expect([promised, found]).toEqual([22320, 22320]);
    expect(after.advice).toEqual([]);
  });
});
