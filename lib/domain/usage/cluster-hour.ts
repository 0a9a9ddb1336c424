import { tooLarge } from "../../core/input/gzip.js";
import { BadLine } from "../../core/input/table.js";
import { printable } from "../../core/input/text.js";
import type { Instant, Interval } from "../../core/time.js";
import { emptyMemory, type LineMemory } from "./json-lines.js";
import { assignPodsToNodes, type ListedNode, listNodes } from "./nodes.js";
import { MAX_EXPORT_BYTES, parseExport } from "./parse.js";
import { Readings } from "./readings.js";
import {
  DCGM,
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

export interface ExportFile extends ExportName {
  readonly key: string;
  /** Null for a file too large to fetch. */
  readonly bytes: Uint8Array | null;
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
  readonly readings: Readings;
  readonly quotas: readonly QuotaRecord[];
  /** One for each unreadable file, naming it and the line. */
  readonly problems: readonly string[];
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
  const read = <T extends Interval>(kind: ExportKind, format: RecordFormat<T>, lines?: LineMemory<T>) => {
    const known = problems.length;
    const parsed = files
      .filter((file) => file.kind === kind)
      .map((file) => {
        try {
          if (!file.bytes) throw new BadLine(1, tooLarge(MAX_EXPORT_BYTES));
          return parseExport(file.bytes, file, format, lines);
        } catch (error) {
          if (!(error instanceof BadLine)) throw error;
          problems.push(printable(`${file.key}, line ${error.line}: ${error.message}`));
          return [];
        }
      });
    return parsed.length === 0 || problems.length > known ? undefined : parsed.length === 1 ? parsed[0] : parsed.flat();
  };
  const records = read("nodes", NODES, memory.nodes);
  const pods = read("pods", PODS, memory.pods);
  const nodes = listNodes(cluster, records ?? []);
  return {
    cluster,
    hour,
    listed: records !== undefined,
    observed: records !== undefined && pods !== undefined,
    nodes,
    podsOnUnlistedNodes: records && pods ? assignPodsToNodes(nodes, pods) : [],
    readings: new Readings(read("dcgm", DCGM) ?? [], new Set(records?.map((record) => record.node))),
    quotas: read("quotas", QUOTAS) ?? [],
    problems,
  };
}
