import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { PARTS_OF_A_NODE } from "../../../lib/domain/activity/day-evidence.js";
import { nodesFor } from "../../../lib/domain/advice/packing.js";
import { Fleet, G6E, GPU, hours, instanceId, P5 } from "../../support/fleet.js";
import { wholeRun } from "../../support/whole-run.js";
import {
  advise,
  adviseFrom,
  fleetOf,
  isOfficeHour,
  KARPENTER,
  MONTH,
  NODE_GROUP,
  SAVINGS_PLAN,
  savings,
  tryOut,
  WEEK,
} from "./claims.js";

const busy = (cards, more = {}) => ({ cards, hours: WEEK, util: 85, ...more });
const sevenHeld = (fleet) => fleet.pod("search", "a", busy(4)).pod("ads", "b", busy(3));

describe("a healthy fleet", () => {
  it("gets no advice for less than a node of slack", async () => {
    const review = await advise(sevenHeld(fleetOf(["a", "b"])));
    expect(review).toMatchObject({ advice: [], monthlySaving: "0.00", gaps: [] });
  });

  it("gets no advice for an autoscaler that boots nodes early and lets them linger", async () => {
    const fleet = fleetOf(["a"], KARPENTER).pod("search", "a", busy(4));
    for (const day of hours(7)) {
      fleet.node(`b${day}`, { type: G6E, cost: 10, hours: hours(day * 24 + 7, day * 24 + 19), ...KARPENTER });
      fleet.pod("search", `b${day}`, busy(4, { hours: hours(day * 24 + 8, day * 24 + 18) }));
    }
    expect((await advise(fleet)).advice).toEqual([]);
  });

  it("gets no advice for a node that overlapped its replacement in the last hours", async () => {
    const fleet = new Fleet().node("old", { cost: 55, hours: WEEK }).node("new", { cost: 55, hours: hours(164, 168) });
    expect((await advise(fleet.pod("search", "old", busy(8)))).advice).toEqual([]);
  });
});

