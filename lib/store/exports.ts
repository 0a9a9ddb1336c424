import { entry, groupBy, mapLimited } from "../core/collections.js";
import { sha256 } from "../core/hash.js";
import { tooLarge } from "../core/input/gzip.js";
import { printable } from "../core/input/text.js";
import { type Day, HOUR, hoursOfDay, type Instant, startOf } from "../core/time.js";
import { type ClusterHour, clusterMemory, type ExportFile, readClusterHour } from "../domain/usage/cluster-hour.js";
import { MAX_EXPORT_BYTES } from "../domain/usage/parse.js";
import type { ExportName } from "../domain/usage/records.js";
import { clusterOfFolder, clusterOfUnits, dayPrefix, hourPrefix, parseExportKey } from "./export-keys.js";
import { CannotOpen, type ListedObject, type ObjectStore } from "./object-store.js";

export interface ListedExport extends ListedObject, ExportName {
  /** Set for the stand-in of an hour whose folder cannot be listed. */
  readonly problem?: string;
}

const PARALLEL_READS = 16;

/** The names of the clusters that have ever exported. */
export async function exportingClusters(exports: ObjectStore): Promise<string[]> {
  return (await exports.folders("")).flatMap((folder) => clusterOfFolder(folder) ?? []);
}

/** One day's export files, by cluster and then key. */
export async function listExports(
  exports: ObjectStore,
  clusters: readonly string[],
  day: Day,
): Promise<ListedExport[]> {
  return (await listDay(exports, clusters, day)).flatMap((object) => {
    if ("problem" in object) return [object];
    const name = parseExportKey(object.key);
    return name ? [{ ...object, ...name }] : [];
  });
}

/** The units files that the clusters' collectors wrote in one day. */
export async function listUnits(exports: ObjectStore, clusters: readonly string[], day: Day): Promise<ListedObject[]> {
  return (await listDay(exports, clusters, day)).filter(({ key }) => clusterOfUnits(key));
}

type Listed = ListedObject | ListedExport;

async function listDay(exports: ObjectStore, clusters: readonly string[], day: Day): Promise<Listed[]> {
  const listings = await mapLimited(clusters, PARALLEL_READS, (cluster) =>
    exports.list(dayPrefix(cluster, day)).catch(async (error: unknown) => {
      problemOf(error);
      return (await mapLimited(hoursOfDay(day), 1, (hour) => listHour(exports, cluster, hour))).flat();
    }),
  );
  return listings.flat();
}

/** One folder that cannot be opened costs its own hour, and not the day. */
function listHour(exports: ObjectStore, cluster: string, hour: Instant): Promise<Listed[]> {
  const key = hourPrefix(cluster, hour);
  return exports.list(key).catch((error: unknown) => {
    const problem = problemOf(error);
    return [{ key, size: 0, version: problem, problem, cluster, hour, kind: "nodes", isCsv: false }];
  });
}

/** Any other failure may pass, so it stops the run instead of making an hour unobserved. */
function problemOf(error: unknown): string {
  if (error instanceof CannotOpen) return `it cannot be opened (${error.reason})`;
  throw error;
}

/** Changes when any of the files does. */
export function hashOfExports(files: readonly ListedExport[]): string {
  return sha256(files.map(({ key, version }) => `${key} ${version}\n`).join(""));
}

export interface ExportedHour {
  readonly hour: Instant;
  /** It is left to the caller, so that the hour before need not be in memory any more. */
  parse(): ClusterHour[];
}

/**
 * Reads a day's 24 hours in order, fetching the next while the caller works on one.
 *
 * @param refused Collects the files that could not be opened. They may open later with no change to their version.
 */
export async function* readHours(
  exports: ObjectStore,
  day: Day,
  files: readonly ListedExport[],
  refused = new Set<ListedExport>(),
): AsyncGenerator<ExportedHour> {
  const byHour = groupBy(files, (file) => file.hour);
  const fetchHour = (hour: Instant): Promise<ExportFile[]> => {
    const fetched = fetchAll(exports, byHour.get(hour) ?? [], refused);
    // A failure is met when the hour's turn comes, and must not count as unhandled before that.
    fetched.catch(() => undefined);
    return fetched;
  };
  const memories = new Map<string, ReturnType<typeof clusterMemory>>();
  let next = fetchHour(startOf(day));
  for (const hour of hoursOfDay(day)) {
    const byCluster = groupBy(await next, (file) => file.cluster);
    next = fetchHour(hour + HOUR);
    yield {
      hour,
      parse: () =>
        [...byCluster].map(([cluster, own]) =>
          readClusterHour(printable(cluster), hour, own, entry(memories, cluster, clusterMemory)),
        ),
    };
  }
}

async function fetchAll(
  exports: ObjectStore,
  files: readonly ListedExport[],
  refused: Set<ListedExport>,
): Promise<ExportFile[]> {
  const fetched = await mapLimited(files, PARALLEL_READS, async (file): Promise<ExportFile[]> => {
    if (file.size > MAX_EXPORT_BYTES) return [{ ...file, content: tooLarge(MAX_EXPORT_BYTES) }];
    try {
      const content = file.problem ?? (await exports.get(file.key))?.body;
      return content === undefined ? [] : [{ ...file, content }];
    } catch (error) {
      refused.add(file);
      return [{ ...file, content: problemOf(error) }];
    }
  });
  return fetched.flat();
}
