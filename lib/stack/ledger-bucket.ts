import { Duration, RemovalPolicy } from "aws-cdk-lib";
import { ArnPrincipal, type IGrantable, PolicyStatement } from "aws-cdk-lib/aws-iam";
import { BlockPublicAccess, Bucket, BucketEncryption, ObjectOwnership } from "aws-cdk-lib/aws-s3";
import type { Construct } from "constructs";
import type { DeploymentSettings } from "../config/settings.js";
import {
  ATHENA_PREFIX,
  DRAFTS_PREFIX,
  EXPORTS_PREFIX,
  FOCUS_PREFIX,
  REPORT_PREFIX,
  SELFTEST_PREFIX,
  UNITS_PREFIX,
} from "../store/layout.js";
import { acknowledge } from "./acknowledge.js";
import { allow } from "./allow.js";

/** Each entry is a key, or a prefix that ends in `/`. */
export interface StoreAccess {
  readonly read?: readonly string[];
  readonly write?: readonly string[];
  readonly delete?: readonly string[];
}

/** The only database: exports, the report, the ledger and all state. It outlives a stack that was ever whole. */
export class LedgerBucket extends Bucket {
  readonly keepExportsDays: number;

  constructor(
    scope: Construct,
    id: string,
    settings: Pick<DeploymentSettings, "keepExportsMonths" | "unitWriters" | "focusWriters">,
  ) {
    const { days } = Duration;
    const keepExportsDays = settings.keepExportsMonths * 31;
    super(scope, id, {
      removalPolicy: RemovalPolicy.RETAIN_ON_UPDATE_OR_DELETE,
      versioned: true,
      enforceSSL: true,
      minimumTLSVersion: 1.2,
      blockPublicAccess: BlockPublicAccess.BLOCK_ALL,
      objectOwnership: ObjectOwnership.BUCKET_OWNER_ENFORCED,
      encryption: BucketEncryption.S3_MANAGED,
      lifecycleRules: [
        {
          id: "old-versions",
          noncurrentVersionExpiration: days(30),
          expiredObjectDeleteMarker: true,
          abortIncompleteMultipartUploadAfter: days(1),
        },
        { id: "exports", prefix: EXPORTS_PREFIX, expiration: days(keepExportsDays) },
        // AWS rewrites the whole month up to three times a day.
        { id: "report", prefix: REPORT_PREFIX, noncurrentVersionExpiration: days(1) },
        { id: "athena", prefix: ATHENA_PREFIX, expiration: days(7), noncurrentVersionExpiration: days(1) },
        { id: "drafts", prefix: DRAFTS_PREFIX, expiration: days(7), noncurrentVersionExpiration: days(1) },
        // Each copy of a FOCUS export replaces the whole month.
        ...(settings.focusWriters.length > 0
          ? [{ id: "focus", prefix: FOCUS_PREFIX, noncurrentVersionExpiration: days(1) }]
          : []),
        // For a self-test that was killed.
        { id: "selftest", prefix: SELFTEST_PREFIX, expiration: days(1), noncurrentVersionExpiration: days(1) },
      ],
    });
    this.keepExportsDays = keepExportsDays;
    acknowledge(this, "S1", "The bucket is versioned and has named writers only. CloudTrail can record its reads.");
    this.#admit(settings.unitWriters, ["s3:PutObject", "s3:DeleteObject"], this.arnForObjects(`${UNITS_PREFIX}*`));
    // A tool that keeps a copy in step reads what is there, and removes what has gone.
    const copying = ["s3:GetObject", "s3:PutObject", "s3:DeleteObject", "s3:AbortMultipartUpload"];
    this.#admit(settings.focusWriters, copying, this.arnForObjects(`${FOCUS_PREFIX}*`));
    this.#admit(settings.focusWriters, ["s3:ListBucket"], this.bucketArn, {
      StringLike: { "s3:prefix": `${FOCUS_PREFIX}*` },
    });
  }

  #admit(roles: readonly string[], actions: string[], resource: string, conditions?: Record<string, unknown>): void {
    if (roles.length === 0) return;
    const principals = roles.map((role) => new ArnPrincipal(role));
    this.addToResourcePolicy(new PolicyStatement({ principals, actions, resources: [resource], conditions }));
  }

  /** Allows the same under the self-test's prefix, so that a self-test needs, and tries, just these rights. */
  allow(grantee: IGrantable, access: StoreAccess): void {
    const arns = (keys: readonly string[] = []): string[] =>
      keys
        .flatMap((key) => [key, SELFTEST_PREFIX + key])
        .map((key) => this.arnForObjects(key.endsWith("/") ? `${key}*` : key));
    allow(grantee, ["s3:GetObject"], arns(access.read));
    allow(grantee, ["s3:PutObject"], arns(access.write));
    allow(grantee, ["s3:DeleteObject"], arns(access.delete));
    // Without this, S3 answers a read of a missing key with "access denied".
    allow(grantee, ["s3:ListBucket"], [this.bucketArn]);
  }
}
