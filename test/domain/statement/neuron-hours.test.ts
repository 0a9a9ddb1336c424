import { expect, test } from "vitest";
import { deviceName, hoursFigure, hoursInWords } from "../../../lib/core/devices.js";
import { inNeuronWords } from "../../../lib/domain/explain/neuron-words.js";
import { arithmetic } from "../../../lib/render/arithmetic.js";
import { receiptRows } from "../../../lib/render/receipt-rows.js";
import { renderTerminal, terminalStyle } from "../../../lib/render/terminal.js";
import { charges, Fleet, hours, P5 } from "../../support/fleet.js";
import { mixedFleet, NEURON, onNeuron, TRN, trainium } from "../../support/neuron-fleet.js";
import { explanationOf, reviewOf, settle, statementOf } from "../../support/rules.js";

const settled = await settle(mixedFleet());

test.each([
  [{ gpuHours: 120 }, "120", "120 GPU-hours"],
  [{ gpuHours: 0, neuronHours: 64 }, "64 Neuron", "64 Neuron device-hours"],
  [{ gpuHours: 120, neuronHours: 64 }, "120 + 64 Neuron", "120 GPU-hours and 64 Neuron device-hours"],
])("%j is written as %s", (time, figure, words) => {
  expect([hoursFigure(time), hoursInWords(time)]).toEqual([figure, words]);
});

test("a count over both kinds is of neither", () => {
  expect([[P5], [`ml.${TRN}`], [P5, TRN]].map(deviceName)).toEqual(["GPU", "Neuron device", "accelerator"]);
});

test("a statement keeps each team's and each pool's Neuron hours beside its GPU-hours", () => {
  const { teams, pools } = settled.statement;
  expect(teams.map(({ name, gpuHours, neuronHours }) => [name, gpuHours, neuronHours])).toEqual([
    ["platform", 0, undefined],
    ["alpha", 6, 8],
    ["bravo", 0, 12],
  ]);
  expect(pools[0]).not.toHaveProperty("neuronDeviceHours");
  expect(pools[1]).toMatchObject({
    ...{ capacityGpuHours: 0, heldGpuHours: 0, idleGpuHours: 0, idleShare: 0.375, ratePerGpuHour: 2 },
    neuronDeviceHours: { capacity: 32, held: 20, reserved: 0, idle: 12, unavailable: 0 },
  });
});

test("the terminal labels them, and shows the use of a team that holds no GPU", () => {
  const text = renderTerminal(settled.statement, terminalStyle({}));
  expect(text).toMatch(/bravo +12 Neuron +50%/);
  expect(text).toMatch(/Total +6 \+ 20 Neuron/);
  expect(text).toMatch(/prod\/trn .* 32 Neuron/);
});

test("a job on both has no mean rate", () => {
  const { workloads, receipt } = explanationOf(settled, { team: "alpha", selection: { workload: "Job/train" } });
  expect(workloads.total).toMatchObject({ gpuHours: 6, neuronHours: 8, ratePerGpuHour: null });
  expect(receipt).toMatchObject({ gpus: 3, neuronDevices: 4, gpuHours: 6, neuronHours: 8, ratePerGpuHour: null });
  expect(receiptRows(receipt)).toContainEqual(["Held", "6 GPU-hours and 8 Neuron device-hours"]);
  expect(reviewOf(settled).purposes).toMatchObject([{ gpuHours: 6, neuronHours: 20 }]);
});

test("a Neuron node's line is worked out in devices", () => {
  const [line] = explanationOf(settled, { team: "bravo" }).lines;
  expect(line).toMatchObject({ gpuHours: 0, neuronHours: 6, ratePerGpuHour: 2 });
  expect(line.steps.map(arithmetic)).toContain("6 Neuron device-hours × $2.00 per Neuron device-hour = $12.00");
  expect(JSON.stringify(line.steps)).not.toContain("GPU");
  expect(inNeuronWords("A rate card prices the cards of my-GPU-pool.")).toBe(
    "A rate card prices the devices of my-GPU-pool.",
  );
});

test("under the pool's rate, GPUs and Neuron devices in one pool keep their own prices", async () => {
  const rateCards = [
    { instanceType: TRN, gpuHour: 2 },
    { instanceType: P5, gpuHour: 10 },
  ];
  const fleet = trainium(new Fleet({ include: ["neuron"], rate: "pool", rateCards }), "t", { pool: "main" })
    .list("g", { provider_id: null })
    .pod("alpha", "g", { cards: 3 })
    .pod("bravo", "t", onNeuron(6));
  expect(charges(await statementOf(fleet))).toMatchObject({ alpha: { gpu: 30 }, bravo: { gpu: 12 } });
  const [line] = explanationOf(await settle(fleet), { team: "bravo" }).lines;
  expect(line.steps.map(arithmetic)).toContain("$32.00 ÷ 16 Neuron device-hours = $2.00 per Neuron device-hour");
});

test("hours that await the bill, or lack an export, are of their own kind", async () => {
  const fleet = new Fleet({ include: ["neuron"] })
    .bill("t", { type: TRN, cost: 32, hours: hours(2), invoice: "" })
    .list("t", { type: TRN, capacity: { [NEURON]: 16 }, hours: [0, 4] })
    .list("g", { hours: [4] });
  const { pending, findings } = await statementOf(fleet);
  expect(pending).toEqual({ gpuHours: 8, neuronHours: 16 });
  expect(findings.find(({ code }) => code === "unobserved-hours").message).toContain("(16 Neuron device-hours)");
});

test("the allowance pays for GPU-hours only", async () => {
  const allowance = { labels: { team: "*" }, gpuHours: 5, to: "central" };
  const { alpha, bravo } = charges(await statementOf(mixedFleet({ allowance })));
  expect([alpha.allowance, bravo.allowance]).toEqual([-50, undefined]);
});

test.each([
  // Two GPUs × $10 × 2 hours, though it holds six devices.
  ["with no pool is of GPUs", { gpus: 2 }, 40],
  // Only five GPUs are idle.
  ["with no pool takes no idle device", { gpus: 8 }, 100],
  // Two more devices × $2 × 2 hours.
  ["that names a Neuron pool is of its devices", { gpus: 8, pool: "trn" }, 8],
])("a reservation %s", async (_, reservation, dollars) => {
  const reservations = [{ team: "bravo", cluster: "prod", ...reservation }];
  expect(charges(await statementOf(mixedFleet({ reservations }))).bravo.reserved).toBe(dollars);
});
