// Decides which cluster each billed instance-hour is charged in, by matching the bill with the clusters' node lists.

import { type InstanceSpec, listCostOf, specOf } from "../../core/catalog.js";
import { at, groupBy, total } from "../../core/collections.js";
import { isPooled } from "../../core/machines.js";
import { times } from "../../core/money.js";
import type { Notes } from "../../core/notes.js";
import { HOUR, hasHour, type Instant } from "../../core/time.js";
import { type Costs, splitCosts } from "../bill/costs.js";
import { type BilledHours, billedSeconds, type NodeHour, type PricedHour } from "../bill/priced-hour.js";
import { clusterNamed } from "../policy/clusters.js";
import { isBeforeStart, type Policy } from "../policy/schema.js";
import type { ClusterHour } from "../usage/cluster-hour.js";
import { statedGpus } from "../usage/devices.js";
import { asksForGpus } from "../usage/holdings.js";
import type { Listing } from "../usage/membership.js";
import { type Hardware, hardwareOf, type ListedNode, poolName, poolOf } from "../usage/nodes.js";
import type { Readings } from "../usage/readings.js";
import { byMachine, uncontested } from "./contested.js";
import type { DaySlice } from "./day-slice.js";
import type { Origin } from "./line.js";

/** A priced node-hour, with the cluster that it is charged in. */
export interface Placement {
  readonly origin: Origin;
  readonly costs: Costs;
  /** The part of the hour that is paid for. */
  readonly seconds: number;
  /** Null for a type that nothing describes, whose capacity is then unknown. */
  readonly cards: number | null;
  readonly model: string | null;
  readonly spec: InstanceSpec | undefined;
  /** Absent while the instance boots or drains. */
  readonly node: ListedNode | undefined;
  /** The cluster's exports, if that hour is observed. */
  readonly usage: ClusterHour | undefined;
  readonly teamTag: string | null;
  /** Set where `usage` was put aside, since pods hold the cards by a resource that is not understood. */
  readonly hasUnknownResource?: true;
}

export function capacitySeconds({ cards, seconds }: Placement): number {
  return (cards ?? 0) * seconds;
}

/** Whether it can be divided among pods: its cluster's exports are there, and its cards are known. */
export function isObserved(placement: Placement): placement is Placement & { readonly usage: ClusterHour } {
  return placement.usage !== undefined && placement.cards !== null;
}

/** A GPU node that a cluster lists and no bill has. */
export interface UnbilledNode {
  readonly node: ListedNode;
  readonly hardware: Hardware;
  /** Whether the bill prices its HyperPod cluster, subscription or project, and merely lacks this hour. */
  readonly isOnBill: boolean;
  readonly readings: Readings | undefined;
  readonly usage: ClusterHour | undefined;
}

export interface Placed {
  readonly placements: Placement[];
  readonly unbilled: readonly UnbilledNode[];
  /** Unbilled nodes whose cluster has no export for this hour, and listed them when it last had one. */
  readonly inGaps: readonly Listing[];
}

export class Placer {
  readonly #nearestListings: Map<string, DaySlice["nearestListings"]>;
  readonly #lingering: BilledHours;

  constructor(
    private readonly slice: Omit<DaySlice, "bills">,
    private readonly billedHours: BilledHours,
    private readonly policy: Policy,
  ) {
    this.#nearestListings = groupBy(slice.nearestListings, ({ id }) => id);
    this.#lingering = new Map(slice.lingering.map(({ id, hours }) => [id, hours]));
  }

