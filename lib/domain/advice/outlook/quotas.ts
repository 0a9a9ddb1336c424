// Sets each namespace's quota against what it held.

import { groupBy, keyOf, sortedGroups, total } from "../../../core/collections.js";
import { tidy } from "../../statement/figures.js";
import type { Lookback } from "../lookback.js";
import { DAY_HOURS } from "../period.js";
import { quotaHours } from "../queues.js";

/** A namespace's quota against what it really held. */
export interface QuotaUse {
  readonly cluster: string;
  readonly namespace: string;
  /** Null unless exactly one team has held GPUs there in the last week. */
  readonly team: string | null;
  readonly quotaGpus: number;
  /** The most that it held at once. */
  readonly peakGpus: number;
  /** The mean of each hour's most. */
  readonly meanGpus: number;
  readonly observedHours: number;
  /** Those in which it had all that today's quota allows. */
  readonly hoursAtQuota: number;
}

/** The quotas that are still in force. */
export function quotaUses({ quotas, workloads, period }: Lookback): QuotaUse[] {
  const placeOf = (each: { cluster: string | null; namespace: string }): string => keyOf(each.cluster, each.namespace);
  const holders = groupBy(workloads, placeOf);
  return sortedGroups(quotas, placeOf).flatMap(([key, days]) => {
    const hours = quotaHours(days, period);
    if (!hours.some(({ hour }) => period.isRecent(hour, DAY_HOURS))) return [];
    const { cluster, namespace, gpus } = days[0];
    const teams = new Set(holders.get(key)?.map((workload) => workload.team));
    return {
      cluster,
      namespace,
      team: teams.size === 1 ? ([...teams][0] ?? null) : null,
      quotaGpus: gpus,
      peakGpus: tidy(Math.max(...hours.map(({ peak }) => peak))),
      meanGpus: tidy(total(hours, ({ peak }) => peak) / hours.length),
      observedHours: hours.length,
      hoursAtQuota: hours.filter(({ full }) => full).length,
    };
  });
}
