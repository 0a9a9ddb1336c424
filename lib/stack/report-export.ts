import { Stack } from "aws-cdk-lib";
import { CfnExport } from "aws-cdk-lib/aws-bcmdataexports";
import { PolicyStatement, ServicePrincipal } from "aws-cdk-lib/aws-iam";
import type { ILogGroup } from "aws-cdk-lib/aws-logs";
import type { IBucket } from "aws-cdk-lib/aws-s3";
import { PhysicalResourceId, PhysicalResourceIdReference } from "aws-cdk-lib/custom-resources";
import { Construct } from "constructs";
import { REPORT_COLUMNS } from "../adapters/sql/projection.js";
import { isRecord } from "../core/collections.js";
import { capitalized } from "../core/words.js";
import { REPORT_PREFIX } from "../store/layout.js";
import { acknowledge } from "./acknowledge.js";
import { SdkCall } from "./sdk-call.js";

const EXPORTS_REGION = "us-east-1";

/** AWS refuses to change these on an existing export, and a new export has no history. So none is an option. */
const TABLE_SETTINGS = {
  TIME_GRANULARITY: "HOURLY",
  INCLUDE_RESOURCES: "TRUE",
  INCLUDE_CAPACITY_RESERVATION_DATA: "TRUE",
  INCLUDE_STANDARDIZED_COST_AND_RATE: "TRUE",
  INCLUDE_SPLIT_COST_ALLOCATION_DATA: "FALSE",
  INCLUDE_MANUAL_DISCOUNT_COMPATIBILITY: "FALSE",
};

/** Split cost columns exist only in an export with split cost rows, which are never counted. */
export const EXPORT_COLUMNS = REPORT_COLUMNS.filter(({ name }) => !name.startsWith("split_line_item_"));

export interface ReportExportProps {
  readonly name: string;
  readonly bucket: IBucket;
  readonly logs: ILogGroup;
}

/** An hourly CUR 2.0 export into the bucket, with only the columns that are read. */
export class ReportExport extends Construct {
  /** The `s3://` prefix under which AWS writes `data/` and `metadata/`. */
  readonly location: string;

  constructor(scope: Construct, id: string, props: ReportExportProps) {
    super(scope, id);
    const { name, bucket, logs } = props;
    const { account, partition, region } = Stack.of(this);
    const arnOf = (resource: string): string =>
      `arn:${partition}:bcm-data-exports:${EXPORTS_REGION}:${account}:${resource}`;
    this.location = `s3://${bucket.bucketName}/${REPORT_PREFIX}${name}/`;

    const { policyDependable } = bucket.addToResourcePolicy(
      new PolicyStatement({
        principals: [new ServicePrincipal("bcm-data-exports.amazonaws.com")],
        actions: ["s3:PutObject"],
        // The whole bucket, as Data Exports documents it: it proves its access with a test object of its own naming.
        resources: [bucket.arnForObjects("*")],
        conditions: { StringEquals: { "aws:SourceAccount": account }, ArnLike: { "aws:SourceArn": arnOf("export/*") } },
      }),
    );
    if (policyDependable) this.node.addDependency(policyDependable);

    const definition = definitionOf(props, region);
    if (region === EXPORTS_REGION) {
      new CfnExport(this, "Export", { export: definition });
      return;
    }
    // CloudFormation has the resource in one region only, but the API there can deliver to a bucket anywhere.
    const call = { service: "@aws-sdk/client-bcm-data-exports", region: EXPORTS_REGION };
    const physicalResourceId = PhysicalResourceId.fromResponse("ExportArn");
    const Export = inApiSpelling(definition);
    const ExportArn = new PhysicalResourceIdReference();
    const remote = new SdkCall(this, "RemoteExport", {
      resourceType: "Custom::GpuLedgerExport",
      logs,
      onCreate: { ...call, action: "CreateExport", parameters: { Export }, physicalResourceId },
      onUpdate: { ...call, action: "UpdateExport", parameters: { ExportArn, Export }, physicalResourceId },
      onDelete: {
        ...call,
        action: "DeleteExport",
        parameters: { ExportArn },
        // After a failed creation there is no ARN to delete.
        ignoreErrorCodesMatching: "ResourceNotFoundException|ValidationException",
      },
      permissions: [
        new PolicyStatement({
          actions: ["CreateExport", "UpdateExport", "DeleteExport"].map((action) => `bcm-data-exports:${action}`),
          resources: [arnOf("export/*"), arnOf("table/COST_AND_USAGE_REPORT")],
        }),
        new PolicyStatement({ actions: ["cur:PutReportDefinition"], resources: ["*"] }),
      ],
    });
    acknowledge(remote, "IAM5", "AWS chooses the export's ARN, and checks cur:PutReportDefinition on no resource.");
  }
}

function definitionOf({ name, bucket }: ReportExportProps, region: string): CfnExport.ExportProperty {
  return {
    name,
    dataQuery: {
      queryStatement: `SELECT ${EXPORT_COLUMNS.map((column) => column.name).join(", ")} FROM COST_AND_USAGE_REPORT`,
      tableConfigurations: { COST_AND_USAGE_REPORT: TABLE_SETTINGS },
    },
    destinationConfigurations: {
      s3Destination: {
        s3Bucket: bucket.bucketName,
        s3Prefix: REPORT_PREFIX.slice(0, -1),
        s3Region: region,
        s3OutputConfigurations: {
          format: "PARQUET",
          compression: "PARQUET",
          outputType: "CUSTOM",
          overwrite: "OVERWRITE_REPORT",
        },
      },
    },
    refreshCadence: { frequency: "SYNCHRONOUS" },
  };
}

/** The API has the CDK's keys, each with a capital. */
function inApiSpelling(value: unknown): unknown {
  if (!isRecord(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, each]) => [capitalized(key), inApiSpelling(each)]));
}