describe("shrink-pool", () => {
  it("saves what it promises, after which there is nothing to advise", async () => {
    const month = (names) =>
      fleetOf(names, { hours: MONTH, ...NODE_GROUP })
        .pod("search", "a", busy(4, { hours: MONTH }))
        .pod("ads", "b", busy(3, { hours: MONTH }));
    const { before, after, found } = await tryOut(month(["a", "b", "c"]), month(["a", "b"]), MONTH);
    expect(savings(before)).toEqual([["shrink-pool", 7440]]);
    expect(found).toBe(7440);
    expect(after.advice).toEqual([]);
    expect(before.advice[0]).toMatchObject({ team: null, message: "Shrink prod/main from 3 g6e.12xlarge nodes to 2." });
    expect(before.advice[0].snippet.text).toBe(
      "aws eks update-nodegroup-config --region=us-east-2 --cluster-name=prod --nodegroup-name=main --scaling-config=minSize=2,desiredSize=2\n",
    );
  });

  it("packs small pods together, though no node is empty", async () => {
    const fleet = fleetOf(["a", "b"]).pod("search", "a", busy(2)).pod("ads", "b", busy(2));
    expect(savings(await advise(fleet))).toEqual([["shrink-pool", 7440]]);
  });

  it("does not cut a pod in two: four pods of three cards keep four nodes of four", async () => {
    const fleet = fleetOf(["a", "b", "c", "d"]);
    for (const node of ["a", "b", "c", "d"]) fleet.pod("search", node, busy(3));
    expect((await advise(fleet)).advice).toEqual([]);
  });

  it("keeps nodes whose CPU is taken", async () => {
    const fleet = fleetOf(["a", "b"], { capacity: { [GPU]: 4, cpu: 48 } });
    for (const node of ["a", "b"]) fleet.pod("search", node, busy(1, { requests: { [GPU]: 1, cpu: 30 } }));
    expect((await advise(fleet)).advice).toEqual([]);
  });

  it("sizes for the busiest instant, and not for the hour's mean", async () => {
    const fleet = fleetOf(["a", "b"]).pod("search", "a", busy(4));
    for (const hour of WEEK) fleet.pod("ads", "b", { cards: 4, hours: [hour], from: hour, until: hour + 0.1 });
    expect((await advise(fleet)).advice).toEqual([]);
  });

  it("lets jobs that follow each other share their cards", async () => {
    const fleet = fleetOf(["a", "b"]).pod("search", "a", busy(2));
    for (const hour of WEEK) {
      fleet.pod("ads", "b", { pod: "early", cards: 2, hours: [hour], from: hour, until: hour + 0.5 });
      fleet.pod("ads", "b", { pod: "late", cards: 2, hours: [hour], from: hour + 0.5, until: hour + 1 });
    }
    expect(savings(await advise(fleet))).toEqual([["shrink-pool", 7440]]);
  });

  it("keeps the GPUs that a team has reserved", async () => {
    const policy = { reservations: [{ team: "launch", cluster: "prod", gpus: 4 }] };
    expect((await advise(sevenHeld(fleetOf(["a", "b", "c"], {}, policy)))).advice).toEqual([]);
  });

  it("counts the cheapest node as the one that goes, whatever the policy's rate", async () => {
    const spot = { type: G6E, hours: WEEK, cost: 3, row: { usageType: `USE2-SpotUsage:${G6E}` } };
    const fleet = sevenHeld(fleetOf(["a", "c"], {}, { rate: "pool" }).node("b", spot));
    expect(savings(await advise(fleet))).toEqual([["shrink-pool", 3 * 744]]);
  });

  it("saves nothing in hours that were not observed", async () => {
    const fleet = sevenHeld(fleetOf(["a", "b", "c"]));
    for (const key of [...fleet.files.keys()]) if (/date=2026-10-0[23]/.test(key)) fleet.files.delete(key);
    const review = await advise(fleet);
    // 120 of 168 hours × $10 × 744 ÷ 168
    expect(savings(review)).toEqual([["shrink-pool", 5314.29]]);
    expect(review.gaps).toEqual([
      expect.stringContaining("prod (28.6% of the hours)"),
      expect.stringContaining("$1,440.00 with no usable export"),
    ]);
  });

  it("falls silent once the node has gone", async () => {
    const fleet = sevenHeld(fleetOf(["a", "b"])).node("c", { type: G6E, cost: 10, hours: hours(140) });
    expect((await advise(fleet)).advice).toEqual([]);
  });

  it("falls silent once the whole fleet has gone", async () => {
    const fleet = sevenHeld(fleetOf(["a", "b", "c"]));
    for (const hour of hours(168, 260)) for (const kind of ["nodes", "pods"]) fleet.export("prod", hour, kind);
    expect((await advise(fleet)).advice).toEqual([]);
  });

  it("waits for three days of history, and says so", async () => {
    const review = await advise(fleetOf(["a"], { hours: hours(48) }));
    expect(review.advice).toEqual([]);
    expect(review.gaps).toEqual(["There is no advice yet for prod/main: a pool must be observed for 3 days."]);
  });

  it("looks back into the month before while this one is young", async () => {
    const fleet = fleetOf(["a", "b"], { hours: hours(-96, 12) }).pod("search", "a", busy(4, { hours: hours(-96, 12) }));
    const { store } = await wholeRun(fleet, { month: "2026-09" });
    const review = await adviseFrom(store, fleet);
    expect(review.period).toEqual({ start: "2026-09-27T00:00:00Z", end: "2026-10-01T12:00:00Z" });
    expect(savings(review)).toEqual([["shrink-pool", 7440]]);
    expect(review.purposes).toMatchObject([{ cost: "120.00" }]);
  });

  it("names an instance that is billed to the cluster and never joined it", async () => {
    const tags = { aws_eks_cluster_name: "prod" };
    const { advice } = await advise(
      sevenHeld(fleetOf(["a", "b"])).bill("lost", { type: P5, hours: WEEK, cost: 50, tags }),
    );
    expect(advice).toMatchObject([{ kind: "shrink-pool", monthlySaving: "37200.00" }]);
    expect(advice[0].evidence.join()).toContain(instanceId("lost"));
  });

  it("stays away, under any kind, once the policy turns it down", async () => {
    const policy = { advice: { ignore: [{ kind: "shrink-pool", pool: "ma*", reason: "failover" }] } };
    expect((await advise(sevenHeld(fleetOf(["a", "b", "c"], {}, policy)))).advice).toEqual([]);
  });
});

describe("prepaid capacity", () => {
  it("saves nothing under a Savings Plan, and says what stands empty", async () => {
    const { advice, monthlySaving } = await advise(sevenHeld(fleetOf(["a", "b", "c"], { row: SAVINGS_PLAN })));
    expect(monthlySaving).toBe("0.00");
    expect(advice).toMatchObject([{ kind: "prepaid-idle", prepaid: "4464.00" }]);
    expect(advice[0].evidence.join()).toContain("a Savings Plan");
  });

  it("gives up the one on-demand node, and no more, though two are spare", async () => {
    const fleet = fleetOf(["a", "b"], { row: SAVINGS_PLAN }).node("c", { type: G6E, cost: 10, hours: WEEK });
    const review = await advise(fleet.pod("search", "c", busy(4)));
    expect(savings(review)).toEqual([
      ["shrink-pool", 7440],
      ["prepaid-idle", 0],
    ]);
    expect(review.advice[0].message).toContain("to 2.");
  });

  it("says when a Capacity Block ends, and what of it has no instance", async () => {
    const term = {
      id: "cr-0abc",
      instanceType: P5,
      instances: 3,
      fee: 3 * 240 * 30,
      start: "2026-10-01",
      end: "2026-10-11",
    };
    const fleet = new Fleet({ capacityBlocks: [term] });
    for (const name of ["a", "b"]) fleet.node(name, { cost: 0, hours: WEEK, row: { invoice: "" } });
    const { advice, monthlySaving } = await advise(fleet.pod("search", "a", busy(8)));
    expect(monthlySaving).toBe("0.00");
    expect(advice.map(({ kind, prepaid }) => [kind, prepaid])).toEqual([
      ["prepaid-idle", "22320.00"],
      ["prepaid-idle", "22320.00"],
      ["block-ending", "0.00"],
    ]);
    for (const item of advice.slice(0, 2)) expect(JSON.stringify(item)).toContain("runs until 2026-10-11 00:00 UTC");
  });

  it("saves nothing on a node in a capacity reservation, which is billed as on demand", async () => {
    const fleet = sevenHeld(fleetOf(["a", "b", "c"]));
    for (const hour of WEEK) fleet.row({ hour, cost: 10, usageType: `USE2-UnusedBox:${G6E}`, resource: "cr-0123" });
    expect(savings(await advise(fleet))).toEqual([
      ["prepaid-idle", 0],
      ["prepaid-idle", 0],
    ]);
  });

  it("saves nothing on machines that a rate card prices", async () => {
    const fleet = new Fleet({ rateCards: [{ gpuHour: 2 }] });
    for (const name of ["a", "b"]) fleet.list(name, { hours: WEEK, provider_id: null });
    const { advice } = await advise(fleet.pod("search", "a", busy(8)));
    expect(advice).toMatchObject([{ kind: "prepaid-idle", monthlySaving: "0.00", prepaid: "11904.00" }]);
  });
});

