import { readFile } from "node:fs/promises";
import { type IncomingMessage, request as plainRequest } from "node:http";
import { request as secureRequest } from "node:https";
import { pipeline, type Readable } from "node:stream";
import { createGunzip } from "node:zlib";
import { legacyHookDecode } from "@exodus/bytes/encoding-lite.js";
import type { ZodType } from "zod";
import { codeOf, messageOf } from "../core/errors.js";
import { printable } from "../core/input/text.js";

export type Headers = Readonly<Record<string, string>>;

/** How to be let in to a server. */
interface Credentials {
  readonly headers?: Headers;
  /** Read at every request, because Kubernetes replaces the tokens that it mounts. */
  readonly tokenFile?: string;
  /** With a user name, the token is the password of basic authentication. */
  readonly username?: string;
  /** The certificates to trust, in PEM, in place of the system's. */
  readonly ca?: string;
}

export class Endpoint {
  constructor(
    private readonly url: URL,
    readonly credentials: Credentials = {},
  ) {}

  /** A path under the endpoint's own, which for Mimir, a proxy or a workspace is not the root. */
  urlOf(path: string): URL {
    const url = new URL(this.url);
    url.pathname = url.pathname.replace(/\/+$/, "") + path;
    return url;
  }

  /** Without its password or query, for messages. */
  get address(): string {
    return this.url.origin + this.url.pathname.replace(/\/+$/, "");
  }

  async headers(): Promise<Headers> {
    const { headers, tokenFile, username } = this.credentials;
    if (tokenFile === undefined) return { ...headers };
    const token = legacyHookDecode(await readFile(tokenFile)).trim();
    const basic = username && `Basic ${Buffer.from(`${username}:${token}`).toString("base64")}`;
    return { ...headers, authorization: basic || `Bearer ${token}` };
  }
}

export interface Request {
  readonly url: URL;
  readonly headers: Headers;
  /** Makes it a POST. */
  readonly body?: string;
  readonly ca?: string;
  /** Takes any certificate. Only for a request with no credentials, which might as well go without TLS. */
  readonly unverified?: boolean;
  readonly signal: AbortSignal;
}

export interface Reply {
  readonly status: number;
  readonly body: Readable;
}

/** A server or store cannot be used at all, so trying other hours would only repeat the failure. */
export class EndpointDown extends Error {
  override readonly name = "EndpointDown";
}

/** Redirects are not followed: they would carry the token elsewhere. `fetch` cannot be given a CA. */
export async function send({ url, headers, body, ca, unverified, signal }: Request): Promise<Reply> {
  const request = url.protocol === "https:" ? secureRequest : plainRequest;
  const method = body === undefined ? "GET" : "POST";
  const response = await new Promise<IncomingMessage>((resolve, reject) => {
    request(
      url,
      { method, ca, rejectUnauthorized: !unverified, signal, headers: { "accept-encoding": "gzip", ...headers } },
      resolve,
    )
      .on("error", reject)
      .end(body);
  });
  const gzipped = response.headers["content-encoding"] === "gzip";
  // The pipeline passes a failure on to its last stream, whose reader sees it.
  return { status: response.statusCode ?? 0, body: gzipped ? pipeline(response, createGunzip(), () => {}) : response };
}

export async function readBody({ body }: Reply, maxMib: number): Promise<string> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of body) {
    size += chunk.length;
    if (size > maxMib * 2 ** 20) throw new Error(`the answer is over ${maxMib} MiB`);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks).toString();
}

export function parseJson<T>(text: string, schema: ZodType<T>): T | undefined {
  try {
    return schema.safeParse(JSON.parse(text)).data;
  } catch {
    return undefined;
  }
}

/** The start of a server's own words, on one line. */
export function excerpt(text: string): string {
  return printable(text.trim().replace(/\s+/g, " ").slice(0, 300));
}

/** Why a request got no answer. A host with several addresses fails with a code and no message. */
export function whyNoAnswer(error: unknown): string {
  const code = String(codeOf(error));
  if (code === "ABORT_ERR") return "it did not answer in time";
  const hint = /CERT|SIGNATURE/.test(code) ? " (give its certificate authority with --ca-file)" : "";
  return (messageOf(error) || code) + hint;
}
