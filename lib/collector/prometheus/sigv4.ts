import { messageOf } from "../../core/errors.js";
import { EndpointDown, type Headers } from "../http.js";

/** Gives the headers of a POST with its signature added. */
export type Signer = (url: URL, headers: Headers, body: string) => Promise<Headers>;

/** The region in an Amazon Managed Service for Prometheus address, public or of a VPC endpoint. */
export function workspaceRegion(url: URL): string | undefined {
  return /(?:^|\.)aps-workspaces(?:-fips)?\.([a-z0-9-]+)\.(?:(?:vpce\.)?amazonaws\.com(?:\.cn)?|api\.aws)$/.exec(
    url.hostname,
  )?.[1];
}

/** Signs with the default credential chain, which covers EKS Pod Identity and IRSA. */
export async function sigv4Signer(region: string): Promise<Signer> {
  const [{ defaultProvider }, { Sha256 }, { SignatureV4 }] = await Promise.all([
    import("@aws-sdk/credential-provider-node"),
    import("@smithy/core/checksum"),
    import("@smithy/signature-v4"),
  ]);
  const signer = new SignatureV4({ service: "aps", region, credentials: defaultProvider(), sha256: Sha256 });
  return async ({ protocol, hostname, host, pathname, searchParams }, headers, body) => {
    const query = Object.fromEntries(searchParams);
    const request = { method: "POST", protocol, hostname, path: pathname, query, headers: { ...headers, host }, body };
    try {
      return (await signer.sign(request)).headers;
    } catch (error) {
      throw new EndpointDown(`Requests to Prometheus cannot be signed: ${messageOf(error)}`, { cause: error });
    }
  };
}
