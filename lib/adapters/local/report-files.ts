// Decides which files in a folder are the current version of the report.

import { readFile, stat } from "node:fs/promises";
import { basename, dirname, resolve } from "node:path";
import * as z from "zod";
import { groupBy, largestFirst } from "../../core/collections.js";
import { InputError } from "../../core/errors.js";
import { decodeText } from "../../core/input/decode.js";
import type { Month } from "../../core/time.js";
import { COPY_EVERY_FILE, chunkOf, reportOf, requireEveryChunk } from "../sql/chunks.js";
import { FolderStore } from "./folder-store.js";

export interface ReportFile {
  readonly path: string;
  readonly version: string;
  /** The billing month that its path names, if it does. */
  readonly month: Month | undefined;
}

interface Manifest extends ReportFile {
  readonly listed: readonly string[];
}

/** The folder under which AWS keeps all months of one report. */
const REPORT_ROOT = /^.*?\/(?=(data|metadata)\/billing_period(=|%3D)|\d{8}-\d{8}\/|year=\d{4}\/)/i;

export const DATA = /\.(csv|tsv|csv\.gz|csv\.zip|parquet)$/i;
export const NOT_DATA = /(^|\/)(~\$|__MACOSX\/|cost_and_usage_data_status)/;
/** A legacy assembly id, or a CUR 2.0 delivery's timestamp and execution id. */
const VERSION_FOLDER = /^(\d{4}-?\d\d-?\d\dT|[0-9a-f]{8}-[0-9a-f]{4}-)/i;

const manifestSchema = z.object({
  dataFiles: z.array(z.string()).optional(),
  reportKeys: z.array(z.string()).optional(),
  billingPeriod: z.object({ start: z.string() }).optional(),
});

/** The current files of the report at a path that may hold billing months which `wanted` accepts. */
export async function findReportFiles(path: string, wanted: (month: Month) => boolean): Promise<ReportFile[]> {
  const info = await stat(path).catch(() => undefined);
  if (!info) throw new InputError(path, "there is no such file or folder.", "Check the path given to --cur.");
  if (!info.isDirectory()) {
    if (isManifest(path))
      throw new InputError(path, "this is a manifest.", "Give --cur the folder that holds it and its data files.");
    return [{ path: resolve(path), version: `${info.size}-${info.mtimeMs}`, month: undefined }];
  }
  const folder = new FolderStore(path);
  const found = (await folder.list("")).filter(({ key }) => !NOT_DATA.test(key));
  const all = found.map(({ key, version, size }) => {
    const file = folder.locate(key).replaceAll("\\", "/");
    return { path: file, version, size, month: monthInPath(file) };
  });
  const data = all.filter((file) => DATA.test(file.path));
  if (data.length === 0) {
    const mend = "Copy the Cost and Usage Report into it.";
    throw new InputError(path, "the folder holds no .csv, .csv.gz, .csv.zip or .parquet file.", mend);
  }
  const isWanted = (file: ReportFile): boolean => file.month === undefined || wanted(file.month);
  const manifests = await Promise.all(currentManifests(all.filter((file) => isManifest(file.path))).map(readManifest));
  const current = new Set(data.filter(isWanted));
  const listed = manifests.filter(isWanted).flatMap((manifest) => {
    const own = manifest.listed.map((key) => locate(key, manifest, data));
    for (const file of current) if (isVersionOf(file, manifest, own)) current.delete(file);
    return own;
  });
  // AWS empties surplus chunks instead of deleting them.
  const files = withoutTwins(
    data.filter((file) => (current.has(file) || listed.includes(file)) && isWanted(file) && file.size > 0),
  );
  requireEveryChunk(files.map((file) => file.path));
  return files;
}

function isManifest(path: string): boolean {
  return /manifest\.json$/i.test(path) && !/(Redshift|QuickSight)Manifest\.json$/i.test(path);
}

function monthInPath(path: string): Month | undefined {
  const [, year, month] =
    /billing_period(?:=|%3D)(\d{4})-(\d\d)\//i.exec(path) ??
    /\/(\d{4})(\d\d)01-\d{6}01\//.exec(path) ??
    /\/year=(\d{4})\/month=(\d\d?)\//.exec(path) ??
    [];
  return year && `${year}-${month?.padStart(2, "0")}`;
}