  place({ hour, nodes }: PricedHour, clusters: readonly ClusterHour[], notes: Notes): Placed {
    const usable = isBeforeStart(this.policy, hour) ? [] : clusters.filter((each) => each.observed);
    const observed = new Map(usable.map((each) => [each.cluster, each]));
    const listings = byMachine(clusters.flatMap((each) => each.nodes));
    const placements = nodes.flatMap((billed) => {
      const listed = listings.get(billed.machine ?? "");
      listings.delete(billed.machine ?? "");
      if (billed.machine && billed.billedHours >= 2) notes.add("overlapping-hours", billed.machine, 1);
      if (!listed) return [this.#unlisted(billed, hour, observed)];
      const tagged = listed.length > 1 ? this.#taggedCluster(billed) : null;
      const kept = uncontested(listed, { tagged, observed }, notes);
      if (billed.drawn && this.slice.pendingFrom === null) noteShortBill(billed, kept, notes);
      return this.#listed(billed, kept, observed);
    });
    const unbilled = [...listings.values()].flatMap((listed) => {
      return uncontested(listed, { tagged: null, observed }, notes).flatMap((node) => {
        const usage = observed.get(node.cluster);
        const hardware = this.#unbilledHardware(node, hour, notes);
        const readings = clusters.find(({ cluster }) => cluster === node.cluster)?.readings;
        return hardware ? [{ node, hardware, readings, usage, isOnBill: this.#isPooled(node, hardware) }] : [];
      });
    });
    const inGaps = this.slice.gaps.filter(({ id, hours }) => hasHour(hours, hour) && !this.billedHours.has(id));
    return { placements, unbilled, inGaps };
  }

  #listed(billed: NodeHour, nodes: readonly ListedNode[], observed: ReadonlyMap<string, ClusterHour>): Placement[] {
    const weights = nodes.map((node) => BigInt(node.seconds));
    const shares = splitCosts(billed.costs, weights);
    const listedSeconds = total(nodes, (node) => node.seconds);
    const spec = specOf(this.policy.catalog, billed.instanceType);
    return nodes.map((node, index) => ({
      origin: originOf(billed, node.cluster, poolOf(node.record), node.record.node),
      costs: at(shares, index),
      seconds: (billedSeconds(billed) * node.seconds) / listedSeconds,
      cards: spec?.gpus ?? billed.cards ?? (statedGpus(node.record) || null),
      model: spec?.model ?? node.record.gpuModel,
      spec,
      node,
      usage: observed.get(node.cluster),
      teamTag: billed.teamTag,
    }));
  }

  #unlisted(billed: NodeHour, hour: Instant, observed: ReadonlyMap<string, ClusterHour>): Placement {
    const nearest = this.#nearestListings.get(billed.machine ?? "")?.find(({ hours }) => hasHour(hours, hour));
    const home = nearest ?? billed.home;
    const named = home?.cluster ?? this.#taggedCluster(billed);
    // With no resource id, only a tag ties the time to a cluster. Where that cluster does not list it, it is outside.
    const cluster = billed.resourceId === null && observed.has(named ?? "") ? null : named;
    const spec = specOf(this.policy.catalog, billed.instanceType);
    return {
      origin: originOf(billed, cluster, home?.pool ?? null, nearest?.node ?? null),
      costs: billed.costs,
      seconds: billedSeconds(billed),
      cards: spec?.gpus ?? billed.cards ?? null,
      model: spec?.model ?? null,
      spec,
      node: undefined,
      usage: observed.get(cluster ?? ""),
      teamTag: billed.teamTag,
    };
  }

  #isPooled({ id }: ListedNode, { instanceType }: Hardware): boolean {
    return isPooled(id, instanceType, this.slice.pooled);
  }

  #taggedCluster(billed: NodeHour): string | null {
    return billed.clusterTag && clusterNamed(this.policy, billed.clusterTag, billed);
  }

  /** Undefined for a node with no GPUs, and for one whose absence from the bill is only a matter of timing. */
  #unbilledHardware(node: ListedNode, hour: Instant, notes: Notes): Hardware | undefined {
    const { cluster, record, seconds } = node;
    const inUse = node.stays.some(({ pod }) => asksForGpus(pod));
    const hardware =
      hardwareOf(record, this.policy.catalog) ??
      (inUse ? { instanceType: record.instanceType, model: null, cards: null } : undefined);
    if (!hardware) return undefined;
    const awaitsBill = record.instanceId !== null || this.#isPooled(node, hardware);
    const isPending = awaitsBill && hour >= (this.slice.pendingFrom ?? Number.POSITIVE_INFINITY);
    if (hasHour(this.#lingering.get(node.id) ?? 0, hour)) {
      // Minutes are usual. A whole hour may as well be one that the bill has lost.
      const cost = listCostOf(this.policy.catalog, hardware.instanceType, 1);
      if (seconds === HOUR && !isPending) notes.add("lingering-node", `${record.node} in ${cluster}`, 1, cost);
      return undefined;
    }
    if (!isPending) return hardware;
    notes.addDeviceHours("pending", cluster, hardware.instanceType, (hardware.cards ?? 0) * (seconds / HOUR));
    return undefined;
  }
}

/** A key with less time than its machines were listed for has been spread thin over them. */
function noteShortBill(billed: NodeHour, nodes: readonly ListedNode[], notes: Notes): void {
  const hours = (total(nodes, (node) => node.seconds) - billedSeconds(billed)) / HOUR;
  const atItsRate = times(billed.costs.cost, hours / billed.billedHours);
  if (hours > 1e-6) notes.add("short-bill", `${billed.instanceType} in ${at(nodes, 0).cluster}`, hours, atItsRate);
}

function originOf(billed: NodeHour, cluster: string | null, pool: string | null, node: string | null): Origin {
  const { provider, account, region, instanceType, purchaseOption } = billed;
  const resourceId = billed.machine ?? billed.resourceId;
  const named = cluster && poolName(pool, instanceType);
  return { provider, account, region, cluster, pool: named, node, resourceId, instanceType, purchaseOption };
}
