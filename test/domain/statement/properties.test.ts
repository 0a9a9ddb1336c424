import fc from "fast-check";
import Fraction from "fraction.js";
import { describe, expect, test } from "vitest";
import { ACCOUNT, Fleet, GPU, instanceId } from "../../support/fleet.js";
import { modelCharges } from "../../support/model.js";
import { settle } from "../../support/rules.js";
import {
  amounts,
  expectToAddUp,
  fleetOf,
  fleets,
  HOURS,
  optional,
  policies,
  RUNS,
  shuffle,
  team,
} from "./generated.js";

const amountsOf = async (fleet) => amounts((await settle(fleet)).statement);

test("under any policy the lines sum to the bill, every table adds up, and idle is never negative", async () => {
  const property = fc.asyncProperty(fleets, policies, async (nodes, policy) => {
    const fleet = fleetOf(nodes, policy);
    const { statement, lines } = await settle(fleet);
    expectToAddUp(fleet, statement, lines);
  });
  await fc.assert(property, { seed: 1, numRuns: 50 * RUNS });
});

test("the order of the exports' records changes nothing, and nor does a repeated one", async () => {
  const property = fc.asyncProperty(fleets, policies, fc.infiniteStream(fc.nat()), async (nodes, policy, numbers) => {
    const fleet = fleetOf(nodes, policy);
    const before = await amountsOf(fleet);
    shuffle(fleet, numbers);
    expect(await amountsOf(fleet)).toEqual(before);
  });
  await fc.assert(property, { seed: 2, numRuns: 15 * RUNS });
});

test("splitting a holding in two changes nothing", async () => {
  const cuts = fc.integer({ min: 1, max: 99 });
  const property = fc.asyncProperty(fleets, policies, cuts, async (nodes, policy, percent) => {
    expect(await amountsOf(fleetOf(nodes, policy, percent / 100))).toEqual(await amountsOf(fleetOf(nodes, policy)));
  });
  await fc.assert(property, { seed: 3, numRuns: 30 * RUNS });
});

