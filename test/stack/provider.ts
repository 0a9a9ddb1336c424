import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { expect, vi } from "vitest";
import { startEndpoint } from "../adapters/aws/endpoint.js";
import type { ResolvedStack, Resource } from "./synth.js";

export const REQUEST_IDS = { StackId: "stack", RequestId: "request", LogicalResourceId: "Resource" };

/** Gives a bundled provider CloudFormation's request for its resource, and returns the answer. */
export async function provide(stack: ResolvedStack, resource: Resource, RequestType: string, milliseconds = 300_000) {
  const cloudFormation = await startEndpoint(() => ({}));
  vi.stubEnv("GPULEDGER_STORE", "s3://bucket");
  vi.stubEnv("POWERTOOLS_LOG_LEVEL", "SILENT");
  // Loaded afresh, since its clients remember their endpoint.
  const { handler } = await import(`${join(stack.providerOf(resource).folder, "index.mjs")}?${randomUUID()}`);
  const event = {
    ...REQUEST_IDS,
    RequestType,
    ResponseURL: cloudFormation.url,
    ResourceProperties: resource.properties,
  };
  await handler(event, { awsRequestId: "1", getRemainingTimeInMillis: () => milliseconds }).finally(
    cloudFormation.stop,
  );
  const [{ method, headers, body }] = cloudFormation.requests;
  expect([method, headers["content-type"]]).toEqual(["PUT", undefined]);
  return JSON.parse(body.toString());
}
