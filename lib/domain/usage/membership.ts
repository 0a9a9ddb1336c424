import { bisectLeft, max } from "d3-array";
import type { Catalog } from "../../core/catalog.js";
import { entry, groupBy, TotalsByName } from "../../core/collections.js";
import {
  type Day,
  dayInterval,
  HOUR,
  HOURS_OF_DAY,
  type HourMask,
  hourMask,
  hourOfDay,
  hoursIn,
  hoursWithin,
  type Instant,
  type Interval,
  startOf,
} from "../../core/time.js";
import type { ClusterHour } from "./cluster-hour.js";
import { type Hardware, hardwareOf, poolOf } from "./nodes.js";

/** A machine's place in a cluster. */
export interface Listing {
  readonly id: string;
  readonly cluster: string;
  readonly node: string;
  readonly pool: string | null;
  /** Null where the export shows no GPU, which the bill may still do. */
  readonly hardware: Hardware | null;
  readonly zone?: string;
}

export interface DayListing extends Listing {
  hours: HourMask;
  /** Those of its hours in which it is listed for only so many seconds. */
  partHours?: { readonly hour: number; readonly seconds: number }[];
}

/** A machine's time in the clusters on one day. */
export interface ListedMachine extends Listing {
  /** In each hour. */
  readonly seconds: readonly number[];
}

/** What one day's `nodes` files list. */
export interface DayScan {
  readonly day: Day;
  readonly clusters: readonly { readonly cluster: string; readonly hours: HourMask }[];
  readonly listings: readonly Readonly<DayListing>[];
}

export class DayScanner {
  readonly #clusters = new Map<string, { cluster: string; hours: HourMask }>();
  readonly #listings = new TotalsByName<DayListing>();

  constructor(
    private readonly day: Day,
    private readonly catalog: Catalog,
  ) {}

