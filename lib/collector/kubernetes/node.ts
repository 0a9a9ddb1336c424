import * as z from "zod";
import { parseJson } from "../http.js";
import { pickNodeLabels } from "../labels.js";
import type { Card, NodeState } from "../observation.js";
import { HEALTH_CONDITIONS } from "../outages.js";
import { isGpuResource, isKeptResource, pickResources } from "../resources.js";
import { conditions, metadata, quantities } from "./objects.js";

const nodeSchema = z.object({
  metadata,
  spec: z.object({ providerID: z.string().optional() }).prefault({}),
  status: z.object({ capacity: quantities, allocatable: quantities, conditions }).prefault({}),
});

export type NodeObject = Omit<NodeState, "start" | "end">;

export function readNode(object: unknown): NodeObject {
  const { metadata, spec, status } = nodeSchema.parse(object);
  return {
    name: metadata.name,
    providerId: spec.providerID || undefined,
    capacity: pickResources(status.capacity, isKeptResource),
    allocatable: pickResources(status.allocatable, isGpuResource),
    conditions: status.conditions
      .filter(({ type, status }) => HEALTH_CONDITIONS.includes(type) && status !== "True")
      .map(({ type, status, reason }) => ({ type, status: status.toLowerCase(), reason })),
    labels: pickNodeLabels(metadata.labels),
    cards: hamiCards(metadata.annotations["hami.io/node-nvidia-register"]),
  };
}

const hamiSchema = z.array(z.object({ id: z.string(), devmem: z.number().optional(), type: z.string().optional() }));

/** HAMi registers cards as JSON or, in older versions, as `uuid,splits,memory,cores,type,…` with `:` after each. */
function hamiCards(register: string | undefined): Card[] | undefined {
  if (!register) return undefined;
  const cards =
    parseJson(register, hamiSchema) ??
    register
      .split(":")
      .map((card) => card.split(","))
      .flatMap(([id, , memory, , type]) => (id && type ? [{ id, devmem: Number(memory), type }] : []));
  return cards.map(({ id, devmem, type }) => ({ uuid: id, memoryMib: devmem, model: type?.replace(/^NVIDIA-/, "") }));
}
