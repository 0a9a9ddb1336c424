import { setTimeout as sleep } from "node:timers/promises";
import { gzipSync } from "node:zlib";
import { keyOf, sortedBy } from "../core/collections.js";
import { DAY, dayOf, dayStart, formatTime, type Instant } from "../core/time.js";
import type { ExportKind, ExportName } from "../domain/usage/records.js";
import { csvOf, textCell } from "../render/tables/csv.js";
import { clusterPrefix, dayPrefix, exportKey, parseExportKey, unitsKey } from "../store/export-keys.js";
import type { ObjectStore } from "../store/object-store.js";
import { EndpointDown, whyNoAnswer } from "./http.js";
import type { ExportedHour, ExportedUnits } from "./records.js";

/** An hour is observed once `nodes` and `pods` exist, so a write that stops half way leaves it unobserved. */
const WRITE_ORDER: readonly ExportKind[] = ["quotas", "dcgm", "pods", "nodes"];
const FORMAT = 1;
const TIMEOUT_SECONDS = 120;

/** An hour that is ready to be written. */
export interface HourFiles {
  readonly hour: Instant;
  readonly counts: Readonly<Record<ExportKind, number>>;
  readonly bodies: readonly (readonly [ExportKind, Uint8Array])[];
  readonly units?: Uint8Array;
}

/** The same records give the same bytes, so a repeat does not make the reconciler redo a day. */
export function encodeHour(hour: Instant, records: ExportedHour): HourFiles {
  const { nodes, pods, dcgm, quotas, units } = records;
  return {
    hour,
    counts: { nodes: nodes.length, pods: pods.length, dcgm: dcgm.length, quotas: quotas.length },
    bodies: WRITE_ORDER.map((kind) => [kind, gzipSync(records[kind].map(encodeRecord).sort().join(""))]),
    units: units && gzipSync(unitsCsv(hour, units)),
  };
}

function unitsCsv(hour: Instant, units: readonly ExportedUnits[]): string {
  return csvOf(
    sortedBy(units, ({ product, team, metric }) => keyOf(product, team, metric)),
    {
      date: () => formatTime(hour),
      product: ({ product }) => textCell(product),
      team: ({ team }) => textCell(team),
      metric: ({ metric }) => textCell(metric),
      // Three decimals could be read as thousands.
      quantity: ({ quantity }) => quantity.toFixed(Number.isInteger(quantity) ? 0 : 6),
    },
  );
}

function encodeRecord(record: ExportedHour[ExportKind][number]): string {
  if (!("start" in record)) return `${JSON.stringify({ format: FORMAT, ...record })}\n`;
  const { start, end, ...fields } = record;
  return `${JSON.stringify({ format: FORMAT, ...fields, start: formatTime(start), end: formatTime(end) })}\n`;
}

/** The hours that have both `nodes` and `pods`. */
export function observedHoursIn(files: readonly ExportName[]): Set<Instant> {
  const hoursWith = (kind: ExportKind): Instant[] => files.flatMap((file) => (file.kind === kind ? [file.hour] : []));
  const withPods = new Set(hoursWith("pods"));
  return new Set(hoursWith("nodes").filter((hour) => withPods.has(hour)));
}

/** One cluster's place in the exports. It only puts and lists, which is all that the stack's role allows. */
export class ClusterExports {
  constructor(
    private readonly store: ObjectStore,
    private readonly cluster: string,
  ) {}

  get location(): string {
    return this.store.locate(clusterPrefix(this.cluster));
  }

  async write({ hour, bodies, units }: HourFiles): Promise<void> {
    if (units) await this.#trying("write to", this.store.put(unitsKey(this.cluster, hour), units));
    for (const [kind, body] of bodies) {
      await this.#trying("write to", this.store.put(exportKey(this.cluster, hour, kind), body));
    }
  }

  /** Which hours of the days from `first` to `last` are observed, whoever wrote them. */
  async observedHours(first: Instant, last: Instant): Promise<Set<Instant>> {
    const files: ExportName[] = [];
    for (let day = dayStart(first); day <= last; day += DAY) {
      const listed = await this.#trying("list", this.store.list(dayPrefix(this.cluster, dayOf(day))));
      files.push(...listed.flatMap(({ key }) => parseExportKey(key) ?? []));
    }
    return observedHoursIn(files);
  }

  async #trying<T>(action: string, call: Promise<T>): Promise<T> {
    // On a connection that has gone silent, the SDK would go on trying for eight minutes.
    const timeout = sleep(TIMEOUT_SECONDS * 1000, undefined, { ref: false }).then(() =>
      Promise.reject(new Error("it did not answer in time")),
    );
    try {
      return await Promise.race([call, timeout]);
    } catch (error) {
      const mend = this.location.startsWith("s3://")
        ? "Check the region, and that the collector has the role made for a cluster of this name."
        : "Check that --to is a folder that can be written to.";
      throw new EndpointDown(`Cannot ${action} ${this.location}: ${whyNoAnswer(error)}\n${mend}`, { cause: error });
    }
  }
}
