// Finds the accounts, clusters and teams in a bill and in exports.

import { allRows, type ReportEngine } from "../../adapters/sql/aws-source.js";
import { observedHoursIn } from "../../collector/hour-files.js";
import { SOURCES } from "../../core/catalog.js";
import { entry, groupBy, keyOf, largestFirst, sortedBy, total } from "../../core/collections.js";
import { InputError } from "../../core/errors.js";
import { printable } from "../../core/input/text.js";
import { addDays, type Day, hoursIn, startOf } from "../../core/time.js";
import { billGroupOf, gpuRowOf } from "../../domain/bill/aws/rows.js";
import { billScope } from "../../domain/bill/aws/scope.js";
import { ownership } from "../../domain/policy/ownership.js";
import type { Policy } from "../../domain/policy/schema.js";
import { asksForGpus } from "../../domain/usage/holdings.js";
import { exportedDays } from "../../store/export-keys.js";
import { exportingClusters, listExports, readHours } from "../../store/exports.js";
import type { ObjectStore } from "../../store/object-store.js";

/** Enough to meet every team that is at work now. */
export const LOOKS_AT = { months: 2, days: 7 };

export interface FoundCluster {
  readonly name: string;
  readonly account?: string;
  /** Where the bill's tag has another name for it. */
  readonly eksName?: string;
}

export interface Found {
  /** Those with GPU instances, and whether the bill holds any other. */
  readonly accounts: string[];
  readonly hasSeveralAccounts: boolean;
  /** The one with the most GPU instance-hours. */
  readonly region?: string;
  readonly clusters: FoundCluster[];
  readonly teams: string[];
  /** Those with GPU pods that name no team. */
  readonly namespaces: string[];
  readonly startDate?: Day;
  readonly unreadable: string[];
}

interface BilledInstance {
  readonly account?: string;
  readonly region: string | null;
  cluster?: string;
  hours: number;
}

interface BillFindings {
  readonly accounts: ReadonlySet<string>;
  readonly instances: ReadonlyMap<string, BilledInstance>;
  readonly teams: ReadonlySet<string>;
}

interface ExportFindings extends Pick<Found, "startDate" | "unreadable"> {
  readonly instancesOf: ReadonlyMap<string, ReadonlySet<string>>;
  readonly teams: ReadonlySet<string>;
  readonly namespaces: ReadonlySet<string>;
}

export async function lookInBill(report: ReportEngine, policy: Policy): Promise<BillFindings> {
  const [accounts, teams] = [new Set<string>(), new Set<string>()];
  const instances = new Map<string, BilledInstance>();
  const { team } = ownership(policy);
  for (const month of (await report.months()).slice(-LOOKS_AT.months)) {
    const scope = { ...billScope(policy, month), include: SOURCES };
    for (const { account } of (await allRows(report.query("overview", scope))).map(billGroupOf)) {
      if (account) accounts.add(account);
    }
    for await (const cells of report.query("gpu-rows", scope)) {
      const row = gpuRowOf(cells);
      if (row.role !== "instance" && row.role !== "hosted") continue;
      const made = { account: row.account ?? undefined, region: row.region, hours: 0 };
      const instance = entry(instances, row.key ?? keyOf(row.account, row.region), () => made);
      instance.cluster ??= row.clusterTag ?? undefined;
      instance.hours += hoursIn(row.hours).length;
      if (row.teamTag) teams.add(team(row.teamTag));
    }
  }
  return { accounts, instances, teams };
}

export async function lookInExports(exports: ObjectStore, policy: Policy): Promise<ExportFindings> {
  const owners = ownership(policy);
  const [teams, namespaces, unreadable] = [new Set<string>(), new Set<string>(), new Set<string>()];
  const instancesOf = new Map<string, Set<string>>();
  const starts: Day[] = [];
  const exporting = await exportingClusters(exports);
  if (exporting.length === 0) {
    const mend = "Give the folder that holds the cluster=<name> folders, or leave --exports out.";
    throw new InputError(exports.locate(""), "it holds no cluster's exports.", mend);
  }
  for (const cluster of exporting) {
    const days = await exportedDays(exports, cluster);
    const instances = entry(instancesOf, printable(cluster), () => new Set());
    for (const first of days.slice(0, 1)) {
      const isWhole = observedHoursIn(await listExports(exports, [cluster], first)).has(startOf(first));
      starts.push(isWhole ? first : addDays(first, 1));
    }
    for (const day of days.slice(-LOOKS_AT.days)) {
      const files = (await listExports(exports, [cluster], day)).filter(
        ({ kind }) => kind === "nodes" || kind === "pods",
      );
      for await (const { hour, parse } of readHours(exports, day, files)) {
        const clusters = parse();
        for (const { nodes, podsOnUnlistedNodes, problems } of clusters) {
          for (const problem of problems) unreadable.add(problem);
          for (const { id } of nodes) instances.add(id);
          const pods = [...nodes.flatMap(({ stays }) => stays.map(({ pod }) => pod)), ...podsOnUnlistedNodes];
          for (const pod of pods.filter(asksForGpus)) {
            const { team, source } = owners.ownerOf(pod, { cluster, account: null, hour });
            (source === "namespace" ? namespaces : teams).add(team);
          }
        }
      }
    }
  }
  return { instancesOf, teams, namespaces, startDate: starts.sort()[0], unreadable: [...unreadable] };
}

export function combine(bill: BillFindings | undefined, exports: ExportFindings | undefined): Found {
  const instances = [...(bill?.instances.values() ?? [])];
  const clusters = [...(exports?.instancesOf ?? [])].map(([name, ids]): FoundCluster => {
    const billed = [...ids].flatMap((id) => bill?.instances.get(id) ?? []);
    const eksName = billed.find(({ cluster }) => cluster)?.cluster;
    return { name, account: billed[0]?.account, eksName: eksName === name ? undefined : eksName };
  });
  for (const { cluster, account } of instances) {
    const isKnown = clusters.some(({ name, eksName }) => cluster === name || cluster === eksName);
    if (cluster && !isKnown) clusters.push({ name: cluster, account });
  }
  const regions = groupBy(instances, ({ region }) => region);
  const sorted = (...names: Iterable<string>[]): string[] => [...new Set(names.flatMap((some) => [...some]))].sort();
  return {
    accounts: sorted(instances.flatMap(({ account }) => account ?? [])),
    hasSeveralAccounts: (bill?.accounts.size ?? 0) > 1,
    region: largestFirst(regions, ([, some]) => total(some, ({ hours }) => hours))[0]?.[0] ?? undefined,
    clusters: sortedBy(clusters, ({ name }) => name),
    teams: sorted(bill?.teams ?? [], exports?.teams ?? []),
    namespaces: sorted(exports?.namespaces ?? []),
    startDate: exports?.startDate,
    unreadable: exports?.unreadable ?? [],
  };
}
