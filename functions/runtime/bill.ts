import { AthenaBill } from "../../lib/adapters/aws/athena-bill.js";
import { awsSource } from "../../lib/adapters/sql/aws-source.js";
import type { KnownTerm } from "../../lib/domain/bill/aws/purchases.js";
import type { BillSource } from "../../lib/pipeline/ports.js";
import type { Deployment } from "../../lib/store/deployment.js";
import type { Host } from "./host.js";

/** Athena is waited for during half of the function's time, which leaves the other half to work on the rows. */
export function billSources(
  { bill, region }: Deployment,
  identity: string,
  host: Host,
  terms: readonly KnownTerm[] = [],
): BillSource[] {
  const waitUntil = Date.now() + host.remainingMilliseconds() / 2;
  return [awsSource(new AthenaBill(bill, { region, identity, waitUntil }), terms)];
}
