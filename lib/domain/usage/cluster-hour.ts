import { groupBy, present } from "../../core/collections.js";
import { messageOf } from "../../core/errors.js";
import { BadLine } from "../../core/input/table.js";
import { printable } from "../../core/input/text.js";
import { HOUR, type Instant, type Interval } from "../../core/time.js";
import { formatNumber } from "../../core/words.js";
import { emptyMemory, type LineMemory } from "./json-lines.js";
import { assignPodsToNodes, type ListedNode, listNodes } from "./nodes.js";
import { parseExport } from "./parse.js";
import { Readings } from "./readings.js";
import {
  DCGM,
  type DcgmRecord,
  type ExportKind,
  type ExportName,
  NODES,
  type NodeRecord,
  PODS,
  type PodRecord,
  QUOTAS,
  type QuotaRecord,
  type RecordFormat,
} from "./records.js";

/** An export is waited for until this long after its hour ends. After that it is a backfill. */
export const LATE_SECONDS = 6 * HOUR;
/** Each pod is compared with every record of its node. */
const MAX_RECORDS_OF_A_NODE = 1000;

export interface ExportFile extends ExportName {
  readonly key: string;
  /** Its bytes, or why they could not be fetched. */
  readonly content: Uint8Array | string;
}

/** All that one cluster exported for one hour. */
export interface ClusterHour {
  readonly cluster: string;
  readonly hour: Instant;
  /** Whether `nodes` is there and parses. */
  readonly listed: boolean;
  /** Whether `pods` is too. Only then does an unheld GPU count as idle. */
  readonly observed: boolean;
  readonly nodes: readonly ListedNode[];
  /** Pods on a node that `nodes` lacks. */
  readonly podsOnUnlistedNodes: readonly PodRecord[];
  /** The records that give an outcome, wherever the pod ran and however briefly. */
  readonly ended: readonly PodRecord[];
  /** For each record with a field that could not be read, that field. */
  readonly ignored: readonly string[];
  readonly readings: Readings;
  readonly quotas: readonly QuotaRecord[];
  /** One for each unreadable file, naming it and the line. */
  readonly problems: readonly string[];
}

/** A kind is absent where its file is missing or cannot be read. */
interface HourRecords {
  readonly nodes?: NodeRecord[];
  readonly pods?: PodRecord[];
  readonly dcgm?: DcgmRecord[];
  readonly quotas?: QuotaRecord[];
}

/** What reading one cluster's hours in order carries from each to the next. */
export function clusterMemory(): { nodes: LineMemory<NodeRecord>; pods: LineMemory<PodRecord> } {
  return { nodes: emptyMemory(), pods: emptyMemory() };
}

/** Reads the files of one cluster-hour. An unreadable file never throws: it is set aside as a problem. */
export function readClusterHour(
  cluster: string,
  hour: Instant,
  files: readonly ExportFile[],
  memory = clusterMemory(),
): ClusterHour {
  const problems: string[] = [];
  const read = <T extends Interval>(
    kind: ExportKind,
    format: RecordFormat<T>,
    lines?: LineMemory<T>,
    check = (records: T[]) => records,
  ) => {
    const known = problems.length;
    const parsed = files
      .filter((file) => file.kind === kind)
      .map((file) => {
        try {
          if (typeof file.content === "string") throw new Error(file.content);
          return check(parseExport(file.content, file, format, lines));
        } catch (error) {
          const line = error instanceof BadLine ? `, line ${error.line}` : "";
          problems.push(printable(`${file.key}${line}: ${messageOf(error)}`));
          return [];
        }
      });
    return parsed.length === 0 || problems.length > known ? undefined : parsed.length === 1 ? parsed[0] : parsed.flat();
  };
  const records = {
    nodes: read("nodes", NODES, memory.nodes, fewOfEachNode),
    pods: read("pods", PODS, memory.pods),
    dcgm: read("dcgm", DCGM),
    quotas: read("quotas", QUOTAS),
  };
  return clusterHourOf(cluster, hour, records, problems);
}

/** Joins the records of one cluster-hour. */
export function clusterHourOf(
  cluster: string,
  hour: Instant,
  { nodes: records, pods, dcgm = [], quotas = [] }: HourRecords,
  problems: readonly string[] = [],
): ClusterHour {
  const nodes = listNodes(cluster, records ?? []);
  return {
    cluster,
    hour,
    listed: records !== undefined,
    observed: records !== undefined && pods !== undefined,
    nodes,
    podsOnUnlistedNodes: records && pods ? assignPodsToNodes(nodes, pods) : [],
    ended: pods?.filter(({ outcome }) => outcome !== null) ?? [],
    ignored: [records, pods].flatMap((some) => present(some?.map(({ ignored }) => ignored) ?? [])),
    readings: new Readings(dcgm, new Set(records?.map((record) => record.node))),
    quotas,
    problems,
  };
}

function fewOfEachNode(records: NodeRecord[]): NodeRecord[] {
  for (const [node, { length }] of groupBy(records, (record) => record.node)) {
    if (length > MAX_RECORDS_OF_A_NODE) throw new Error(`it lists the node ${node} ${formatNumber(length)} times`);
  }
  return records;
}
