import type { Month } from "../core/time.js";
import type { KnownTerm } from "../domain/bill/aws/blocks.js";
import type { BillRow, BillScope, QueryName } from "../domain/bill/aws/queries.js";
import type { CostGroup } from "../domain/statement/tie-out.js";
import type { TextFile } from "../domain/statement/units.js";

export interface StoredObject {
  readonly body: Uint8Array;
  /** Names this content in a conditional `put`. */
  readonly etag: string;
}

export interface ListedObject {
  readonly key: string;
  readonly size: number;
  /** Changes whenever the object does. Compare it only with other listings. */
  readonly version: string;
}

export type WriteCondition = { readonly ifAbsent: true } | { readonly ifMatch: string };

/** An S3 prefix or a folder. Keys use `/`, and prefixes are empty or end in one. */
export interface ObjectStore {
  /** Where a key is, for people: a path or an `s3://` URL. */
  locate(key: string): string;
  /** What stands before a key in a manifest. Athena needs whole URLs; a folder stays movable with none. */
  readonly linkPrefix: string;
  get(key: string): Promise<StoredObject | undefined>;
  /** Writes whole or not at all. False means that the condition did not hold. */
  put(key: string, body: Uint8Array | string, condition?: WriteCondition): Promise<boolean>;
  /** Everything under the prefix, in key order. */
  list(prefix: string): Promise<ListedObject[]>;
  /** The names of the folders directly under the prefix, in order. */
  folders(prefix: string): Promise<string[]>;
  /** Keys that do not exist are no error. */
  delete(keys: readonly string[]): Promise<void>;
}

/** The Cost and Usage Report behind a query engine: Athena or DuckDB. */
export interface Bill {
  /** The path or table, for messages. */
  readonly place: string;
  /** Changes whenever AWS rewrites the month's report. Read before and after the queries. */
  version(month: Month): Promise<string>;
  /** The billing months that the report holds, to tell a user who asked for another. */
  months(): Promise<Month[]>;
  /** Runs one file of `queries/` and streams its rows, in the query's order. */
  query(name: QueryName, scope: BillScope): AsyncIterable<BillRow>;
}

/** Cost Explorer's API, or a saved response. */
export interface CostExplorer {
  /** The month's net amortized cost by usage type and record type; null when it has no data yet. */
  costs(month: Month, accounts: readonly string[] | undefined): Promise<CostGroup[] | null>;
}

/** Capacity Block terms that the host knows beyond the policy's, from EC2. */
export interface BlockTerms {
  terms(): Promise<KnownTerm[]>;
}

/** Counts of requests, tokens and the like. */
export type UnitFiles = () => Promise<TextFile[]>;

/** What the stages of a reconcile reach the world through. */
export interface Ports {
  readonly store: ObjectStore;
  readonly exports: ObjectStore;
  /** Absent for a fleet that rate cards alone price. */
  readonly bill?: Bill;
  readonly costExplorer?: CostExplorer;
  readonly blockTerms?: BlockTerms;
  readonly units?: UnitFiles;
}

/** The stages that work on one day need no more than this. */
export type DayPorts = Pick<Ports, "store" | "exports">;