function isMonthFolder(folder: string): boolean {
  return monthInPath(`/${basename(folder)}/`) !== undefined;
}

/** Each version's folder has a manifest too; the one in the folder above it names the current version. */
function currentManifests(files: readonly ReportFile[]): ReportFile[] {
  const paths = new Set(files.map((file) => file.path));
  return files.filter(({ path }) => !paths.has(`${dirname(dirname(path))}/${basename(path)}`));
}

async function readManifest(file: ReportFile): Promise<Manifest> {
  try {
    const text = decodeText(await readFile(file.path));
    const { dataFiles, reportKeys, billingPeriod } = manifestSchema.parse(JSON.parse(text));
    const listed = dataFiles ?? reportKeys ?? [];
    const stated = billingPeriod?.start.replace(/^(\d{4})-?(\d\d).*/, "$1-$2");
    return { ...file, listed, month: monthInPath(listed[0] ?? "") ?? file.month ?? stated };
  } catch {
    const mend = "Download it again, or remove it.";
    throw new InputError(file.path, "this is not a report manifest that can be read.", mend);
  }
}

function liesUnder(manifest: Manifest, file: ReportFile): boolean {
  return file.path.startsWith(`${dirname(manifest.path)}/`);
}

/** Whether a file is of the same report and month as those that a manifest lists. Another payer's may share their name. */
function isVersionOf(file: ReportFile, manifest: Manifest, listed: readonly ReportFile[]): boolean {
  // Where AWS keeps versions, each has a folder right under the month's, of any name.
  const keepsVersions = manifest.listed.some((key) => isMonthFolder(dirname(dirname(key))));
  const homeOf = ({ path }: ReportFile): string => {
    const folder = dirname(path);
    const isVersion = VERSION_FOLDER.test(basename(folder)) || (keepsVersions && isMonthFolder(dirname(folder)));
    return isVersion ? dirname(folder) : folder;
  };
  const sameMonth = file.month ? file.month === manifest.month : liesUnder(manifest, file);
  return (
    sameMonth && listed.some((each) => reportOf(each.path) === reportOf(file.path) && homeOf(each) === homeOf(file))
  );
}

/** A manifest has S3 keys, and the files may have been copied anywhere and unpacked: the longest shared tail wins. */
function locate<T extends ReportFile>(key: string, manifest: Manifest, files: readonly T[]): T {
  // Windows cannot have the colons of a timestamp in a name.
  const folders = (path: string): string[] =>
    dirname(path)
      .split("/")
      .reverse()
      .map((name) => name.replace(/%3A|[^\w=]|_/gi, ""));
  const shared = ({ path }: ReportFile): number => {
    const [ours, theirs] = [folders(path), folders(key)];
    const differs = ours.findIndex((name, index) => name !== theirs[index]);
    return differs < 0 ? ours.length : differs;
  };
  const candidates = files.filter((file) => {
    const otherVersion = VERSION_FOLDER.test(basename(dirname(file.path))) && shared(file) === 0;
    const otherMonth = file.month && manifest.month && file.month !== manifest.month;
    const root = REPORT_ROOT.exec(manifest.path)?.[0];
    const otherReport = root !== undefined && REPORT_ROOT.test(file.path) && !file.path.startsWith(root);
    return chunkOf(file.path) === chunkOf(key) && !otherVersion && !otherMonth && !otherReport;
  });
  const likeness = (file: ReportFile): number =>
    shared(file) * 4 + Number(liesUnder(manifest, file)) * 2 + Number(!file.path.endsWith(".zip"));
  const [best] = largestFirst(candidates, likeness);
  if (best) return best;
  throw new InputError(manifest.path, `it lists ${key}, which is not in the folder.`, COPY_EVERY_FILE);
}

/** A chunk beside its own unpacked or converted copy would be counted twice. */
function withoutTwins(files: readonly ReportFile[]): ReportFile[] {
  return [...groupBy(files, ({ path }) => `${dirname(path)}/${chunkOf(path)}`).values()].map((twins) => {
    // An archive is often kept beside what was unpacked from it.
    const [file = twins[0], twin] = twins.filter(({ path }) => !/\.zip$/i.test(path));
    if (!twin) return file;
    const place = `${file.path} and ${twin.path}`;
    throw new InputError(place, "these are the same part of the report twice.", "Remove one of them.");
  });
}