describe("who pays", () => {
  const between = (min, max) => fc.integer({ min, max });
  const dollars = between(1, 9999).map((cents) => cents / 100);
  const cluster = fc.constantFrom("prod", "prod", "dev");
  const pod = fc.record({
    ...{ team, cards: between(0, 5), unrequested: fc.constantFrom(0, 0, 1, 3), isTrial: fc.boolean() },
    ...{ cpu: between(0, 60), gib: between(0, 500), util: optional(fc.constantFrom(0, 7, 35, 100)) },
    ...{ from: between(21 * 3600, 25 * 3600), seconds: between(600, 5 * 3600) },
  });
  const node = fc.record({
    size: fc.constantFrom(
      { type: "p5.48xlarge", cards: 8, cpu: 192, gib: 2048 },
      { type: "g6e.12xlarge", cards: 4, cpu: 48, gib: 384 },
    ),
    ...{ cluster, pool: fc.constantFrom("main", "main", "other"), hours: fc.subarray(HOURS, { minLength: 1 }) },
    ...{ cost: dollars, part: fc.constantFrom(1, 1, 0.35), transfer: optional(dollars) },
    broken: fc.constantFrom(0, 0, 0, 1, 3, 8),
    pods: fc.array(pod, { maxLength: 4 }),
  });
  // Mostly one team's, and small, so that several often meet with idle GPUs to spare.
  const reservation = fc.record({
    ...{ team: fc.constantFrom("a", "a", "a", "b", "c"), cluster },
    ...{ gpus: fc.constantFrom(1, 2, 3, 9), headroom: fc.constantFrom(false, false, true) },
  });
  const sharing = fc.constantFrom({ spread: "even" }, { spread: "proportional" }, { weights: { a: 1, z: 2 } });
  const rules = {
    idle: fc.oneof(sharing, sharing, fc.constant({ to: "b" })),
    host: fc.constantFrom("aws", { cpu: 0.07, memory: 0.03 }),
    rate: fc.constant("pool"),
    basis: fc.constantFrom("usage", "max"),
    reservations: fc
      .tuple(fc.array(reservation, { minLength: 1, maxLength: 4 }), fc.constantFrom({}, { pool: "main" }))
      .map(([some, where]) => some.map((each) => ({ ...each, ...where }))),
    fixedCosts: sharing.map((how) => [{ name: "licence", monthly: 100.01, ...how }]),
    allowance: fc.constant({ labels: { purpose: "trial" }, gpuHours: 1.7, to: "central", teams: { b: 4 } }),
    shared: fc.constantFrom("even", "proportional", "tokens").map((by) => [{ team: "c", by }]),
    corrections: fc.constant([{ month: "2026-10", from: "c", to: "b", amount: 3.33, reason: "fault" }]),
  };
  const scenes = fc.record({
    nodes: fc.array(node, { minLength: 1, maxLength: 5 }),
    missing: fc.array(fc.record({ cluster, hour: fc.constantFrom(...HOURS) }), { maxLength: 2 }),
    controlPlane: optional(dollars),
    tokens: fc.constantFrom({}, { a: 3, z: 4 }),
    policy: fc.record(
      Object.fromEntries(
        Object.entries(rules).map(([key, rule]) => [key, fc.option(rule, { nil: undefined, freq: 2 })]),
      ),
    ),
  });

  function fleetOfScene({ nodes, missing, controlPlane, tokens, policy }) {
    const fleet = new Fleet(policy);
    fleet.units = Object.entries(tokens).map(([consumer, count]) => ["2026-10-01", "c", consumer, "tokens", count]);
    for (const [index, { size, cluster, pool, hours, cost, part, transfer, broken, pods }] of nodes.entries()) {
      const [name, { type }] = [`n${index}`, size];
      const listed = hours.filter((hour) => !missing.some((gap) => gap.cluster === cluster && gap.hour === hour));
      const capacity = { [GPU]: size.cards, cpu: size.cpu, memory: `${size.gib}Gi` };
      fleet.bill(name, { type, hours, cost, amount: part, tags: { aws_eks_cluster_name: cluster } });
      fleet.list(name, { type, hours: listed, cluster, pool, capacity, unavailable_gpus: broken });
      for (const hour of transfer ? hours : []) {
        fleet.row({ hour, usageType: "USE2-DataTransfer-Out-Bytes", resource: instanceId(name), cost: transfer });
      }
      for (const [number, { team, cards, unrequested, isTrial, cpu, gib, util, from, seconds }] of pods.entries()) {
        fleet.pod(team, name, {
          ...{ pod: `${name}-${number}`, cluster, hours: listed, from: from / 3600, until: (from + seconds) / 3600 },
          ...{ cards: cards + unrequested, util, requests: { [GPU]: cards, cpu, memory: `${gib}Gi` } },
          labels: { team, purpose: isTrial ? "trial" : "work" },
        });
      }
    }
    if (!controlPlane) return fleet;
    const resource = `arn:aws:eks:us-east-2:${ACCOUNT}:cluster/${nodes[0].cluster}`;
    return fleet.row({
      usageType: "USE2-AmazonEKS-Hours:perCluster",
      product: "AmazonEKS",
      resource,
      cost: controlPlane,
    });
  }

  /** Each team and kind whose amounts, in units of 1e-10, do not come within so many dollars of the model's. */
  function differences(model, amounts, within) {
    const errors = new Map(model.map(({ team, kind, cost }) => [`${team} ${kind}`, cost.neg()]));
    for (const { team, kind, cost } of amounts) {
      errors.set(`${team} ${kind}`, new Fraction(cost, 10n ** 10n).add(errors.get(`${team} ${kind}`) ?? 0));
    }
    return [...errors].filter(([, error]) => error.abs().gt(within)).map(([key, error]) => [key, error.valueOf()]);
  }

  test("each team's cost of each kind is that of an independent model, in the ledger and on the statement", async () => {
    const kinds = new Set();
    const property = fc.asyncProperty(scenes, async (scene) => {
      const model = modelCharges(scene);
      const { lines, statement } = await settle(fleetOfScene(scene));
      const printed = statement.teams.flatMap(({ name, costs }) =>
        Object.entries(costs).map(([kind, cost]) => ({ team: name, kind, cost })),
      );
      // Each split is off by at most 1e-10, and the statement gives each amount its floor or one cent more.
      expect(differences(model, lines, "0.0000001")).toEqual([]);
      expect(differences(model, printed, "0.0100001")).toEqual([]);
      for (const { kind } of printed) kinds.add(kind);
    });
    await fc.assert(property, { seed: 4, numRuns: 200 * RUNS });
    expect([...kinds].sort().join(" ")).toBe(
      "adjustment allowance gpu host idle overhead reserved shared transfer unavailable unobserved",
    );
  });
});
