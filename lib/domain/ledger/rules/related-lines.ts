import { at, groupBy, keyOf } from "../../../core/collections.js";
import { weight } from "../../../core/money.js";
import type { Instant } from "../../../core/time.js";
import type { RelatedRow } from "../../bill/aws/related.js";
import { splitCosts } from "../../bill/costs.js";
import type { Owner, Ownership } from "../../policy/ownership.js";
import type { Policy } from "../../policy/schema.js";
import type { ClusterHour } from "../../usage/cluster-hour.js";
import { holdersOf } from "../holders.js";
import { type LedgerLine, ledgerLine, NO_ORIGIN, type Origin } from "../line.js";

/**
 * Books storage, transfer and overhead. A row follows the team or namespace that the bill names, else the holders
 * of its node, else platform. Overhead waits on platform until the month is settled.
 */
export function relatedLines(
  hour: Instant,
  rows: readonly RelatedRow[],
  nodeLines: readonly LedgerLine[],
  clusters: readonly ClusterHour[],
  { policy, owners }: { readonly policy: Policy; readonly owners: Ownership },
): LedgerLine[] {
  if (rows.length === 0) return [];
  const byInstance = groupBy(nodeLines, (line) => line.resourceId);
  const namespaceOwner = namespaceOwners(hour, nodeLines, clusters, owners);
  return rows.flatMap((row) => {
    const onNode = (row.resource && byInstance.get(row.resource)) || [];
    const { account, region, cluster, resource: resourceId } = row;
    const origin: Origin = onNode[0] ?? { ...NO_ORIGIN, account, region, cluster, resourceId };
    const line = (team: string, costs = row.costs, namespace: string | null = null): LedgerLine => ({
      ...ledgerLine(hour, team, row.kind, costs, origin),
      namespace,
      detail: row.usageType,
    });
    if (row.kind === "overhead") return [line(owners.platform)];
    if (row.teamTag) return [line(owners.team(row.teamTag))];
    if (row.claimNamespace) {
      const { team, source } = namespaceOwner(row, row.claimNamespace);
      return [{ ...line(team, row.costs, row.claimNamespace), ownerSource: source }];
    }
    const holders = holdersOf(onNode.filter((each) => each.kind === "gpu" && weight(each.gpuSeconds) > 0n));
    if (holders.length > 0) {
      const shares = splitCosts(
        row.costs,
        holders.map((holder) => weight(holder.gpuSeconds)),
      );
      return holders.map(({ team, namespace }, index) => line(team, at(shares, index), namespace));
    }
    return [line(policy.storage[row.storageTag ?? -1]?.team ?? owners.platform)];
  });
}

/** A namespace belongs to whom a rule or its label says, else to the one team that holds GPUs in it. */
function namespaceOwners(
  hour: Instant,
  lines: readonly LedgerLine[],
  clusters: readonly ClusterHour[],
  owners: Ownership,
): (row: RelatedRow, namespace: string) => Owner {
  let held: Map<string, LedgerLine[]> | undefined;
  let labelled: Map<string, Readonly<Record<string, string>>> | undefined;
  return ({ cluster, account }, namespace) => {
    held ??= groupBy(
      lines.filter((line) => line.kind === "gpu"),
      (line) => keyOf(line.cluster, line.namespace),
    );
    labelled ??= new Map(
      clusters.flatMap(({ cluster, nodes }) =>
        nodes.flatMap(({ stays }) =>
          stays.map(({ pod }) => [keyOf(cluster, pod.namespace), pod.namespaceLabels] as const),
        ),
      ),
    );
    const key = keyOf(cluster, namespace);
    const named = { namespace, labels: {}, namespaceLabels: labelled.get(key) ?? {} };
    const owner = owners.ownerOf(named, { cluster: cluster ?? "", account, hour });
    const [first, ...others] = held.get(key) ?? [];
    if (owner.source !== "namespace" || !first || others.some((line) => line.team !== first.team)) return owner;
    return { team: first.team, source: first.ownerSource ?? "namespace" };
  };
}
