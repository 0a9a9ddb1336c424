import * as z from "zod";
import { migSlices } from "../../core/catalog.js";
import { keyOf, mapValues } from "../../core/collections.js";
import type { Quantities } from "../../domain/usage/fields.js";
import { MIB } from "../fractions.js";
import type { Card } from "../observation.js";
import { listOrEmpty, metadata, quantities, quantity } from "./objects.js";

/** NVIDIA's other driver, `compute-domain.nvidia.com`, hands out channels between GPUs and no GPUs. */
const GPU_DRIVERS = ["gpu.nvidia.com", "gpu.amd.com", "neuron.aws.com"];

const details = z.object({
  attributes: z.record(z.string(), z.object({ string: z.string().optional() })).default({}),
  capacity: z.record(z.string(), z.object({ value: quantity })).default({}),
});
const sliceSchema = z.object({
  spec: z.object({
    driver: z.string(),
    nodeName: z.string().optional(),
    pool: z.object({ name: z.string(), generation: z.number().default(0) }),
    // In v1beta1 a device's details are under `basic`.
    devices: listOrEmpty(details.extend({ name: z.string(), basic: details.optional() })),
  }),
});

export interface Device {
  /** Driver, pool and name: `gpu-0` alone is on every node. */
  readonly key: string;
  /** 1, or a MIG instance's part of its card. */
  readonly size: number;
  readonly capacity: Quantities;
  /** The card that it is, or is a part of. */
  readonly card: Card;
  readonly isWhole: boolean;
}

export interface SliceObject {
  readonly node?: string;
  readonly pool: string;
  readonly generation: number;
  readonly devices: readonly Device[];
}

export function readSlice(object: unknown): SliceObject | undefined {
  const { driver, nodeName, pool, devices } = sliceSchema.parse(object).spec;
  if (!GPU_DRIVERS.includes(driver)) return undefined;
  return {
    node: nodeName,
    pool: keyOf(driver, pool.name),
    generation: pool.generation,
    devices: devices.map((device) => deviceOf(keyOf(driver, pool.name, device.name), device.basic ?? device)),
  };
}

function deviceOf(key: string, { attributes, capacity }: z.output<typeof details>): Device {
  const model = attributes.productName?.string;
  const slices = /(\d)g\./.exec(attributes.profile?.string ?? "")?.[1];
  const memoryMib = slices ? undefined : (capacity.memory?.value ?? 0) / MIB;
  return {
    key,
    size: slices ? Number(slices) / migSlices(model) : 1,
    capacity: mapValues(capacity, ({ value }) => value),
    card: { uuid: attributes.parentUUID?.string ?? attributes.uuid?.string ?? key, model, memoryMib },
    isWhole: !slices,
  };
}

const result = z.object({
  driver: z.string(),
  pool: z.string(),
  device: z.string(),
  adminAccess: z.boolean().nullish(),
  consumedCapacity: quantities,
});
const claimSchema = z.object({
  metadata,
  status: z
    .object({
      allocation: z.object({ devices: z.object({ results: listOrEmpty(result) }).prefault({}) }).prefault({}),
      reservedFor: listOrEmpty(z.object({ resource: z.string(), uid: z.string() })),
    })
    .prefault({}),
});

export interface Allocation {
  readonly device: string;
  /** How much of the device it takes, where the driver divides devices. */
  readonly consumed: Quantities;
}

export interface ClaimObject {
  readonly namespace: string;
  readonly name: string;
  readonly allocations: readonly Allocation[];
  readonly podUids: readonly string[];
  /** It is reserved for a group of pods, which are known only by their naming it. */
  readonly forGroup: boolean;
}

export function readClaim(object: unknown): ClaimObject {
  const { metadata, status } = claimSchema.parse(object);
  // Admin access is for monitoring, and keeps the device from nobody.
  const results = status.allocation.devices.results.filter(
    (each) => GPU_DRIVERS.includes(each.driver) && !each.adminAccess,
  );
  return {
    namespace: metadata.namespace,
    name: metadata.name,
    allocations: results.map((each) => ({
      device: keyOf(each.driver, each.pool, each.device),
      consumed: each.consumedCapacity,
    })),
    podUids: status.reservedFor.filter(({ resource }) => resource === "pods").map(({ uid }) => uid),
    forGroup: status.reservedFor.some(({ resource }) => resource !== "pods"),
  };
}
