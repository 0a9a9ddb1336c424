import { posix } from "node:path";
import { groupBy, keyOf } from "../../core/collections.js";
import { InputError } from "../../core/errors.js";

export const COPY_EVERY_FILE = "Copy every file of the report; without one, the total would be short.";

const AWS_FOLDER = /billing_period(=|%3D)|\/\d{8}-\d{8}\/|\/year=\d{4}\//i;

/** `report-00002.csv.gz` is the chunk `report-00002`. */
export function chunkOf(path: string): string {
  return posix.basename(path).replace(/(\.snappy)?\.(csv|tsv|parquet)(\.gz|\.zip)?$/i, "");
}

export function reportOf(path: string): string {
  return chunkOf(path).replace(/-\d+$/, "");
}

/**
 * AWS numbers a report's chunks from 00001, and empties only surplus ones at the end.
 *
 * @param paths Of the files that are not empty.
 * @throws InputError if a number is missing.
 */
export function requireEveryChunk(paths: readonly string[]): void {
  const numbered = paths.filter((path) => /-0\d{4}$/.test(chunkOf(path)));
  // Outside AWS's own folders, people may have put one report's chunks anywhere.
  const folderOf = (path: string): string => (AWS_FOLDER.test(path) ? posix.dirname(path) : "");
  for (const chunks of groupBy(numbered, (path) => keyOf(folderOf(path), reportOf(path))).values()) {
    const numbers = new Set(chunks.map((path) => Number(chunkOf(path).slice(-5))));
    let missing = 1;
    while (numbers.has(missing)) missing++;
    if (![...numbers].some((number) => number > missing)) continue;
    const place = `${posix.dirname(chunks[0])}/${reportOf(chunks[0])}-${String(missing).padStart(5, "0")}`;
    throw new InputError(
      place,
      "this part of the report is missing or empty, though a later one is here.",
      COPY_EVERY_FILE,
    );
  }
}
