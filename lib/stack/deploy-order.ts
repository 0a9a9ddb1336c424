// Decides in what order a deploy makes its last resources, so that a failure at any point rolls back cleanly.

import { CfnResource, CustomResource, Stack } from "aws-cdk-lib";
import type { Construct, IConstruct } from "constructs";
import { TOPICS } from "../store/messages.js";
import { allow } from "./allow.js";
import type { DeployedBill } from "./deployed-bill.js";
import { type FunctionHost, LedgerFunction } from "./ledger-function.js";
import { SERVICE_TIMEOUT } from "./sdk-call.js";
import type { Topics } from "./topics.js";
import { underlying } from "./underlying.js";

export interface LastParts {
  readonly host: FunctionHost;
  readonly report: DeployedBill;
  readonly topics: Topics;
  readonly record: Construct;
}

/**
 * After all else in the scope:
 * 1. A check that the subscriptions can be updated.
 * 2. The export. It puts an object into the bucket, which a first deploy's rollback can remove only while it is empty.
 * 3. The subscriptions. By now the publishers set the attribute that they filter on, and little is left to fail.
 * 4. The record, which tells the CLI and the next deploy that all this has been done.
 */
export function orderDeploy(scope: Construct, { host, report, topics, record }: LastParts): void {
  const check = upgradeCheck(scope, host, topics);
  const steps = [[check], report.export?.resources ?? [], topics.subscriptions, [record]]
    .map((constructs: readonly IConstruct[]) => constructs.map(underlying))
    .filter(({ length }) => length > 0);
  const last = new Set(steps.flat());
  let earlier = scope.node
    .findAll()
    .filter(CfnResource.isCfnResource)
    .filter((resource) => !last.has(resource));
  for (const step of steps) {
    for (const resource of step) for (const other of earlier) resource.addResourceDependency(other);
    earlier = step;
  }
}

function upgradeCheck(scope: Construct, host: FunctionHost, topics: Topics): CustomResource {
  const description = "Stops an upgrade that a subscription would fail";
  const { lambda, role } = new LedgerFunction(scope, "upgrade", { host, description, access: {} });
  allow(role, ["cloudformation:ListStackResources"], [Stack.of(scope).stackId]);
  for (const topic of TOPICS) topics.allowListing(role, topic);
  return new CustomResource(scope, "UpgradeCheck", {
    resourceType: "Custom::GpuLedgerUpgradeCheck",
    serviceToken: lambda.functionArn,
    serviceTimeout: SERVICE_TIMEOUT,
    properties: { Subscriptions: topics.wanted },
  });
}
