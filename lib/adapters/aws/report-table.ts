import { EntityNotFoundException, GetTableCommand, type GlueClient, paginateGetPartitions } from "@aws-sdk/client-glue";
import { own } from "../../core/collections.js";
import { InputError } from "../../core/errors.js";
import { isMonth, type Month } from "../../core/time.js";
import type { BillSettings } from "../../store/deployment.js";
import { sqlName, sqlString } from "../sql/text.js";

export const PLACEHOLDER = /\$\{(\w+)\}/g;

export type TableSettings = Pick<BillSettings, "database" | "table" | "partitions">;
export type PartitionValues = Readonly<Record<string, string>>;

/** The report's Glue table, as the catalog describes it. */
export interface ReportTable {
  readonly settings: TableSettings;
  /** Name to lower-case type. */
  readonly columns: ReadonlyMap<string, string>;
  readonly partitionKeys: ReadonlyMap<string, string>;
  readonly location: string;
  /** Changes whenever the table's definition does. */
  readonly revision: string;
  /** Under partition projection, a partition's URL, with `${key}` for its values. */
  readonly template?: string;
}

export function tableForMessages({ database, table }: TableSettings): string {
  return `the Glue table ${database}.${table}`;
}

export async function describeTable(glue: GlueClient, settings: TableSettings): Promise<ReportTable> {
  const request = new GetTableCommand({ DatabaseName: settings.database, Name: settings.table });
  const { Table } = await glue.send(request).catch((error: unknown) => {
    if (!(error instanceof EntityNotFoundException)) throw error;
    const mend = "Check `bill.database` and `bill.table`, and that the table is in the deployment's region.";
    throw new InputError(tableForMessages(settings), "there is no such table.", mend);
  });
  const location = Table?.StorageDescriptor?.Location;
  if (!Table || !location?.startsWith("s3://")) {
    const mend = "Name the table that lies over the report's files, not a view or a link to it.";
    throw new InputError(tableForMessages(settings), "it has no location in S3.", mend);
  }
  const partitionKeys = typesOf(Table.PartitionKeys);
  const unknown = Object.keys(settings.partitions).find((key) => !partitionKeys.has(key));
  if (unknown !== undefined) {
    const mend = `Correct \`bill.partitions\`. The table's keys are: ${[...partitionKeys.keys()].join(", ") || "none"}.`;
    throw new InputError(tableForMessages(settings), `it has no partition key "${unknown}".`, mend);
  }
  const { "projection.enabled": projected, "storage.location.template": template } = Table.Parameters ?? {};
  const hiveLayout = asFolder(location) + [...partitionKeys.keys()].map((key) => `${key}=\${${key}}/`).join("");
  // With the chosen values filled in, a listing starts below the other reports' folders.
  const chosen = (placeholder: string, key: string): string =>
    own(settings.partitions, key.toLowerCase()) ?? placeholder;
  return {
    settings,
    columns: typesOf(Table.StorageDescriptor?.Columns),
    partitionKeys,
    location: asFolder(location),
    revision: `${Table.VersionId} ${Table.UpdateTime?.toISOString()}`,
    template:
      projected?.toLowerCase() === "true" ? asFolder(template ?? hiveLayout).replace(PLACEHOLDER, chosen) : undefined,
  };
}

/** The partitions that the catalog lists. Athena ignores them under projection. */
export async function catalogPartitions(
  glue: GlueClient,
  table: ReportTable,
): Promise<{ values: PartitionValues; location: string }[]> {
  const keys = [...table.partitionKeys.keys()];
  const request = { DatabaseName: table.settings.database, TableName: table.settings.table, ExcludeColumnSchema: true };
  const partitions = [];
  for await (const page of paginateGetPartitions({ client: glue }, request)) {
    for (const { Values = [], StorageDescriptor } of page.Partitions ?? []) {
      const values = Object.fromEntries(keys.map((key, index) => [key, Values[index] ?? ""]));
      if (StorageDescriptor?.Location) partitions.push({ values, location: asFolder(StorageDescriptor.Location) });
    }
  }
  return partitions;
}

/** Whether `bill.partitions` admits the partition. */
export function isChosen({ settings }: ReportTable, values: PartitionValues): boolean {
  return Object.entries(settings.partitions).every(([key, value]) => (own(values, key) ?? value) === value);
}

export function isByMonth({ partitionKeys }: ReportTable): boolean {
  return partitionKeys.has("billing_period") || (partitionKeys.has("year") && partitionKeys.has("month"));
}

/** The month of a partition such as `billing_period=2026-06` or `year=2026/month=6`. */
export function monthOfPartition({ billing_period: period, year, month }: PartitionValues): Month | undefined {
  const text = period?.replace(/^(\d{4})-?(\d\d).*/, "$1-$2") ?? `${year}-${month?.padStart(2, "0")}`;
  return isMonth(text) ? text : undefined;
}

/** A condition on partition keys alone, by which Athena reads only these months' files. */
export function pruning(table: ReportTable, months: readonly Month[]): string | undefined {
  const among = (key: string, spellings: readonly string[]): string => {
    const literals = spellings.flatMap((text) => literalOf(text, table.partitionKeys.get(key) ?? "string") ?? []);
    return literals.length === 0 ? "false" : `${sqlName(key)} IN (${[...new Set(literals)].join(", ")})`;
  };
  // Legacy reports leave the month unpadded, but padded tables exist.
  const ofMonth = (month: Month): string =>
    table.partitionKeys.has("billing_period")
      ? among("billing_period", [month, `${month}-01`, month.replace("-", "")])
      : `(${among("year", [month.slice(0, 4)])} AND ${among("month", [month.slice(5), String(Number(month.slice(5)))])})`;
  const conditions = Object.entries(table.settings.partitions).map(([key, value]) => among(key, [value]));
  if (isByMonth(table)) conditions.push(`(${months.map(ofMonth).join(" OR ")})`);
  return conditions.join(" AND ") || undefined;
}

/** Undefined where the text cannot be a value of that type. */
function literalOf(text: string, type: string): string | undefined {
  if (/int/.test(type)) return /^\d+$/.test(text) ? String(Number(text)) : undefined;
  if (type === "date") return /^\d{4}-\d\d-\d\d$/.test(text) ? `DATE ${sqlString(text)}` : undefined;
  return sqlString(text);
}

function typesOf(columns: readonly { Name?: string; Type?: string }[] = []): Map<string, string> {
  return new Map(
    columns.map(({ Name = "", Type = "" }) => [Name.toLowerCase(), Type.toLowerCase().replace(/\s/g, "")]),
  );
}

function asFolder(url: string): string {
  return url.replace(/\/*$/, "/");
}
