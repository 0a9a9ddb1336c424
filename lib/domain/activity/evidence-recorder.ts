import { isNeuronType } from "../../core/catalog.js";
import { entry, groupBy, keyOf } from "../../core/collections.js";
import { plus } from "../../core/money.js";
import { type HourMask, hourMask, hourOfDay, type Instant } from "../../core/time.js";
import type { HourLedger } from "../ledger/hour-ledger.js";
import type { LedgerLine, Origin } from "../ledger/line.js";
import { isBeforeStart, type Policy } from "../policy/schema.js";
import type { ClusterHour } from "../usage/cluster-hour.js";
import { type DayEvidence, hourlyZeros, type QuotaDay, type UnusedDay } from "./day-evidence.js";
import { FootprintRecorder } from "./footprints.js";
import { GroupRecorder } from "./node-groups.js";
import { type HeldLine, type PodSlot, peakQuotaGpus, slotsOn } from "./pod-slots.js";

/** The slots of each namespace that has a quota, by cluster. */
type QuotaSlots = Map<string | null, Map<string, PodSlot[]>>;

/** Keeps the little that advice needs of each hour, while the hour's exports are still in memory. */
export class EvidenceRecorder {
  readonly #groups: GroupRecorder;
  readonly #footprints: FootprintRecorder;
  readonly #observed = new Map<string, DayEvidence["observed"][number]>();
  readonly #quotas = new Map<string, QuotaDay>();
  readonly #unused = new Map<string, UnusedDay>();
  #paidHours: HourMask = 0;

  constructor(private readonly policy: Policy) {
    this.#groups = new GroupRecorder(policy);
    this.#footprints = new FootprintRecorder(policy);
  }

  /** @param held The hour's `gpu` lines, in order. */
  add({ hour, lines, placements, clusters }: HourLedger, held: readonly HeldLine[]): void {
    if (isBeforeStart(this.policy, hour)) return;
    const observed = clusters.filter((each) => each.observed);
    const quotaSlots: QuotaSlots = new Map(
      observed.map(({ cluster, quotas }) => [cluster, new Map(quotas.map(({ namespace }) => [namespace, []]))]),
    );
    const unused = lines.filter((line) => line.kind === "unused");
    const reservations = unused.filter((line) => line.purchaseOption === "on-demand");
    const byNode = groupBy(held, ({ placement }) => placement);
    for (const placement of placements) {
      const { origin, node, cards, usage } = placement;
      if (origin.cluster !== null) this.#paidHours |= hourMask(hour);
      if (!usage || !cards) continue;
      const slots = node ? slotsOn(node, cards, byNode.get(placement) ?? []) : [];
      const inReservation = reservations.some((line) => isSameCapacity(line, origin));
      this.#groups.addNode(hourOfDay(hour), placement, slots, inReservation);
      this.#footprints.add(hourOfDay(hour), slots);
      if (isNeuronType(origin.instanceType)) continue;
      for (const slot of slots) quotaSlots.get(origin.cluster)?.get(slot.pod.namespace)?.push(slot);
    }
    for (const line of lines) {
      if (line.kind === "reserved") this.#groups.addReserved(hourOfDay(hour), line);
      if (line.kind === "unavailable") this.#groups.addUnavailable(hourOfDay(hour), line);
    }
    for (const line of unused) this.#addUnused(hour, line);
    for (const each of observed) this.#addCluster(hour, each, quotaSlots);
  }

  finish(): DayEvidence {
    this.#footprints.finish();
    return {
      paidHours: this.#paidHours,
      observed: [...this.#observed.values()],
      groups: this.#groups.finish(),
      quotas: [...this.#quotas.values()],
      unused: [...this.#unused.values()],
    };
  }

  #addCluster(hour: Instant, { cluster, quotas }: ClusterHour, quotaSlots: QuotaSlots): void {
    const bit = hourMask(hour);
    entry(this.#observed, cluster, () => ({ cluster, hours: 0 })).hours |= bit;
    for (const { namespace, gpus } of quotas) {
      if (gpus === null) continue;
      const make = (): QuotaDay => ({ cluster, namespace, gpus, hours: 0, peaks: hourlyZeros() });
      const quota = entry(this.#quotas, keyOf(cluster, namespace), make);
      // Kubernetes enforces all of a namespace's quotas, so the lowest one binds.
      quota.gpus = quota.hours & bit ? Math.min(quota.gpus, gpus) : gpus;
      quota.hours |= bit;
      quota.peaks[hourOfDay(hour)] = peakQuotaGpus(quotaSlots.get(cluster)?.get(namespace) ?? []);
    }
  }

  #addUnused(hour: Instant, line: LedgerLine): void {
    const { provider, instanceType, purchaseOption, resourceId, cost } = line;
    if (provider === null || provider === "owned") return;
    const make = (): UnusedDay => ({ provider, instanceType, purchaseOption, resourceId, cost: 0n, hours: 0 });
    const unused = entry(this.#unused, keyOf(provider, instanceType, purchaseOption, resourceId), make);
    unused.cost = plus(unused.cost, cost);
    unused.hours |= hourMask(hour);
  }
}

function isSameCapacity(a: Origin, b: Origin): boolean {
  return a.instanceType === b.instanceType && (a.region === null || b.region === null || a.region === b.region);
}
