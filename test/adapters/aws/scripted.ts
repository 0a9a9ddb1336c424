import { onTestFinished, vi } from "vitest";
import { type Answer, type AwsRequest, type Reply, startEndpoint } from "./endpoint.js";

/** Points every SDK client that this test makes at scripted services. */
export async function scripted(services: Record<string, Answer>) {
  const faults: { applies(request: AwsRequest): boolean; reply(request: AwsRequest, usual: Answer): unknown }[] = [];
  const endpoint = await startEndpoint((request) => {
    const usual = services[request.service];
    const index = faults.findIndex(({ applies }) => applies(request));
    return (index < 0 ? usual(request) : faults.splice(index, 1)[0].reply(request, usual)) as Reply;
  });
  vi.stubEnv("AWS_ENDPOINT_URL", endpoint.url);
  onTestFinished(async () => {
    vi.unstubAllEnvs();
    await endpoint.stop();
  });
  return {
    /** The requests so far for an operation: its name, or the HTTP method for S3. */
    asked: (operation: string) => endpoint.requests.filter((request) => request.operation === operation),
    /** Replaces the answer to the next request for the operation. */
    once(operation: string, reply: (request: AwsRequest, usual: Answer) => Reply | Promise<Reply>) {
      faults.push({ applies: (request) => request.operation === operation && !request.input["list-type"], reply });
    },
  };
}
