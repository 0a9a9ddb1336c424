// Decides which cluster has an instance that several list at the same time: the one that the bill's tag names, else
// one whose pods are known, else the first by name.

import { extent } from "d3-array";
import { largestFirst, sortedBy } from "../../core/collections.js";
import type { Notes } from "../../core/notes.js";
import { HOUR, overlapSeconds } from "../../core/time.js";
import { type ListedNode, withoutTime } from "../usage/nodes.js";

/** The listings of one instance, each less the time that one with a better claim covers. */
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
    for (const { id, cluster, records } of kept) {
      const [start = 0, end = 0] = extent(records.flatMap((record) => [record.start, record.end]));
      if (!left?.records.some((record) => overlapSeconds(record, { start, end }) > 0)) continue;
      const before: number = left.seconds;
      left = withoutTime(left, { start, end });
      notes.add(
        "contested-node",
        `${id} to ${cluster} and not ${listing.cluster}`,
        (before - (left?.seconds ?? 0)) / HOUR,
      );
    }
    if (left) kept.push(left);
  }
  return kept;
}
