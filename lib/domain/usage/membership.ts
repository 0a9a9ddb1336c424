import { bisectLeft, max } from "d3-array";
import type { Catalog } from "../../core/catalog.js";
import { entry, groupBy, keyOf } from "../../core/collections.js";
import {
  type Day,
  HOUR,
  type HourMask,
  hourMask,
  hoursIn,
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
}

/** What one day's `nodes` files list. */
export interface DayScan {
  readonly day: Day;
  readonly clusters: readonly { readonly cluster: string; readonly hours: HourMask }[];
  readonly listings: readonly (Listing & { readonly hours: HourMask })[];
}

export class DayScanner {
  readonly #clusters = new Map<string, { cluster: string; hours: HourMask }>();
  readonly #listings = new Map<string, Listing & { hours: HourMask }>();

  constructor(
    private readonly day: Day,
    private readonly catalog: Catalog,
  ) {}

  add({ cluster, hour, listed, nodes }: ClusterHour): void {
    if (!listed) return;
    const bit = hourMask(hour);
    entry(this.#clusters, cluster, () => ({ cluster, hours: 0 })).hours |= bit;
    for (const { id, record } of nodes) {
      const pool = poolOf(record);
      const make = (): Listing & { hours: HourMask } => {
        return { id, cluster, node: record.node, pool, hardware: hardwareOf(record, this.catalog) ?? null, hours: 0 };
      };
      entry(this.#listings, keyOf(cluster, id, record.node, pool), make).hours |= bit;
    }
  }

  finish(): DayScan {
    return { day: this.day, clusters: [...this.#clusters.values()], listings: [...this.#listings.values()] };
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
    for (const { hours, ...listing } of scan.listings) {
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
