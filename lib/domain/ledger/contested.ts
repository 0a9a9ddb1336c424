// Decides which cluster has an instance that several list at the same time: the one that the bill's tag names, else
// one whose pods are known, else the first by name.

import { extent } from "d3-array";
import { entry, groupBy, keyOf, largestFirst, sortedBy } from "../../core/collections.js";
import { machineId } from "../../core/machines.js";
import type { Notes } from "../../core/notes.js";
import { HOUR, overlapSeconds } from "../../core/time.js";
import { type ListedNode, withoutTime } from "../usage/nodes.js";

/**
 * The listings of each machine. An owned node has no id of its own, and its name may be in use in several clusters.
 * It is the same machine where those clusters share a pod's uid, as when one is exported under two names.
 */
export function byMachine(nodes: readonly ListedNode[]): Map<string, ListedNode[]> {
  const isOwned = ({ record }: ListedNode): boolean => machineId(record) === null;
  const twins = new Set<string>();
  for (const namesakes of groupBy(nodes.filter(isOwned), ({ record }) => record.node).values()) {
    const firstSeenIn = new Map<string, string>();
    for (const { cluster, stays } of namesakes.length > 1 ? namesakes : []) {
      for (const { pod } of stays) {
        const first = pod.uid === null ? cluster : entry(firstSeenIn, pod.uid, () => cluster);
        if (first !== cluster) twins.add(first).add(cluster);
      }
    }
  }
  return groupBy(nodes, (node) => (isOwned(node) && twins.has(node.cluster) ? keyOf("", node.record.node) : node.id));
}

/** The listings of one machine, each less the time that one with a better claim covers. */
export function uncontested(
  listings: readonly ListedNode[],
  claims: { readonly tagged: string | null; readonly observed: ReadonlyMap<string, unknown> },
  notes: Notes,
): readonly ListedNode[] {
  if (listings.length < 2) return listings;
  const rank = ({ cluster }: ListedNode): number =>
    2 * Number(cluster === claims.tagged) + Number(claims.observed.has(cluster));
  const kept: ListedNode[] = [];
  for (const listing of largestFirst(
    sortedBy(listings, ({ cluster }) => cluster),
    rank,
  )) {
    let left: ListedNode | undefined = listing;
    for (const { record, cluster, records } of kept) {
      const [start = 0, end = 0] = extent(records.flatMap((each) => [each.start, each.end]));
      if (!left?.records.some((each) => overlapSeconds(each, { start, end }) > 0)) continue;
      const before: number = left.seconds;
      left = withoutTime(left, { start, end });
      notes.add(
        "contested-node",
        `${record.instanceId ?? record.node} to ${cluster} and not ${listing.cluster}`,
        (before - (left?.seconds ?? 0)) / HOUR,
      );
    }
    if (left) kept.push(left);
  }
  return kept;
}
