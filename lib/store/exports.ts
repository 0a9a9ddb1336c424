import { entry, groupBy, mapLimited } from "../core/collections.js";
import { sha256 } from "../core/hash.js";
import { printable } from "../core/input/text.js";
import { type Day, HOUR, hoursOfDay, type Instant, startOf } from "../core/time.js";
import { type ClusterHour, clusterMemory, type ExportFile, readClusterHour } from "../domain/usage/cluster-hour.js";
import { MAX_EXPORT_BYTES } from "../domain/usage/parse.js";
import type { ExportName } from "../domain/usage/records.js";
import { clusterOfFolder, dayPrefix, parseExportKey } from "./export-keys.js";
import type { ListedObject, ObjectStore } from "./object-store.js";

export type ListedExport = ListedObject & ExportName;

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
  const listings = await mapLimited(clusters, PARALLEL_READS, (cluster) => exports.list(dayPrefix(cluster, day)));
  return listings.flat().flatMap((object) => {
    const name = parseExportKey(object.key);
    return name ? [{ ...object, ...name }] : [];
  });
}

/** Changes when any of the files does. */
export function hashOfExports(files: readonly ListedExport[]): string {
  return sha256(files.map(({ key, version }) => `${key} ${version}\n`).join(""));
}

/** Reads a day's 24 hours in order, fetching the next while the caller works on one. */
export async function* readHours(
  exports: ObjectStore,
  day: Day,
  files: readonly ListedExport[],
): AsyncGenerator<{ hour: Instant; clusters: ClusterHour[] }> {
  const byHour = groupBy(files, (file) => file.hour);
  const fetchHour = (hour: Instant): Promise<ExportFile[]> => {
    const fetched = fetchAll(exports, byHour.get(hour) ?? []);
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
      clusters: [...byCluster].map(([cluster, own]) =>
        readClusterHour(printable(cluster), hour, own, entry(memories, cluster, clusterMemory)),
      ),
    };
  }
}

async function fetchAll(exports: ObjectStore, files: readonly ListedExport[]): Promise<ExportFile[]> {
  const fetched = await mapLimited(files, PARALLEL_READS, async (file): Promise<ExportFile[]> => {
    if (file.size > MAX_EXPORT_BYTES) return [{ ...file, bytes: null }];
    const object = await exports.get(file.key);
    return object ? [{ ...file, bytes: object.body }] : [];
  });
  return fetched.flat();
}
