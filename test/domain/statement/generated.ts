// Fleets and policies at random, and what must hold for all of them.

import fc from "fast-check";
import { expect } from "vitest";
import { groupBy } from "../../../lib/core/collections.js";
import { abs, amountOf, sumBy } from "../../../lib/core/money.js";
import { statementJson } from "../../../lib/store/schemas/statement.js";
import { Fleet, G6E, GPU, instanceId, P5 } from "../../support/fleet.js";

export const RUNS = Number(process.env.PROPERTY_RUNS ?? 1);
const CENT = 100_000_000n;
const MIG = "nvidia.com/mig-2g.20gb";
/** Across a midnight, so that two days are involved. */
export const HOURS = [22, 23, 24, 25];
const someHours = fc.subarray(HOURS);
export const team = fc.constantFrom("a", "b", "c");
export const optional = <T>(value: fc.Arbitrary<T>) => fc.option(value, { nil: undefined });

const pod = fc.record({
  team,
  cards: fc.integer({ min: 0, max: 6 }),
  cpu: fc.integer({ min: 0, max: 150 }),
  from: fc.integer({ min: 22 * 3600, max: 26 * 3600 }),
  seconds: fc.integer({ min: 2, max: 4 * 3600 }),
  util: optional(fc.integer({ min: 0, max: 100 })),
  trial: fc.boolean(),
});
const node = fc.record({
  type: fc.constantFrom(P5, G6E),
  cluster: fc.constantFrom("prod", "dev"),
  sharing: fc.constantFrom("whole", "whole", "mig", "sliced"),
  microdollars: fc.integer({ min: 1, max: 99_000_000 }),
  amount: fc.constantFrom(1, 1, 0.37),
  billed: someHours,
  unlisted: fc.subarray(HOURS, { maxLength: 2 }),
  transfer: fc.boolean(),
  pods: fc.array(pod, { maxLength: 4 }),
});
export const fleets = fc.array(node, { minLength: 1, maxLength: 5 });
export const policies = fc.record(
  {
    idle: fc.constantFrom({ spread: "even" }, { spread: "proportional" }, { weights: { a: 1, z: 2 } }, { to: "b" }),
    host: fc.constantFrom("aws", { cpu: 0.07, memory: 0.03 }),
    rate: fc.constant("pool"),
    basis: fc.constantFrom("usage", "max"),
    timeSlicing: fc.constant("slot"),
    reservations: fc.array(
      fc.record({ team, cluster: fc.constant("prod"), gpus: fc.integer({ min: 1, max: 9 }), headroom: fc.boolean() }),
      { maxLength: 2 },
    ),
    shared: fc.constantFrom([{ team: "c", by: "even" }], [{ team: "a", by: "proportional" }]),
    fixedCosts: fc.constant([{ name: "licence", monthly: 100.01 }]),
    allowance: fc.constant({ labels: { purpose: "trial" }, gpuHours: 1.7, to: "central" }),
    rateCards: fc.constant([{ cluster: "dev", gpuHour: 1.37 }]),
    corrections: fc.constant([{ month: "2026-10", from: "a", to: "b", amount: 3.33, reason: "fault" }]),
  },
  { requiredKeys: [] },
);

/** @param cut Where, from 0 to 1, each pod's record is split in two. */
export function fleetOf(nodes, policy, cut?: number) {
  const fleet = new Fleet(policy).bill("outside", { cost: 1 });
  for (const [
    index,
    { type, cluster, sharing, microdollars, amount, billed, unlisted, transfer, pods },
  ] of nodes.entries()) {
    const name = `n${index}`;
    const listed = HOURS.filter((hour) => !unlisted.includes(hour));
    const cards = type === P5 ? 8 : 4;
    const capacity = { whole: { [GPU]: cards }, sliced: { [GPU]: cards * 3 }, mig: { [MIG]: cards * 3 } }[sharing];
    fleet.bill(name, { type, hours: billed, amount, cost: microdollars / 1e6 });
    fleet.list(name, { type, cluster, hours: listed, capacity: { ...capacity, cpu: 192, memory: "2048Gi" } });
    if (transfer && billed.length > 0)
      fleet.row({ hour: 23, usageType: "USE2-DataTransfer-Out-Bytes", resource: instanceId(name), cost: 0.77 });
    for (const [number, { team, cards, cpu, from, seconds, util, trial }] of pods.entries()) {
      const labels = { team, purpose: trial ? "trial" : "work" };
      const fields = {
        pod: `${name}-${number}`,
        cluster,
        hours: listed,
        cards,
        util,
        labels,
        requests: { [sharing === "mig" ? MIG : GPU]: cards, cpu },
      };
      const edges = [from, ...(cut === undefined ? [] : [from + Math.round(seconds * cut)]), from + seconds];
      for (const [part, end] of edges.slice(1).entries())
        fleet.pod(team, name, { ...fields, from: edges[part] / 3600, until: end / 3600 });
    }
  }
  return fleet;
}

export const amounts = ({ teams }) => teams.map(({ name, total, costs }) => ({ name, total, costs }));

/** Reorders each of the fleet's export files, repeating one record, and returns its bill rows reordered. */
export function shuffle(fleet, numbers) {
  const shuffled = (items) =>
    items
      .map((item) => [numbers.next().value, item])
      .sort(([a], [b]) => a - b)
      .map(([, item]) => item);
  for (const [key, records] of fleet.files) fleet.files.set(key, shuffled([...records, ...records.slice(0, 1)]));
  return shuffled(fleet.rows);
}

export function expectToAddUp(fleet, statement, lines) {
  const { total, tieOut, teams, pools } = statementJson(statement);
  const billed = sumBy(fleet.rows, (row) => amountOf(row.line_item_unblended_cost.toFixed(6)));
  expect(abs(amountOf(tieOut.billed) - billed)).toBeLessThanOrEqual(CENT);
  expect(sumBy([tieOut.billed, tieOut.rateCards, tieOut.adjustments], amountOf)).toBe(amountOf(total));
  expect(abs(sumBy(lines, (line) => line.cost) - amountOf(total))).toBeLessThanOrEqual(CENT / 2n);
  expect(sumBy(teams, (each) => amountOf(each.total))).toBe(amountOf(total));
  const byTeam = groupBy(lines, (line) => line.team);
  for (const { name, total, costs } of teams) {
    expect(sumBy(Object.values(costs), amountOf)).toBe(amountOf(total));
    expect(abs(sumBy(byTeam.get(name) ?? [], (line) => line.cost) - amountOf(total))).toBeLessThanOrEqual(CENT);
  }
  expect(
    lines.filter((line) => line.kind === "idle" && line.node !== null && (line.cost < 0n || line.gpuSeconds < 0)),
  ).toEqual([]);
  for (const pool of pools)
    expect(pool.heldGpuHours + pool.reservedGpuHours + pool.idleGpuHours).toBeCloseTo(pool.capacityGpuHours, 2);
}