  add({ cluster, hour, listed, nodes }: ClusterHour): void {
    if (!listed) return;
    const bit = hourMask(hour);
    entry(this.#clusters, cluster, () => ({ cluster, hours: 0 })).hours |= bit;
    for (const { id, record, seconds } of nodes) {
      const pool = poolOf(record);
      const listing = this.#listings.of([cluster, pool, record.node, id], (): DayListing => {
        const hardware = hardwareOf(record, this.catalog) ?? null;
        return { id, cluster, node: record.node, pool, hardware, zone: record.zone ?? undefined, hours: 0 };
      });
      listing.hours |= bit;
      if (seconds < HOUR) listing.partHours = [...(listing.partHours ?? []), { hour: hourOfDay(hour), seconds }];
    }
  }

  finish(): DayScan {
    return { day: this.day, clusters: [...this.#clusters.values()], listings: this.#listings.values };
  }
}

/** Hours in which a cluster exported no nodes, after one in which it listed a GPU node. The last one has no end. */
export interface Gap extends Interval {
  readonly listing: Listing;
  readonly isListedAfter: boolean;
}

interface ListedPeriod {
  readonly listing: Listing;
  readonly start: Instant;
  end: Instant;
  /** The seconds of those hours in which it is not listed throughout. */
  partHours?: Map<Instant, number>;
}

/** Which machine belongs to which cluster over a month. It keeps runs of hours, so it grows with machines, not time. */
export class Membership {
  readonly #runs = new Map<string, ListedPeriod[]>();
  /** In order. */
  readonly #listedHours = new Map<string, Instant[]>();

  /** Each cluster's days come in order. */
  add(scan: DayScan): void {
    const midnight = startOf(scan.day);
    for (const { cluster, hours } of scan.clusters) {
      const listed = entry(this.#listedHours, cluster, () => []);
      for (const hour of hoursIn(hours)) listed.push(midnight + hour * HOUR);
    }
    for (const { hours, partHours, ...listing } of scan.listings) {
      const runs = entry(this.#runs, listing.id, () => []);
      let run = runs.findLast((each) => each.listing.cluster === listing.cluster && each.listing.pool === listing.pool);
      for (const hour of hoursIn(hours)) {
        const start = midnight + hour * HOUR;
        if (run?.end === start) {
          run.end += HOUR;
        } else {
          run = { listing, start, end: start + HOUR };
          runs.push(run);
        }
        const part = partHours?.find((each) => each.hour === hour);
        if (part) run.partHours = (run.partHours ?? new Map()).set(start, part.seconds);
      }
    }
  }

  isListed(id: string, hour: Instant): boolean {
    return this.#runs.get(id)?.some((run) => run.start <= hour && hour < run.end) ?? false;
  }

  /** The listing closest in time; the earlier one on a tie. */
  nearest(id: string, hour: Instant): Listing | undefined {
    const gap = (run: ListedPeriod): number =>
      hour < run.start ? run.start - hour + 1 : Math.max(0, hour + HOUR - run.end);
    return this.#runs.get(id)?.reduce((best, run) => (gap(run) < gap(best) ? run : best)).listing;
  }

  /** Every machine listed on a day. Time in which two clusters list one counts once. */
  machinesOn(day: Day): ListedMachine[] {
    const { start, end } = dayInterval(day);
    return [...this.#runs.values()].flatMap((all) => {
      const runs = all.filter((run) => run.start < end && start < run.end);
      const secondsAt = (hour: Instant): number =>
        max(runs, (run) => (run.start <= hour && hour < run.end ? (run.partHours?.get(hour) ?? HOUR) : 0)) ?? 0;
      return runs[0] ? { ...runs[0].listing, seconds: HOURS_OF_DAY.map((hour) => secondsAt(start + hour * HOUR)) } : [];
    });
  }

  /** Each machine's last listing. */
  listings(): Listing[] {
    return [...this.#runs.values()].flatMap((runs) => runs.at(-1)?.listing ?? []);
  }

  /** The hours of a day in which a machine is listed. */
  hoursListed(id: string, day: Day): HourMask {
    return this.#runs.get(id)?.reduce((mask, run) => mask | hoursWithin(day, run), 0) ?? 0;
  }

  /** Whether a cluster listed its nodes in an hour. */
  hasExport(cluster: string, hour: Instant): boolean {
    const listed = this.#listedHours.get(cluster) ?? [];
    return listed[bisectLeft(listed, hour)] === hour;
  }

  clustersOf(id: string): string[] {
    return this.#runs.get(id)?.map((run) => run.listing.cluster) ?? [];
  }

  /** The GPU nodes listed in an hour. */
  gpuNodesAt(hour: Instant): string[] {
    const lists = (run: ListedPeriod): boolean => run.listing.hardware !== null && run.start <= hour && hour < run.end;
    return [...this.#runs].flatMap(([id, runs]) => (runs.some(lists) ? [id] : []));
  }

  gpuClusters(): Set<string> {
    const runs = [...this.#runs.values()].flat();
    return new Set(runs.flatMap(({ listing }) => (listing.hardware ? [listing.cluster] : [])));
  }

  /** The end of the last hour in which any cluster listed its nodes. */
  listedUntil(): Instant {
    return max(this.#listedHours.values(), (hours) => (hours.at(-1) ?? 0) + HOUR) ?? 0;
  }

  /** Each cluster's first hour, and what it listed then. */
  firstHours(): { cluster: string; hour: Instant; listings: Listing[] }[] {
    const runs = groupBy([...this.#runs.values()].flat(), ({ listing }) => listing.cluster);
    return [...this.#listedHours].map(([cluster, [hour = 0]]) => {
      const listings = runs.get(cluster)?.flatMap(({ start, listing }) => (start === hour ? [listing] : [])) ?? [];
      return { cluster, hour, listings };
    });
  }

  *gaps(): Generator<Gap> {
    for (const runs of this.#runs.values()) {
      const ordered = runs.toSorted((a, b) => a.start - b.start);
      for (const [index, { listing, end: start }] of ordered.entries()) {
        const next = ordered[index + 1];
        const listed = this.#listedHours.get(listing.cluster) ?? [];
        const end = Math.min(listed[bisectLeft(listed, start)] ?? Infinity, next?.start ?? Infinity);
        const isListedAfter = next?.start === end && next.listing.cluster === listing.cluster;
        if (listing.hardware && end > start) yield { listing, start, end, isListedAfter };
      }
    }
  }
}
