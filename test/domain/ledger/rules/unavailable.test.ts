import { expect, test } from "vitest";
import { charges, Fleet, GPU } from "../../../support/fleet.js";
import { explanationOf, settle, statementOf } from "../../../support/rules.js";

/** $10 a GPU-hour, with three of the eight cards out of service. */
const broken = (policy = {}, more = {}) => new Fleet(policy).node("n", { cost: 80, unavailable_gpus: 3, ...more });

test.each([
  {
    name: "cards out of service stay with platform when idle is spread",
    fleet: () => broken({ idle: { spread: "proportional" } }).pod("a", "n", { cards: 4 }),
    expected: { a: { gpu: 40, idle: 10 }, platform: { unavailable: 30 } },
  },
  {
    name: "a pod pays for a broken card for as long as it holds it",
    fleet: () => broken().pod("a", "n", { cards: 8, until: 0.5 }),
    expected: { a: { gpu: 40 }, platform: { idle: 25, unavailable: 15 } },
  },
  {
    name: "a card that breaks within the hour is idle until then",
    fleet: () => broken({}, { from: 0.75 }).list("n", { until: 0.75 }),
    expected: { platform: { idle: 72.5, unavailable: 7.5 } },
  },
  {
    name: "a node has no more cards out of service than it has",
    fleet: () => broken({}, { unavailable_gpus: 56 }),
    expected: { platform: { unavailable: 80 } },
  },
  {
    name: "a node that lingers as not ready after its billed time was not out of service",
    fleet: () =>
      broken({}, { cost: 40, row: { amount: 0.5 }, from: 0.5, unavailable_gpus: 8 }).list("n", { until: 0.5 }),
    expected: { platform: { idle: 40 } },
  },
  {
    name: "a reservation takes no broken card",
    fleet: () => broken({ reservations: [{ team: "a", cluster: "prod", gpus: 8 }] }),
    expected: { a: { reserved: 50 }, platform: { unavailable: 30 } },
  },
  {
    name: "under a pool rate, a broken card costs what the pool's others do",
    fleet: () => broken({ rate: "pool" }).node("cheap", { cost: 16 }),
    expected: { platform: { idle: 78, unavailable: 18 } },
  },
  {
    name: "the usage basis moves none of its cost to the pods",
    fleet: () => broken({ basis: "usage" }).pod("a", "n", { cards: 2, util: 75 }).pod("b", "n", { cards: 2, util: 25 }),
    expected: { a: { gpu: 30 }, b: { gpu: 10 }, platform: { idle: 10, unavailable: 30 } },
  },
  {
    name: "a card that a pod is seen to use beyond its request is held",
    fleet: () => broken({ basis: "max" }).pod("a", "n", { cards: 6, util: 50, requests: { [GPU]: 4 } }),
    expected: { a: { gpu: 60 }, platform: { unavailable: 20 } },
  },
  {
    name: "the CPU of a node with some broken cards is idle",
    fleet: () => broken({ host: { cpu: 0.1 } }),
    expected: { platform: { idle: 53, unavailable: 27 } },
  },
  {
    name: "the CPU of a node that is down is out of service too",
    fleet: () => broken({ host: { cpu: 0.1 } }, { unavailable_gpus: 8 }),
    expected: { platform: { unavailable: 80 } },
  },
  {
    name: "a rate card prices a broken card like the others",
    fleet: () => new Fleet({ rateCards: [{ gpuHour: 2 }] }).list("n", { provider_id: null, unavailable_gpus: 3 }),
    expected: { platform: { idle: 10, unavailable: 6 } },
  },
])("$name", async ({ fleet, expected }) => {
  expect(charges(await statementOf(fleet()))).toEqual(expected);
});

test("a pool's cards out of service are no part of its idle share", async () => {
  const { pools } = await statementOf(broken().pod("a", "n", { cards: 4 }));
  expect(pools).toMatchObject([
    { idleShare: 0.125, idleCost: "10.00", unavailableGpuHours: 3, unavailableCost: "30.00" },
  ]);
});

test("explain takes the broken cards from the capacity before it calls the rest idle", async () => {
  const month = await settle(broken().pod("a", "n", { cards: 4 }));
  const { lines } = explanationOf(month, { team: "platform", selection: { kind: "idle" } });
  const { terms, result } = lines[0].steps.find(({ name }) => name === "Idle");
  expect([...terms, result].map(({ value }) => value)).toEqual([8, 4, 3, 1]);
});
