import { X509Certificate } from "node:crypto";
import { legacyHookDecode } from "@exodus/bytes/encoding-lite.js";
import { readNamedFile } from "../adapters/local/named-file.js";
import { InputError } from "../core/errors.js";
import { Endpoint } from "./http.js";
import type { CollectOptions } from "./options.js";
import { PrometheusClient } from "./prometheus/client.js";
import type { PrometheusSource } from "./prometheus/hour-queries.js";
import { parseSelector } from "./prometheus/promql.js";
import { sigv4Signer, workspaceRegion } from "./prometheus/sigv4.js";

const SERVICE_ACCOUNT = "/var/run/secrets/kubernetes.io/serviceaccount";

type Access = Pick<CollectOptions, "tokenFile" | "username" | "caFile" | "header">;

export async function prometheusSource(address: string, options: CollectOptions): Promise<PrometheusSource> {
  const url = parseUrl(address, "--prometheus", "http://localhost:9090");
  // The AWS console shows a workspace's query and remote-write URLs, and people paste those.
  url.pathname = url.pathname.replace(/\/(api\/v1(\/(query|query_range|remote_write))?|graph)\/?$/, "");
  const selector = parseSelector(options.selector ?? "");
  const { tenant } = options;
  const tenancy = tenant ? ["x-scope-orgid", "thanos-tenant"].map((name) => [name, tenant] as const) : [];
  const endpoint = endpointAt(url, { ...options, header: [...tenancy, ...(options.header ?? [])] });
  const region = options.sigv4 ?? (options.tokenFile ? undefined : workspaceRegion(url));
  return { prometheus: new PrometheusClient(endpoint, region ? await sigv4Signer(region) : undefined), selector };
}

export function kubernetesEndpoint(address: string | true, access: Access): Endpoint {
  if (address !== true) return endpointAt(parseUrl(address, "--kubernetes", "http://127.0.0.1:8001"), access);
  const { KUBERNETES_SERVICE_HOST: host, KUBERNETES_SERVICE_PORT: port = "443" } = process.env;
  if (!host) {
    throw new InputError(
      "--kubernetes",
      "no URL is given, and this is not a pod.",
      "Run `kubectl proxy`, and pass --kubernetes http://127.0.0.1:8001.",
    );
  }
  return endpointAt(new URL(`https://${host.includes(":") ? `[${host}]` : host}:${port}`), {
    ...access,
    tokenFile: access.tokenFile ?? `${SERVICE_ACCOUNT}/token`,
    caFile: access.caFile ?? `${SERVICE_ACCOUNT}/ca.crt`,
  });
}

function parseUrl(address: string, flag: string, example: string): URL {
  if (/^https?:\/\//i.test(address) && URL.canParse(address)) return new URL(address);
  // The address may hold a password, so it is not repeated.
  throw new InputError(flag, "this is not an http or https URL.", `Write it as ${example}.`);
}

function endpointAt(url: URL, { tokenFile, username, caFile, header }: Access): Endpoint {
  if (username && !tokenFile) {
    throw new InputError("--username", "it has no password.", "Put that in a file, and name it with --token-file.");
  }
  if (tokenFile && !/^[ -~]+$/.test(readText(tokenFile, "--token-file").trim())) {
    throw new InputError(tokenFile, "this is not a token.", "The file should hold the token alone, on one line.");
  }
  const ca = caFile === undefined ? undefined : readCertificates(caFile);
  return new Endpoint(url, { tokenFile, username, ca, headers: Object.fromEntries(header ?? []) });
}

function readText(path: string, flag: string): string {
  return legacyHookDecode(readNamedFile(path, `Check the path given to ${flag}.`));
}

function readCertificates(path: string): string {
  const pem = readText(path, "--ca-file");
  try {
    new X509Certificate(pem);
    return pem;
  } catch {
    const mend = "Give --ca-file a PEM file, with BEGIN CERTIFICATE in it.";
    throw new InputError(path, "this is not a certificate.", mend);
  }
}
