import { Fleet, hours } from "./fleet.js";

export const TRN = "trn1.32xlarge";
export const NEURON = "aws.amazon.com/neuron";

/** Rate cards price it, so that it needs no bill: a GPU at $10 an hour, and a Neuron device at $2. */
export const BOTH_KINDS = {
  include: ["neuron"],
  rateCards: [
    { pool: "trn", gpuHour: 2 },
    { pool: "main", gpuHour: 10 },
  ],
};

/** A node of 16 Neuron devices. */
export function trainium(fleet, name, options = {}) {
  return fleet.list(name, { type: TRN, pool: "trn", provider_id: null, capacity: { [NEURON]: 16 }, ...options });
}

export function onNeuron(cards, options = {}) {
  return { cards, requests: { [NEURON]: cards }, ...options };
}

/** For two hours, alpha holds 3 of 8 GPUs and 4 of 16 Neuron devices for one job, and bravo 6 devices at 50%. */
export function mixedFleet(policy = {}) {
  const span = { hours: hours(2) };
  const job = { ...span, workload: "Job/train" };
  return trainium(new Fleet({ ...BOTH_KINDS, ...policy }), "t", span)
    .list("g", { ...span, provider_id: null })
    .pod("alpha", "g", { cards: 3, ...job })
    .pod("alpha", "t", onNeuron(4, job))
    .pod("bravo", "t", onNeuron(6, { ...span, util: 50 }));
}
