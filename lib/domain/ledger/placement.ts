import { type InstanceSpec, specOf } from "../../core/catalog.js";
import { at, groupBy, total } from "../../core/collections.js";
import { fromDollars, times } from "../../core/money.js";
import type { Notes } from "../../core/notes.js";
import { DAY, HOUR, type HourMask, hasHour, type Instant } from "../../core/time.js";
import type { NodeHour, PricedHour } from "../bill/aws/priced-day.js";
import type { GpuRow } from "../bill/aws/rows.js";
import { type Costs, costOnly, splitCosts } from "../bill/costs.js";
import { clusterNamed } from "../policy/clusters.js";
import type { Policy } from "../policy/schema.js";
import type { ClusterHour } from "../usage/cluster-hour.js";
import { asksForGpus } from "../usage/holdings.js";
import { type Hardware, hardwareOf, type ListedNode, poolOf } from "../usage/nodes.js";
import type { DaySlice } from "./day-slice.js";
import { NO_ORIGIN, type Origin } from "./line.js";
import { poolName, rateCardCost, rateCardFor } from "./rules/rate-cards.js";

/** A priced node-hour, with the cluster that it is charged in. */
export interface Placement {
  readonly origin: Origin;
  costs: Costs;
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
}

export function capacitySeconds({ cards, seconds }: Placement): number {
  return (cards ?? 0) * seconds;
}

/** Matches the bill with the clusters' node lists, so that each instance-hour is charged once. */
export class Placer {
  readonly #billedHours = new Map<string, HourMask>();
  readonly #homes: Map<string, DaySlice["homes"]>;
  readonly #edges: { before: Set<string>; after: Set<string> };

  constructor(
    private readonly slice: DaySlice,
    rows: readonly GpuRow[],
    private readonly policy: Policy,
  ) {
    for (const { role, resource, hours } of rows) {
      if (role === "instance" && resource)
        this.#billedHours.set(resource, (this.#billedHours.get(resource) ?? 0) | hours);
    }
    this.#homes = groupBy(slice.homes, (home) => home.id);
    this.#edges = { before: new Set(slice.billedBefore), after: new Set(slice.billedAfter) };
  }

