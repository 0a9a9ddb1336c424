import { migSlices } from "../../core/catalog.js";
import { type Labels, labelReader } from "../policy/labels.js";
import type { Quantities } from "./fields.js";
import type { NodeRecord } from "./records.js";

/** A Kubernetes resource that stands for GPUs. */
export interface GpuResource {
  /** The same for every spelling of the resource. */
  readonly name: string;
  /** Compute slices, for a MIG resource of the mixed strategy. */
  readonly slices: number | null;
  /** The device plugin renames a resource that it shares to `….shared`, if asked to. */
  readonly renamed: boolean;
  readonly replicasLabel: (labels: Labels) => string | undefined;
}

/** What one unit of a resource is on one node. */
export interface DeviceLayout {
  /** The cards in one device. */
  readonly cards: number;
  readonly devices: number;
  /** Slots per device; above 1 when it is shared. */
  readonly replicas: number;
  readonly mig: boolean;
  readonly mps: boolean;
}

// The separators are loose because kube-state-metrics turns each into an underscore.
const WHOLE = /^(?:nvidia|amd)[._]com[/_]gpu([._]shared)?$/;
const MIG = /^nvidia[._]com[/_]mig[-_]((?:(\d)c[._])?(\d)g[._]\d+gb[\w.+-]*?)([._]shared)?$/;

const gpuReplicas = labelReader("nvidia.com/gpu.replicas");
const gpuCount = labelReader("nvidia.com/gpu.count");
const product = labelReader("nvidia.com/gpu.product");
const strategy = labelReader("nvidia.com/gpu.sharing-strategy");

const resources = new Map<string, GpuResource | undefined>();

/** Undefined for any other resource, HAMi's `nvidia.com/gpumem` among them. */
export function gpuResource(name: string): GpuResource | undefined {
  if (resources.has(name)) return resources.get(name);
  const resource = parseResource(name);
  if (resources.size < 1000) resources.set(name, resource);
  return resource;
}

function parseResource(written: string): GpuResource | undefined {
  const name = written.replace(/[^a-z0-9]/g, "_");
  const whole = WHOLE.exec(written);
  if (whole) return { name, slices: null, renamed: Boolean(whole[1]), replicasLabel: gpuReplicas };
  const [, profile, computeSlices, slices, renamed] = MIG.exec(written) ?? [];
  if (!profile) return undefined;
  const replicasLabel = labelReader(`nvidia.com/mig-${profile}.replicas`);
  return { name, slices: Number(computeSlices ?? slices), renamed: Boolean(renamed), replicasLabel };
}

/**
 * @param cards The node's physical cards.
 * @param model The card's model, if the catalog or the export gives it.
 */
export function layoutOf(resource: GpuResource, node: NodeRecord, cards: number, model: string | null): DeviceLayout {
  const productName = product(node.labels);
  // `mig.strategy=single` is the operator's default on whole cards too; only the product name shows that MIG is on.
  const single = /-MIG-(?:(\d)c\.)?(\d)g/.exec(productName ?? "");
  const slices = resource.slices ?? (single ? Number(single[1] ?? single[2]) : null);
  const advertised = advertisedUnits(node.capacity, resource.name);
  // Beside a renamed resource, the plain one holds the devices that are not shared.
  const unshared = resource.renamed ? advertisedUnits(node.capacity, resource.name.replace(/_shared$/, "")) : 0;
  const hasSharedTwin = !resource.renamed && advertisedUnits(node.capacity, `${resource.name}_shared`) > 0;
  const labelled = hasSharedTwin ? 1 : Math.max(1, Number(resource.replicasLabel(node.labels)) || 1);
  const mps = strategy(node.labels) === "mps";

  if (slices !== null) {
    const share = Math.min(1, slices / migSlices(`${model} ${productName}`));
    const devices = advertised > 0 ? advertised / labelled : Math.floor(1 / share) * cards;
    return { cards: share, devices, replicas: labelled, mig: true, mps: false };
  }
  const physical = Math.max(1, Math.ceil(cards) - unshared);
  const devices = labelled > 1 && advertised > 0 ? Math.min(physical, advertised / labelled) : physical;
  const replicas = labelled > 1 ? labelled : Math.max(1, advertised / physical);
  return { cards: Math.min(1, cards), devices, replicas, mig: false, mps };
}

/** The physical cards that labels or capacity suggest, for a node that neither the catalog nor `gpus` describes. */
export function advertisedCards(node: NodeRecord): number | null {
  if (product(node.labels)?.includes("-MIG-")) return null;
  const labelled = Number(gpuCount(node.labels));
  if (labelled > 0 && labelled <= 1000) return labelled;
  let units = 0;
  for (const [name, count] of Object.entries(node.capacity)) {
    const resource = gpuResource(name);
    if (resource?.slices && count > 0) return null;
    if (resource) units += count;
  }
  return Math.min(1000, units / Math.max(1, Number(gpuReplicas(node.labels)) || 1)) || null;
}

function advertisedUnits(capacity: Quantities, name: string): number {
  for (const written in capacity) if (gpuResource(written)?.name === name) return capacity[written] ?? 0;
  return 0;
}
