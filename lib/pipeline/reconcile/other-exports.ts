// What the exports of other months tell of nodes on rate cards, whose cluster may be silent in this one.

import { groupBy, largestFirst, mapLimited, present } from "../../core/collections.js";
import { isInstanceId } from "../../core/machines.js";
import { type Day, dayOf, monthOf, startOf } from "../../core/time.js";
import type { ClusterHour } from "../../domain/usage/cluster-hour.js";
import { type DayScan, DayScanner } from "../../domain/usage/membership.js";
import type { Attempt } from "../../store/attempts.js";
import { exportedDays } from "../../store/export-keys.js";
import { listExports, readHours } from "../../store/exports.js";
import type { ObjectStore } from "../../store/object-store.js";
import type { BillRequest, Ports } from "../ports.js";

export async function otherExportsOf(
  { exports, bills }: Ports,
  { month, policy }: BillRequest,
  clusters: readonly string[],
): Promise<Pick<Attempt, "listedBefore" | "hasLaterExports">> {
  const found = await mapLimited(policy.rateCards.length > 0 ? clusters : [], 8, async (cluster) => {
    const days = await exportedDays(exports, cluster);
    const last = await lastListing(
      exports,
      cluster,
      days.filter((day) => day < month),
    );
    return { last, goesOn: days.some((day) => monthOf(startOf(day)) > month) };
  });
  const listedBefore = present(found.map(({ last }) => last)).map((last): DayScan => {
    const scanner = new DayScanner(dayOf(last.hour), policy.catalog);
    scanner.add({ ...last, nodes: last.nodes.filter(({ id }) => bills.length === 0 || !isInstanceId(id)) });
    return scanner.finish();
  });
  const hasOwnedGpus = ({ listings }: DayScan): boolean => listings.some(({ hardware }) => hardware);
  return { listedBefore: listedBefore.filter(hasOwnedGpus), hasLaterExports: found.some(({ goesOn }) => goesOn) };
}

/** The cluster's last hour on these days whose nodes can be read. */
async function lastListing(
  exports: ObjectStore,
  cluster: string,
  days: readonly Day[],
): Promise<ClusterHour | undefined> {
  for (const day of days.toReversed()) {
    const files = (await listExports(exports, [cluster], day)).filter(({ kind }) => kind === "nodes");
    for (const [, ofHour] of largestFirst(
      groupBy(files, ({ hour }) => hour),
      ([hour]) => hour,
    )) {
      for await (const { parse } of readHours(exports, day, ofHour)) {
        const [exported] = parse();
        if (exported?.listed) return exported;
      }
    }
  }
  return undefined;
}