  place(bill: PricedHour, clusters: readonly ClusterHour[], notes: Notes): Placement[] {
    const { hour } = bill;
    const started = hour >= (this.policy.startDate ?? 0);
    const observed = new Map(
      clusters.flatMap((each) => (each.observed && started ? [[each.cluster, each] as const] : [])),
    );
    const listings = groupBy(
      clusters.flatMap((each) => each.nodes),
      (node) => node.id,
    );
    const placements: Placement[] = [];
    for (const billed of bill.nodes) {
      const listed = listings.get(billed.resourceId ?? "");
      listings.delete(billed.resourceId ?? "");
      if (billed.resourceId && billed.billedHours >= 2) notes.add("overlapping-hours", billed.resourceId, 1);
      placements.push(...(listed ? this.#listed(billed, listed, observed) : [this.#unlisted(billed, hour, observed)]));
    }
    for (const listed of listings.values()) {
      // A machine that two clusters list still has only one hour to pay for.
      const scale = Math.min(1, HOUR / total(listed, (node) => node.seconds));
      for (const node of listed) {
        const exported = clusters.find(({ cluster }) => cluster === node.cluster);
        const placement = this.#unbilled(node, node.seconds * scale, hour, exported, notes);
        if (placement) placements.push({ ...placement, usage: observed.get(node.cluster) });
      }
    }
    return [...placements, ...this.#throughGaps(hour)];
  }

  #listed(billed: NodeHour, nodes: readonly ListedNode[], observed: ReadonlyMap<string, ClusterHour>): Placement[] {
    const shares = splitCosts(
      billed.costs,
      nodes.map((node) => BigInt(node.seconds)),
    );
    const listedSeconds = total(nodes, (node) => node.seconds);
    const spec = specOf(this.policy.catalog, billed.instanceType);
    return nodes.map((node, index) => ({
      origin: originOf(billed, node.cluster, poolOf(node.record), node.record.node),
      costs: at(shares, index),
      seconds: (billedSeconds(billed) * node.seconds) / listedSeconds,
      cards: spec?.gpus ?? (node.record.gpus || null),
      model: spec?.model ?? node.record.gpuModel,
      spec,
      node,
      usage: observed.get(node.cluster),
      teamTag: billed.teamTag,
    }));
  }

  #unlisted(billed: NodeHour, hour: Instant, observed: ReadonlyMap<string, ClusterHour>): Placement {
    const home = this.#homes.get(billed.resourceId ?? "")?.find(({ hours }) => hasHour(hours, (hour % DAY) / HOUR));
    const cluster = home?.cluster ?? (billed.clusterTag && clusterNamed(this.policy, billed.clusterTag, billed));
    const spec = specOf(this.policy.catalog, billed.instanceType);
    return {
      origin: originOf(billed, cluster, home?.pool ?? null, home?.node ?? null),
      costs: billed.costs,
      seconds: billedSeconds(billed),
      cards: spec?.gpus ?? null,
      model: spec?.model ?? null,
      spec,
      node: undefined,
      // With no instance id there is no telling whether the cluster lists it, so it is not known to be idle.
      usage: billed.resourceId === null ? undefined : observed.get(cluster ?? ""),
      teamTag: billed.teamTag,
    };
  }

  #unbilled(
    node: ListedNode,
    seconds: number,
    hour: Instant,
    exported: ClusterHour | undefined,
    notes: Notes,
  ): Placement | undefined {
    const { cluster, record } = node;
    const inUse = node.stays.some(({ pod }) => asksForGpus(pod));
    const hardware =
      hardwareOf(record, this.policy.catalog) ??
      (inUse ? { instanceType: record.instanceType, model: null, cards: null } : undefined);
    if (!hardware || this.#isNearBilledHour(node.id, hour)) return undefined;
    const hours = seconds / HOUR;
    if (record.instanceId !== null && hour >= (this.slice.pendingFrom ?? Number.POSITIVE_INFINITY)) {
      notes.add("pending", cluster, (hardware.cards ?? 0) * hours);
      return undefined;
    }
    const name = `${record.node} in ${cluster}`;
    const pool = poolName(poolOf(record), hardware.instanceType);
    const card = rateCardFor(this.policy.rateCards, { cluster, pool, hardware }, hour);
    if (!card || (hardware.cards === null && card.gpuHour !== undefined)) {
      const price = specOf(this.policy.catalog, hardware.instanceType)?.listPrice;
      if (price === undefined) notes.add("unbilled-node-no-price", name, hours);
      else notes.add("unbilled-node", name, hours, times(fromDollars(price), hours));
      return undefined;
    }
    const energy = card.kwh === undefined ? undefined : exported?.readings.energyOf(node);
    const unmeasured = (hardware.cards ?? 1) * node.seconds - (energy?.measuredSeconds ?? 0);
    if (card.kwh !== undefined && unmeasured > 0.05 * node.seconds) notes.add("missing-power", name, unmeasured / HOUR);
    const costs = costOnly(
      rateCardCost(card, hardware.cards ?? 0, seconds, ((energy?.kwh ?? 0) * seconds) / node.seconds),
    );
    return { ...this.#owned({ cluster, pool, node: record.node, hardware }, costs, seconds), node };
  }

  #throughGaps(hour: Instant): Placement[] {
    return this.slice.gaps.flatMap(({ id, cluster, node, pool: named, hardware, hours }) => {
      if (!hardware || !hasHour(hours, (hour % DAY) / HOUR) || this.#billedHours.has(id)) return [];
      const carded = { cluster, node, pool: poolName(named, hardware.instanceType), hardware };
      const card = rateCardFor(this.policy.rateCards, carded, hour);
      return card ? [this.#owned(carded, costOnly(rateCardCost(card, hardware.cards ?? 0, HOUR, 0)), HOUR)] : [];
    });
  }

  #owned(
    where: { cluster: string; pool: string; node: string; hardware: Hardware },
    costs: Costs,
    seconds: number,
  ): Placement {
    const { cluster, pool, node, hardware } = where;
    return {
      origin: { ...NO_ORIGIN, cluster, pool, node, instanceType: hardware.instanceType, purchaseOption: "rate-card" },
      costs,
      seconds,
      cards: hardware.cards,
      model: hardware.model,
      spec: specOf(this.policy.catalog, hardware.instanceType),
      node: undefined,
      usage: undefined,
      teamTag: null,
    };
  }

  /** A Node object outlives its instance by minutes, and clocks differ. */
  #isNearBilledHour(id: string, hour: Instant): boolean {
    const hourOfDay = (hour % DAY) / HOUR;
    const billed = this.#billedHours.get(id) ?? 0;
    const before = hourOfDay === 0 ? this.#edges.before.has(id) : hasHour(billed, hourOfDay - 1);
    return before || (hourOfDay === 23 ? this.#edges.after.has(id) : hasHour(billed, hourOfDay + 1));
  }
}

/** An instance-hour's rows can add up to more than an hour. */
function billedSeconds({ billedHours, resourceId }: NodeHour): number {
  return Math.max(0, resourceId === null ? billedHours : Math.min(1, billedHours)) * HOUR;
}

function originOf(billed: NodeHour, cluster: string | null, pool: string | null, node: string | null): Origin {
  const { account, region, resourceId, instanceType, purchaseOption } = billed;
  return {
    account,
    region,
    cluster,
    pool: cluster && poolName(pool, instanceType),
    node,
    resourceId,
    instanceType,
    purchaseOption,
  };
}
