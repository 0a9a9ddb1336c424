import { EntityNotFoundException, GetTableCommand, type GlueClient, paginateGetPartitions } from "@aws-sdk/client-glue";
import { own } from "../../core/collections.js";
import { InputError, messageOf } from "../../core/errors.js";
import { isMonth, type Month } from "../../core/time.js";
import type { BillSettings } from "../../store/deployment.js";
import { sqlName, sqlString } from "../sql/text.js";
import { isDenied } from "./denied.js";

export const PLACEHOLDER = /\$\{(\w+)\}/g;

const LAKE_FORMATION_MEND =
  "If Lake Formation governs the table, grant SELECT and DESCRIBE on it to the roles of the `begin` and `plan` " +
  "functions, and to whoever runs `doctor`. If not, look for an IAM or organization policy that denies glue:GetTable.";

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
  /** The table's `projection.*` parameters, without that word. */
  readonly projection: Readonly<Record<string, string>>;
}

export function tableForMessages({ database, table }: Pick<TableSettings, "database" | "table">): string {
  return `the Glue table ${database}.${table}`;
}

export async function describeTable(glue: GlueClient, settings: TableSettings): Promise<ReportTable> {
  const request = new GetTableCommand({ DatabaseName: settings.database, Name: settings.table });
  const { Table } = await glue.send(request).catch((error: unknown) => {
    if (isDenied(error)) throw new InputError(tableForMessages(settings), messageOf(error), LAKE_FORMATION_MEND);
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
  const projection = Object.entries(Table.Parameters ?? {}).flatMap(([name, value]) =>
    name.startsWith("projection.") ? [[name.slice("projection.".length).toLowerCase(), value]] : [],
  );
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
    projection: Object.fromEntries(projection),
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

function monthKeys({ partitionKeys }: ReportTable): string[] {
  return [["billing_period"], ["year", "month"]].find((keys) => keys.every((key) => partitionKeys.has(key))) ?? [];
}

export function isByMonth(table: ReportTable): boolean {
  return monthKeys(table).length > 0;
}

/** The month of a partition such as `billing_period=2026-06` or `year=2026/month=6`. */
export function monthOfPartition({ billing_period: period, year, month }: PartitionValues): Month | undefined {
  const text = period?.replace(/^(\d{4})\D?(\d\d).*/, "$1-$2") ?? `${year}-${month?.padStart(2, "0")}`;
  return isMonth(text) ? text : undefined;
}

/**
 * A condition on partition keys alone, by which Athena reads only these partitions' months. Each value is spelt as its
 * partition spells it, since Athena parses a projected date by the table's format and takes no other.
 */
export function pruning(table: ReportTable, partitions: readonly PartitionValues[]): string {
  const equalTo = (values: readonly (readonly [key: string, value: string])[]): string[] =>
    values.map(([key, value]) => {
      const literal = literalOf(value, table.partitionKeys.get(key) ?? "string");
      return literal === undefined ? "false" : `${sqlName(key)} = ${literal}`;
    });
  const keys = monthKeys(table);
  const months = partitions.map((values) => equalTo(keys.map((key) => [key, values[key] ?? ""])).join(" AND "));
  const ofMonths = keys.length > 0 ? [`(${[...new Set(months)].sort().join(" OR ")})`] : [];
  return [...equalTo(Object.entries(table.settings.partitions)), ...ofMonths].join(" AND ") || "true";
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