describe("schedule-pool", () => {
  const FORTNIGHT = hours(336);
  const office = (running, isBusy = isOfficeHour) =>
    fleetOf(["a"], { hours: FORTNIGHT, ...NODE_GROUP })
      .node("b", { type: G6E, cost: 10, hours: running, ...NODE_GROUP })
      .pod("search", "a", busy(4, { hours: FORTNIGHT }))
      .pod("ads", "b", busy(4, { hours: FORTNIGHT.filter(isBusy) }));

  it("finds office hours, and saves what it promises", async () => {
    const { before, after, found } = await tryOut(office(FORTNIGHT), office(FORTNIGHT.filter(isOfficeHour)), FORTNIGHT);
    // 118 of a week's 168 hours × $10 × 744 ÷ 168
    expect(savings(before)).toEqual([["schedule-pool", 5225.71]]);
    expect(found).toBe(5225.71);
    expect(after.advice).toEqual([]);
    expect(before.advice[0].message).toContain(
      "2 g6e.12xlarge nodes from 08:00 to 18:00 UTC Monday to Friday, and 1 otherwise",
    );
    expect(before.advice[0].snippet.text).toContain("--recurrence='45 7 * * 1,2,3,4,5' --min-size=2");
    expect(before.advice[0].snippet.text).toContain("--recurrence='0 18 * * 1,2,3,4,5' --min-size=1");
  });

  it("closes on the next day where the working day crosses midnight UTC", async () => {
    const { advice } = await advise(office(FORTNIGHT, (hour) => isOfficeHour(hour + 168 - 8)));
    expect(advice[0].message).toContain("from 16:00 to 02:00 UTC Monday to Friday");
    expect(advice[0].snippet.text).toContain("--recurrence='0 2 * * 2,3,4,5,6'");
  });

  it("does not take one busy afternoon for a habit", async () => {
    const { advice } = await advise(office(FORTNIGHT, (hour) => hour >= 300 && hour < 304));
    expect(advice.map(({ kind }) => kind)).toEqual(["autoscale-pool"]);
  });
});

describe("autoscale-pool", () => {
  it("saves the hours between bursts, less the hour that a node lingers", async () => {
    const bursts = (running) =>
      fleetOf(["a"], KARPENTER)
        .node("b", { type: G6E, cost: 10, hours: running, ...KARPENTER })
        .pod("search", "a", busy(4))
        .pod("ads", "b", busy(4, { hours: WEEK.filter((hour) => hour % 14 < 6) }));
    const { before, after, found } = await tryOut(bursts(WEEK), bursts(WEEK.filter((hour) => hour % 14 < 7)));
    expect(savings(before)).toEqual([["autoscale-pool", 3720]]);
    expect(found).toBe(3720);
    expect(after.advice).toEqual([]);
    expect(before.advice[0].snippet.text).toContain("kubectl patch nodepools.karpenter.sh/main");
  });
});

describe("packing", () => {
  it("agrees with placing the pods one at a time", () => {
    const pods = fc.array(fc.tuple(fc.integer({ min: 1, max: PARTS_OF_A_NODE }), fc.integer({ min: 0, max: 12 })), {
      maxLength: 8,
    });
    fc.assert(
      fc.property(pods, (counts) => {
        const rooms = [];
        for (const size of counts.flatMap(([each, count]) => Array(count).fill(each)).sort((a, b) => b - a)) {
          const fullest = rooms.sort((a, b) => a - b).findIndex((room) => room >= size);
          if (fullest < 0) rooms.push(PARTS_OF_A_NODE - size);
          else rooms[fullest] -= size;
        }
        expect(nodesFor(counts)).toBe(rooms.length);
      }),
      { numRuns: 500 },
    );
  });
});
