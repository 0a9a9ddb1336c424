import { once } from "node:events";
import { createServer, type IncomingHttpHeaders, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { buffer } from "node:stream/consumers";

/** A request of an AWS client, taken apart. */
export interface AwsRequest {
  /** As the signature names them. */
  readonly service: string;
  readonly region: string;
  readonly accessKey: string;
  /** Such as `GetTable`. For REST services, the HTTP method. */
  readonly operation: string;
  /** The JSON or form body; for REST services, the query string. */
  readonly input;
  readonly method: string;
  readonly target: string;
  /** Decoded, without the query string. */
  readonly path: string;
  readonly headers: IncomingHttpHeaders;
  readonly body: Buffer;
}

export interface Reply {
  readonly status?: number;
  readonly headers?: Record<string, string>;
  readonly body?: string | Uint8Array;
  /** Breaks the connection: before any reply, or half-way through the body. */
  readonly cut?: "at once" | "mid-body";
}

export type Answer = (request: AwsRequest) => Reply | Promise<Reply>;

export function json(value: unknown, status = 200): Reply {
  return { status, headers: { "content-type": "application/x-amz-json-1.1" }, body: JSON.stringify(value) };
}

/** An error in the protocol of the service that was asked. */
export function failure({ service, headers }: AwsRequest, status: number, code: string, message = code): Reply {
  if (headers["x-amz-target"]) return json({ __type: code, message }, status);
  if (["lambda", "lakeformation", "scheduler"].includes(service)) {
    return { ...json({ message }, status), headers: { "x-amzn-errortype": code } };
  }
  const error = `<Error><Code>${code}</Code><Message>${message}</Message></Error>`;
  if (service === "s3") return { status, body: error };
  const body = service === "ec2" ? `<Response><Errors>${error}</Errors></Response>` : xml({ ErrorResponse: "@" });
  return { status, body: body.replace("@", error) };
}

/** An array repeats its element. */
export function xml(value): string {
  if (typeof value !== "object") return String(value).replaceAll("&", "&amp;").replaceAll("<", "&lt;");
  const fields = Object.entries(value).filter(([, each]) => each !== undefined);
  return fields.flatMap(([name, each]) => [each].flat().map((item) => `<${name}>${xml(item)}</${name}>`)).join("");
}

/** A loopback server for real SDK clients. An answer that throws gives a 400 that names the error. */
export async function startEndpoint(answer: Answer) {
  const requests: AwsRequest[] = [];
  const server = createServer(async (incoming, response) => {
    const request = parse(incoming, await buffer(incoming));
    requests.push(request);
    try {
      send(response, await answer(request));
    } catch (error) {
      send(response, failure(request, 400, "TestEndpointError", error.message));
    }
  });
  server.keepAliveTimeout = 0;
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address() as AddressInfo;
  const stop = async () => {
    server.close().closeAllConnections();
    await once(server, "close");
  };
  return { port, url: `http://127.0.0.1:${port}`, requests, stop };
}

function parse({ method, url: target, headers }, body: Buffer): AwsRequest {
  const [, accessKey = "", region = "", service = ""] =
    /Credential=([^/]+)\/\d+\/([^/]+)\/([^/]+)/.exec(headers.authorization ?? "") ?? [];
  const [path, query] = target.split("?");
  const common = { service, region, accessKey, method, target, path: decodeURIComponent(path), headers, body };
  if (headers["x-amz-target"]) {
    return { ...common, operation: headers["x-amz-target"].split(".").at(-1), input: JSON.parse(body.toString()) };
  }
  const isForm = service !== "s3" && headers["content-type"]?.includes("x-www-form-urlencoded");
  const input = Object.fromEntries(new URLSearchParams(isForm ? body.toString() : query));
  return { ...common, operation: input.Action ?? method, input };
}

function send(response: ServerResponse, { status = 200, headers = {}, body = "", cut }: Reply) {
  if (cut === "at once") return void response.destroy();
  const bytes = Buffer.from(body);
  response.writeHead(status, { "content-length": bytes.length, ...headers });
  if (cut) response.write(bytes.subarray(0, bytes.length >> 1), () => response.destroy());
  else response.end(bytes);
}
