import { Stack } from "aws-cdk-lib";
import { CfnNamedQuery, CfnWorkGroup } from "aws-cdk-lib/aws-athena";
import { CfnDatabase, CfnTable } from "aws-cdk-lib/aws-glue";
import type { IBucket } from "aws-cdk-lib/aws-s3";
import { Construct } from "constructs";
import { EXPORT_COLUMNS } from "../adapters/sql/projection.js";
import { LEDGER_COLUMNS } from "../domain/ledger/columns.js";
import { twinOf } from "../store/deployment.js";
import { ATHENA_PREFIX, LEDGER_PREFIX, REPORT_PREFIX, SELFTEST_PREFIX } from "../store/layout.js";
import { SAVED_QUERIES } from "./saved-queries.js";

const PARQUET = "org.apache.hadoop.hive.ql.io.parquet";
const FIRST_MONTH = "2023-01";

export interface LedgerCatalogProps {
  /** Names the workgroup and, with underscores, the database. */
  readonly name: string;
  readonly bucket: IBucket;
  readonly scanLimitGb: number;
}

interface MonthlyTable {
  readonly name: string;
  readonly description: string;
  readonly columns: readonly CfnTable.ColumnProperty[];
  /** The partition key, and the folder name that stands before its value. */
  readonly key: string;
  readonly folder: string;
  readonly inputFormat: string;
  readonly outputFormat: string;
}

/** A month's manifest lists the files of its current run, so a query never sees two runs or half of one. */
const LEDGER_TABLE = {
  name: "ledger",
  description: "One line per pod, node and hour. sum(cost) by team is the statement.",
  columns: LEDGER_COLUMNS.map(({ name, type, comment }) => ({ name, type, comment })),
  key: "month",
  folder: "month",
  inputFormat: "org.apache.hadoop.hive.ql.io.SymlinkTextInputFormat",
  outputFormat: "org.apache.hadoop.hive.ql.io.HiveIgnoreKeyTextOutputFormat",
} as const;

const REPORT_TABLE = {
  name: "report",
  description: "The Cost and Usage Report (CUR 2.0), hourly, with resource ids.",
  columns: EXPORT_COLUMNS,
  key: "billing_period",
  folder: "BILLING_PERIOD",
  inputFormat: `${PARQUET}.MapredParquetInputFormat`,
  outputFormat: `${PARQUET}.MapredParquetOutputFormat`,
} as const;

/** The Glue database with the ledger's table, and the Athena workgroup with saved queries over it. */
export class LedgerCatalog extends Construct {
  readonly database: string;
  readonly workGroup: string;
  readonly twinReportLocation: string;

  constructor(scope: Construct, id: string, { name, bucket, scanLimitGb }: LedgerCatalogProps) {
    super(scope, id);
    this.database = new CfnDatabase(this, "Database", {
      catalogId: Stack.of(this).account,
      databaseInput: {
        name: name.replaceAll("-", "_"),
        // IAM alone then governs these tables, even where Lake Formation's defaults say otherwise.
        createTableDefaultPermissions: [
          { principal: { dataLakePrincipalIdentifier: "IAM_ALLOWED_PRINCIPALS" }, permissions: ["ALL"] },
        ],
      },
    }).ref;
    this.workGroup = new CfnWorkGroup(this, "WorkGroup", {
      name,
      recursiveDeleteOption: true,
      workGroupConfiguration: {
        enforceWorkGroupConfiguration: true,
        bytesScannedCutoffPerQuery: Math.round(scanLimitGb * 1e9),
        engineVersion: { selectedEngineVersion: "Athena engine version 3" },
        publishCloudWatchMetricsEnabled: false,
        resultConfiguration: {
          outputLocation: bucket.s3UrlForObject(ATHENA_PREFIX),
          encryptionConfiguration: { encryptionOption: "SSE_S3" },
        },
      },
    }).ref;

    this.#addTable("Ledger", LEDGER_TABLE, bucket.s3UrlForObject(LEDGER_PREFIX));
    this.#addTwin("Ledger", LEDGER_TABLE, bucket.s3UrlForObject(SELFTEST_PREFIX + LEDGER_PREFIX));
    this.twinReportLocation = bucket.s3UrlForObject(`${SELFTEST_PREFIX}${REPORT_PREFIX}${name}/`);
    this.#addTwin("Report", REPORT_TABLE, `${this.twinReportLocation}data/`);
    for (const [key, { name, description, sql }] of Object.entries(SAVED_QUERIES)) {
      const { database, workGroup } = this;
      new CfnNamedQuery(this, key, { name, description, queryString: sql, database, workGroup });
    }
  }

  /** Adds a table over the stack's own export, and gives its name. */
  addReportTable(exportLocation: string): string {
    this.#addTable("Report", REPORT_TABLE, `${exportLocation}data/`);
    return REPORT_TABLE.name;
  }

  #addTwin(id: string, table: MonthlyTable & { name: "report" | "ledger" }, location: string): void {
    const description = `Defined as the table ${table.name} is. It has rows only during gpuledger selftest.`;
    this.#addTable(`SelfTest${id}`, { ...table, name: twinOf(table.name), description }, location);
  }

  /** Partition projection finds each new month with no crawler. */
  #addTable(id: string, table: MonthlyTable, location: string): void {
    const { name, description, columns, key, folder, inputFormat, outputFormat } = table;
    new CfnTable(this, id, {
      catalogId: Stack.of(this).account,
      databaseName: this.database,
      tableInput: {
        name,
        description,
        tableType: "EXTERNAL_TABLE",
        partitionKeys: [{ name: key, type: "string" }],
        parameters: {
          EXTERNAL: "TRUE",
          "projection.enabled": "true",
          [`projection.${key}.type`]: "date",
          [`projection.${key}.format`]: "yyyy-MM",
          [`projection.${key}.range`]: `${FIRST_MONTH},NOW`,
          [`projection.${key}.interval`]: "1",
          [`projection.${key}.interval.unit`]: "MONTHS",
          "storage.location.template": `${location}${folder}=\${${key}}/`,
        },
        storageDescriptor: {
          columns: [...columns],
          location,
          inputFormat,
          outputFormat,
          numberOfBuckets: 0,
          serdeInfo: { serializationLibrary: `${PARQUET}.serde.ParquetHiveSerDe` },
        },
      },
    });
  }
}
