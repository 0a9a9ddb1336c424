import { stat } from "node:fs/promises";
import { FolderStore } from "../adapters/local/folder-store.js";
import { ScratchStore } from "../adapters/local/scratch-store.js";
import { isS3Url, openStore } from "../adapters/open-store.js";
import { awsSource, type ReportEngine } from "../adapters/sql/aws-source.js";
import { focusSources } from "../adapters/sql/focus-source.js";
import { InputError } from "../core/errors.js";
import type { BillSource, DayPorts } from "../pipeline/ports.js";

/** Where the stores are, in a form that can be sent to a thread. */
export interface Locations {
  readonly store: string;
  readonly exports: string;
  /** A folder that takes all writes in place of the store. */
  readonly scratch?: string;
}

export interface BillFlags {
  readonly cur?: string;
  readonly focus?: string;
}

export async function openDayPorts(locations: Locations, open = openStore): Promise<DayPorts> {
  const store = await open(locations.store);
  return {
    store: locations.scratch ? new ScratchStore(store, new FolderStore(locations.scratch)) : store,
    exports: await open(locations.exports),
  };
}

/** @param instead What to do in place of a bill in S3. */
export async function requireInputs(given: Locations & BillFlags, instead: string): Promise<void> {
  const { exports, store, cur, focus } = given;
  await requireFolder(exports, "--exports");
  await requireFolder(store, "--store", { mayBeNew: true });
  for (const [flag, path] of Object.entries({ cur, focus })) {
    if (path && isS3Url(path)) throw new InputError(path, `--${flag} reads local files only.`, instead);
  }
}

/** Opens the bill sources that the flags name, for as long as `work` runs. */
export function withBills<T>({ cur, focus }: BillFlags, work: (bills: BillSource[]) => Promise<T>): Promise<T> {
  const withClouds = async (aws: BillSource[]): Promise<T> => {
    if (!focus) return work(aws);
    const { openDuckDbFocus } = await import("../adapters/local/duckdb-focus.js");
    const files = await openDuckDbFocus(focus);
    return work([...aws, ...focusSources(files)]).finally(() => files.close());
  };
  return cur ? withReport(cur, (report) => withClouds([awsSource(report)])) : withClouds([]);
}

/** Opens a report on disk for as long as `work` runs. DuckDB is loaded only now. */
export async function withReport<T>(path: string, work: (report: ReportEngine) => Promise<T>): Promise<T> {
  const { openDuckDbBill } = await import("../adapters/local/duckdb-bill.js");
  const report = await openDuckDbBill(path);
  return work(report).finally(() => report.close());
}

/** A mistyped folder would otherwise read as an empty one. */
export async function requireFolder(location: string, flag: string, { mayBeNew = false } = {}): Promise<void> {
  if (isS3Url(location)) return;
  const info = await stat(location).catch(() => undefined);
  if (info ? info.isDirectory() : mayBeNew) return;
  const problem = info ? "this is a file, not a folder." : "there is no such folder.";
  throw new InputError(location, problem, `Check the path given to ${flag}.`);
}
