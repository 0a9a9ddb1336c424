import type { Policy } from "./schema.js";

/** The name that exports use for the EKS cluster that the bill names. */
export function clusterNamed(
  policy: Pick<Policy, "clusters">,
  eksName: string,
  where: { readonly account: string | null; readonly region: string | null },
): string {
  const fits = (wanted: string | undefined, actual: string | null): boolean => !wanted || !actual || wanted === actual;
  const entries = Object.entries(policy.clusters).filter(([name, cluster]) => (cluster.eksName ?? name) === eksName);
  const found = entries.find(([, { account, region }]) => fits(account, where.account) && fits(region, where.region));
  if (found) return found[0];
  // The plain name belongs to a cluster that the policy places elsewhere, so this one needs another.
  return Object.hasOwn(policy.clusters, eksName)
    ? `${eksName} (${[where.account, where.region].join(" ").trim()})`
    : eksName;
}
