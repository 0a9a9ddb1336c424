import { at, compareText, entry, groupBy, keyOf, total } from "../../core/collections.js";
import { overlapFinder } from "../../core/overlaps.js";
import { coveredSeconds, type Interval, overlapSeconds } from "../../core/time.js";
import { utilizationOf } from "./busy.js";
import type { ListedNode } from "./nodes.js";
import type { DcgmRecord, PodRecord } from "./records.js";

/** What DCGM saw of a pod. Null is no reading, which is not the same as zero. */
export interface Reading {
  readonly rows: readonly DcgmRecord[];
  readonly utilization: number | null;
  readonly smActive: number | null;
  readonly memoryUsedMib: number | null;
  readonly memoryTotalMib: number | null;
}

/** A pod's name with up to this many rows is searched row by row. */
const FEW_ROWS = 64;

/** One cluster-hour's DCGM rows, by pod and by node. */
export class Readings {
  readonly #byPod: Map<string | null, DcgmRecord[]>;
  #byNode: Map<string | null, DcgmRecord[]> | undefined;
  /** For a name that many pods share: its rows by namespace and node, and within those by time. */
  readonly #byPlace = new Map<string, Map<string, (stay: Interval) => DcgmRecord[]>>();

  constructor(
    readonly rows: readonly DcgmRecord[],
    private readonly nodeNames: ReadonlySet<string>,
  ) {
    this.#byPod = groupBy(rows, (row) => row.pod);
  }

  /** The pod's rows while it was there, each once. A row may name no node that we know, as older exporters do. */
  rowsOf(pod: PodRecord): DcgmRecord[] {
    const named = this.#byPod.get(pod.pod) ?? [];
    const rows = (named.length > FEW_ROWS ? this.#rowsNear(pod, named) : named).filter((row) => {
      const here = row.node === pod.node || this.#knownNode(row) === null;
      return here && (row.namespace ?? pod.namespace) === pod.namespace && overlapSeconds(row, pod) > 0;
    });
    return distinct(rows);
  }

  #knownNode({ node }: DcgmRecord): string | null {
    return node !== null && this.nodeNames.has(node) ? node : null;
  }

  #rowsNear(pod: PodRecord, named: readonly DcgmRecord[]): DcgmRecord[] {
    const finders = entry(this.#byPlace, pod.pod, () => {
      const places = [...groupBy(named, (row) => keyOf(row.namespace, this.#knownNode(row)))];
      return new Map(places.map(([place, rows]) => [place, overlapFinder(distinct(rows))]));
    });
    const places = [pod.namespace, null].flatMap((namespace) => [keyOf(namespace, pod.node), keyOf(namespace, null)]);
    return places.flatMap((place) => finders.get(place)?.(pod) ?? []);
  }

  /** Those of a node's rows that pass a test and lie in its listed time. */
  rowsOn(node: ListedNode, isWanted: (row: DcgmRecord) => boolean): DcgmRecord[] {
    this.#byNode ??= groupBy(this.rows, (row) => row.node);
    return (this.#byNode.get(node.record.node) ?? []).filter((row) => isWanted(row) && secondsOn(node, row) > 0);
  }

  /** Means over the pod's devices, weighted by how long each window overlaps its stay. */
  of(pod: PodRecord, underMig: boolean): Reading {
    const rows = this.rowsOf(pod);
    let [used, read, sm, smRead] = [0, 0, 0, 0];
    let fullest: DcgmRecord | undefined;
    for (const row of rows) {
      const seconds = overlapSeconds(row, pod);
      const utilization = utilizationOf(row, underMig);
      if (utilization !== null) {
        used += utilization * seconds;
        read += seconds;
      }
      if (row.smActive !== null) {
        sm += row.smActive * seconds;
        smRead += seconds;
      }
      if (row.fbUsedMib !== null && row.fbUsedMib > (fullest?.fbUsedMib ?? -1)) fullest = row;
    }
    const [memoryUsedMib, free] = [fullest?.fbUsedMib ?? null, fullest?.fbFreeMib ?? null];
    return {
      rows,
      utilization: read > 0 ? used / read : null,
      smActive: smRead > 0 ? sm / smRead : null,
      memoryUsedMib,
      memoryTotalMib: memoryUsedMib === null || free === null ? null : memoryUsedMib + free,
    };
  }

  /** The energy that a node's cards drew, and for how many card-seconds it was measured. */
  energyOf(node: ListedNode): { kwh: number; measuredSeconds: number } {
    const within = (row: DcgmRecord): number => secondsOn(node, row);
    const rows = this.rowsOn(node, (row) => row.powerW !== null);
    let [joules, measuredSeconds] = [0, 0];
    // Every MIG instance and every sharer repeats the whole card's power, so a card's rows are averaged, not summed.
    for (const card of groupBy(distinct(rows), (row) => row.uuid).values()) {
      const seconds = Math.min(coveredSeconds(card), node.seconds);
      joules += (total(card, (row) => (row.powerW ?? 0) * within(row)) / total(card, within)) * seconds;
      measuredSeconds += seconds;
    }
    return { kwh: joules / 3.6e6, measuredSeconds };
  }
}

function secondsOn({ records }: ListedNode, row: DcgmRecord): number {
  return records.reduce((most, record) => Math.max(most, overlapSeconds(row, record)), 0);
}

/** Of several rows for one device and window, the busiest stands. The order does not depend on the file's. */
function distinct(rows: DcgmRecord[]): DcgmRecord[] {
  if (rows.every((row, index) => index === 0 || byWindow(at(rows, index - 1), row) < 0)) return rows;
  const busy = (row: DcgmRecord): number => utilizationOf(row, false) ?? row.grEngineActive ?? -1;
  rows.sort((a, b) => byWindow(a, b) || busy(b) - busy(a) || compareText(JSON.stringify(a), JSON.stringify(b)));
  return rows.filter((row, index) => index === 0 || byWindow(at(rows, index - 1), row) !== 0);
}

function byWindow(a: DcgmRecord, b: DcgmRecord): number {
  return (
    compareText(a.uuid ?? "", b.uuid ?? "") ||
    compareText(a.migId ?? "", b.migId ?? "") ||
    a.start - b.start ||
    a.end - b.end
  );
}
